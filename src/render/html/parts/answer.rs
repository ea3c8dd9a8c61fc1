//! The finding at the top of a page.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::changes::tally;
use crate::analysis::compare::{Comparison, Gate, Row, Verdict};
use crate::analysis::onset::Onset;
use crate::analysis::outline;
use crate::table::{Tag, Tone};

#[derive(Template)]
#[template(path = "partials/answer.html")]
pub struct Answer {
    tone: Tone,
    first_sentence: String,
    rest: String,
    /// The command that would settle the suspects.
    command: Option<String>,
    counts: Vec<Tag>,
    warnings: Vec<String>,
}

impl HtmlSafe for Answer {}

impl Answer {
    pub fn new(text: &str, tone: Tone) -> Self {
        let (first, rest) = text.split_at(text.find(". ").map_or(text.len(), |dot| dot + 1));
        Self {
            tone,
            first_sentence: first.into(),
            rest: rest.trim().into(),
            command: None,
            counts: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// A command in `text` is set apart, to be copied. A series with steps is counted by those,
    /// since its first and last runs may be alike.
    pub fn about(comparison: &Comparison, text: &str, onsets: &[Onset]) -> Self {
        let (text, command) = outline::split_command(text);
        let mut rows = outline::steps(onsets).into_iter().map(|(_, step)| &step.row).collect_vec();
        if rows.is_empty() {
            rows.extend(&comparison.rows);
        }
        let mut counts = tally(rows.iter().map(|row| row.verdict));
        let suspects = rows.iter().filter(|row| row.suspect).count();
        if suspects > 0 {
            let verdicts = rows.iter().map(|row| row.verdict).unique();
            let after_inconclusive = verdicts.filter(|&it| it <= Verdict::Inconclusive).count();
            counts
                .insert(after_inconclusive, Tone::Warn.tag(format!("{suspects} of them suspect")));
        }
        Self {
            command: command.map(String::from),
            counts,
            warnings: comparison.warnings.clone(),
            ..Self::new(text, tone(&rows, &comparison.gate))
        }
    }
}

fn tone(rows: &[&Row], gate: &Gate) -> Tone {
    if rows.iter().any(|row| row.verdict.is_regression() || outline::fails(row)) {
        Tone::Bad
    } else if rows.iter().any(|row| row.suspect) || *gate != Gate::Passed {
        Tone::Warn
    } else if rows.iter().any(|row| row.verdict.is_change()) {
        Tone::Good
    } else {
        Tone::Plain
    }
}
