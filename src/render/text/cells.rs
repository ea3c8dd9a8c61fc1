//! The figures of a comparison as people read them, in any format.

use crate::analysis::compare::{Comparison, Row, Verdict};
use crate::bundle::Better;
use crate::units;
use crate::wording::label;

/// A row's verdict, with what sets it apart from others that have the same: `inconclusive, suspect`.
pub fn standing(row: &Row) -> String {
    match (row.suspect, row.is_new_failure) {
        (true, _) => format!("{}, suspect", row.verdict),
        (_, true) => format!("{}, failed", row.verdict),
        _ => row.verdict.to_string(),
    }
}

/// `3 regressed, 12 inconclusive (1 suspect), 380 unchanged`.
pub fn tally(comparison: &Comparison) -> String {
    let suspects = comparison.rows.iter().filter(|row| row.suspect).count();
    let describe = |(verdict, count)| match verdict {
        Verdict::Inconclusive if suspects > 0 => format!("{count} {verdict} ({suspects} suspect)"),
        _ => format!("{count} {verdict}"),
    };
    let counts: Vec<_> = comparison.counts().into_iter().map(describe).collect();
    if counts.is_empty() { "no rows".into() } else { counts.join(", ") }
}

/// A row's figures as people read them. What a row lacks is empty.
pub struct Cells {
    pub baseline: String,
    pub candidate: String,
    pub change: String,
    pub interval: String,
    /// The row's reason, and what would settle it.
    pub remark: String,
}

impl Cells {
    pub fn of(row: &Row) -> Self {
        let unit = row.unit.as_deref().unwrap_or_default();
        let value = |value: Option<f64>, unit| {
            value.map(|value| units::quantity(value, unit)).unwrap_or_default()
        };
        let advice = match (row.confirming_rounds, row.rounds_needed) {
            (Some(pairs), _) => Some(format!("from {}", label::count(pairs, "confirming round"))),
            (_, Some(rounds)) => Some(format!("needs {}", label::count(rounds, "round"))),
            _ if row.verdict == Verdict::Inconclusive && row.interval.is_some() => {
                Some("needs over 1,000 rounds".into())
            }
            _ => None,
        };
        let tense = if row.verdict == Verdict::Fixed { "before: " } else { "" };
        let reason = row.reason.as_ref().map(|reason| format!("{tense}{reason}"));
        let interval = row.interval.map(|ends| ends.map(units::signed_percent).join(" to "));
        Self {
            baseline: value(row.baseline, row.baseline_unit.as_deref().unwrap_or(unit)),
            candidate: value(row.candidate, unit),
            change: row.change.map(units::signed_percent).unwrap_or_default(),
            interval: interval.unwrap_or_default(),
            remark: [reason, advice].into_iter().flatten().collect::<Vec<_>>().join("; "),
        }
    }
}

/// Which way is better: `lower`, `higher`, or nothing for a check.
pub fn better(better: Option<Better>) -> &'static str {
    match better {
        Some(Better::Lower) => "lower",
        Some(Better::Higher) => "higher",
        None => "",
    }
}
