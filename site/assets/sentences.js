// What the Compare page says of two runs: its answer, and the warnings of
// src/wording/warnings.rs that depend on both.

"use strict";

/* global METHOD_CHANGED, TIMES, counted, groupsOf, isControl, median, metricOf, percent, resultNames */
/* global headlineMetrics, signOf, signedPercent, sum, symbolOf */
/* exported worstFirst, answerTo, warningsOf */

/** Worst first. The first four are changes. */
const VERDICTS = [
  ...["broken", "regressed", "fixed", "improved"],
  ...["failing", "removed", "added", "inconclusive", "skipped", "unchanged"],
];

/** @param {Row} row */
const isChange = (row) => VERDICTS.indexOf(row.verdict) < 4;

/** @param {Row} row */
const fails = (row) => row.sides[1]?.status === "failed";

/** @param {Row} row */
const isNewFailure = (row) => fails(row) && ["added", "skipped"].includes(row.verdict);

/** @param {Row} row */
const magnitudeOf = (row) => Math.abs(Math.log1p(row.change ?? 0));

/** @param {Row} row */
const nameOf = (row) => resultNames[row.id] ?? row.id;

/** @type {(a: Row, b: Row) => number} */
const worstFirst = (a, b) => {
  const [first, second] = [a, b].map((row) => [
    ...[!fails(row), VERDICTS.indexOf(row.verdict), !row.suspect, isControl(row), row.statistic === "p99"].map(Number),
    -magnitudeOf(row),
  ]);
  return first.map((key, index) => key - second[index]).find(Boolean) ?? 0;
};

/**
 * The order of `Comparison::changes` in src/analysis/compare/comparison.rs.
 * @type {(a: Row, b: Row) => number}
 */
const mostTellingFirst = (a, b) => {
  const [first, second] = [a, b].map((row) => {
    const least = row.interval ? Math.min(...row.interval.map((end) => Math.abs(Math.log1p(end)))) : magnitudeOf(row);
    const weight = least * (headlineMetrics.includes(metricOf(row.id)) ? HEADLINE_LEAD : 1);
    return [VERDICTS.indexOf(row.verdict), Number(row.statistic === "p99"), -weight];
  });
  return first.map((key, index) => key - second[index]).find(Boolean) ?? 0;
};

/**
 * Regressions, then suspects, then what got better. The control comes after all of those.
 * @param {Row[]} ranked
 */
function newsIn(ranked) {
  const suspects = groupsOf(ranked.filter((row) => row.suspect), (row) => metricOf(row.id));
  suspects.sort((a, b) => sum(b.map(magnitudeOf)) - sum(a.map(magnitudeOf)));
  const changes = ranked.filter((row) => isChange(row) && !fails(row)).sort(mostTellingFirst);
  const worse = changes.filter((row) => row.verdict === "regressed");
  const better = changes.filter((row) => row.verdict !== "regressed");
  return [...worse, ...suspects.flat(), ...better].sort((a, b) => Number(isControl(a)) - Number(isControl(b)));
}

/**
 * Names the first of `news`, and counts the rows of its metric that moved with it.
 * @param {Row[]} news
 */
function changeSentence([row, ...others]) {
  const subject = nameOf(row) + (row.statistic === "p99" ? " at p99" : "");
  if (row.verdict === "fixed") return `${subject} passes in the candidate and fails in the baseline.`;
  const words = TIMES.includes(symbolOf(row.unit ?? "")) ? ["faster", "slower"] : ["lower", "higher"];
  const word = words[Number((row.candidate ?? 0) > (row.baseline ?? 0))];
  const amount = row.change === null ? word : `${percent(Math.abs(row.change))} ${word}`;
  const related = others.filter(
    (other) => metricOf(other.id) === metricOf(row.id) && other.verdict === row.verdict && other.statistic === row.statistic,
  );
  const along = related.length > 0 ? `, along with ${counted(related.length, "related result")}` : "";
  return `${subject} ${row.suspect ? "looks" : "is"} ${amount} in the candidate${along}${row.suspect ? ", but that is not sure" : ""}.`;
}

/** @param {Row[]} rows */
function allClear(rows) {
  const judged = rows.filter((row) => row.interval);
  if (judged.length === 0) return ["No figure of the runs can be judged."];
  const hasGpu = judged.some((row) => !isControl(row));
  const rooms = judged
    .filter((row) => row.verdict === "inconclusive" && row.statistic === "median" && !(hasGpu && isControl(row)))
    .map((row) => Math.max(0, ...(row.interval ?? []).map((end) => signOf(row) * end)));
  const missed = `It could have missed a slowdown of ${percent(median(rooms))} in a typical inconclusive row.`;
  const unjudged = rows.filter(
    (row) => row.statistic === "median" && !row.interval && ["inconclusive", "added", "removed"].includes(row.verdict),
  );
  return [
    "No result is found to be better or worse.",
    ...(rooms.length > 0 ? [missed] : []),
    ...(unjudged.length > 0 ? [`${counted(unjudged.length, "result")} could not be compared.`] : []),
  ];
}

/**
 * A few sentences, with a failure before any figure, and the tone that they call for.
 * @param {Row[]} ranked
 */
function answerTo(ranked) {
  const failures = ranked.filter(fails);
  const news = newsIn(ranked);
  const lost = ranked.filter((row) => row.sides[0]?.status === "ok" && ["removed", "skipped"].includes(row.verdict) && !fails(row));
  const sentences = [
    ...failures.slice(0, 1).map((row) => `${nameOf(row)} fails in ${row.verdict === "failing" ? "both runs" : "the candidate"}.`),
    ...(news.length > 0 ? [changeSentence(news)] : failures.length > 0 ? [] : allClear(ranked)),
    ...(lost.length > 0 ? [`${counted(lost.length, "earlier case")} did not run in the candidate.`] : []),
  ];
  if (failures.length > 0 || ranked.some((row) => row.verdict === "regressed")) return { sentences, tone: "bad" };
  const isInDoubt = lost.length > 0 || ranked.some((row) => row.suspect) || !ranked.some((row) => row.interval);
  return { sentences, tone: isInDoubt ? "warn" : news.length > 0 ? "good" : "" };
}

/** @type {(a: RunData, b: RunData) => ?string} */
const coreWarning = (a, b) => {
  if (a.undisturbed === null || b.undisturbed === null) return null;
  if (Math.abs(a.undisturbed - b.undisturbed) < UNEQUAL_DISTURBANCE) return null;
  const [before, after] = [a.undisturbed, b.undisturbed].map((share) => Math.round(100 * share));
  const cause =
    a.experiment !== null && a.experiment === b.experiment
      ? "The sides took turns, so a thread of its own runtime is the likely cause, and would slow a program too."
      : "Either its host was busier, or a thread of its own runtime spins.";
  return (
    `The ${after < before ? "candidate" : "baseline"} shared its core more: ${before}% of the baseline's blocks were ` +
    `undisturbed, and ${after}% of the candidate's. ${cause}`
  );
};

/** @type {(a: RunData, b: RunData) => ?string} */
const clockWarning = (a, b) => {
  if (a.clock === null || b.clock === null) return null;
  const gap = Math.abs(Math.log(a.clock / b.clock));
  if (gap < Math.log(NOTABLE_CLOCK_RATIO)) return null;
  const effect =
    gap <= MAX_CLOCK_GAP
      ? "The results that it bounds are shown and compared at one clock."
      : "That is more than turbo explains, so it counts as part of each change.";
  return `The processor ran at ${a.clock.toFixed(2)} GHz in the baseline, and ${b.clock.toFixed(2)} GHz in the candidate. ${effect}`;
};

/**
 * @param {RunData} a
 * @param {RunData} b
 * @param {Row[]} rows In the order of the candidate's results.
 * @param {number} drift
 */
function warningsOf(a, b, rows, drift) {
  /** @param {string} key */
  const differs = (key) => key in a.facts && key in b.facts && a.facts[key] !== b.facts[key];
  const identity = ["name", "arch", "compute_units", "partition"].map((key) => `device.${key}`);
  const isOtherCard = a.facts.host === b.facts.host && differs("device.pci_address");
  const moved = rows.filter((row) => isControl(row) && isChange(row) && row.change !== null);
  const control = moved.sort((x, y) => magnitudeOf(x) - magnitudeOf(y)).at(-1);
  const untried = rows.filter(isNewFailure);
  const revised = rows.filter((row) => row.statistic === "median" && row.reason === METHOD_CHANGED);
  return [
    differs("host") && "The runs come from different hosts.",
    (identity.some(differs) || isOtherCard) && "The runs come from different devices.",
    ...a.warnings[0],
    ...b.warnings[1],
    coreWarning(a, b),
    clockWarning(a, b),
    control &&
      `The host control moved (${control.id} by ${signedPercent(control.change ?? 0)}), so the machine itself changed speed.`,
    untried.length > 0 &&
      `The candidate fails ${counted(untried.length, "case")} that the baseline did not try, such as ${untried[0].id}.`,
    revised.length > 0 &&
      `The runs measure ${counted(revised.length, "result")} by different methods, such as ${revised[0].id}. Those are not compared.`,
    drift >= NOTABLE_DRIFT &&
      "Most rows moved by more than their rounds explain, as they do when a machine drifts, so intervals are " +
        `${drift.toFixed(1)} times as wide. Variants of one run alternate and need no such allowance.`,
  ].flatMap((text) => (text ? [text] : []));
}
