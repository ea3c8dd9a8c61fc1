// The picture of all rows on the Compare page. It follows src/chart/strips.rs.

"use strict";

/* global chartFigure, counted, groupsOf, nameOf, percent, signOf, signedPercent, suiteOf */
/* exported allRowsFigure */

const STRIPS = { fewestRows: 12, most: 12, pitch: 22, lanes: 7, left: 78, right: 386, width: 400, axis: 40 };
/** The ratios that the axis may reach, each with the one at which it has a further tick. */
const REACHES = [[1.1, 1.05], [1.25, 1.1], [1.5, 1.25], [2, 1.5], [4, 2], [10, 3]];
/** Each kind of mark, with its outline from its middle. */
const MARKS = [
  { label: "regressed", colour: "bad", shape: "m-5-3 2-2 3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3z" },
  { label: "suspect", colour: "s1", shape: "m-3-3h6v6h-6z" },
  { label: "improved", colour: "s2", shape: "m0-4 4 7h-8z" },
  { label: "no change found", colour: "muted", shape: "m-1-1h2v2h-2z" },
];

/** @type {(name: string, attributes: Record<string, string | number>, text?: string) => SVGElement} */
const svgElement = (name, attributes, text = "") => {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.textContent = text;
  return made;
};

/** @param {Row} row */
const markOf = (row) => MARKS.find(({ label }) => label === (row.suspect ? "suspect" : row.verdict)) ?? MARKS[3];

/**
 * The change of each result's median, in a strip for each suite.
 * @param {Row[]} rows
 * @param {number} margin
 */
function allRowsFigure(rows, margin) {
  const shown = rows.filter((row) => row.statistic === "median" && row.better && row.change !== null && row.change > -1);
  if (shown.length < STRIPS.fewestRows) return [];
  const { pitch, lanes, left, right } = STRIPS;
  const worsening = (/** @type {Row} */ row) => signOf(row) * Math.log1p(row.change ?? 0);
  const furthest = Math.exp(shown.reduce((most, row) => Math.max(most, Math.abs(worsening(row))), 0));
  const [reach, inner] = REACHES.find(([ratio]) => furthest <= ratio) ?? REACHES[REACHES.length - 1];
  /** @param {number} logarithm */
  const across = (logarithm) =>
    Math.round((left + right) / 2 + ((right - left) / 2) * Math.max(-1, Math.min(1, logarithm / (1.06 * Math.log(reach)))));
  const named = [...new Set(shown.map((row) => suiteOf(row.id)))].slice(0, STRIPS.most);
  const stripOf = (/** @type {Row} */ row) => (named.includes(suiteOf(row.id)) ? suiteOf(row.id) : "others");
  const strips = groupsOf(shown, stripOf);
  const bottom = pitch * strips.length;
  const placed = strips.flatMap((strip, index) =>
    strip.map((row, number) => ({ row, x: across(worsening(row)), y: pitch * (index + 0.5) + 2 * ((number * 3 + 3) % lanes) + 1 - lanes })),
  );
  const ticks = [reach, inner].flatMap((ratio) => [-1, 1].map((side) => ({ at: side * Math.log(ratio), label: ratio < 2 ? percent(ratio - 1) : `${ratio}×` })));
  const [from, to] = [-1, 1].map((side) => across(side * Math.log1p(margin)));
  const kinds = MARKS.filter((mark) => shown.some((row) => markOf(row) === mark));
  const parts = [
    svgElement("path", { class: "muted", opacity: 0.14, d: `M${from} 0H${to + 1}V${bottom}H${from}z` }),
    svgElement("path", { class: "grid w1", d: strips.map((_, index) => `M0 ${pitch * index}H${right}`).join("") }),
    svgElement("path", { class: "muted w1", d: `M${left} ${bottom}H${right}` }),
    ...strips.map(([row], index) => svgElement("text", { class: "text", x: 0, y: pitch * (index + 0.5) + 4 }, stripOf(row).slice(0, 10))),
    ...[...ticks, { at: 0, label: "0" }].map(({ at, label }) => svgElement("text", { class: "muted mid", x: across(at), y: bottom + 17 }, label)),
    svgElement("text", { class: "muted mid", x: across(0), y: bottom + 35 }, "← better · worse →"),
    ...[...kinds].reverse().map((mark) => {
      const own = placed.filter(({ row }) => markOf(row) === mark);
      return svgElement("path", { class: mark.colour, d: own.map(({ x, y }) => `M${x} ${y}${mark.shape}`).join("") });
    }),
  ];
  const chart = {
    title: `All ${counted(shown.length, "result")} at a glance`,
    note: `a mark is a result; the band is within ${percent(margin)}`,
    size: [STRIPS.width, bottom + STRIPS.axis],
    legend: kinds.map(({ label, colour }) => ({ label, colour, dashed: false })),
  };
  const figure = chartFigure(chart, "strips", parts);
  const tips = placed.map(({ row, x, y }) => `${x} ${y} ${signedPercent(row.change ?? 0)} · ${nameOf(row).replaceAll("\n", " ")}\n`);
  figure.querySelector("svg")?.setAttribute("data-tips", tips.join(""));
  return [figure];
}
