//! The finding at the top of a page.

use askama::Template;
use askama::filters::HtmlSafe;

use super::changes::tally;
use crate::analysis::compare::{Comparison, Gate, Verdict};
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

    /// `text` holds the comparison's headline. A command in it is set apart, to be copied.
    pub fn about(comparison: &Comparison, text: &str) -> Self {
        let (text, command) = outline::split_command(text);
        let suspects = comparison.suspects().len();
        let mut counts = tally(comparison.rows.iter().map(|row| row.verdict));
        if suspects > 0 {
            let at =
                counts.iter().position(|tag| tag.text.ends_with(Verdict::Inconclusive.as_str()));
            counts.insert(
                at.map_or(0, |at| at + 1),
                Tone::Warn.tag(format!("{suspects} of them suspect")),
            );
        }
        let mut warnings = comparison.warnings.clone();
        if let Gate::CannotJudge(why) = &comparison.gate {
            warnings.insert(0, format!("This is no all-clear: {why}."));
        }
        let command = command.map(String::from);
        Self { command, counts, warnings, ..Self::new(text, tone(comparison)) }
    }
}

fn tone(comparison: &Comparison) -> Tone {
    let rows = || comparison.rows.iter();
    if rows().any(|row| row.verdict.is_regression() || outline::fails(row)) {
        Tone::Bad
    } else if rows().any(|row| row.suspect) || comparison.gate != Gate::Passed {
        Tone::Warn
    } else if rows().any(|row| row.verdict.is_change()) {
        Tone::Good
    } else {
        Tone::Plain
    }
}
