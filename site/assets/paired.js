// The verdict of a row from its confirming rounds. It follows src/stats/paired.rs.

"use strict";

/* global judgementOf, median, sorted, studentQuantile, sum, trimmedOf */
/* exported pairedEstimateOf, judgePaired, suspicionOf, weightsOf */

/** @typedef {{shift: number, error: number, shown: number, freedom: number, pairs: number}} PairedEstimate */

/** @type {(baseline: number[], candidate: number[], sign: number) => ?PairedEstimate} */
const pairedEstimateOf = (baseline, candidate, sign) => {
  const pairs = Math.min(baseline.length, candidate.length);
  const [a, b] = [baseline, candidate].map((rounds) => rounds.slice(0, pairs));
  const differences = sorted(a.map((before, index) => sign * (Math.log(b[index]) - Math.log(before))));
  if (pairs < MIN_ROUNDS || !differences.every(Number.isFinite)) return null;
  const trimmed = Math.floor(pairs / TRIMMED);
  const { mean, deviation, widening, freedom } = trimmedOf(differences, [trimmed, trimmed]);
  return {
    shift: mean,
    error: (Math.max(deviation, MIN_SPREAD * Math.SQRT2) * widening) / Math.sqrt(pairs),
    shown: sign * (Math.log(median(b)) - Math.log(median(a))),
    freedom,
    pairs,
  };
};

/** @type {(estimate: PairedEstimate, margin: number, weight: number) => Judgement} */
const judgePaired = ({ shift, error, shown, freedom, pairs }, margin, weight) => {
  const [, share] = LOOKS.find(([count]) => count >= pairs) ?? LOOKS[LOOKS.length - 1];
  const [narrow, wide] = [EQUIVALENCE_TAIL, TOTAL_ERROR * weight * share].map((tail) => {
    const reach = studentQuantile(tail, freedom) * error;
    return [Math.min(shift - reach, shown), Math.max(shift + reach, shown)];
  });
  return judgementOf(narrow, wide, margin);
};

/** @type {(firstRounds: PairedEstimate, margin: number) => number} */
const suspicionOf = ({ shift, error }, margin) =>
  ((Math.abs(shift) - margin) / (error + ADDED_ERROR)) * (shift > 0 ? 1 : GAIN_FACTOR);

/** @param {number[]} suspicions */
function weightsOf(suspicions) {
  const weights = suspicions.map((own) => 1 / (suspicions.filter((other) => other > own).length + 3));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}
