//! Several runs taken as one side of a comparison.

use std::collections::HashSet;

use super::track::Track;
use crate::analysis::compare::{Statistic, Verdict, judge};
use crate::analysis::group::group_by;
use crate::bundle::Status;
use crate::bundle::summary::Summary;
use crate::store::{Definition, Reading, Record};

/// From this many runs up, the run and not the round is the unit of replication.
const RUNS_TO_REPLICATE: usize = 5;

/// One result over several runs.
pub struct Pooled<'a> {
    /// That of the newest run in which the result worked. Figures of other methods are left out.
    pub metric: &'a Definition,
    /// It has failed if the result failed in any run.
    pub summary: Summary,
    pub failed_runs: usize,
    /// The runs that did not skip it.
    pub tried_runs: usize,
}

/// Every result of `runs`, which are oldest first.
pub fn pool<'a>(runs: &[&'a Record]) -> Vec<Pooled<'a>> {
    let results = runs.iter().flat_map(|run| &run.results);
    let by_id = group_by(results, |(metric, _)| metric.id.as_str());
    by_id.into_iter().map(|(_, results)| Pooled::new(&results)).collect()
}

impl<'a> Pooled<'a> {
    /// The result with this id over `runs`, if any has it.
    pub fn of(runs: &[&'a Record], id: &str) -> Option<Self> {
        let results: Vec<_> = runs.iter().filter_map(|run| run.find(id)).collect();
        (!results.is_empty()).then(|| Self::new(&results))
    }

    fn new(results: &[&'a (Definition, Reading)]) -> Self {
        let with = |status| results.iter().copied().filter(move |(_, r)| r.status == status);
        let newest = with(Status::Ok).next_back().unwrap_or(results[results.len() - 1]);
        let metric = &newest.0;
        let working: Vec<&Reading> =
            with(Status::Ok).filter(|(other, _)| other == metric).map(|(_, r)| r).collect();
        let rounds = |statistic| -> Vec<f64> {
            if working.len() >= RUNS_TO_REPLICATE {
                working.iter().filter_map(|reading| reading.figure(statistic)).collect()
            } else {
                working.iter().flat_map(|reading| reading.rounds(statistic)).copied().collect()
            }
        };
        let state = &with(Status::Failed).next_back().unwrap_or(newest).1;
        let mut summary = state.summary(metric);
        if results.len() > 1 {
            summary.medians = rounds(Statistic::Median);
            summary.p99s = rounds(Statistic::P99);
            summary.confirming_medians.clear();
            summary.confirming_p99s.clear();
        }
        Self {
            metric,
            summary,
            failed_runs: with(Status::Failed).count(),
            tried_runs: results.len() - with(Status::Skipped).count(),
        }
    }
}

/// The figures that the verdict rule finds better or worse in some runs than in earlier ones.
pub struct Verdicts(HashSet<(String, Statistic, Verdict)>);

impl Verdicts {
    /// Compares all of `before` with all of `after`, and the last of each as `diff` would. Pooled
    /// runs show a smaller change, but one odd run among them can hide a large one.
    pub fn between(before: &[&Record], after: &[&Record], smallest_change: f64) -> Self {
        let summaries = |runs: &[&Record]| -> Vec<Summary> {
            pool(runs).into_iter().map(|pooled| pooled.summary).collect()
        };
        let mut rows = judge(&summaries(before), &summaries(after), smallest_change, false).rows;
        let is_pooled = before.len() + after.len() > 2;
        if let Some((a, b)) = before.last().zip(after.last()).filter(|_| is_pooled) {
            rows.extend(judge(&a.summaries(), &b.summaries(), smallest_change, false).rows);
        }
        let changes = rows.into_iter().filter(|row| row.verdict.is_change());
        Self(changes.map(|row| (row.id, row.statistic, row.verdict)).collect())
    }

    /// Whether the figure of `track` changed for the worse, or else for the better.
    pub fn confirm(&self, track: &Track, is_worse: bool) -> bool {
        let verdict = if is_worse { Verdict::Regressed } else { Verdict::Improved };
        self.0.contains(&(track.metric.id.clone(), track.statistic, verdict))
    }
}
