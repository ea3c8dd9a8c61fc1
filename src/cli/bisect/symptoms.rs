//! What sets the bad end apart from the good one, and whether another build shows it too.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::search::Mark;
use crate::analysis::compare::{Comparison, Row, Statistic, Verdict};
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, Status};
use crate::runner::LAST_OUTPUT;
use crate::stats::paired::PairedEstimate;
use crate::units;

/// A step measures no more slowdowns than this, the clearest ones.
const MOST_FOLLOWED: usize = 5;
/// The chance, at each look, of taking a build for the wrong kind.
const ERROR: f64 = 0.01;
/// No round counts as lying farther from the good end than this many times the bad end.
const FARTHEST: f64 = 100.0;
/// A step that makes less than this share of the ends' difference is said to be only a part of it.
const NEARLY_ALL: f64 = 0.8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Symptoms {
    /// Every result that is worse at the bad end.
    pub ids: Vec<String>,
    /// The clearest comes first.
    slowdowns: Vec<Slowdown>,
    broken: Vec<Broken>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Slowdown {
    id: String,
    statistic: Statistic,
    /// The bad end's figure less the good end's.
    gap: f64,
    /// The smallest size of `gap` that its interval allows.
    least_gap: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Broken {
    id: String,
    /// The [`kind_of_failure`] at the bad end.
    kind: String,
}

/// The rows that fail a gate. The control counts only where it is all that was measured.
pub fn regressions(comparison: &Comparison) -> Vec<&Row> {
    let only_control = comparison.rows.iter().all(Row::is_control);
    let counts = |row: &&Row| row.verdict.is_regression() && (only_control || !row.is_control());
    comparison.ranked().into_iter().filter(counts).collect()
}

/// The ids of the rows whose confirming rounds looked worse, but did not decide them.
pub fn undecided(comparison: &Comparison) -> Vec<String> {
    let looks_worse = |row: &&Row| {
        row.verdict == Verdict::Inconclusive
            && row.confirming_rounds.is_some()
            && row.is_worse()
            && row.magnitude() > comparison.smallest_change.ln_1p()
    };
    comparison.rows.iter().filter(looks_worse).map(|row| row.id.clone()).unique().collect()
}

impl Symptoms {
    /// From the `regressions` in the comparison of the ends.
    pub fn new(regressions: &[&Row]) -> Self {
        let with = |verdict| regressions.iter().filter(move |row| row.verdict == verdict);
        let broken = with(Verdict::Broken).take(MOST_FOLLOWED).map(|row| Broken {
            id: row.id.clone(),
            kind: kind_of_failure(row.reason.as_ref().map(ToString::to_string).as_deref()),
        });
        let has_median = with(Verdict::Regressed).any(|row| row.statistic == Statistic::Median);
        let slowdowns = with(Verdict::Regressed)
            .filter(|row| row.statistic == Statistic::Median || !has_median)
            .sorted_by(|a, b| clarity(b).total_cmp(&clarity(a)))
            .take(MOST_FOLLOWED)
            .map(|row| Slowdown {
                id: row.id.clone(),
                statistic: row.statistic,
                gap: gap(row),
                least_gap: gap_sizes(row).map_or(0.0, |[least, _]| least),
            });
        Self {
            ids: regressions.iter().map(|row| row.id.clone()).unique().collect(),
            slowdowns: slowdowns.collect(),
            broken: broken.collect(),
        }
    }

    pub fn has_failure(&self) -> bool {
        !self.broken.is_empty()
    }

    /// Whether any of them is a regression in this comparison too.
    pub fn are_in(&self, comparison: &Comparison) -> bool {
        regressions(comparison).iter().any(|row| self.ids.contains(&row.id))
    }

    /// A sentence on the clearest slowdown of which the compared pair surely makes only a part.
    pub fn partial_step(&self, comparison: &Comparison) -> Option<String> {
        let rows = regressions(comparison);
        self.slowdowns.iter().find_map(|whole| {
            let step =
                rows.iter().find(|row| row.id == whole.id && row.statistic == whole.statistic)?;
            let [_, most] = gap_sizes(step)?;
            let share = gap(step) / whole.gap;
            (most < whole.least_gap && share < NEARLY_ALL).then(|| {
                format!(
                    "This step makes only about {} of the difference between the ends in {}. To find \
                     the rest, bisect the builds before it, and those after it.",
                    units::percent(share),
                    whole.id
                )
            })
        })
    }

    /// The cases that a step measures.
    pub fn followed(&self) -> Vec<String> {
        let slower = self.slowdowns.iter().map(|slowdown| &slowdown.id);
        slower.chain(self.broken.iter().map(|broken| &broken.id)).unique().cloned().collect()
    }

    /// Whether `build` is bad in any way in which the bad end is, judged by rounds that alternated
    /// with those of the good end. `None` while that is unclear, unless it `must_decide`.
    pub fn judge(&self, good: &Bundle, build: &Bundle, must_decide: bool) -> Option<Mark> {
        let [good, build] = [good, build].map(Summary::all);
        let works = |id: &String| find(&build, id).is_some_and(|it| it.status == Status::Ok);
        let fails_alike = |broken: &Broken| {
            let failed = find(&build, &broken.id).filter(|it| it.status == Status::Failed);
            failed.is_some_and(|it| kind_of_failure(it.reason.as_deref()) == broken.kind)
        };
        if self.broken.iter().any(fails_alike) {
            return Some(Mark::Bad);
        }

        let estimates: Vec<PairedEstimate> = (self.slowdowns.iter())
            .filter(|slowdown| works(&slowdown.id))
            .filter_map(|slowdown| slowdown.estimate(&good, &build))
            .collect();
        let marks: Vec<Option<Mark>> =
            estimates.iter().map(|estimate| mark(estimate, estimates.len())).collect();
        if marks.contains(&Some(Mark::Bad)) {
            return Some(Mark::Bad);
        }
        // A build is good only if it could be judged in every way.
        if estimates.len() < self.slowdowns.len() || !self.broken.iter().all(|it| works(&it.id)) {
            return Some(Mark::Skipped);
        }
        match estimates.first() {
            _ if !marks.contains(&None) => Some(Mark::Good),
            Some(clearest) if must_decide => Some(nearer_end(clearest)),
            _ => None,
        }
    }
}

impl Slowdown {
    /// Where the build lies, with the good end at 0 and the bad end at 1. It uses differences and not
    /// ratios, since a figure may be zero.
    fn estimate(&self, good: &[Summary], build: &[Summary]) -> Option<PairedEstimate> {
        let [good, build] = [find(good, &self.id)?, find(build, &self.id)?];
        let pairs = self.statistic.rounds(good).iter().zip(self.statistic.rounds(build));
        let places =
            pairs.map(|(good, build)| ((build - good) / self.gap).clamp(-FARTHEST, FARTHEST));
        // The estimate is of the logarithms of ratios, so each place is given as such a ratio to 1.
        let ratios: Vec<f64> = places.map(f64::exp).collect();
        PairedEstimate::new(&vec![1.0; ratios.len()], &ratios, 1.0)
    }
}

fn nearer_end(estimate: &PairedEstimate) -> Mark {
    if estimate.shift > 0.5 { Mark::Bad } else { Mark::Good }
}

/// The nearer end, once the interval rules out the other. Any one of `count` slowdowns can make a
/// build bad, so they share that error.
fn mark(estimate: &PairedEstimate, count: usize) -> Option<Mark> {
    let nearer = nearer_end(estimate);
    let is_sure = match nearer {
        Mark::Bad => estimate.interval(ERROR / count as f64)[0] > 0.0,
        _ => estimate.interval(ERROR)[1] < 1.0,
    };
    is_sure.then_some(nearer)
}

/// A failure's reason without what varies between two failures of one kind: the last output, counts
/// and offsets. An exit status, a signal or an error code, which ends in a bracket, stays.
fn kind_of_failure(reason: Option<&str>) -> String {
    let cause = reason.unwrap_or_default().split(LAST_OUTPUT).next().unwrap_or_default();
    let stays = |word: &&str| word.ends_with(')') || !word.contains(|c: char| c.is_ascii_digit());
    cause.split(' ').filter(stays).join(" ")
}

fn find<'a>(results: &'a [Summary], id: &str) -> Option<&'a Summary> {
    results.iter().find(|result| result.id == id)
}

fn gap(row: &Row) -> f64 {
    row.candidate.unwrap_or_default() - row.baseline.unwrap_or_default()
}

/// The smallest and the largest size of a regression's [`gap`] that its interval allows.
fn gap_sizes(row: &Row) -> Option<[f64; 2]> {
    let baseline = row.baseline?;
    let [a, b] = row.interval?.map(|change| (baseline * change).abs());
    Some([a.min(b), a.max(b)])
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
        let slowdown =
            Slowdown { id: "a/b".into(), statistic: Statistic::Median, gap: -10.0, least_gap: 8.0 };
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
