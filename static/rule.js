// The verdict of a row from its first rounds. It follows src/stats/unpaired.rs, which gives
// the reasons. All figures are logarithms, signed so that positive is worse.

"use strict";

/* global studentTail, studentQuantile */
/* exported estimateOf, Judge */

/** @typedef {{mean: number, spread: number, rounds: number, freedom: number}} Level */

/**
 * @typedef {object} Estimate
 * @property {number} shift The difference of the levels.
 * @property {number} shown The difference of the medians.
 * @property {Level[]} levels
 * @property {number} addedError
 * @property {number} bias
 * @property {?{shift: number, spread: number}} nearest
 */

/** @typedef {{verdict: string, interval: number[]}} Judgement */

/** @param {number[]} values */
const sorted = (values) => [...values].sort((a, b) => a - b);

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number[]} values */
const mean = (values) => sum(values) / values.length;

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number[]} values */
function median(values) {
  const order = sorted(values);
  return (order[order.length >> 1] + order[(order.length - 1) >> 1]) / 2;
}

/** @param {number[]} values */
function standardDeviation(values) {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}

/**
 * In the order of the values. `null` unless all are positive.
 * @param {number[]} values
 */
function winsorizedLogs(values) {
  const logs = values.map(Math.log);
  if (!logs.every(Number.isFinite)) return null;
  if (logs.length < ROUNDS_TO_WINSORIZE) return logs;
  const order = sorted(logs);
  const secondLowest = order[1];
  const secondHighest = order[order.length - 2];
  const reach = Math.max(secondHighest - secondLowest, OUTLIER_REACH);
  return logs.map((log) => clamp(log, secondLowest - reach, secondHighest + reach));
}

/**
 * A trimmed mean, with what its standard error takes. See src/stats/trimmed.rs.
 * @param {number[]} order Sorted.
 * @param {number[]} leftOut How many of the lowest, and how many of the highest.
 */
function trimmedOf(order, [lowest, highest]) {
  const kept = order.slice(lowest, order.length - highest);
  const freedom = kept.length - 1;
  return {
    mean: mean(kept),
    deviation: standardDeviation(order.map((value) => clamp(value, kept[0], kept[freedom]))),
    widening: Math.sqrt((order.length * (order.length - 1)) / (kept.length * freedom)),
    freedom,
  };
}

/**
 * How many of the best rounds are left out, and how many of the worst.
 * @param {number} rounds
 */
const trimmedRounds = (rounds) =>
  TRIMMED_TENTHS.map((tenths) => (rounds < ROUNDS_TO_TRIM ? 0 : Math.floor((rounds * tenths) / 10)));

/**
 * @param {number[]} logs From best to worst.
 * @returns {Level}
 */
function levelOf(logs) {
  const rounds = logs.length;
  const isNoise = logs[rounds - 1] - logs[rounds >> 1] < Math.log(FAR_APART);
  const { mean, deviation, widening, freedom } = trimmedOf(logs, isNoise ? trimmedRounds(rounds) : [0, 0]);
  return { mean, spread: Math.max(deviation * widening, MIN_SPREAD), rounds, freedom };
}

/** @type {(level: Level, rounds: number) => Level} */
const withRounds = (level, rounds) => ({
  mean: level.mean,
  spread: level.spread * (level.rounds < ROUNDS_TO_TRIM && rounds >= ROUNDS_TO_TRIM ? TRIMMING_COST : 1),
  rounds,
  freedom: rounds - sum(trimmedRounds(rounds)) - 1,
});

/** @type {(baseline: number[], candidate: number[], sign: number, addedError: number, bias: number) => ?Estimate} */
const estimateOf = (baseline, candidate, sign, addedError, bias) => {
  const logs = [baseline, candidate].map(winsorizedLogs);
  if (!logs[0] || !logs[1]) return null;
  const [a, b] = [logs[0], logs[1]].map((run) => sorted(run.map((log) => sign * log)));
  const levels = [a, b].map(levelOf);
  const spreads = [a, b].map(standardDeviation);
  const isBaselineQuieter = spreads[0] <= spreads[1];
  const [quiet, noisy] = isBaselineQuieter ? [a, b] : [b, a];
  const distance = clamp(mean(quiet), noisy[0], noisy[noisy.length - 1]) - mean(quiet);
  const nearest = {
    shift: (isBaselineQuieter ? 1 : -1) * distance,
    spread: Math.max(Math.min(...spreads), MIN_SPREAD),
  };
  return {
    shift: levels[1].mean - levels[0].mean,
    shown: sign * (Math.log(median(candidate)) - Math.log(median(baseline))),
    levels,
    addedError,
    bias,
    nearest: Math.abs(distance) >= Math.log(FAR_APART) ? nearest : null,
  };
};

/** @param {Estimate} row */
const freedomOf = (row) => row.levels[0].freedom + row.levels[1].freedom;

/** @param {Estimate} row */
const largerSpread = (row) => Math.max(row.levels[0].spread, row.levels[1].spread);

/** @param {Estimate} row */
function welchOf(row) {
  const variances = row.levels.map((level) => level.spread ** 2 / level.rounds);
  const freedom = sum(variances) ** 2 / sum(variances.map((part, side) => part ** 2 / row.levels[side].freedom));
  return { error: Math.hypot(Math.sqrt(sum(variances)), row.addedError), freedom: Math.round(freedom) };
}

/** @type {(row: Estimate, spread?: number) => number} */
const errorOf = (row, spread = largerSpread(row)) =>
  Math.hypot(spread * Math.sqrt(1 / row.levels[0].rounds + 1 / row.levels[1].rounds), row.addedError);

/** @type {(row: Estimate, distance: number) => number} */
const unbiased = (row, distance) => Math.abs(distance) - Math.max(row.bias * Math.sign(distance), 0);

/**
 * Reaches `errors` standard errors to either side.
 * @param {Estimate} row
 * @param {number} errors
 * @param {number} error
 */
function intervalOf(row, errors, error) {
  let low = row.shift - errors * error;
  let high = row.shift + errors * error;
  if (row.nearest) {
    const reach = errors * errorOf(row, row.nearest.spread);
    if (row.nearest.shift > 0) low = Math.max(low, row.nearest.shift - reach);
    else high = Math.min(high, row.nearest.shift + reach);
  }
  return [Math.min(low - Math.max(row.bias, 0), row.shown), Math.max(high - Math.min(row.bias, 0), row.shown)];
}

/**
 * `narrow` can show that a change is small, and `wide` that there is one.
 * @type {(narrow: number[], wide: number[], margin: number) => Judgement}
 */
const judgementOf = (narrow, wide, margin) => {
  if (-margin <= narrow[0] && narrow[1] <= margin) return { verdict: "unchanged", interval: narrow };
  if (wide[0] > margin) return { verdict: "regressed", interval: wide };
  return { verdict: wide[1] < -margin ? "improved" : "inconclusive", interval: wide };
};

/** @param {Estimate[]} estimates */
function driftOf(estimates) {
  if (estimates.length < ROWS_FOR_DRIFT) return 1;
  const typical = median(estimates.map((row) => row.shift));
  return clamp(median(estimates.map((row) => unbiased(row, row.shift - typical) / errorOf(row))), 1, MAX_DRIFT);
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
   * @param {number} margin
   * @param {boolean} alternated
   */
  constructor(estimates, margin, alternated) {
    this.margin = margin;
    this.drift = alternated ? 1 : driftOf(estimates);
    /** For gains and for slowdowns. */
    this.tails = [false, true].map((isWorse) =>
      tailProbability(estimates.map((row) => (row.shift > 0 === isWorse ? this.pValue(row) : 1))),
    );
    /** @type {Map<string, number>} */
    this.quantiles = new Map();
  }

  /**
   * @param {Estimate} row
   * @returns {number}
   */
  pValue(row) {
    if (Math.abs(row.shift) <= this.margin || row.shown * Math.sign(row.shift) <= this.margin) return 1;
    /** @param {{shift: number, spread: number}} part */
    const t = ({ shift, spread }) => (unbiased(row, shift) - this.margin) / (this.drift * errorOf(row, spread));
    const own = t({ shift: row.shift, spread: largerSpread(row) });
    return studentTail(Math.max(own, row.nearest ? t(row.nearest) : 0), freedomOf(row));
  }

  /**
   * @param {number} tail
   * @param {number} freedom
   */
  errors(tail, freedom) {
    const key = `${tail} ${freedom}`;
    const t = this.quantiles.get(key) ?? studentQuantile(tail, freedom);
    this.quantiles.set(key, t);
    return t * this.drift;
  }

  /** @param {Estimate} row */
  judge(row) {
    const { error, freedom } = welchOf(row);
    const narrow = intervalOf(row, this.errors(EQUIVALENCE_TAIL, freedom), error);
    const wide = intervalOf(row, this.errors(this.tails[Number(row.shift > 0)], freedomOf(row)), errorOf(row));
    return judgementOf(narrow, wide, this.margin);
  }

  /** @param {Estimate} row */
  roundsNeeded(row) {
    /** @param {number} rounds */
    const settles = (rounds) =>
      row.levels.some((level) => rounds > level.rounds) &&
      this.judge({ ...row, levels: row.levels.map((level) => withRounds(level, rounds)), shown: row.shift }).verdict !==
        "inconclusive";
    return ROUND_COUNTS.find(settles) ?? null;
  }
}
