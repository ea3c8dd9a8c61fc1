//! The level of a run's rounds, without the worst of them.
//!
//! What else runs on a machine makes a round slower and hardly ever faster: another guest's traffic
//! takes a fifth off an upload in about one round of six. So more is trimmed from the bad end. The
//! error is Yuen's (Biometrika 61, 1974), from the spread of the winsorized rounds.

use super::thresholds::{MIN_SPREAD, ROUNDS_TO_TRIM, TRIMMED_TENTHS};
use super::{mean, standard_deviation};

/// Logarithms, signed so that positive is worse.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub mean: f64,
    /// Over the root of the number of rounds, this is the standard error of the mean.
    pub spread: f64,
}

impl Level {
    /// `fewest` is the smaller count of the two runs that are compared, so that either both are
    /// trimmed or neither is. `logs` are sorted, and there are at least two.
    pub fn new(logs: &[f64], fewest: usize) -> Option<Self> {
        let [best, worst] = trimmed(logs.len(), fewest);
        let kept = &logs[best..logs.len() - worst];
        let (lowest, highest) = (*kept.first()?, *kept.last()?);
        let winsorized: Vec<f64> = logs.iter().map(|log| log.clamp(lowest, highest)).collect();
        let pairs = |count: usize| (count * (count - 1)) as f64;
        let spread =
            standard_deviation(&winsorized)? * (pairs(logs.len()) / pairs(kept.len())).sqrt();
        Some(Self { mean: mean(kept)?, spread: spread.max(MIN_SPREAD) })
    }
}

/// The degrees of freedom of one of two runs.
pub fn freedom(rounds: usize, fewest: usize) -> usize {
    rounds - trimmed(rounds, fewest).iter().sum::<usize>() - 1
}

/// How many of the best rounds are left out, and how many of the worst.
fn trimmed(rounds: usize, fewest: usize) -> [usize; 2] {
    TRIMMED_TENTHS.map(|tenths| if fewest < ROUNDS_TO_TRIM { 0 } else { rounds * tenths / 10 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_slow_rounds_in_ten_move_neither_the_level_nor_its_error() {
        let rounds = |slow: f64| [0.0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, slow, slow, slow];
        let [calm, disturbed] = [0.07, 0.4].map(|slow| Level::new(&rounds(slow), 10).unwrap());
        assert_eq!((calm.mean, calm.spread), (disturbed.mean, disturbed.spread));
        assert!(
            (calm.mean - 0.035).abs() < 1e-12 && (calm.spread - 0.036_51).abs() < 1e-5,
            "{calm:?}"
        );
        assert_eq!(freedom(10, 10), 5);

        let beside_a_short_run = Level::new(&rounds(0.4), 7).unwrap();
        assert!((beside_a_short_run.mean - 0.141).abs() < 1e-12);
        assert_eq!(freedom(10, 7), 9);
    }
}
