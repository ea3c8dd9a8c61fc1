// Compares the two runs that are chosen on compare.html, or named in its address: #a=ID&b=ID.

"use strict";

/* global element, enhanceTables, judge, resultNames */
/* exported hipsightRun */

/**
 * @typedef {object} RunData What src/render/html/site/pages/picker.rs writes for each run.
 * @property {?string} experiment
 * @property {string[]} caveats
 * @property {Record<string, string>} facts
 * @property {[string, ?string, Digest["better"], Digest["status"], ?string, number[], number[]][]} results
 */

/** Worst first. The first four are changes. */
const VERDICTS = [
  ...["broken", "regressed", "fixed", "improved"],
  ...["failing", "removed", "added", "inconclusive", "skipped", "unchanged"],
];

/** @type {Record<string, string>} */
const TONES = { broken: "bad", regressed: "bad", failing: "bad", fixed: "good", improved: "good" };

/** @type {WeakMap<Element, RunData>} */
const delivered = new WeakMap();

/**
 * Each run's script calls this.
 * @param {RunData} data
 */
function hipsightRun(data) {
  if (document.currentScript) delivered.set(document.currentScript, data);
}

/**
 * @param {string} slug
 * @returns {Promise<RunData>}
 */
function load(slug) {
  return new Promise((resolve, reject) => {
    const script = element("script", { src: `runs/${slug}.js` });
    script.onload = script.onerror = () => {
      const data = delivered.get(script);
      script.remove();
      if (data) resolve(data);
      else reject(new Error(`The run ${slug} cannot be loaded.`));
    };
    document.head.append(script);
  });
}

/**
 * @param {RunData} run
 * @returns {Digest[]}
 */
function digests(run) {
  return run.results.map(([id, unit, better, status, reason, median, p99]) => {
    return { id, unit, better, status, reason, median, p99 };
  });
}

const figures = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});

/**
 * @param {?number} value
 * @param {?string} unit
 */
const quantity = (value, unit) =>
  value === null ? "" : `${figures.format(value)} ${unit === "us" ? "µs" : (unit ?? "")}`;

/** @param {number} change */
const percent = (change) =>
  (change > 0 ? "+" : "") + (change * 100).toFixed(Math.abs(change) < 0.0995 ? 1 : 0) + "%";

/** @param {Row} row */
const nameOf = (row) => (resultNames[row.id] ?? row.id) + (row.statistic === "p99" ? " at p99" : "");

/** @param {Row} row */
const isChange = (row) => VERDICTS.indexOf(row.verdict) < 4;

/**
 * @param {string} className
 * @param {Node | string} content
 * @param {?string} [note]
 */
const cell = (className, content, note) =>
  element("td", { className }, content, " ", element("small", {}, note ?? ""));

/**
 * @param {string} verdict
 * @param {string} text
 */
const tag = (verdict, text) => element("span", { className: `tag ${TONES[verdict] ?? ""}` }, text);

/**
 * @param {string[]} titles
 * @param {HTMLTableCellElement[][]} rows
 */
function table(titles, rows) {
  const isUsed = titles.map((_, column) => rows.some((cells) => cells[column].textContent.trim()));
  titles = titles.filter((_, column) => isUsed[column]);
  rows = rows.map((cells) => cells.filter((_, column) => isUsed[column]));
  const headings = titles.map((title, column) => {
    const className = rows[0][column].classList.contains("n") ? "n" : "";
    return element("th", { scope: "col", className }, title);
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  const body = element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells)));
  return element("div", { className: "table", tabIndex: 0 }, element("table", {}, head, body));
}

/** @param {Row[]} rows */
function rowTable(rows) {
  const cells = rows.map((row) => {
    const needs = row.rounds_needed && `needs ${row.rounds_needed} rounds`;
    const change = row.change === null ? "" : percent(row.change);
    return [
      cell("", nameOf(row), row.id + (row.better ? ` · ${row.better} is better` : "")),
      cell(`n ${TONES[row.verdict] ?? ""}`, change, row.interval?.map(percent).join(" to ")),
      cell("n", quantity(row.baseline, row.unit)),
      cell("n", quantity(row.candidate, row.unit)),
      cell("", tag(row.verdict, row.verdict), [row.reason, needs].filter(Boolean).join("; ")),
    ];
  });
  return table(["Result", "Change", "Baseline", "Candidate", "Verdict"], cells);
}

/**
 * @param {Row[]} rows
 * @param {(row: Row) => string} key
 */
function groupBy(rows, key) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map(rows.map((row) => [key(row), []]));
  for (const row of rows) groups.get(key(row))?.push(row);
  return [...groups];
}

/** @param {Row[]} rows Worst first. */
function answerTo(rows) {
  const [worst] = rows.filter(isChange);
  if (!worst) {
    const isJudged = rows.some((row) => row.interval);
    return isJudged ? "No result is found to be better or worse." : "No figure can be judged.";
  }
  if (worst.change === null) return `${nameOf(worst)} is ${worst.verdict}.`;
  const { change, interval, unit } = worst;
  const isTime = /^[nuµm]?s$/.test(unit ?? "");
  const word = change > 0 ? (isTime ? "slower" : "higher") : isTime ? "faster" : "lower";
  const ends = (interval ?? []).map(Math.abs).sort((a, b) => a - b);
  const [size, near, far] = [Math.abs(change), ...ends].map((share) => percent(share).slice(1));
  return `${nameOf(worst)} is ${size} ${word} (${near.slice(0, -1)} to ${far}) in the candidate.`;
}

/**
 * @param {RunData} a
 * @param {RunData} b
 */
function warnings(a, b) {
  /** @param {string} key */
  const differs = (key) => key in a.facts && key in b.facts && a.facts[key] !== b.facts[key];
  const identity = ["name", "arch", "compute_units", "partition"].map((key) => `device.${key}`);
  return [
    differs("host") && "The runs come from different hosts.",
    identity.some(differs) && "The runs come from different devices.",
    a.caveats.length > 0 && `The baseline is ${a.caveats.join(", ")}.`,
    b.caveats.length > 0 && `The candidate is ${b.caveats.join(", ")}.`,
  ].flatMap((text) => (text ? [element("p", { className: "notice" }, text)] : []));
}

/**
 * @param {RunData} a
 * @param {RunData} b
 */
function differences(a, b) {
  const keys = [...new Set([a, b].flatMap((run) => Object.keys(run.facts)))].sort();
  const rows = keys
    .filter((key) => a.facts[key] !== b.facts[key])
    .map((key) => [key, a.facts[key], b.facts[key]].map((text) => cell("", text ?? "–")));
  if (rows.length === 0) return element("p", {}, "Nothing that the runs recorded.");
  return table(["Fact", "Baseline", "Candidate"], rows);
}

/**
 * @param {RunData} a
 * @param {RunData} b
 */
function rowsOf(a, b) {
  const alternated = a.experiment !== null && a.experiment === b.experiment;
  const smallestChange = Number(document.forms[0].dataset.smallestChange);
  return judge(digests(a), digests(b), smallestChange, alternated);
}

/**
 * @param {RunData} a
 * @param {RunData} b
 */
function compare(a, b) {
  const rows = rowsOf(a, b);
  /** @param {Row} row */
  const size = (row) => Math.abs(Math.log1p(row.change ?? 0));
  /** @param {Row} row The control is never the news while anything else is. */
  const rank = (row) => 2 * VERDICTS.indexOf(row.verdict) + Number(row.id.startsWith("host/"));
  rows.sort((x, y) => rank(x) - rank(y) || size(y) - size(x));

  /** @param {Row[]} some */
  const tally = (some) =>
    groupBy(some, (row) => row.verdict).map(([verdict, all]) => [verdict, `${all.length} ${verdict}`]);
  const changes = rows.filter(isChange);
  const suites = groupBy(rows.slice(changes.length), (row) => row.id.split("/")[0]).sort();
  const folds = suites.map(([suite, rest]) => {
    const summary = `${suite}: ${tally(rest).map(([, text]) => text).join(", ")}`;
    return element("details", {}, element("summary", {}, summary), rowTable(rest));
  });
  const body = [
    element("p", {}, ...tally(rows).flatMap(([verdict, text]) => [tag(verdict, text), " "])),
    ...warnings(a, b),
    ...(changes.length > 0 ? [element("h2", {}, "What changed"), rowTable(changes)] : []),
    element("h2", {}, "What else differs"),
    differences(a, b),
    ...(folds.length > 0 ? [element("h2", {}, "The other results"), ...folds] : []),
  ];
  return { answer: answerTo(rows), body };
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} answer
 * @param {HTMLElement} output
 */
function start(form, answer, output) {
  const [a, b] = form.querySelectorAll("select");
  b.append(...[...a.children].map((group) => group.cloneNode(true)));

  const show = async () => {
    const address = location.hash;
    const choice = new URLSearchParams(address.slice(1));
    a.value = choice.get("a") ?? form.dataset.baseline ?? "";
    b.value = choice.get("b") ?? form.dataset.candidate ?? "";
    output.replaceChildren();
    answer.textContent = "";
    try {
      // Only a listed run is loaded, so an address cannot name another script.
      if (!a.value || !b.value) throw new Error("This address names a run that is not here.");
      const [baseline, candidate] = await Promise.all([a.value, b.value].map(load));
      if (location.hash !== address) return;
      const shown = compare(baseline, candidate);
      const pages = [a, b].flatMap((side) => {
        const link = element("a", { href: `runs/${side.value}.html` }, side === a ? "Baseline's page" : "Candidate's page");
        return "page" in side.selectedOptions[0].dataset ? [element("li", {}, link)] : [];
      });
      answer.textContent = shown.answer;
      output.replaceChildren(...shown.body, element("ul", { className: "links" }, ...pages));
      enhanceTables(output);
    } catch (error) {
      answer.textContent = error instanceof Error ? error.message : String(error);
    }
  };
  form.onchange = () => (location.hash = `a=${a.value}&b=${b.value}`);
  form.querySelector("button")?.addEventListener("click", () => {
    location.hash = `a=${b.value}&b=${a.value}`;
  });
  window.onhashchange = show;
  form.hidden = false;
  show();
}

{
  const [answer, output] = ["answer", "comparison"].map((id) => document.getElementById(id));
  if (answer && output) start(document.forms[0], answer, output);
}
