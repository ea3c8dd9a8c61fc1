//! What every page shows of a comparison: the finding, what changed, and the other rows.

use std::fmt::Display;

use askama::Template;
use askama::filters::Safe;
use itertools::Itertools;

use super::answer::Answer;
use super::changes::{row_table, tally};
use super::chart_block::ChartBlock;
use super::explanation::ExplanationBlock;
use crate::analysis::compare::{Comparison, Row};
use crate::analysis::explain::Explanation;
use crate::analysis::group::group_by;
use crate::analysis::outline::Highlights;
use crate::chart::Chart;
use crate::table::Table;
use crate::units::percent;

const MOST_SUITES: usize = 300;

/// The most rows that each part of a page lists.
#[derive(Clone, Copy)]
pub struct Room {
    pub failures: usize,
    pub changes: usize,
    pub others: usize,
}

/// A page places the blocks of this template itself.
#[derive(Template)]
#[template(path = "partials/comparison.html", blocks = ["finding", "changes", "others", "method"])]
pub struct ComparisonBody {
    answer: Answer,
    failures: Table,
    changes: Table,
    has_verdict: bool,
    has_intervals: bool,
    explanation: Option<ExplanationBlock>,
    charts: Vec<ChartBlock>,
    /// The rows that are in neither table, by suite, each with a count of its verdicts.
    others: Vec<(String, Table)>,
    margin: String,
    is_confirmed: bool,
}

impl ComparisonBody {
    pub fn new(comparison: &Comparison, answer: Answer, charts: Vec<Chart>, room: Room) -> Self {
        let Highlights { failures, changes, omitted, mut others } =
            Highlights::of(comparison, room.changes);
        others.splice(..0, failures.iter().skip(room.failures).copied());
        let total = others.len().max(1);
        let folded = |(suite, rows): (&str, Vec<&Row>)| {
            let counts = tally(rows.iter().map(|row| row.verdict));
            let counts = counts.iter().map(|tag| &tag.text).join(", ");
            let share = (room.others * rows.len()).div_ceil(total);
            (format!("{suite}: {counts}"), row_table(&rows, share))
        };
        let suites = group_by(others, |row| row.suite()).into_iter().sorted_by_key(|suite| suite.0);
        Self {
            answer,
            failures: row_table(&failures, room.failures),
            has_verdict: changes.iter().any(|row| row.verdict.is_change()),
            has_intervals: changes.iter().any(|row| row.interval.is_some()),
            changes: Table { omitted, ..row_table(&changes, room.changes) },
            explanation: None,
            charts: charts.into_iter().map(ChartBlock::new).collect(),
            others: suites.take(MOST_SUITES).map(folded).collect(),
            margin: percent(comparison.smallest_change),
            is_confirmed: comparison.rows.iter().any(|row| row.confirming_rounds.is_some()),
        }
    }

    pub fn explained(self, explanation: Option<&Explanation>) -> Self {
        Self { explanation: explanation.map(ExplanationBlock::new), ..self }
    }

    pub fn finding_block(&self) -> Safe<impl Display> {
        Safe(self.as_finding())
    }

    pub fn changes_block(&self) -> Safe<impl Display> {
        Safe(self.as_changes())
    }

    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }

    pub fn others_block(&self) -> Safe<impl Display> {
        Safe(self.as_others())
    }

    pub fn method_block(&self) -> Safe<impl Display> {
        Safe(self.as_method())
    }
}
