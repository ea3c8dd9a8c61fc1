// Takes out of a result's rounds what the processor did to them. It follows src/stats/clock.rs and
// src/analysis/compare/clocks.rs, which give the reasons.

"use strict";

/* global clamp, mean, median, sum */
/* exported clockFitOf, decidingRounds */

/** @typedef {{clocks: number[], confirming_clocks: number[], disturbed: number[]}} Cores */

/** @typedef {{apply: (value: number, clock: number) => number, error: number}} ClockFit */

const MEDIAN_DISTANCE = 0.954;

/**
 * `null` if too few are left.
 * @type {(rounds: number[], cores?: Cores) => ?number[]}
 */
const undisturbed = (rounds, cores) => {
  const clean = rounds.filter((_, round) => !cores?.disturbed.includes(round));
  return clean.length >= MIN_ROUNDS ? clean : null;
};

/** @param {number[][]} pairs */
function weightedMedianSlope(pairs) {
  let left = sum(pairs.map(([x]) => Math.abs(x))) / 2;
  const slopes = pairs.filter(([x]) => x !== 0).map(([x, y]) => [y / x, Math.abs(x)]);
  return slopes.sort((a, b) => a[0] - b[0]).find(([, weight]) => (left -= weight) <= 1e-12)?.[0] ?? 0;
}

/** @type {(runs: Summary[], sign: number) => ?ClockFit} */
const clockFitOf = (runs, sign) => {
  const groups = [];
  for (const { first, confirming, cores } of runs) {
    if (!cores) return null;
    groups.push([first.median, cores.clocks].map((rounds) => (undisturbed(rounds, cores) ?? rounds).map(Math.log)));
    if (confirming && cores.confirming_clocks.length >= MIN_ROUNDS) {
      groups.push([confirming.median, cores.confirming_clocks].map((rounds) => rounds.map(Math.log)));
    }
  }
  const means = groups.map(([, clocks]) => mean(clocks));
  const gap = Math.max(...means) - Math.min(...means);
  if (gap > MAX_CLOCK_GAP || !groups.every(([values]) => values.every(Number.isFinite))) return null;

  const pairs = [];
  let squares = 0;
  for (const [values, clocks] of groups) {
    const rounds = Math.min(values.length, CLOCK_FIT_ROUNDS);
    for (let round = 0; round < rounds; round++) {
      for (let other = 0; other < round; other++) {
        pairs.push([clocks[other] - clocks[round], sign * (values[round] - values[other])]);
        squares += (clocks[other] - clocks[round]) ** 2 / rounds;
      }
    }
  }
  const slope = weightedMedianSlope(pairs);
  const spread = Math.max(median(pairs.map(([x, y]) => Math.abs(y - slope * x))) / MEDIAN_DISTANCE, MIN_SPREAD);
  const own = squares / spread ** 2;
  const usual = USUAL_CLOCK_POWER_ERROR ** -2;
  const power = sign * clamp((own * slope + usual * USUAL_CLOCK_POWER) / (own + usual), 0, 1);
  return {
    apply: (value, clock) => value * Math.exp(power * (Math.log(clock) - mean(means))),
    error: gap / Math.sqrt(own + usual),
  };
};

/**
 * The rounds that are compared, and the most that disturbed ones can add to the shift.
 * @type {(runs: Summary[], rounds: number[][], alternated: boolean) => {rounds: number[][], bias: number}}
 */
const decidingRounds = (runs, rounds, alternated) => {
  const [a, b] = runs.map((run, side) => undisturbed(rounds[side], run.cores));
  if (a && b) return { rounds: [a, b], bias: 0 };
  const shares = runs.map((run, side) => (run.cores?.disturbed.length ?? 0) / rounds[side].length);
  return { rounds, bias: alternated ? 0 : Math.log(SHARED_CORE_FACTOR) * (shares[1] - shares[0]) };
};
