// Compares the two runs that are chosen on compare.html, or named in its address: #a=ID&b=ID.

"use strict";

/* global METHOD_CHANGED, VERDICTS, answerTo, applyFilter, counted, curveFigures, differingEntries, distributionFigure */
/* global element, enhanceTables, fails, groupsOf, isNewFailure, judge, metricOf, nameOf, newsIn, quantity */
/* global packedNamesAndAxes, ratioAxes, resultNames, allRowsFigure, signedPercent, suiteOf, warningsOf, worstFirst */
/* exported hipsightRun */

/**
 * @typedef {object} RunData What src/render/html/site/pages/picker/data.rs writes for each run.
 * @property {string} argument
 * @property {string} name
 * @property {string[]} caveats
 * @property {?string} experiment
 * @property {Record<string, string>} facts
 * @property {?number} undisturbed
 * @property {?number} clock In GHz.
 * @property {string[][]} warnings
 * @property {Summary[]} results
 * @property {Curves[]} charts
 */

/** @type {Record<string, string>} */
const TONES = { broken: "bad", regressed: "bad", failing: "bad", fixed: "good", improved: "good" };

/** Whole rows at one, two or three charts a row. */
const LEADING_CHARTS = 6;
const MOST_DISTRIBUTIONS = 600;
/** A longer table starts with this many rows, so that the charts are near. See static/site.css. */
const SHORT_TABLE = 15;

/** @type {WeakMap<Element, string>} */
const delivered = new WeakMap();

/**
 * Each run's script calls this.
 * @param {string} packed The run's data as JSON, deflated, in base64.
 */
function hipsightRun(packed) {
  if (document.currentScript) delivered.set(document.currentScript, packed);
}

/** @param {string} packed */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate-raw"))).json();
}

const namesAndAxes = unpack(packedNamesAndAxes).then(([names, axes]) => {
  Object.assign(resultNames, names);
  ratioAxes.push(...axes);
});

/**
 * @param {string} slug
 * @returns {Promise<RunData>}
 */
async function load(slug) {
  const script = element("script", { src: `runs/${slug}.js` });
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  const packed = delivered.get(script);
  if (!packed) throw new Error(`The run ${slug} cannot be loaded.`);
  await namesAndAxes;
  return unpack(packed);
}

/** @type {(tone: string | undefined, text: string) => HTMLElement} */
const tag = (tone, text) => element("span", { className: `tag ${tone ?? ""}` }, text);

/** @type {(className: string, note: string, ...content: (Node | string)[]) => HTMLTableCellElement} */
const cell = (className, note, ...content) =>
  element("td", { className }, ...content.flatMap((part) => [part, " "]), element("small", {}, note));

/** @type {(summary: string, content: Node) => HTMLElement} */
const folded = (summary, content) => element("details", {}, element("summary", {}, summary), content);

/** @type {(title: string, content: Node[]) => Node[]} */
const titled = (title, content) => (content.length > 0 ? [element("h2", {}, title), ...content] : []);

/**
 * The same markup as templates/partials/table.html, and as there without empty columns.
 * @param {string[]} titles
 * @param {HTMLTableCellElement[][]} rows
 */
function table(titles, rows) {
  const used = [...titles.keys()].filter((column) => rows.some((cells) => cells[column].textContent.trim()));
  const headings = used.map((column) => {
    const isNumeric = column > 0 && !rows[0][column].classList.contains("t");
    return element("th", { scope: "col", className: isNumeric ? "n" : "" }, titles[column]);
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  const body = element("tbody", {});
  for (const cells of rows) body.append(element("tr", {}, ...used.map((column) => cells[column])));
  const className = [used.length > 2 ? "stacked" : "", rows.length > SHORT_TABLE ? "long" : ""].join(" ");
  return element("div", { className: "table", tabIndex: 0 }, element("table", { className }, head, body));
}

/** @param {Row} row */
function remarkOn(row) {
  let advice = row.verdict === "inconclusive" && row.interval && "needs over 1,000 rounds";
  if (row.rounds_needed) advice = `needs ${counted(row.rounds_needed, "round")}`;
  if (row.confirming_rounds) advice = `from ${counted(row.confirming_rounds, "confirming round")}`;
  const reason = row.reason !== null && (row.verdict === "fixed" ? "before: " : "") + row.reason;
  return [reason, advice].filter(Boolean).join("; ");
}

/** @param {Row[]} rows */
function rowTable(rows) {
  const cells = rows.map((row) => {
    const tags = [tag(TONES[row.verdict], row.verdict)];
    if (row.suspect) tags.push(tag("warn", "suspect"));
    if (isNewFailure(row)) tags.push(tag("bad", "failed"));
    const tail = row.statistic === "p99" ? [tag("", "p99")] : [];
    const interval = row.interval?.map(signedPercent).join(" to ") ?? "";
    return [
      cell("", row.id + (row.better ? ` · ${row.better} is better` : ""), nameOf(row), ...tail),
      cell("", "", row.baseline === null ? "" : quantity(row.baseline, row.baseline_unit ?? row.unit)),
      cell("", "", row.candidate === null ? "" : quantity(row.candidate, row.unit)),
      cell(TONES[row.verdict] ?? "", interval, row.change === null ? "" : signedPercent(row.change)),
      cell("t", remarkOn(row), ...tags),
    ];
  });
  return rows.length > 0 ? [table(["Result", "Baseline", "Candidate", "Change", "Verdict"], cells)] : [];
}

/** @type {(a: RunData, b: RunData) => HTMLElement} */
const differences = (a, b) => {
  const keys = [...new Set([a, b].flatMap((run) => Object.keys(run.facts)))].sort();
  const rows = keys
    .filter((key) => a.facts[key] !== b.facts[key])
    .map((key) => {
      const absent = { "run.wrap": "none", "runtime.local_build": "no" }[key] ?? (key.startsWith("env.") ? "unset" : "unknown");
      return [cell("", "", key), ...differingEntries([a, b].map((run) => run.facts[key] ?? absent)).map((value) => cell("t", "", value))];
    });
  if (rows.length === 0) return element("p", {}, "Nothing that the runs recorded.");
  return Object.assign(table(["Fact", "Baseline", "Candidate"], rows), { id: "differences" });
};

/**
 * The first few figures, and the rest folded.
 * @type {(figures: HTMLElement[], noun: string) => HTMLElement[]}
 */
const gallery = (figures, noun) => {
  const [leading, rest] = [figures.slice(0, LEADING_CHARTS), figures.slice(LEADING_CHARTS)].map((some) =>
    some.length > 0 ? [element("div", { className: "charts" }, ...some)] : [],
  );
  return [...leading, ...rest.map((grid) => folded(counted(grid.children.length, `more ${noun}`), grid))];
};

/**
 * The news first, then the headline figures, then the rest.
 * @type {(ranked: Row[], news: Row[]) => HTMLElement[]}
 */
const distributions = (ranked, news) => {
  const medians = new Map(ranked.filter((row) => row.statistic === "median").map((row) => [row.id, row]));
  const ids = new Set([...news, ...ranked.filter((row) => row.sides[1]?.headline), ...ranked].map((row) => row.id));
  const rows = [...ids].flatMap((id) => medians.get(id) ?? []).filter((row) => row.change !== null);
  const figures = gallery(rows.slice(0, MOST_DISTRIBUTIONS).flatMap(distributionFigure), "distribution");
  const key = "The baseline is on top. The line is a run's median, a tick is a round's, and the highest 5% of samples are left out.";
  return figures.length > 0 ? [element("p", { className: "quiet" }, key), ...figures] : [];
};

/**
 * Those that hold news come first.
 * @type {(a: RunData, b: RunData, rows: Row[], news: Row[]) => HTMLElement[]}
 */
const curves = (a, b, rows, news) => {
  const ranks = new Map(news.map((row, rank) => [row.id, rank]));
  const revised = new Set(rows.filter((row) => row.reason === METHOD_CHANGED).map((row) => row.id));
  /** @param {Curves} chart */
  const keyOf = (chart) => chart.title + "\n" + chart.scales[1][0];
  const [before, after] = [a, b].map((run) => groupsOf(run.charts, keyOf).flatMap((alike) =>
    alike.map((chart, index) => ({ key: index + keyOf(chart), chart, ids: chart.results.map((at) => run.results[at].id) })),
  ));
  const pairs = groupsOf([...after, ...before], ({ key }) => key).map((both) => ({
    sides: [before, after].map((run) => both.find((it) => run.includes(it))?.chart),
    rank: both[0].ids.reduce((least, id) => Math.min(least, ranks.get(id) ?? least), news.length + Number(both[0].chart.minor)),
    areComparable: !both[0].ids.some((id) => revised.has(id)),
  }));
  pairs.sort((x, y) => x.rank - y.rank);
  return gallery(pairs.flatMap(({ sides, areComparable }) => curveFigures(sides, areComparable)), "chart");
};

/** @param {Row[]} rows */
const countsOf = (rows) =>
  VERDICTS.map((verdict) => ({ verdict, count: rows.filter((row) => row.verdict === verdict).length }))
    .filter(({ count }) => count > 0)
    .map(({ verdict, count }) => tag(TONES[verdict], `${count} ${verdict}`));

const smallestChange = () => Number(document.forms[0].dataset.smallestChange);

/** @type {(a: RunData, b: RunData) => ReturnType<typeof judge>} */
const judged = (a, b) => {
  const alternated = a.experiment !== null && a.experiment === b.experiment;
  return judge(a.results, b.results, smallestChange(), alternated);
};

/**
 * @param {RunData} a
 * @param {RunData} b
 */
function compare(a, b) {
  const { rows, drift } = judged(a, b);
  const ranked = [...rows].sort(worstFirst);
  const news = groupsOf(newsIn(ranked), (row) => metricOf(row.id)).flat();
  const listed = new Set([...ranked.filter(fails), ...news]);
  const suites = groupsOf(ranked.filter((row) => !listed.has(row)), (row) => suiteOf(row.id));
  suites.sort((x, y) => suiteOf(x[0].id).localeCompare(suiteOf(y[0].id)));
  const others = suites.map((some) => {
    const counts = countsOf(some).map((count) => count.textContent);
    return folded(`${suiteOf(some[0].id)}: ${counts.join(", ")}`, rowTable(some)[0]);
  });
  const command = element("code", {}, `hipsight diff ${a.argument} ${b.argument}`);
  const body = [
    ...warningsOf(a, b, rows, drift).map((text) => element("p", { className: "notice" }, text)),
    ...titled("What fails", rowTable(ranked.filter(fails))),
    ...titled(news.every((row) => row.suspect) ? "What may have changed" : "What changed", rowTable(news)),
    ...titled("Distributions", distributions(ranked, news)),
    ...titled("Curves", curves(a, b, rows, news)),
    ...titled("What differs", [differences(a, b)]),
    ...titled("The other results", others),
    element("p", {}, "The same in a terminal, with the command that settles any suspect: ", command),
  ];
  const counts = countsOf(rows);
  const suspects = rows.filter((row) => row.suspect).length;
  const inconclusive = counts.findIndex((count) => count.textContent.endsWith("inconclusive"));
  if (suspects > 0) counts.splice(inconclusive + 1, 0, tag("warn", `${suspects} of them suspect`));
  const sides = Object.entries({ Baseline: a, Candidate: b }).map(([role, { name, caveats }]) => {
    const description = element("dd", {}, name, ...caveats.flatMap((caveat) => [" ", tag("warn", caveat)]));
    return element("div", {}, element("dt", {}, role), description);
  });
  return { ...answerTo(ranked), sides, counts, picture: allRowsFigure(rows, smallestChange()), body };
}

/** @param {string} id */
const partOf = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {{sentences: string[], tone: string, sides?: Node[], counts?: Node[], picture?: Node[], body?: Node[]}} shown */
function display({ sentences: [first, ...rest], tone, sides = [], counts = [], picture = [], body = [] }) {
  partOf("sides").replaceChildren(...sides);
  const finding = Object.assign(partOf("finding"), { className: `card finding ${tone}`, hidden: false });
  finding.replaceChildren(finding.children[0], ...picture);
  const items = rest.flatMap((sentence) => [element("li", {}, sentence), " "]);
  const others = rest.length > 1 ? element("ul", { className: "rest" }, ...items) : element("p", { className: "rest" }, ...rest);
  partOf("answer").replaceChildren(element("p", {}, first), " ", others);
  partOf("counts").replaceChildren(...counts.flatMap((count) => [count, " "]));
  partOf("comparison").replaceChildren(...body);
  enhanceTables(partOf("comparison"));
  applyFilter();
}

/** @param {HTMLFormElement} form */
function start(form) {
  const [a, b] = form.querySelectorAll("select");
  b.append(...[...a.children].map((group) => group.cloneNode(true)));
  a.value = form.dataset.baseline ?? "";
  b.value = form.dataset.candidate ?? "";

  const show = async () => {
    const choice = new URLSearchParams(location.hash.slice(1));
    // An address without a choice keeps the one that is shown, and then holds it.
    a.value = choice.get("a") ?? a.value;
    b.value = choice.get("b") ?? b.value;
    if (a.value && b.value) history.replaceState(null, "", `#a=${a.value}&b=${b.value}`);
    const address = location.hash;
    try {
      // Only a listed run is loaded, so an address cannot name another script.
      if (!a.value || !b.value) throw new Error("This address names a run that is not here.");
      display({ sentences: ["Loading the two runs…"], tone: "" });
      const [baseline, candidate] = await Promise.all([a.value, b.value].map(load));
      if (location.hash !== address) return;
      const shown = compare(baseline, candidate);
      if (a.value === b.value) Object.assign(shown, { sentences: ["Both sides are the same run."], tone: "warn" });
      const pages = Object.entries({ "Baseline's page": a, "Candidate's page": b })
        .filter(([, side]) => "page" in side.selectedOptions[0].dataset)
        .map(([text, side]) => element("li", {}, element("a", { href: `runs/${side.value}.html` }, text)));
      display({ ...shown, body: [...shown.body, element("ul", { className: "links" }, ...pages)] });
    } catch (error) {
      display({ sentences: [error instanceof Error ? error.message : String(error)], tone: "warn" });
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

start(document.forms[0]);
