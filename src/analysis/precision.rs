//! How many rounds a result needs. The answer comes from its spread and never from a change seen,
//! so adding rounds does not bias a verdict.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use itertools::Itertools;

use super::compare::clocks::own_rounds;
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, Measurement};
use crate::catalog;
use crate::stats::thresholds::{MIN_SPREAD, SETTLED_ERROR};
use crate::stats::trimmed::Level;
use crate::stats::{median, t_quantile, winsorized_logs};

const MOST_ROUNDS: usize = 1000;

/// The rounds in all, at least those it has, with which the 95% interval of a change between two
/// such results would reach no further than `precision` (0.03 for 3%) to either side.
///
/// `None` for a result with no spread to go by: a check, a failure or a single round.
pub fn rounds_needed(result: &Measurement, precision: f64) -> Option<usize> {
    let (logs, level) = logs_and_level(result)?;
    let falls_short = |&rounds: &usize| {
        let level = level.with_rounds(rounds);
        t_quantile(0.025, 2 * level.freedom) * level.error() * 2f64.sqrt() > precision.ln_1p()
    };
    let counts: Vec<usize> = (logs.len()..MOST_ROUNDS).collect();
    let undisturbed = logs.len() + counts.partition_point(falls_short);
    // The same share of the further rounds will be disturbed.
    Some((undisturbed * result.rounds.len()).div_ceil(logs.len()).min(MOST_ROUNDS))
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
    let keys = catalog::key_results(costs.keys().map(String::as_str));
    let ranked = costs.iter().filter_map(|(id, &cost)| {
        Some(((!keys.contains(id.as_str()), cost.mul_f64(*spreads.get(id)?)), id, cost))
    });
    let fitting = ranked.sorted().filter_map(|(_, id, cost)| {
        time = time.checked_sub(cost)?;
        Some(id.clone())
    });
    fitting.collect()
}

/// The median distance of a round from the middle one, unless the result is known well enough. Two slow
/// rounds in five do not widen it, and more rounds are the cure for those.
fn unsettled_spread(result: &Measurement) -> Option<f64> {
    let (logs, level) = logs_and_level(result)?;
    let middle = median(&logs)?;
    let distance = median(&logs.iter().map(|log| (log - middle).abs()).collect_vec())?;
    (level.error() > SETTLED_ERROR || result.is_mostly_disturbed())
        .then_some(distance.max(MIN_SPREAD))
}

/// The rounds as a comparison would take them, and their level.
fn logs_and_level(result: &Measurement) -> Option<(Vec<f64>, Level)> {
    let summary = Summary::of(result);
    let sign = summary.sign();
    let logs = winsorized_logs(&own_rounds(summary), sign)?;
    let level = Level::new(&logs)?;
    Some((logs, level))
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
        assert_eq!(needed(&five_percent_noise, 0.03), Some(29));
        assert_eq!(needed(&five_percent_noise, 0.015), Some(108));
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
