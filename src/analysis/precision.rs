//! How many rounds a result needs. The answer comes from its spread and never from a change seen,
//! so adding rounds does not bias a verdict.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use itertools::Itertools;

use crate::bundle::summary::{metric_of, round_medians};
use crate::bundle::{Bundle, Measurement};
use crate::catalog;
use crate::stats::thresholds::{MOST_KEY_RESULTS, SETTLED_ERROR};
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

/// The results for one more round of a default run: of those whose rounds do not yet agree, as many as
/// fit in `time`. Key results come first, and then those that are the cheapest for their spread, which
/// the same time brings nearest to a verdict.
pub fn worth_another_round(
    runs: &[Bundle],
    costs: &BTreeMap<String, Duration>,
    mut time: Duration,
) -> HashSet<String> {
    let results = runs.iter().flat_map(|run| &run.results);
    let spreads = results.filter_map(|result| Some((result.id(), unsettled_spread(result)?)));
    let spreads = spreads.into_grouping_map().max_by(|_, a, b| a.total_cmp(b));
    let related = costs.keys().counts_by(|id| metric_of(id));
    let is_key = |id: &str| {
        let (suite, name) = metric_of(id).split_once('/').unwrap_or_default();
        catalog::is_headline(suite, name)
            && !catalog::is_control(suite)
            && related[metric_of(id)] <= MOST_KEY_RESULTS
    };
    let ranked = costs
        .iter()
        .filter_map(|(id, &cost)| Some(((!is_key(id), cost.mul_f64(*spreads.get(id)?)), id, cost)));
    let fitting = ranked.sorted().filter_map(|(_, id, cost)| {
        time = time.checked_sub(cost)?;
        Some(id.clone())
    });
    fitting.collect()
}

/// The standard deviation of a round, unless the result is known well enough.
fn unsettled_spread(result: &Measurement) -> Option<f64> {
    let logs = winsorized_logs(&round_medians(result))?;
    let spread = standard_deviation(&logs)?;
    let error = spread / (logs.len() as f64).sqrt();
    (error > SETTLED_ERROR || result.is_mostly_disturbed()).then_some(spread)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};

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
    fn further_rounds_go_to_the_cheapest_results_that_do_not_agree() {
        let results = [("quiet", 1.01, 1), ("cheap", 1.1, 2), ("fair", 1.1, 3), ("dear", 1.1, 9)];
        let result = |(name, last, _): (&str, f64, u64)| Measurement {
            rounds: [1.0, 1.0, 1.0, 1.0, last].map(|value| vec![value]).into(),
            ..time(&format!("a/{name}"), 1.0)
        };
        let costs = results.map(|(name, _, cost)| (format!("a/{name}"), Duration::from_secs(cost)));
        let runs = [run(results.map(result))];
        let chosen = worth_another_round(&runs, &costs.into(), Duration::from_secs(10));
        assert_eq!(chosen.into_iter().sorted().collect_vec(), ["a/cheap", "a/fair"]);
    }

    #[test]
    fn a_key_result_gets_its_rounds_before_cheaper_ones() {
        let noisy = |id| Measurement { rounds: vec![vec![1.0], vec![1.2]], ..time(id, 1.0) };
        let costs = [("a/cheap", 1), ("graph/launch_call", 5)];
        let runs = [run(costs.map(|(id, _)| noisy(id)))];
        let costs = costs.map(|(id, cost)| (id.to_owned(), Duration::from_secs(cost))).into();
        let chosen = worth_another_round(&runs, &costs, Duration::from_secs(5));
        assert_eq!(chosen, HashSet::from(["graph/launch_call".to_owned()]));
    }

    #[test]
    fn a_quiet_result_needs_no_more_and_one_round_cannot_say() {
        assert_eq!(needed(&[10.0; 7], 0.01), Some(7));
        assert_eq!(needed(&[10.0], 0.01), None);
    }
}
