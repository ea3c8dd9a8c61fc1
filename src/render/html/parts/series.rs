//! What a page shows of three or more runs: the first at which each metric changed.

use std::collections::HashMap;
use std::fmt::Display;

use askama::Template;
use askama::filters::Safe;
use itertools::Itertools;

use super::changes::{difference_table, row_table, verdict_tag};
use super::chart_block::ChartBlock;
use crate::analysis::compare::{Comparison, Row, Statistic, differences, metric_of};
use crate::analysis::figure::Figure;
use crate::analysis::group::group_by;
use crate::analysis::label;
use crate::analysis::onset::Onset;
use crate::bundle::Bundle;
use crate::chart::Chart;
use crate::render::text::better;
use crate::table::{Cell, Table};

/// What stays in view of the steps, so that it prints on a page.
const LEADING_STEPS: usize = 3;
const LEADING_ROWS: usize = 12;
const LEADING_DIFFERENCES: usize = 3;
const MOST_ROWS: usize = 1000;

/// A page places the blocks of this template itself.
#[derive(Template)]
#[template(path = "partials/series.html", blocks = ["changes", "others"])]
pub struct SeriesBody {
    chart: Option<ChartBlock>,
    leading: Vec<Step>,
    steps: Vec<Step>,
    values: Table,
}

/// From one run to the next.
struct Step {
    sentence: String,
    changes: Table,
    differences: Table,
}

impl SeriesBody {
    /// `overall` compares the first run with the last.
    pub fn new(
        runs: &[&Bundle],
        onsets: &[Onset],
        overall: &Comparison,
        chart: Option<Chart>,
    ) -> Self {
        let names = label::run_names(runs);
        let step = |(index, onset): (usize, &Onset), most_rows, most_differences| {
            let before = onset.steps.first().map_or(index, |step| step.baseline);
            let facts = differences(runs[before], onset.run);
            let rows = onset.steps.iter().map(|step| &step.row);
            let metrics = group_by(rows, |row| (row.verdict, metric_of(&row.id)));
            let rows = metrics.into_iter().flat_map(|(_, rows)| rows).collect_vec();
            Step {
                sentence: onset.sentence(),
                changes: row_table(&rows, most_rows),
                differences: difference_table(&facts, [&names[before], &onset.name])
                    .at_most(most_differences),
            }
        };
        let changed = onsets.iter().enumerate().filter(|(_, onset)| !onset.steps.is_empty());
        let worst_first = changed.sorted_by_key(|(_, onset)| {
            let worst = &onset.steps[0].row;
            (!worst.is_worse(), worst.verdict)
        });
        let leading = worst_first.take(LEADING_STEPS);
        let share = LEADING_ROWS / leading.len().max(1);
        Self {
            chart: chart.map(ChartBlock::new),
            leading: leading.map(|onset| step(onset, share, LEADING_DIFFERENCES)).collect(),
            steps: onsets
                .iter()
                .enumerate()
                .map(|onset| step(onset, MOST_ROWS, MOST_ROWS))
                .collect(),
            values: values(overall, runs, &names),
        }
    }

    pub fn changes_block(&self) -> Safe<impl Display> {
        Safe(self.as_changes())
    }

    pub fn others_block(&self) -> Safe<impl Display> {
        Safe(self.as_others())
    }
}

/// Every result's value in every run, and its verdict from the first to the last.
fn values(overall: &Comparison, runs: &[&Bundle], names: &[String]) -> Table {
    let columns = runs.iter().map(|run| {
        let figures = run.results.iter().filter_map(Figure::of);
        figures.map(|figure| (figure.result.id(), figure)).collect::<HashMap<_, _>>()
    });
    let columns = columns.collect_vec();
    let line = |row: &&Row| {
        let values = columns.iter().map(|column| Cell::figure(column.get(&row.id).copied()));
        let ends =
            [Cell::new(better(row.better)), Cell::default().tags([verdict_tag(row.verdict)])];
        [Cell::new(&row.id)].into_iter().chain(values).chain(ends).collect()
    };
    let mut rows = overall.ranked();
    rows.retain(|row| row.statistic == Statistic::Median);
    let table = Table::default().text(["Result"]).numbers(names).text(["Better", "First to last"]);
    table.first_rows(MOST_ROWS, rows.iter().map(line))
}
