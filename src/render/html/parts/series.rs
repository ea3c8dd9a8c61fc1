//! What a page shows of three or more runs: the first at which each metric changed.

use std::collections::HashMap;
use std::fmt::Display;

use askama::Template;
use askama::filters::Safe;
use itertools::Itertools;

use super::changes::{difference_table, row_table, verdict_tag};
use super::chart_block::ChartBlock;
use crate::analysis::changes::report::Changes;
use crate::analysis::compare::{Comparison, Row, Statistic};
use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::bundle::facts::differences;
use crate::bundle::figure::Figure;
use crate::bundle::summary::metric_of;
use crate::chart::Chart;
use crate::render::text::better;
use crate::table::{Cell, Table};
use crate::wording::{label, series};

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
    leading: Vec<AtRun>,
    /// How many more runs have a change than are `leading`.
    left_out: usize,
    steps: Vec<AtRun>,
    values: Table,
}

/// From one run to the next.
struct AtRun {
    sentence: String,
    changes: Table,
    differences: Table,
}

impl SeriesBody {
    /// `overall` compares the first run with the last.
    pub fn new(
        runs: &[&Bundle],
        changes: &Changes,
        overall: &Comparison,
        chart: Option<Chart>,
    ) -> Self {
        let names = label::run_names(runs);
        let by_run = group_by(&changes.all, |change| change.at);
        let step = |at: usize, most_rows, most_differences| {
            let own = by_run.iter().find(|(run, _)| *run == at).map_or(&[][..], |(_, steps)| steps);
            let before =
                own.first().map_or(if changes.is_ordered { at - 1 } else { 0 }, |it| it.baseline);
            let facts = differences(runs[before], runs[at]);
            let metrics =
                group_by(own.iter().map(|step| &step.row), |row| (row.verdict, metric_of(&row.id)));
            let rows = metrics.into_iter().flat_map(|(_, rows)| rows).collect_vec();
            AtRun {
                sentence: series::at_run(changes, at, runs[at], &names[at]),
                changes: row_table(&rows, most_rows),
                differences: difference_table(&facts, [&names[before], &names[at]])
                    .at_most(most_differences),
            }
        };
        let leading = by_run.iter().take(LEADING_STEPS);
        let share = LEADING_ROWS / leading.len().max(1);
        Self {
            chart: chart.map(ChartBlock::new),
            leading: leading.map(|&(at, _)| step(at, share, LEADING_DIFFERENCES)).collect(),
            steps: (1..runs.len()).map(|at| step(at, MOST_ROWS, MOST_ROWS)).collect(),
            left_out: by_run.len().saturating_sub(LEADING_STEPS),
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
