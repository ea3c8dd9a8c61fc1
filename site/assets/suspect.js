// How much rows look like a slowdown. It follows src/analysis/compare/suspects.rs.

"use strict";

/* global clamp, mean, median, standardDeviation, sum, winsorizedLogs */
/* exported traceOf, confirmedScore, scoresOf */

/** @typedef {number[][]} LogRounds The centred logarithms of the baseline's and the candidate's rounds. */

/** @param {string} id */
const suiteOf = (id) => id.split("/")[0];

/** @param {string} id */
const metricOf = (id) => id.split("[")[0];

/**
 * In the order of their first items.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} key
 */
function groupsOf(items, key) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map(items.map((item) => [key(item), []]));
  for (const item of items) groups.get(key(item))?.push(item);
  return [...groups.values()];
}

/** @type {(baseline: number[], candidate: number[], sign: number) => ?LogRounds} */
const traceOf = (baseline, candidate, sign) => {
  const [a, b] = [baseline, candidate].map(winsorizedLogs);
  if (!a || !b) return null;
  const centre = mean([...a, ...b]);
  return [a, b].map((logs) => logs.map((log) => sign * (log - centre)));
};

/** @type {(traces: LogRounds[], reduce: (values: number[]) => number) => LogRounds} */
const combined = (traces, reduce) =>
  traces[0].map((rounds, run) => rounds.map((_, round) => reduce(traces.map((trace) => trace[run][round]))));

/** @param {LogRounds} trace */
const deviationsOf = (trace) =>
  trace.flatMap((rounds) => {
    const centre = mean(rounds);
    return rounds.map((value) => value - centre);
  });

/**
 * What is left once the part that follows `common` within each run is taken out.
 * @type {(trace: LogRounds, common: LogRounds) => LogRounds}
 */
const residualOf = (trace, common) => {
  const [own, shared] = [trace, common].map(deviationsOf);
  const squares = sum(shared.map((value) => value * value));
  const product = sum(own.map((value, index) => value * shared[index]));
  const slope = squares > 1e-12 ? clamp(product / squares, 0, MAX_SLOPE) : 0;
  return trace.map((rounds, run) => rounds.map((value, round) => value - slope * common[run][round]));
};

/** @type {(shift: number, error: number, margin: number) => number} */
const scoreOf = (shift, error, margin) => (shift - margin) / Math.hypot(error, RUN_ERROR);

/** @type {typeof scoreOf} */
const confirmedScore = (shift, error, margin) => CONFIRMED_FACTOR * scoreOf(shift, error, margin);

/** @type {(trace: LogRounds, margin: number) => number} */
const excessOf = ([a, b], margin) => {
  const spread = Math.max(standardDeviation(a), standardDeviation(b));
  return scoreOf(mean(b) - mean(a), spread * Math.sqrt(1 / a.length + 1 / b.length), margin);
};

/**
 * Each result's score by id: its own, or that of its metric if that is higher.
 * @param {{id: string, trace: LogRounds}[]} results
 * @param {number} margin
 */
function scoresOf(results, margin) {
  /** @type {Map<string, number>} */
  const scores = new Map();
  const suites = groupsOf(results, ({ id, trace }) => `${trace.map((rounds) => rounds.length)} ${suiteOf(id)}`);
  for (const members of suites) {
    const common = combined(members.map(({ trace }) => trace), median);
    /** @param {LogRounds} trace */
    const score = (trace) => Math.max(excessOf(trace, margin), excessOf(residualOf(trace, common), margin));
    for (const related of groupsOf(members, ({ id }) => metricOf(id))) {
      const average = combined(related.map(({ trace }) => trace), mean);
      const together = related.length > 1 && excessOf(average, margin) > 0 ? score(average) : -Infinity;
      for (const { id, trace } of related) {
        const own = score(trace);
        scores.set(id, Math.max(own > 0 ? together : -Infinity, LONE_FACTOR * own));
      }
    }
  }
  return scores;
}
