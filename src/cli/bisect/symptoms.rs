//! What sets the bad end apart from the good one, and whether another build shows it too.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::search::Mark;
use crate::analysis::compare::{Comparison, Digest, PairedEstimate, Row, Statistic, Verdict};
use crate::bundle::{Bundle, Status};

/// A step measures no more slowdowns than this, the clearest ones.
const MOST_FOLLOWED: usize = 5;
/// The chance, at each look, of taking a build for the wrong kind.
const ERROR: f64 = 0.01;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Symptoms {
    /// Every result that is worse at the bad end.
    pub ids: Vec<String>,
    /// The clearest comes first.
    slowdowns: Vec<Slowdown>,
    broken: Vec<String>,
    /// A case that works at both ends. A build that fails it as well as a broken one does not run.
    witness: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Slowdown {
    id: String,
    is_p99: bool,
    /// The logarithm of the bad end's figure over the good end's.
    log_ratio: f64,
}

/// The rows that fail a gate. The control counts only where it is all that was measured.
pub fn regressions(comparison: &Comparison) -> Vec<&Row> {
    let only_control = comparison.rows.iter().all(Row::is_control);
    let counts = |row: &&Row| row.verdict.is_regression() && (only_control || !row.is_control());
    comparison.ranked().into_iter().filter(counts).collect()
}

impl Symptoms {
    /// From the `regressions` in the comparison of the ends.
    pub fn new(regressions: &[&Row], comparison: &Comparison) -> Self {
        let with = |verdict| regressions.iter().filter(move |row| row.verdict == verdict);
        let broken: Vec<String> =
            with(Verdict::Broken).map(|row| row.id.clone()).take(MOST_FOLLOWED).collect();
        let has_median = with(Verdict::Regressed).any(|row| row.statistic == Statistic::Median);
        let slowdowns = with(Verdict::Regressed)
            .filter(|row| row.statistic == Statistic::Median || !has_median)
            .sorted_by(|a, b| clarity(b).total_cmp(&clarity(a)))
            .take(MOST_FOLLOWED)
            .map(|row| Slowdown {
                id: row.id.clone(),
                is_p99: row.statistic == Statistic::P99,
                log_ratio: row.change.unwrap_or_default().ln_1p(),
            });
        let works = |row: &&Row| row.baseline.and(row.candidate).is_some() && !row.is_control();
        let witness = comparison.rows.iter().find(works).filter(|_| !broken.is_empty());
        Self {
            ids: regressions.iter().map(|row| row.id.clone()).unique().collect(),
            slowdowns: slowdowns.collect(),
            witness: witness.map(|row| row.id.clone()),
            broken,
        }
    }

    /// The cases that a step measures.
    pub fn followed(&self) -> Vec<String> {
        let slower = self.slowdowns.iter().map(|slowdown| &slowdown.id);
        slower.chain(&self.broken).chain(&self.witness).unique().cloned().collect()
    }

    /// Whether `build` is bad in any way in which the bad end is, judged by rounds that alternated
    /// with those of the good end. `None` while that is unclear, unless it `must_decide`.
    pub fn judge(&self, good: &Bundle, build: &Bundle, must_decide: bool) -> Option<Mark> {
        let [good, build] = [good, build].map(Digest::all);
        let status = |id: &String| find(&build, id).map(|result| result.status);
        let works = |id: &String| status(id) == Some(Status::Ok);
        if !self.witness.iter().all(works) {
            return Some(Mark::Skipped);
        }
        if self.broken.iter().any(|id| status(id) == Some(Status::Failed)) {
            return Some(Mark::Bad);
        }

        let estimates: Vec<(&Slowdown, PairedEstimate)> = (self.slowdowns.iter())
            .filter(|slowdown| works(&slowdown.id))
            .filter_map(|slowdown| Some((slowdown, slowdown.estimate(&good, &build)?)))
            .collect();
        let marks: Vec<Option<Mark>> =
            estimates.iter().map(|(slowdown, it)| slowdown.mark(it, estimates.len())).collect();
        if marks.contains(&Some(Mark::Bad)) {
            return Some(Mark::Bad);
        }
        // A build is good only if it could be judged in every way.
        if estimates.len() < self.slowdowns.len() || !self.broken.iter().all(works) {
            return Some(Mark::Skipped);
        }
        match estimates.first() {
            _ if !marks.contains(&None) => Some(Mark::Good),
            Some((clearest, estimate)) if must_decide => Some(clearest.nearer_end(estimate)),
            _ => None,
        }
    }
}

impl Slowdown {
    /// Signed so that the bad end is positive.
    fn estimate(&self, good: &[Digest], build: &[Digest]) -> Option<PairedEstimate> {
        let statistic = if self.is_p99 { Statistic::P99 } else { Statistic::Median };
        let [good, build] = [find(good, &self.id)?, find(build, &self.id)?];
        PairedEstimate::new(
            statistic.rounds(good),
            statistic.rounds(build),
            self.log_ratio.signum(),
        )
    }

    fn nearer_end(&self, estimate: &PairedEstimate) -> Mark {
        if estimate.shift > self.log_ratio.abs() / 2.0 { Mark::Bad } else { Mark::Good }
    }

    /// The nearer end, once the interval rules out the other. Any one of `count` slowdowns can make
    /// a build bad, so they share that error.
    fn mark(&self, estimate: &PairedEstimate, count: usize) -> Option<Mark> {
        let nearer = self.nearer_end(estimate);
        let is_sure = match nearer {
            Mark::Bad => estimate.interval(ERROR / count as f64)[0] > 0.0,
            _ => estimate.interval(ERROR)[1] < self.log_ratio.abs(),
        };
        is_sure.then_some(nearer)
    }
}

fn find<'a>(results: &'a [Digest], id: &str) -> Option<&'a Digest> {
    results.iter().find(|result| result.id == id)
}

/// The size of a change over the width of its interval.
fn clarity(row: &Row) -> f64 {
    row.interval.map_or(0.0, |[low, high]| row.magnitude() / (high.ln_1p() - low.ln_1p()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bundle::{Better, Measurement};

    /// A rate that is 100 at the good end and 90 at the bad one.
    fn judge(rounds: &[f64], status: Status, must_decide: bool) -> Option<Mark> {
        let run = |rounds: &[f64], status| {
            let result = Measurement::new("a", "b").with_unit("GB/s", Better::Higher);
            let rounds = rounds.iter().map(|&value| vec![value]).collect();
            Bundle { results: vec![Measurement { rounds, status, ..result }], ..Bundle::default() }
        };
        let slowdown = Slowdown { id: "a/b".into(), is_p99: false, log_ratio: 0.9f64.ln() };
        let symptoms = Symptoms { slowdowns: vec![slowdown], ..Symptoms::default() };
        symptoms.judge(&run(&[100.0; 4], Status::Ok), &run(rounds, status), must_decide)
    }

    #[test]
    fn a_build_is_of_the_kind_of_the_nearer_end_once_the_other_is_ruled_out() {
        assert_eq!(judge(&[99.0, 101.0, 98.0, 100.0], Status::Ok, false), Some(Mark::Good));
        assert_eq!(judge(&[91.0, 89.0, 92.0, 90.0], Status::Ok, false), Some(Mark::Bad));
        assert_eq!(judge(&[120.0, 121.0, 119.0, 120.0], Status::Ok, false), Some(Mark::Good));
        let noisy = [80.0, 104.0, 85.0, 99.0];
        assert_eq!(judge(&noisy, Status::Ok, false), None);
        assert_eq!(judge(&noisy, Status::Ok, true), Some(Mark::Bad));
        assert_eq!(judge(&[], Status::Failed, false), Some(Mark::Skipped));
    }
}
