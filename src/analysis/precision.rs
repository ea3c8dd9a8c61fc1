//! How many rounds a result needs. The answer comes from its spread and never from a change seen,
//! so adding rounds does not bias a verdict.

use crate::bundle::Measurement;
use crate::bundle::summary::round_medians;
use crate::stats::{standard_deviation, t_quantile, winsorized_logs};

const MOST_ROUNDS: usize = 1000;

/// The rounds in all, at least those it has, with which the 95% interval of a change between two
/// such results would reach no further than `precision` (0.03 for 3%) to either side.
///
/// `None` for a result with no spread to go by: a check, a failure or a single round.
pub fn rounds_needed(result: &Measurement, precision: f64) -> Option<usize> {
    let logs = winsorized_logs(&round_medians(result))?;
    let spread = standard_deviation(&logs)?;
    let falls_short = |&rounds: &usize| {
        let reach = t_quantile(0.025, 2 * rounds - 2) * spread * (2.0 / rounds as f64).sqrt();
        reach > precision.ln_1p()
    };
    let counts: Vec<usize> = (logs.len()..MOST_ROUNDS).collect();
    Some(logs.len() + counts.partition_point(falls_short))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::time;

    fn needed(rounds: &[f64], precision: f64) -> Option<usize> {
        let rounds = rounds.iter().map(|&value| vec![value]).collect();
        rounds_needed(&Measurement { rounds, ..time("a/b", 1.0) }, precision)
    }

    #[test]
    fn half_the_precision_takes_four_times_the_rounds() {
        let five_percent_noise = [95.0, 100.0, 105.0];
        assert_eq!(needed(&five_percent_noise, 0.03), Some(24));
        assert_eq!(needed(&five_percent_noise, 0.015), Some(89));
        assert_eq!(needed(&five_percent_noise, 0.0), Some(MOST_ROUNDS));
    }

    #[test]
    fn a_quiet_result_needs_no_more_and_one_round_cannot_say() {
        assert_eq!(needed(&[10.0; 7], 0.01), Some(7));
        assert_eq!(needed(&[10.0], 0.01), None);
    }
}
