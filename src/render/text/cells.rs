//! The figures of a comparison as people read them, in any format.

use crate::analysis::compare::{Comparison, Row, Verdict};
use crate::analysis::label;
use crate::bundle::Better;
use crate::units;

/// `3 regressed, 380 unchanged`.
pub fn tally(comparison: &Comparison) -> String {
    let counts = comparison.counts().into_iter();
    let counts: Vec<_> = counts.map(|(verdict, count)| format!("{count} {verdict}")).collect();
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
        let value =
            |value: Option<f64>| value.map(|v| units::quantity(v, unit)).unwrap_or_default();
        let advice = match row.rounds_needed {
            Some(rounds) => Some(format!("needs {}", label::count(rounds, "round"))),
            None if row.verdict == Verdict::Inconclusive && row.interval.is_some() => {
                Some("needs over 1,000 rounds".into())
            }
            None => None,
        };
        let tense = if row.verdict == Verdict::Fixed { "before: " } else { "" };
        let reason = row.reason.as_ref().map(|reason| format!("{tense}{reason}"));
        let interval = row.interval.map(|ends| ends.map(units::signed_percent).join(" to "));
        Self {
            baseline: value(row.baseline),
            candidate: value(row.candidate),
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
