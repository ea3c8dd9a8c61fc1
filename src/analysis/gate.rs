//! The part of `diff`'s gate that covers the runs which were measured with the candidate.

use itertools::Itertools;

use super::compare::{Comparison, FailingRun, Gate, Obstacle, Row, Verdict, compare};
use super::group::group_by;
use crate::bundle::{Bundle, Status};
use crate::store::series::{self, SeriesKey};

/// A run that the candidate's name stands for as well.
pub struct Companion {
    /// Absent for the first run of a series.
    pub baseline: Option<Bundle>,
    pub candidate: Bundle,
}

impl Comparison {
    /// Keeps the gate from passing unless every companion passes too, in the ids that `is_shown`.
    pub fn judge_also(&mut self, companions: Vec<Companion>, is_shown: impl Fn(&str) -> bool) {
        for Companion { baseline, candidate: run } in
            companions.into_iter().unique_by(|companion| companion.candidate.id.clone())
        {
            let compared = baseline.map(|baseline| {
                let mut comparison = compare(&baseline, &run, self.smallest_change);
                comparison.narrow(&baseline, &run, &is_shown);
                (baseline, comparison)
            });
            let mut rows = compared.as_ref().map_or_else(|| failures(&run), |it| it.1.rows.clone());
            rows.retain(|row| row.fails_gate() && is_shown(&row.id));
            let gate = compared.as_ref().map(|(_, comparison)| comparison.gate.clone());
            if !rows.is_empty() {
                self.gate = Gate::Failed;
                self.failing_elsewhere.push(FailingRun { run, compared, rows });
            } else if let Gate::CannotJudge(why) =
                gate.unwrap_or(Gate::CannotJudge(Obstacle::NoBaseline))
            {
                self.obstruct(Obstacle::Elsewhere(Box::new(run), Box::new(why)));
            }
        }
    }

    /// A failure, or an obstacle that was met before, stays.
    pub fn obstruct(&mut self, obstacle: Obstacle) {
        if self.gate == Gate::Passed {
            self.gate = Gate::CannotJudge(obstacle);
        }
    }
}

fn failures(run: &Bundle) -> Vec<Row> {
    let failed = run.results.iter().filter(|result| result.status == Status::Failed);
    failed.map(|it| Row { is_new_failure: true, ..Row::new(&it.id(), Verdict::Added) }).collect()
}

/// Among a file's runs: each middle variant against the first, and each GPU's last run against its first.
pub fn companions_in_file(first: &Bundle, between: &[Bundle], last: &Bundle) -> Vec<Companion> {
    let variants =
        between.iter().filter(|run| series::alternated(first, run)).map(|run| (first, run));
    let gpus = group_by([first].into_iter().chain(between).chain([last]), |run| SeriesKey::of(run));
    let gpus = gpus
        .into_iter()
        .filter(|(series, runs)| series.is_some() && runs.len() > 1)
        .map(|(_, runs)| (runs[0], runs[runs.len() - 1]));
    let others = variants.chain(gpus).filter(|(a, b)| (&a.id, &b.id) != (&first.id, &last.id));
    others.map(|(a, b)| Companion { baseline: Some(a.clone()), candidate: b.clone() }).collect()
}
