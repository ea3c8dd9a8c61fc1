//! The finding at the top of a page.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::changes::tally;
use super::chart_block::ChartBlock;
use crate::analysis::changes::Change;
use crate::analysis::compare::{Diff, Gate, Row, Verdict};
use crate::analysis::outline;
use crate::chart::plan::all_rows;
use crate::table::{Tag, Tone};
use crate::wording::{self, warnings::warnings};

#[derive(Template)]
#[template(path = "partials/answer.html")]
pub struct Answer {
    tone: Tone,
    words: wording::Answer,
    /// Of all rows.
    picture: Option<ChartBlock>,
    counts: Vec<Tag>,
    warnings: Vec<String>,
}

impl HtmlSafe for Answer {}

impl Answer {
    pub fn failure(sentence: String) -> Self {
        Self::plain(Tone::Bad, &wording::Answer::of(sentence))
    }

    pub fn plain(tone: Tone, words: &wording::Answer) -> Self {
        Self { tone, words: words.clone(), picture: None, counts: Vec::new(), warnings: Vec::new() }
    }

    /// A series with changes is counted by those, since its first and last runs may be alike.
    pub fn new(diff: Diff, answer: wording::Answer, changes: &[Change]) -> Self {
        let comparison = diff.comparison;
        let mut rows = changes.iter().map(|change| &change.row).collect_vec();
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
            tone: tone(&rows, &comparison.gate),
            words: answer,
            picture: all_rows::chart(comparison)
                .filter(|_| changes.is_empty())
                .map(ChartBlock::new),
            counts,
            warnings: warnings(diff),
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
