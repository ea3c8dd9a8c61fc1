//! Compares two runs: a verdict for each result, what else differs, and the answer in a sentence.

mod comparison;
pub mod confirm;

mod facts;
mod gate;
pub(super) mod headline;
mod judge;

pub mod recent;
mod related;
mod row;

pub(super) mod settle;
mod sides;
pub(super) mod suspects;

#[cfg(test)]
pub(super) mod tests;

mod warnings;

pub use crate::stats::Verdict;
pub use comparison::{Comparison, worst_first};
pub use facts::{Difference, compared_facts, differences, facts};
pub use gate::Gate;
pub use judge::{Judged, judge};
pub use related::Related;
pub use row::{Row, Statistic};
pub use sides::Sides;
pub use warnings::run_warnings;

use crate::bundle::Bundle;
use crate::bundle::summary::Summary;
use crate::store::series;

/// `smallest_change` is a fraction: 0.02 for 2%.
pub fn compare(baseline: &Bundle, candidate: &Bundle, smallest_change: f64) -> Comparison {
    let (a, b) = (Summary::all(baseline), Summary::all(candidate));
    compare_summaries((baseline, &a), (candidate, &b), smallest_change)
}

/// The same for runs whose samples have been dropped. Their `results` only lend the warnings
/// their flags, so they may be empty.
pub fn compare_summaries(
    (baseline, a): (&Bundle, &[Summary]),
    (candidate, b): (&Bundle, &[Summary]),
    smallest_change: f64,
) -> Comparison {
    let Judged { rows, drift } =
        judge(a, b, smallest_change, series::alternated(baseline, candidate));
    let mut comparison = Comparison {
        headline: String::new(),
        environment: differences(baseline, candidate),
        warnings: warnings::warnings(baseline, candidate, &rows, drift),
        gate: Gate::Passed,
        settling_command: None,
        rows,
        smallest_change,
    };
    comparison.conclude(baseline, candidate);
    comparison
}

impl Comparison {
    /// Keeps to the rows whose ids are `wanted`. Their verdicts stay those of the whole runs.
    pub fn narrow(&mut self, baseline: &Bundle, candidate: &Bundle, wanted: impl Fn(&str) -> bool) {
        self.rows.retain(|row| wanted(&row.id));
        self.conclude(baseline, candidate);
    }

    /// Sets the gate and the headline from the rows.
    pub(super) fn conclude(&mut self, baseline: &Bundle, candidate: &Bundle) {
        self.gate = Gate::of(&self.rows, baseline, candidate);
        let suspects = self.suspects();
        self.settling_command = if suspects.is_empty() {
            None
        } else {
            settle::command(baseline, candidate, &suspects)
        };
        self.headline = headline::headline(self, baseline, candidate);
    }
}
