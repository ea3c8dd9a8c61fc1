//! The verdict of a row from its confirming rounds, which the two sides took in pairs.
//!
//! Each pair gives one difference of logarithms, so drift that hits both of its rounds cancels. The
//! test is Tukey and McLaughlin's t on the trimmed mean of the differences.

use super::thresholds::{
    ADDED_ERROR, EQUIVALENCE_TAIL, GAIN_FACTOR, LOOKS, MIN_ROUNDS, MIN_SPREAD, TOTAL_ERROR, TRIMMED,
};
use super::trimmed::Trimmed;
use super::unpaired::Judgement;
use super::{Verdict, median, t_quantile};

/// Logarithms, signed so that positive is worse.
#[derive(Clone, Copy, Debug)]
pub struct PairedEstimate {
    pub shift: f64,
    pub error: f64,
    /// The change of the medians, which is shown. The interval always holds it.
    shown: f64,
    pub freedom: usize,
    pub pairs: usize,
}

impl PairedEstimate {
    /// `sign` is 1 where lower is better, and -1 where higher is. Rounds without a partner are left
    /// out. `None` unless every round is positive.
    pub fn new(baseline: &[f64], candidate: &[f64], sign: f64) -> Option<Self> {
        let difference =
            |(a, b): (&f64, &f64)| Some(sign * (b.ln() - a.ln())).filter(|d| d.is_finite());
        let mut differences: Vec<f64> =
            baseline.iter().zip(candidate).map(difference).collect::<Option<_>>()?;
        let pairs = differences.len();
        if pairs < MIN_ROUNDS {
            return None;
        }
        differences.sort_unstable_by(f64::total_cmp);
        let Trimmed { mean, deviation, widening, freedom } =
            Trimmed::new(&differences, [pairs / TRIMMED; 2])?;
        Some(Self {
            shift: mean,
            error: deviation.max(MIN_SPREAD * 2f64.sqrt()) * widening / (pairs as f64).sqrt(),
            shown: sign * (median(&candidate[..pairs])?.ln() - median(&baseline[..pairs])?.ln()),
            freedom,
            pairs,
        })
    }

    /// The true shift lies beyond each end with probability `tail`.
    pub fn interval(&self, tail: f64) -> [f64; 2] {
        let reach = t_quantile(tail, self.freedom) * self.error;
        [self.shift - reach, self.shift + reach]
    }

    /// `weight` is this suspect's share of the error of all suspects.
    pub fn judge(&self, margin: f64, weight: f64) -> Judgement {
        // Only the clock ends a step between two looks, and that test then replaces the next look.
        let look = LOOKS.iter().find(|(pairs, _)| *pairs >= self.pairs);
        let (_, share) = look.unwrap_or(&LOOKS[LOOKS.len() - 1]);
        let interval = |tail: f64| {
            let [low, high] = self.interval(tail);
            [low.min(self.shown), high.max(self.shown)]
        };
        let tail = TOTAL_ERROR * weight * share;
        let (verdict, interval) =
            Verdict::of_intervals(interval(EQUIVALENCE_TAIL), interval(tail), margin);
        Judgement { verdict, interval, rounds_needed: None }
    }
}

/// How strongly the first rounds of an alternating run suggest a change. A slowdown counts for more
/// than a gain, and a large change for more than a steady small one.
pub fn suspicion(first_rounds: &PairedEstimate, margin: f64) -> f64 {
    let score = (first_rounds.shift.abs() - margin) / (first_rounds.error + ADDED_ERROR);
    if first_rounds.shift > 0.0 { score } else { score * GAIN_FACTOR }
}

/// Shares of the error that add up to 1, with more for the more suspect. They come from the first
/// rounds alone, so they do not bias a test on the confirming ones.
pub fn weights(suspicions: &[f64]) -> Vec<f64> {
    let mut descending = suspicions.to_vec();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let weight = |own: &f64| 1.0 / (descending.partition_point(|other| other > own) + 3) as f64;
    let total: f64 = suspicions.iter().map(weight).sum();
    suspicions.iter().map(|own| weight(own) / total).collect()
}
