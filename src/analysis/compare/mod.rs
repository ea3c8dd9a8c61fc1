//! Compares two runs: a verdict for each result, what else differs, and the answer in a sentence.

mod context;
mod digest;
mod gate;
mod headline;
mod row;
mod rule;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::BTreeMap;

pub use context::{Difference, differences, facts};
pub use digest::Digest;
pub use gate::Gate;
pub use row::{Judged, Row, Statistic, Verdict, judge};
pub(super) use rule::{t_quantile, winsorized_logs};

use super::series;
use crate::bundle::Bundle;

/// The smallest change that matters, unless the user sets another.
pub const DEFAULT_SMALLEST_CHANGE: f64 = 0.02;

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub headline: String,
    /// In the natural order of their ids; see [`Self::ranked`].
    pub rows: Vec<Row>,
    pub environment: Vec<Difference>,
    pub warnings: Vec<String>,
    pub gate: Gate,
    pub smallest_change: f64,
}

/// `smallest_change` is a fraction: 0.02 for 2%.
pub fn compare(baseline: &Bundle, candidate: &Bundle, smallest_change: f64) -> Comparison {
    let (a, b) = (Digest::all(baseline), Digest::all(candidate));
    compare_digests((baseline, &a), (candidate, &b), smallest_change)
}

/// The same for runs whose samples have been dropped. Their `results` only lend the headline its
/// names and the warnings their flags, so they may be empty.
pub fn compare_digests(
    (baseline, a): (&Bundle, &[Digest]),
    (candidate, b): (&Bundle, &[Digest]),
    smallest_change: f64,
) -> Comparison {
    let Judged { rows, drift } =
        judge(a, b, smallest_change, series::alternated(baseline, candidate));
    let mut comparison = Comparison {
        headline: String::new(),
        environment: differences(baseline, candidate),
        warnings: context::warnings(baseline, candidate, &rows, drift),
        gate: Gate::Passed,
        rows,
        smallest_change,
    };
    comparison.conclude(baseline, candidate);
    comparison
}

/// By verdict. Within a verdict the largest change is first, and the control comes last: it is never
/// the news while anything else is.
pub fn worst_first(a: &Row, b: &Row) -> Ordering {
    let rank = |row: &Row| {
        let was_always_skipped = row.verdict == Verdict::Skipped && !row.has_value();
        (row.verdict, row.is_control(), was_always_skipped)
    };
    rank(a).cmp(&rank(b)).then(b.magnitude().total_cmp(&a.magnitude()))
}

impl Comparison {
    /// Sets the gate and the headline from the rows.
    pub(super) fn conclude(&mut self, baseline: &Bundle, candidate: &Bundle) {
        self.gate = Gate::of(&self.rows, baseline.run.partial || candidate.run.partial);
        self.headline = headline::headline(self, baseline, candidate);
    }

    /// All rows, the [`worst_first`].
    pub fn ranked(&self) -> Vec<&Row> {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by(|a, b| worst_first(a, b));
        rows
    }

    /// The broken, regressed, fixed and improved rows, ranked.
    pub fn changes(&self) -> Vec<&Row> {
        self.ranked().into_iter().take_while(|row| row.verdict.is_change()).collect()
    }

    /// Whether any row had the rounds for an interval.
    pub fn is_judged(&self) -> bool {
        self.rows.iter().any(|row| row.interval.is_some())
    }

    /// Whether there are figures to compare, and none had the rounds for it.
    pub fn lacks_rounds(&self) -> bool {
        !self.is_judged() && self.count(Verdict::Inconclusive) > 0
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// How many rows have each verdict that occurs, worst first.
    pub fn counts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        for row in &self.rows {
            *counts.entry(row.verdict).or_default() += 1;
        }
        counts
    }
}
