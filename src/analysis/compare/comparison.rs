//! The outcome of comparing two runs, and the order of its rows.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::gate::Gate;
use super::{Reason, Row, Statistic};
use crate::bundle::facts::Difference;
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, Doubt};
use crate::figures::{SUITE, WALL_TIME};
use crate::stats::Verdict;
use crate::stats::thresholds::HEADLINE_LEAD;

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// In the natural order of their ids; see [`Self::ranked`].
    pub rows: Vec<Row>,
    /// The rows that a filter left out. A warning may still be about them.
    pub hidden: Vec<Row>,
    pub environment: Vec<Difference>,
    /// The factor by which intervals were widened for drift between the runs; at least 1.
    pub drift: f64,
    pub gate: Gate,
    /// The runs that were measured with the candidate, and fail the gate.
    pub failing_elsewhere: Vec<FailingRun>,
    pub smallest_change: f64,
    /// Either run was imported from another tool's output.
    pub is_of_logs: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FailingRun {
    pub run: Bundle,
    /// Its baseline and their comparison, unless it is the first run of its series.
    pub compared: Option<(Bundle, Comparison)>,
    /// Those that fail the gate.
    pub rows: Vec<Row>,
}

/// Two runs and their comparison.
#[derive(Clone, Copy)]
pub struct Diff<'a> {
    pub baseline: &'a Bundle,
    pub candidate: &'a Bundle,
    pub comparison: &'a Comparison,
}

impl<'a> Diff<'a> {
    /// Why either run may not stand for its side.
    pub fn doubts(self) -> impl Iterator<Item = &'a Doubt> {
        self.baseline.doubts.iter().chain(&self.candidate.doubts)
    }
}

/// By verdict. Within a verdict come suspects, then medians before the noisier p99s, and the
/// control last. Among equals the largest change is first.
pub fn worst_first(a: &Row, b: &Row) -> Ordering {
    rank(a).cmp(&rank(b))
}

/// The bits of a magnitude, which is never negative, sort as it does.
fn rank(row: &Row) -> impl Ord + use<> {
    let was_always_skipped = row.verdict == Verdict::Skipped && !row.has_value();
    let size = Reverse(row.magnitude().to_bits());
    (row.verdict, !row.suspect, row.is_control(), row.statistic, was_always_skipped, size)
}

/// The least that its interval allows the change to be, and more for a metric that sums a run up.
fn weight(row: &Row) -> f64 {
    let least = row.interval.map(|ends| ends.map(|end| end.ln_1p().abs())).map(|[a, b]| a.min(b));
    least.unwrap_or(row.magnitude()) * if row.is_headline() { HEADLINE_LEAD } else { 1.0 }
}

impl Comparison {
    /// All rows, the [`worst_first`].
    pub fn ranked(&self) -> Vec<&Row> {
        self.rows.iter().sorted_by_cached_key(|row| rank(row)).collect()
    }

    /// The broken, regressed, fixed and improved rows. Among those of one verdict, the surest and most
    /// telling comes first, which may not be the largest.
    pub fn changes(&self) -> Vec<&Row> {
        let changes = self.rows.iter().filter(|row| row.verdict.is_change());
        let rank = |row: &&Row| {
            (row.verdict, row.is_control(), row.statistic, Reverse(weight(row).to_bits()))
        };
        changes.sorted_by_cached_key(rank).collect()
    }

    /// The suspects, with those of the metric that moved most in all first.
    pub fn suspects(&self) -> Vec<&Row> {
        let mut rows: Vec<&Row> = self.rows.iter().filter(|row| row.suspect).collect();
        let mut totals: HashMap<&str, f64> = HashMap::new();
        for row in &rows {
            *totals.entry(metric_of(&row.id)).or_default() += row.magnitude();
        }
        let total = |row: &Row| totals[metric_of(&row.id)];
        rows.sort_by(|a, b| total(b).total_cmp(&total(a)).then_with(|| worst_first(a, b)));
        rows
    }

    /// Whether the figures of any row could be compared.
    pub fn is_judged(&self) -> bool {
        self.rows.iter().any(Row::is_judged)
    }

    /// Whether there are figures to compare, and none had the rounds for it.
    pub fn lacks_rounds(&self) -> bool {
        !self.is_judged() && self.count(Verdict::Inconclusive) > 0
    }

    /// The figures of logs that have too few rounds for any verdict, which are still what their
    /// reader came for. What moved comes first, the worse before the better, and then by size.
    pub fn shown_by_logs(&self) -> Vec<&Row> {
        if !self.is_of_logs || !self.lacks_rounds() {
            return Vec::new();
        }
        let rows = self.rows.iter().filter(|row| {
            row.reason == Some(Reason::TooFewRounds)
                && row.statistic == Statistic::Median
                && row.change.is_some()
        });
        let rank = |row: &&Row| {
            (!self.looks_worse(row), !self.has_moved(row), Reverse(row.magnitude().to_bits()))
        };
        rows.sorted_by_cached_key(rank).collect()
    }

    /// The wall time of a command that fails in the candidate alone. It takes its figures with it.
    pub fn crash(&self) -> Option<&Row> {
        let mut broken = self.rows.iter().filter(|row| row.verdict == Verdict::Broken);
        broken.find(|row| metric_of(&row.id).split_once('/') == Some((SUITE, WALL_TIME)))
    }

    /// Whether its two figures are further apart than the smallest change, however unsure that is.
    pub fn has_moved(&self, row: &Row) -> bool {
        row.change.is_some_and(|change| change.abs() > self.smallest_change)
    }

    pub fn looks_worse(&self, row: &Row) -> bool {
        row.change.is_some_and(|change| row.sign() * change > self.smallest_change)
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
