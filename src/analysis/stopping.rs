//! Whether the sides of a run have had enough of their first rounds, where those take long.

use std::time::Duration;

use super::compare::{Row, Statistic, Verdict, compare};
use crate::bundle::Bundle;
use crate::bundle::summary::Summary;
use crate::stats::paired::PairedEstimate;
use crate::stats::thresholds::{LONG_ROUND, STOPPING_TAIL};

/// `round` is the time of the latest round of all sides.
pub fn is_enough(runs: &[Bundle], round: Duration, smallest_change: f64) -> bool {
    round >= LONG_ROUND && is_sure(runs, smallest_change)
}

/// Whether each side is surely worse than the first in some result, or surely no worse in any. "Surely"
/// is far stricter here than for a verdict, since this is asked after every round.
fn is_sure(runs: &[Bundle], smallest_change: f64) -> bool {
    let Some((baseline, others @ [_, ..])) = runs.split_first() else { return false };
    let margin = smallest_change.ln_1p();
    others.iter().all(|candidate| {
        let sides = [baseline, candidate].map(Summary::all);
        let interval = |row: &Row| {
            let [a, b] = sides.each_ref().map(|side| side.iter().find(|it| it.id == row.id));
            let [a, b] = [a?, b?].map(|summary| row.statistic.rounds(summary));
            Some(PairedEstimate::new(a, b, row.sign())?.interval(STOPPING_TAIL))
        };
        let is_worse = |row: &Row| match row.verdict {
            Verdict::Regressed => {
                row.statistic == Statistic::Median
                    && interval(row).is_some_and(|[low, _]| low > margin)
            }
            verdict => verdict == Verdict::Broken,
        };
        let is_no_worse = |row: &Row| {
            matches!(row.verdict, Verdict::Unchanged | Verdict::Improved)
                && (row.unit.is_none() || interval(row).is_some_and(|[_, high]| high < margin))
        };
        let rows = compare(baseline, candidate, smallest_change).rows;
        rows.iter().any(is_worse) || rows.iter().all(is_no_worse)
    })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::bundle::{Better, Measurement};

    /// How many of 1,000 runs stop before their seventh round, with rounds that differ by up to ±2%.
    fn stopped(slowdown: f64) -> usize {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let result = Measurement::new("program", "t").with_unit("s", Better::Lower);
        let mut stops = || {
            let mut runs =
                [(); 2].map(|()| Bundle { results: vec![result.clone()], ..Bundle::default() });
            (1..7).any(|_| {
                for (run, time) in runs.iter_mut().zip([1.0, 1.0 + slowdown]) {
                    run.results[0].rounds.push(vec![time * random.random_range(0.98..1.02)]);
                }
                is_sure(&runs, 0.02)
            })
        };
        (0..1000).filter(|_| stops()).count()
    }

    #[test]
    fn a_clear_slowdown_stops_a_run_and_one_at_the_margin_hardly_ever_does() {
        let [clear, marginal] = [0.3, 0.02].map(stopped);
        assert!(clear >= 990 && marginal <= 4, "{clear} and {marginal}");
    }
}
