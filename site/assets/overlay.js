// Lays two runs' charts over each other. It draws nothing: src/chart/layers.rs has drawn every axis
// and mark, with all text escaped, and says where each layer's axes run.

"use strict";

/* global element, median, nameOf, quantity, ratioAxes, signedPercent */
/* exported curveFigures, distributionFigure */

/** @typedef {{values: number[], pixels: number[]}} Axis Its two ends. A logarithmic one has logarithms. */
/** @typedef {{label: string, colour: string, dashed: boolean}} Key */
/** @typedef {{x: Axis, marks: string}} Distribution */
/** @typedef {{size: number[], row_height: number, x: Axis, axes: string}} RatioAxis */

/**
 * @typedef {object} Curves
 * @property {string} title
 * @property {string} note
 * @property {boolean} minor
 * @property {number[]} results
 * @property {[string, boolean][]} scales
 * @property {Key[]} legend
 * @property {number[]} size
 * @property {Axis} x
 * @property {Axis} y
 * @property {string} axes
 * @property {string} limits
 * @property {number[]} limit_values
 * @property {string} lines
 * @property {string} markers
 */

/** @type {(a: unknown, b: unknown) => boolean} */
const areEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @type {(outer: Axis, inner: number[]) => boolean} */
const holds = ({ values: [low, high] }, inner) => inner.every((value) => low <= value && value <= high);

/**
 * The factor and the offset that move pixels of `from` onto `onto`, whose values are less by `shift`.
 * @type {(from: Axis, onto: Axis, shift?: number) => number[]}
 */
const fit = (from, onto, shift = 0) => {
  const [own, other] = [from, onto].map(({ values, pixels }) => (pixels[1] - pixels[0]) / (values[1] - values[0]));
  const factor = other / own;
  return [factor, onto.pixels[0] + (from.values[0] - shift - onto.values[0]) * other - from.pixels[0] * factor];
};

/**
 * @param {string} markup
 * @param {string} [className]
 */
function svgGroup(markup, className = "") {
  const group = document.createElementNS("http://www.w3.org/2000/svg", "g");
  group.innerHTML = markup;
  group.setAttribute("class", className);
  return group;
}

/** @type {(markup: string, side: string, x: number[], y: number[]) => SVGElement} */
const layer = (markup, side, [width, left], [height, top]) => {
  const group = svgGroup(markup, `layer ${side}`);
  group.setAttribute("transform", `matrix(${width} 0 0 ${height} ${left} ${top})`);
  group.style.setProperty("--unstretch", `${1 / width}, ${1 / height}`);
  return group;
};

/**
 * The same markup as templates/partials/chart.html.
 * @param {{title: string, note: string, size: number[], legend: Key[], id?: string}} chart
 * @param {string} kind
 * @param {SVGElement[]} layers
 */
function chartFigure({ title, note, size: [width, height], legend, id }, kind, layers) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const attributes = { class: `plot ${kind}`, role: "img", "aria-label": title, viewBox: `0 0 ${width} ${height}` };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  svg.append(...layers);
  const keys = legend.map((key) => element("li", { className: `key ${key.colour}${key.dashed ? " dash" : ""}` }, key.label));
  if (id) keys.push(element("li", { className: "id" }, id));
  const caption = element("figcaption", {}, title, " ", element("small", {}, note));
  return element("figure", { className: "chart" }, caption, svg, element("ul", { className: "legend" }, ...keys));
}

/** @type {(chart: Curves, onto: Curves, side: string) => SVGElement} */
const curveLayer = (chart, onto, side) =>
  layer(`${chart.lines}<g class="markers">${chart.markers}</g>`, side, fit(chart.x, onto.x), fit(chart.y, onto.y));

/**
 * One figure with both runs, if the axes of one hold the other's lines too. Else one for each run.
 * @param {(Curves | undefined)[]} sides
 * @param {boolean} areComparable
 */
function curveFigures([a, b], areComparable) {
  const areAlike = a && b && areComparable && areEqual([a.scales, a.legend], [b.scales, b.legend]);
  const frame = areAlike && [b, a].find((own) => [a, b].every((it) => holds(own.x, it.x.values) && holds(own.y, it.y.values)));
  if (a && b && frame) {
    const limits = areEqual(a.limit_values, b.limit_values) ? frame.limits : "";
    const layers = [svgGroup(frame.axes + limits), curveLayer(a, frame, "baseline"), curveLayer(b, frame, "candidate")];
    return [chartFigure({ ...frame, note: `${frame.note}; the baseline is dashed` }, "curves", layers)];
  }
  return Object.entries({ baseline: a, candidate: b }).flatMap(([side, chart]) => {
    if (!chart) return [];
    const layers = [svgGroup(chart.axes + chart.limits), curveLayer(chart, chart, "alone")];
    return [chartFigure({ ...chart, title: `${chart.title}: ${side}` }, "curves", layers)];
  });
}

/**
 * Both runs' samples on the narrowest axis of ratios that holds them, from the rounds behind `row`.
 * @param {Row} row A row of medians that has a change.
 */
function distributionFigure(row) {
  const [a, b] = row.sides.map((side) => (row.confirming_rounds ? side?.confirming : side?.first));
  if (!a?.drawn || !b?.drawn || !row.baseline || !row.candidate) return [];
  // Each run is in its own unit, and the row is in the candidate's.
  const sides = [
    { name: "baseline", drawn: a.drawn, shift: Math.log(median(a.median)) },
    { name: "candidate", drawn: b.drawn, shift: Math.log(row.baseline) },
  ];
  const ends = sides.flatMap(({ drawn, shift }) => drawn.x.values.map((value) => value - shift));
  const frame = ratioAxes.find(({ x }) => holds(x, ends));
  if (!frame) return [];
  const layers = sides.map(({ name, drawn, shift }, index) =>
    layer(drawn.marks, name, fit(drawn.x, frame.x, shift), [1, index * frame.row_height]),
  );
  const legend = [
    { label: `baseline ${quantity(row.baseline, row.unit)}`, colour: "muted", dashed: false },
    { label: `candidate ${quantity(row.candidate, row.unit)}`, colour: "s0", dashed: false },
  ];
  const verdict = row.suspect ? "suspect" : row.verdict;
  const note = `${signedPercent(row.change ?? 0)}, ${verdict}${row.better ? `; ${row.better} is better` : ""}`;
  const chart = { title: nameOf(row), note, size: frame.size, legend, id: row.id };
  return [chartFigure(chart, "distributions", [svgGroup(frame.axes), ...layers])];
}
