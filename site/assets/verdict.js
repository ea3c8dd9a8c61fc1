// The verdict rule of `hipsight diff`, for the picker. It follows src/analysis/compare/rule.rs and
// row.rs step by step, where the reasons are; tests/browser/verdict.test.mjs holds them together.

"use strict";

/* global studentTail, studentQuantile */
/* exported judge */

/**
 * @typedef {object} Digest One result of one run.
 * @property {string} id
 * @property {?string} unit
 * @property {?("lower" | "higher")} better
 * @property {"ok" | "failed" | "skipped"} status
 * @property {?string} reason
 * @property {number[]} median Each round's.
 * @property {number[]} p99 Each round's, if there are enough samples.
 */

/**
 * @typedef {object} Row As in `hipsight diff --format json`.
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
 */

/** @typedef {{shift: number, shown: number, spread: number, rounds: number[]}} Estimate */

const MIN_ROUNDS = 3;
const MIN_SPREAD = 0.002;
const ROUNDS_TO_TAME = 5;
const OUTLIER_REACH = 0.1;
const ROWS_FOR_DRIFT = 8;
const MAX_DRIFT = 3;
const FALSE_DISCOVERIES = 0.025;
const EQUIVALENCE_TAIL = 0.05;
const ROUND_COUNTS = [3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000];

/** @param {number[]} values */
const sorted = (values) => [...values].sort((a, b) => a - b);

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @param {number[]} values */
function median(values) {
  const order = sorted(values);
  return (order[order.length >> 1] + order[(order.length - 1) >> 1]) / 2;
}

/** @param {number[]} values */
function standardDeviation(values) {
  const middle = mean(values);
  const squares = values.reduce((sum, value) => sum + (value - middle) ** 2, 0);
  return Math.sqrt(squares / (values.length - 1));
}

/** @param {number[]} values */
function tamedLogs(values) {
  const logs = sorted(values.map(Math.log));
  if (logs.length >= ROUNDS_TO_TAME) {
    const last = logs.length - 1;
    const reach = Math.max(logs[last - 1] - logs[1], OUTLIER_REACH);
    logs[0] = Math.max(logs[0], logs[1] - reach);
    logs[last] = Math.min(logs[last], logs[last - 1] + reach);
  }
  return logs;
}

/** @param {Estimate} row */
const errorOf = (row) => row.spread * Math.sqrt(1 / row.rounds[0] + 1 / row.rounds[1]);

/** @param {Estimate} row */
const freedomOf = (row) => row.rounds[0] + row.rounds[1] - 2;

/** @param {Row} row */
const signOf = (row) => (row.better === "higher" ? -1 : 1);

/** @param {Estimate[]} estimates */
function driftOf(estimates) {
  if (estimates.length < ROWS_FOR_DRIFT) return 1;
  const typical = median(estimates.map((row) => row.shift));
  const distances = estimates.map((row) => Math.abs(row.shift - typical) / errorOf(row));
  return Math.min(Math.max(median(distances), 1), MAX_DRIFT);
}

/** @param {number[]} pValues */
function tailProbability(pValues) {
  /** @param {number} rank */
  const step = (rank) =>
    Math.min(
      (rank * FALSE_DISCOVERIES) / (pValues.length + 1 - rank * (1 - FALSE_DISCOVERIES)),
      EQUIVALENCE_TAIL,
    );
  const refused = sorted(pValues).findIndex((p, index) => p > step(index + 1));
  return step(Math.max(refused < 0 ? pValues.length : refused, 1));
}

/** What all the rows of one comparison share. */
class Judge {
  /**
   * @param {Estimate[]} estimates
   * @param {number} smallestChange
   * @param {boolean} alternated
   */
  constructor(estimates, smallestChange, alternated) {
    this.margin = Math.log1p(smallestChange);
    this.drift = alternated ? 1 : driftOf(estimates);
    this.tail = tailProbability(estimates.map((row) => this.pValue(row)));
    /** @type {Map<number, number[]>} */
    this.quantiles = new Map();
  }

  /**
   * @param {Estimate} row
   * @returns {number}
   */
  pValue(row) {
    const excess = Math.abs(row.shift) - this.margin;
    if (excess <= 0 || row.shown * Math.sign(row.shift) <= this.margin) return 1;
    return studentTail(excess / (this.drift * errorOf(row)), freedomOf(row));
  }

  /** @param {Estimate} row */
  verdict(row) {
    const freedom = freedomOf(row);
    const quantiles =
      this.quantiles.get(freedom) ??
      [EQUIVALENCE_TAIL, this.tail].map((tail) => studentQuantile(tail, freedom));
    this.quantiles.set(freedom, quantiles);
    const [near, wide] = quantiles.map((t) => {
      const reach = t * this.drift * errorOf(row);
      return [Math.min(row.shift - reach, row.shown), Math.max(row.shift + reach, row.shown)];
    });
    if (-this.margin <= near[0] && near[1] <= this.margin) {
      return { verdict: "unchanged", interval: near };
    }
    if (wide[0] > this.margin) return { verdict: "regressed", interval: wide };
    return { verdict: wide[1] < -this.margin ? "improved" : "inconclusive", interval: wide };
  }

  /** @param {Estimate} row */
  settle(row) {
    /** @param {number} rounds */
    const settles = (rounds) =>
      rounds > Math.min(...row.rounds) &&
      this.verdict({ ...row, rounds: [rounds, rounds], shown: row.shift }).verdict !==
        "inconclusive";
    return ROUND_COUNTS.find(settles) ?? null;
  }
}

/**
 * @param {Digest | undefined} a
 * @param {Digest | undefined} b
 */
function verdictByStatus(a, b) {
  if (!a) return "added";
  if (!b) return "removed";
  if (a.status === "skipped" || b.status === "skipped") return "skipped";
  if (b.status === "failed") return a.status === "failed" ? "failing" : "broken";
  if (a.status === "failed") return "fixed";
  const areChecks = [a, b].every((side) => side.unit === null && side.median.length === 0);
  return areChecks ? "unchanged" : "inconclusive";
}

/**
 * A row as far as the state of its two results decides it.
 * @param {string} id
 * @param {Digest | undefined} a
 * @param {Digest | undefined} b
 * @param {Row["statistic"]} statistic
 * @returns {Row}
 */
function draft(id, a, b, statistic) {
  const [baseline, candidate] = [a, b].map((side) =>
    side?.status === "ok" && side[statistic].length > 0 ? median(side[statistic]) : null,
  );
  const stopped = [b, a].find((side) => side && side.status !== "ok" && side.reason !== null);
  return {
    id,
    statistic,
    unit: b?.unit ?? a?.unit ?? null,
    better: b?.better ?? a?.better ?? null,
    baseline,
    candidate,
    change: null,
    interval: null,
    verdict: verdictByStatus(a, b),
    rounds_needed: null,
    reason: stopped?.reason ?? null,
  };
}

/**
 * Fills in the row's change, and gives an estimate or the reason why there can be none.
 * @param {Row} row
 * @param {Digest} a
 * @param {Digest} b
 * @returns {Estimate | string}
 */
function estimate(row, a, b) {
  if (a.unit !== b.unit) return `the units differ: ${a.unit ?? "none"} and ${b.unit ?? "none"}`;
  const ratio = (row.candidate ?? NaN) / (row.baseline ?? NaN);
  row.change = Number.isFinite(ratio) && ratio >= 0 ? ratio - 1 : null;
  if (a.better !== b.better || a.better === null) {
    return "the runs do not say, or do not agree, which way is better";
  }
  const [before, after] = [a[row.statistic], b[row.statistic]];
  if (Math.min(before.length, after.length) < MIN_ROUNDS) {
    row.rounds_needed = MIN_ROUNDS;
    return "too few rounds";
  }
  if (row.change === null || ![...before, ...after].map(Math.log).every(Number.isFinite)) {
    return "a round is zero, negative or out of range";
  }
  const [x, y] = [before, after].map(tamedLogs);
  return {
    shift: signOf(row) * (mean(y) - mean(x)),
    shown: signOf(row) * (Math.log(median(after)) - Math.log(median(before))),
    spread: Math.max(standardDeviation(x), standardDeviation(y), MIN_SPREAD),
    rounds: [x.length, y.length],
  };
}

/**
 * @param {Digest[]} baseline
 * @param {Digest[]} candidate
 * @param {number} smallestChange
 * @param {boolean} alternated Whether the rounds of the two runs took turns.
 * @returns {Row[]}
 */
function judge(baseline, candidate, smallestChange, alternated) {
  const [before, after] = [baseline, candidate].map(
    (digests) => new Map(digests.map((digest) => [digest.id, digest])),
  );
  const rows = [];
  /** @type {Map<Row, Estimate>} */
  const estimates = new Map();
  for (const id of new Set([...after.keys(), ...before.keys()])) {
    const [a, b] = [before.get(id), after.get(id)];
    const hasTail = [a, b].every((side) => side?.status === "ok" && side.p99.length > 0);
    for (const row of [draft(id, a, b, "median"), ...(hasTail ? [draft(id, a, b, "p99")] : [])]) {
      rows.push(row);
      if (!a || !b || row.verdict !== "inconclusive") continue;
      const outcome = estimate(row, a, b);
      if (typeof outcome === "string") row.reason = outcome;
      else estimates.set(row, outcome);
    }
  }
  const rule = new Judge([...estimates.values()], smallestChange, alternated);
  for (const [row, estimated] of estimates) {
    const { verdict, interval } = rule.verdict(estimated);
    const ends = interval.map((end) => Math.expm1(signOf(row) * end));
    ends.push(row.change ?? ends[0]);
    row.verdict = verdict;
    row.interval = [Math.min(...ends), Math.max(...ends)];
    row.rounds_needed = verdict === "inconclusive" ? rule.settle(estimated) : null;
  }
  return rows;
}
