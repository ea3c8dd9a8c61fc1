// The rows of `hipsight diff` for two runs. It follows src/analysis/compare/judge.rs, and
// tests/browser/verdict.test.mjs checks that the two agree.

"use strict";

/* global Judge, controlSuites, estimateOf, excessOf, judgePaired, confirmedScore */
/* global median, pairedEstimateOf, scoresOf, suiteOf, suspicionOf, traceOf, weightsOf */
/* global clockFitOf, decidingRounds */
/* exported judge */

/** @typedef {{median: number[], p99: number[], drawn?: Distribution}} Rounds A value for each round. */

/**
 * @typedef {object} Summary One result of one run.
 * @property {string} id
 * @property {string} [unit]
 * @property {{amount: string, per: ?string, scale: number}} [dimension] What the unit measures.
 * @property {"lower" | "higher"} [better]
 * @property {"ok" | "failed" | "skipped"} status
 * @property {string} [reason]
 * @property {number} [revision]
 * @property {boolean} [headline]
 * @property {Rounds} first
 * @property {Rounds} [confirming]
 * @property {Cores} [cores]
 */

/**
 * @typedef {object} Row As in `hipsight diff --format json`, and the two results that it compares.
 * @property {string} id
 * @property {"median" | "p99"} statistic
 * @property {?string} unit
 * @property {?("lower" | "higher")} better
 * @property {?number} baseline
 * @property {?number} candidate
 * @property {?number} change
 * @property {?number[]} interval
 * @property {string} verdict
 * @property {?number} rounds_needed
 * @property {?string} reason
 * @property {boolean} suspect
 * @property {?number} confirming_rounds
 * @property {string} [baseline_unit]
 * @property {(Summary | undefined)[]} sides
 */

/**
 * @typedef {object} Comparable A row whose rounds can be compared, all in the candidate's unit.
 * @property {Row} row
 * @property {Estimate} estimate
 * @property {number[][]} first
 * @property {number[][]} confirming
 */

const METHOD_CHANGED = "hipsight changed how this is measured between the two runs";

/** @param {Row} row */
const signOf = (row) => (row.better === "higher" ? -1 : 1);

/** @param {Row} row */
const isControl = (row) => controlSuites.includes(suiteOf(row.id));

/**
 * The factor that turns a value of `from` into the unit of `to`, if the two measure the same thing.
 * @type {(from: Summary, to: Summary) => number | undefined}
 */
const conversion = (from, to) => {
  if (from.unit === to.unit) return 1;
  const [a, b] = [from.dimension, to.dimension];
  return a && b && a.amount === b.amount && a.per === b.per ? a.scale / b.scale : undefined;
};

/** @type {(a?: Summary, b?: Summary) => string} */
const verdictByStatus = (a, b) => {
  if (!a) return "added";
  if (!b) return "removed";
  if (a.status === "skipped" || b.status === "skipped") return "skipped";
  if (b.status === "failed") return a.status === "failed" ? "failing" : "broken";
  if (a.status === "failed") return "fixed";
  const areChecks = [a, b].every((side) => side.unit === undefined && side.first.median.length === 0);
  return areChecks ? "unchanged" : "inconclusive";
};

/**
 * A row as far as the status of its two results decides it.
 * @type {(id: string, a: Summary | undefined, b: Summary | undefined, statistic: Row["statistic"]) => Row}
 */
const draft = (id, a, b, statistic) => {
  const [baseline, candidate] = [a, b].map((side) =>
    side?.status === "ok" && side.first[statistic].length > 0 ? median(side.first[statistic]) : null,
  );
  const unit = b?.unit ?? a?.unit ?? null;
  return {
    ...{ id, statistic, unit, better: b?.better ?? a?.better ?? null, baseline, candidate },
    ...{ change: null, interval: null, verdict: verdictByStatus(a, b), rounds_needed: null },
    reason: [b, a].find((side) => side?.status !== "ok" && side?.reason !== undefined)?.reason ?? null,
    ...{ suspect: false, confirming_rounds: null, sides: [a, b] },
    baseline_unit: a?.unit === unit ? undefined : a?.unit,
  };
};

/** @param {Row} row */
function changeOf(row) {
  const ratio = (row.candidate ?? NaN) / (row.baseline ?? NaN);
  return Number.isFinite(ratio) && ratio >= 0 ? ratio - 1 : null;
}

/** @type {(before: number[], after: number[], sign: number, margin: number) => ?string} */
const verdictWithZeros = (before, after, sign, margin) => {
  const all = [...before, ...after];
  if (!all.includes(0) || all.some((value) => value < 0 || !Number.isFinite(value))) return null;
  if (all.every((value) => value === 0)) return "unchanged";
  const hasRisen = Math.min(...after) > Math.max(...before) * Math.exp(margin);
  if (!hasRisen && Math.min(...before) <= Math.max(...after) * Math.exp(margin)) return null;
  return hasRisen === sign > 0 ? "regressed" : "improved";
};

/**
 * Fills in the row's change. Where the rule does not apply, it finishes the row and gives nothing.
 * @type {(row: Row, a: Summary, b: Summary, margin: number, alternated: boolean) => Comparable[]}
 */
const compareRounds = (row, a, b, margin, alternated) => {
  /** @param {string} reason */
  const refuse = (reason) => {
    row.reason = reason;
    return [];
  };
  const factor = conversion(a, b);
  if (factor === undefined) return refuse(`the units differ: ${a.unit ?? "none"} and ${b.unit ?? "none"}`);
  row.baseline &&= row.baseline * factor;
  row.baseline_unit = undefined;
  if (a.revision !== b.revision) return refuse(METHOD_CHANGED);
  row.change = changeOf(row);
  if (a.better !== b.better || !a.better) return refuse("the runs do not say, or do not agree, which way is better");
  if ([a, b].some((side) => side.first[row.statistic].length < MIN_ROUNDS)) {
    row.rounds_needed = MIN_ROUNDS;
    return refuse("too few rounds");
  }
  const fit = clockFitOf([a, b], signOf(row));
  const [first, confirming] = /** @type {const} */ (["first", "confirming"]).map((kind) =>
    [a, b].map((side) => {
      const clocks = side.cores?.[kind === "first" ? "clocks" : "confirming_clocks"] ?? [];
      const rounds = (side[kind]?.[row.statistic] ?? []).map((value) => value * (side === b ? 1 : factor));
      return fit ? rounds.map((value, round) => fit.apply(value, clocks[round])) : rounds;
    }),
  );
  const { rounds, bias } = decidingRounds([a, b], first, alternated);
  if (a.cores || b.cores) {
    [row.baseline, row.candidate] = rounds.map(median);
    row.change = changeOf(row);
  }
  const estimate = estimateOf(rounds[0], rounds[1], signOf(row), fit?.error ?? 0, bias);
  if (estimate && row.change !== null) return [{ row, estimate, first, confirming }];
  const verdict = verdictWithZeros(rounds[0], rounds[1], signOf(row), margin);
  if (!verdict) return refuse("a round is zero, negative or out of range");
  row.verdict = verdict;
  return [];
};

/** @type {(row: Row, judgement: Judgement) => void} */
const applyJudgement = (row, { verdict, interval }) => {
  const ends = interval.map((end) => Math.expm1(signOf(row) * end));
  ends.push(row.change ?? ends[0]);
  row.verdict = verdict;
  row.interval = [Math.min(...ends), Math.max(...ends)];
};

/** @type {(row: Row, margin: number) => boolean} */
const mayBeSuspect = (row, margin) =>
  row.verdict === "inconclusive" && row.change !== null && signOf(row) * Math.log1p(row.change) > margin;

/** @type {(comparable: Comparable[], margin: number, alternated: boolean) => void} */
const markSuspects = (comparable, margin, alternated) => {
  const watched = comparable.filter(({ row }) => row.statistic === "median" && !isControl(row));
  const traces = watched.flatMap(({ row, first }) => {
    const trace = traceOf(first[0], first[1], signOf(row));
    return trace ? [{ id: row.id, trace }] : [];
  });
  const scores = scoresOf(traces, margin);
  for (const { row, first, confirming } of watched) {
    const score = scores.get(row.id) ?? -Infinity;
    const trace = !alternated && confirming[1].length >= MIN_ROUNDS && traceOf(first[0], confirming[1], signOf(row));
    const fresh = trace ? excessOf(trace, margin) : null;
    const looksSlower = fresh === null ? score >= SUSPECT_THRESHOLD : fresh > 0 && Math.max(score, fresh) >= SUSPECT_THRESHOLD;
    row.suspect = looksSlower && mayBeSuspect(row, margin);
  }
};

/** @type {(comparable: Comparable[], margin: number) => void} */
const decideByConfirmingRounds = (comparable, margin) => {
  const confirmed = comparable.flatMap(({ row, first, confirming }) => {
    const [screening, fresh] = [first, confirming].map(([a, b]) => pairedEstimateOf(a, b, signOf(row)));
    return fresh ? [{ row, confirming, fresh, suspicion: screening ? suspicionOf(screening, margin) : 0 }] : [];
  });
  const weights = weightsOf(confirmed.map(({ suspicion }) => suspicion));
  confirmed.forEach(({ row, confirming, fresh }, index) => {
    const judgement = judgePaired(fresh, margin, weights[index]);
    const towardVerdict = row.verdict === "regressed" ? fresh.shift : -fresh.shift;
    const wasSure = ["regressed", "improved"].includes(row.verdict);
    if (wasSure && judgement.verdict === "inconclusive" && towardVerdict > margin) return;
    [row.baseline, row.candidate] = confirming.map((rounds) => median(rounds.slice(0, fresh.pairs)));
    row.change = changeOf(row);
    row.confirming_rounds = fresh.pairs;
    row.rounds_needed = null;
    applyJudgement(row, judgement);
    const score = confirmedScore(fresh.shift, fresh.error, margin);
    const looksSlower = score >= SUSPECT_THRESHOLD || (row.suspect && score > 0);
    row.suspect = looksSlower && row.statistic === "median" && mayBeSuspect(row, margin);
  });
};

/**
 * The rows in the order of the candidate's results, and the factor by which drift widened them.
 * @param {Summary[]} baseline
 * @param {Summary[]} candidate
 * @param {number} smallestChange
 * @param {boolean} alternated Whether the rounds of the two runs took turns.
 */
function judge(baseline, candidate, smallestChange, alternated) {
  const margin = Math.log1p(smallestChange);
  const [before, after] = [baseline, candidate].map((summaries) => new Map(summaries.map((it) => [it.id, it])));
  const rows = [...new Set([...after.keys(), ...before.keys()])].flatMap((id) => {
    const [a, b] = [before, after].map((side) => side.get(id));
    const hasTails = [a, b].every((side) => side?.status === "ok" && side.first.p99.length > 0);
    return [draft(id, a, b, "median"), ...(hasTails ? [draft(id, a, b, "p99")] : [])];
  });
  const comparable = rows.flatMap((row) => {
    const [a, b] = row.sides;
    return a && b && row.verdict === "inconclusive" ? compareRounds(row, a, b, margin, alternated) : [];
  });
  const rule = new Judge(comparable.map(({ estimate }) => estimate), margin, alternated);
  for (const { row, estimate } of comparable) {
    applyJudgement(row, rule.judge(estimate));
    row.rounds_needed = row.verdict === "inconclusive" ? rule.roundsNeeded(estimate) : null;
  }
  markSuspects(comparable, margin, alternated);
  if (alternated) decideByConfirmingRounds(comparable, margin);
  return { rows, drift: rule.drift };
}
