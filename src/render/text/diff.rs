//! The rows of a comparison that the text formats list.

use crate::analysis::compare::{Diff, Row, Verdict};
use crate::analysis::outline;

use crate::wording::label;

/// How many rows a format for people lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every change or headline figure, and only the first few of anything else.
    Brief,
    All,
}

/// The rows of one [`super::cells::standing`], largest change first.
pub(super) struct Section<'a> {
    /// Its first row, whether that is shown or not.
    pub first: &'a Row,
    pub shown: Vec<&'a Row>,
    pub total: usize,
}

impl<'a> Diff<'a> {
    /// What fails, what regressed and the suspects, and then the rest in the order of the verdicts.
    pub(super) fn sections(&self, detail: Detail) -> Vec<Section<'a>> {
        const FEW: usize = 10;
        let mut ranked = self.comparison.ranked();
        ranked.sort_by_key(|row| {
            (!outline::fails(row), row.verdict != Verdict::Regressed, !row.suspect)
        });
        // Without any verdict, as between two pasted logs, the bare changes are the whole answer.
        let is_judged = self.comparison.is_judged();
        let section = |rows: &[&'a Row]| {
            let first = rows[0];
            let most = match first.verdict {
                _ if detail == Detail::All || first.verdict.is_change() => rows.len(),
                _ if first.suspect || first.is_new_failure => rows.len(),
                Verdict::Inconclusive if !is_judged => rows.len(),
                Verdict::Unchanged if rows.len() > FEW => 0,
                Verdict::Inconclusive if rows.len() > FEW => FEW / 2,
                // A machine with one GPU skips dozens in every run, so mainly new skips are listed.
                Verdict::Skipped if rows.len() > FEW => {
                    rows.iter().filter(|row| row.has_value()).count().clamp(2, FEW)
                }
                _ => FEW,
            };
            Section { first, shown: rows.iter().copied().take(most).collect(), total: rows.len() }
        };
        let kind = |row: &Row| (row.verdict, row.suspect, row.is_new_failure);
        ranked.chunk_by(|a, b| kind(a) == kind(b)).map(section).collect()
    }

    /// `Baseline` and `Candidate`, each with its id and what is known of it.
    pub(super) fn sides(&self) -> [(&'static str, String); 2] {
        [("Baseline", self.baseline), ("Candidate", self.candidate)]
            .map(|(side, run)| (side, format!("{} ({})", run.id, label::run(run))))
    }
}
