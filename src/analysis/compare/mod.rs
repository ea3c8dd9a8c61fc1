//! Compares two runs: a verdict for each result, and what else differs.

pub mod alternate;
pub mod clocks;
mod comparison;
pub mod confirm;
mod gate;
mod judge;
pub mod pairing;
mod row;
pub(super) mod suspects;
#[cfg(test)]
pub mod tests;

pub use comparison::{Comparison, Diff, FailingRun, worst_first};
pub use gate::{Gate, Obstacle, lost};
pub use judge::{Judged, judge};
pub use row::{Reason, Row, Statistic};

use crate::bundle::facts::differences;
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, SourceKind};
pub use crate::stats::Verdict;
use crate::store::series;

/// `smallest_change` is a fraction: 0.02 for 2%.
pub fn compare(baseline: &Bundle, candidate: &Bundle, smallest_change: f64) -> Comparison {
    let (a, b) = (Summary::all(baseline), Summary::all(candidate));
    compare_summaries((baseline, &a), (candidate, &b), smallest_change)
}

/// The same for runs whose samples have been dropped.
pub fn compare_summaries(
    (baseline, a): (&Bundle, &[Summary]),
    (candidate, b): (&Bundle, &[Summary]),
    smallest_change: f64,
) -> Comparison {
    let checked = super::answers::against_baseline(baseline, candidate, b);
    let b = checked.as_deref().unwrap_or(b);
    let Judged { rows, drift } =
        judge(a, b, smallest_change, series::alternated(baseline, candidate));
    Comparison {
        environment: differences(baseline, candidate),
        gate: Gate::of(&rows, baseline, candidate),
        failing_elsewhere: Vec::new(),
        hidden: Vec::new(),
        rows,
        drift,
        smallest_change,
        is_of_logs: [baseline, candidate].iter().any(|run| run.source.kind == SourceKind::Imported),
    }
}

impl Comparison {
    /// Keeps to the rows whose ids are `wanted`. Their verdicts stay those of the whole runs.
    pub fn narrow(&mut self, baseline: &Bundle, candidate: &Bundle, wanted: impl Fn(&str) -> bool) {
        self.hidden.extend(self.rows.extract_if(.., |row| !wanted(&row.id)));
        self.gate = Gate::of(&self.rows, baseline, candidate);
    }
}
