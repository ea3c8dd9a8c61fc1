//! The formats other than HTML: one module each.
//!
//! Text from a bundle or a flag is someone else's, and each format keeps it from becoming markup.

pub mod csv;
mod jira;
pub mod json;
pub mod junit;
mod markdown;
pub mod terminal;
pub mod ticket;

use crate::analysis::compare::{Comparison, Row, Verdict};
use crate::analysis::label;
use crate::bundle::{Better, Bundle};
use crate::units;

/// Two runs and their comparison.
#[derive(Clone, Copy)]
pub struct Diff<'a> {
    pub baseline: &'a Bundle,
    pub candidate: &'a Bundle,
    pub comparison: &'a Comparison,
}

/// How many rows a format for people lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every change or headline figure, and only the first few of anything else.
    Brief,
    All,
}

/// The rows of one verdict, largest change first.
struct Section<'a> {
    verdict: Verdict,
    shown: Vec<&'a Row>,
    total: usize,
}

impl<'a> Diff<'a> {
    fn sections(&self, detail: Detail) -> Vec<Section<'a>> {
        const FEW: usize = 10;
        let ranked = self.comparison.ranked();
        // Without any verdict, as between two pasted logs, the bare changes are the whole answer.
        let is_judged = self.comparison.is_judged();
        let section = |rows: &[&'a Row]| {
            let verdict = rows[0].verdict;
            let most = match verdict {
                _ if detail == Detail::All || verdict.is_change() => rows.len(),
                Verdict::Inconclusive if !is_judged => rows.len(),
                Verdict::Unchanged if rows.len() > FEW => 0,
                Verdict::Inconclusive if rows.len() > FEW => FEW / 2,
                // A machine with one GPU skips dozens in every run. Only a new skip is news.
                Verdict::Skipped if rows.len() > FEW => {
                    rows.iter().filter(|row| row.has_value()).count().clamp(2, FEW)
                }
                _ => FEW,
            };
            Section { verdict, shown: rows.iter().copied().take(most).collect(), total: rows.len() }
        };
        ranked.chunk_by(|a, b| a.verdict == b.verdict).map(section).collect()
    }

    /// `Baseline` and `Candidate`, each with its id and what is known of it.
    fn sides(&self) -> [(&'static str, String); 2] {
        [("Baseline", self.baseline), ("Candidate", self.candidate)]
            .map(|(side, run)| (side, format!("{} ({})", run.id, label::run(run))))
    }
}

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

/// `text` on one line, without the characters that steer a terminal, reverse the text around them,
/// or are not allowed in XML.
pub fn plain(text: &str) -> String {
    let replace = |character: char| match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(replace).collect()
}
