//! Trimmed means, and the level of a run's rounds without the worst of them.

use super::thresholds::{FAR_APART, MIN_SPREAD, ROUNDS_TO_TRIM, TRIMMED_TENTHS, TRIMMING_COST};
use super::{mean, standard_deviation};

/// A trimmed mean, with what its standard error takes (Tukey and McLaughlin; Yuen, Biometrika 61, 1974).
pub struct Trimmed {
    pub mean: f64,
    /// The standard deviation of all values, with those that were left out moved to the nearest kept one.
    pub deviation: f64,
    /// The standard error is this many times that of a plain mean of values with that deviation.
    pub widening: f64,
    pub freedom: usize,
}

impl Trimmed {
    /// Leaves out so many of the lowest values, and so many of the highest.
    pub fn new(sorted: &[f64], [lowest, highest]: [usize; 2]) -> Option<Self> {
        let kept = &sorted[lowest..sorted.len() - highest];
        let (&low, &high) = (kept.first()?, kept.last()?);
        let winsorized: Vec<f64> = sorted.iter().map(|value| value.clamp(low, high)).collect();
        let pairs = |count: usize| (count * (count - 1)) as f64;
        Some(Self {
            mean: mean(kept)?,
            deviation: standard_deviation(&winsorized)?,
            widening: (pairs(sorted.len()) / pairs(kept.len())).sqrt(),
            freedom: kept.len() - 1,
        })
    }
}

/// Logarithms, signed so that positive is worse.
///
/// What else runs on a machine makes a round slower and hardly ever faster: another guest's traffic
/// takes a fifth off an upload in about one round of six. So more is trimmed from the bad end.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub mean: f64,
    /// Over the root of the number of rounds, this is the standard error of the mean.
    pub spread: f64,
    pub rounds: usize,
    pub freedom: usize,
}

impl Level {
    /// `logs` are sorted. Nothing is trimmed from a run whose worst round is too bad to be noise.
    pub fn new(logs: &[f64]) -> Option<Self> {
        let rounds = logs.len();
        let is_noise = logs.last()? - logs[rounds / 2] < FAR_APART.ln();
        let left_out = if is_noise { trimmed(rounds) } else { [0, 0] };
        let Trimmed { mean, deviation, widening, freedom } = Trimmed::new(logs, left_out)?;
        Some(Self { mean, spread: (deviation * widening).max(MIN_SPREAD), rounds, freedom })
    }

    /// What is expected of a run with this many rounds, if their noise stays.
    pub fn with_rounds(self, rounds: usize) -> Self {
        let begins_to_trim = self.rounds < ROUNDS_TO_TRIM && rounds >= ROUNDS_TO_TRIM;
        let spread = if begins_to_trim { self.spread * TRIMMING_COST } else { self.spread };
        let freedom = rounds - trimmed(rounds).iter().sum::<usize>() - 1;
        Self { spread, rounds, freedom, ..self }
    }

    pub fn error(self) -> f64 {
        self.spread / (self.rounds as f64).sqrt()
    }
}

/// How many of the best rounds are left out, and how many of the worst.
fn trimmed(rounds: usize) -> [usize; 2] {
    TRIMMED_TENTHS.map(|tenths| if rounds < ROUNDS_TO_TRIM { 0 } else { rounds * tenths / 10 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_slow_rounds_in_ten_count_only_if_they_are_far_off() {
        let rounds = |slow: f64| [0.0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, slow, slow, slow];
        let [calm, disturbed, stalled] =
            [0.07, 0.4, 2.0].map(|slow| Level::new(&rounds(slow)).unwrap());
        assert_eq!((calm.mean, calm.spread, calm.freedom), (disturbed.mean, disturbed.spread, 5));
        assert!(
            (calm.mean - 0.035).abs() < 1e-12 && (calm.spread - 0.036_51).abs() < 1e-5,
            "{calm:?}"
        );
        assert!((stalled.mean - 0.621).abs() < 1e-12 && stalled.freedom == 9, "{stalled:?}");
    }
}
