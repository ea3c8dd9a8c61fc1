//! The verdict rule. `docs/statistics.md` gives the reasons for each step, and the site's picker
//! repeats the steps in JavaScript.
//!
//! All figures are natural logarithms of round values, signed so that positive is worse.
//!
//! 1. [`Estimate::new`]: each row's shift, and its standard error from the noisier run.
//! 2. [`drift`]: unless the rounds alternated, all errors grow by how much the rows disagree.
//! 3. [`tail_probability`]: one confidence level for all rows, allowing for their number.
//! 4. [`Judge::judge`]: each row's interval, from which its verdict is read.

use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Verdict;
use crate::analysis::summary::{mean, median, standard_deviation};

/// Two rounds say next to nothing about their spread.
pub const MIN_ROUNDS: usize = 3;
/// Rounds that agree better than this show a coarse timer, not a perfect machine.
const MIN_SPREAD: f64 = 0.002;
/// From this many rounds up, the rest can tell that one is an outlier.
const ROUNDS_TO_TAME: usize = 5;
/// How far beyond the other rounds an outlier may always lie.
const OUTLIER_REACH: f64 = 0.1;
/// With fewer rows, their disagreement is more likely a real change than drift.
const ROWS_FOR_DRIFT: usize = 8;
/// Real changes to most rows also look like drift, and must still be found.
const MAX_DRIFT: f64 = 3.0;
/// The false discovery rate, in each direction.
const FALSE_DISCOVERIES: f64 = 0.025;
/// The one-sided tail that shows a change to be small. No interval is ever narrower.
const EQUIVALENCE_TAIL: f64 = 0.05;
/// The counts that are suggested for a further run.
const ROUND_COUNTS: [usize; 12] = [3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000];

/// What one row's rounds say, before the other rows are considered.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The difference of the means, which is tested.
    shift: f64,
    /// The change of the medians, which is shown. The interval always holds it.
    shown: f64,
    /// The standard deviation of a round.
    spread: f64,
    rounds: [usize; 2],
}

impl Estimate {
    /// `sign` is 1 where lower is better, and -1 where higher is.
    pub fn new(baseline: &[f64], candidate: &[f64], sign: f64) -> Option<Self> {
        if baseline.len().min(candidate.len()) < MIN_ROUNDS {
            return None;
        }
        let (a, b) = (winsorized_logs(baseline)?, winsorized_logs(candidate)?);
        Some(Self {
            shift: sign * (mean(&b)? - mean(&a)?),
            shown: sign * (median(candidate)?.ln() - median(baseline)?.ln()),
            // A run in a quiet spell understates what the machine can do; the other run shows it.
            spread: standard_deviation(&a)?.max(standard_deviation(&b)?).max(MIN_SPREAD),
            rounds: [a.len(), b.len()],
        })
    }

    fn error(&self) -> f64 {
        self.spread * (1.0 / self.rounds[0] as f64 + 1.0 / self.rounds[1] as f64).sqrt()
    }

    fn freedom(&self) -> usize {
        self.rounds[0] + self.rounds[1] - 2
    }

    /// The chance of so large a shift if the true one were just the margin.
    fn p_value(&self, margin: f64, drift: f64) -> f64 {
        if self.shift.abs() <= margin || self.shown * self.shift.signum() <= margin {
            return 1.0;
        }
        student(self.freedom()).sf((self.shift.abs() - margin) / (drift * self.error()))
    }
}

/// Sorted logarithms, with a wild first or last one pulled in so that it cannot hide a change.
/// `None` unless every value is positive.
pub fn winsorized_logs(values: &[f64]) -> Option<Vec<f64>> {
    let logs = values.iter().map(|value| Some(value.ln()).filter(|log| log.is_finite()));
    let mut logs = logs.collect::<Option<Vec<f64>>>()?;
    logs.sort_unstable_by(f64::total_cmp);
    if logs.len() >= ROUNDS_TO_TAME {
        let last = logs.len() - 1;
        let reach = (logs[last - 1] - logs[1]).max(OUTLIER_REACH);
        logs[0] = logs[0].max(logs[1] - reach);
        logs[last] = logs[last].min(logs[last - 1] + reach);
    }
    Some(logs)
}

/// How many standard errors the typical row lies from the typical shift.
///
/// Rounds in a row cannot see the machine drift between two runs, but the rows can: they scatter
/// more than their errors allow. A change to a few rows, or to all alike, leaves this at 1. After
/// Devlin and Roeder's genomic control (Biometrics 55, 1999).
fn drift(estimates: &[Estimate]) -> f64 {
    if estimates.len() < ROWS_FOR_DRIFT {
        return 1.0;
    }
    let shifts: Vec<f64> = estimates.iter().map(|row| row.shift).collect();
    let typical = median(&shifts).unwrap_or_default();
    let distances: Vec<f64> =
        estimates.iter().map(|row| (row.shift - typical).abs() / row.error()).collect();
    median(&distances).unwrap_or_default().clamp(1.0, MAX_DRIFT)
}

/// The one-sided tail at which intervals are drawn: that of the last row which the step-down
/// procedure of Gavrilov, Benjamini and Sarkar (Annals of Statistics 37, 2009) accepts.
///
/// Its first step is as strict as Bonferroni's, so rows that drift together cannot vouch for each
/// other, as they can under Benjamini and Hochberg's step-up.
fn tail_probability(mut p_values: Vec<f64>) -> f64 {
    p_values.sort_unstable_by(f64::total_cmp);
    let rows = p_values.len() as f64;
    let step = |rank: usize| {
        let (rank, rate) = (rank as f64, FALSE_DISCOVERIES);
        (rank * rate / (rows + 1.0 - rank * (1.0 - rate))).min(EQUIVALENCE_TAIL)
    };
    let accepted = p_values.iter().zip(1..).take_while(|&(&p, rank)| p <= step(rank)).count();
    step(accepted.max(1))
}

pub struct Judgement {
    pub verdict: Verdict,
    pub interval: [f64; 2],
    pub rounds_needed: Option<usize>,
}

/// What all the rows of one comparison share.
pub struct Judge {
    margin: f64,
    pub drift: f64,
    tail: f64,
    /// Student's t at the two tails, by degrees of freedom. It is slow to compute.
    quantiles: HashMap<usize, Quantiles>,
}

#[derive(Clone, Copy)]
struct Quantiles {
    equivalence: f64,
    change: f64,
}

impl Judge {
    pub fn new(estimates: &[Estimate], smallest_change: f64, alternated: bool) -> Self {
        let margin = smallest_change.ln_1p();
        let drift = if alternated { 1.0 } else { drift(estimates) };
        let tail = tail_probability(estimates.iter().map(|e| e.p_value(margin, drift)).collect());
        Self { margin, drift, tail, quantiles: HashMap::new() }
    }

    pub fn judge(&mut self, row: &Estimate) -> Judgement {
        let (verdict, interval) = self.verdict(row);
        let rounds_needed = if verdict == Verdict::Inconclusive { self.settle(row) } else { None };
        Judgement { verdict, interval, rounds_needed }
    }

    fn verdict(&mut self, row: &Estimate) -> (Verdict, [f64; 2]) {
        let t = self.quantiles(row.freedom());
        let interval = |t: f64| {
            let reach = t * self.drift * row.error();
            [(row.shift - reach).min(row.shown), (row.shift + reach).max(row.shown)]
        };
        let [low, high] = interval(t.equivalence);
        if -self.margin <= low && high <= self.margin {
            return (Verdict::Unchanged, [low, high]);
        }
        match interval(t.change) {
            [low, high] if low > self.margin => (Verdict::Regressed, [low, high]),
            [low, high] if high < -self.margin => (Verdict::Improved, [low, high]),
            interval => (Verdict::Inconclusive, interval),
        }
    }

    /// The fewest rounds a run that would give a verdict, were the shift and spread to stay.
    fn settle(&mut self, row: &Estimate) -> Option<usize> {
        let fewest = row.rounds[0].min(row.rounds[1]);
        ROUND_COUNTS.into_iter().filter(|&rounds| rounds > fewest).find(|&rounds| {
            let longer = Estimate { rounds: [rounds; 2], shown: row.shift, ..*row };
            self.verdict(&longer).0 != Verdict::Inconclusive
        })
    }

    fn quantiles(&mut self, freedom: usize) -> Quantiles {
        *self.quantiles.entry(freedom).or_insert_with(|| Quantiles {
            equivalence: t_quantile(EQUIVALENCE_TAIL, freedom),
            change: t_quantile(self.tail, freedom),
        })
    }
}

/// The value that Student's t exceeds with probability `tail`.
pub fn t_quantile(tail: f64, freedom: usize) -> f64 {
    -student(freedom).inverse_cdf(tail)
}

fn student(freedom: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1) as f64).expect("the scale and freedom are positive")
}
