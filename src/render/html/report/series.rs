//! The body of a report on three or more runs: where each change first shows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use askama::Template;

use crate::analysis::compare::{Comparison, Row, Statistic, differences};
use crate::analysis::figure;
use crate::analysis::onset::Onset;
use crate::analysis::outline::Outline;
use crate::bundle::Bundle;
use crate::chart::Chart;
use crate::chart::plan::{self, Overlay};
use crate::render::html::parts::{self, Cell, Detail, Gallery, Table};
use crate::render::text::better;

/// There are no more colours to tell runs apart. A distribution has a line a run, and needs none.
const MOST_OVERLAID: usize = 6;
const MOST_CHARTS: usize = 36;
const MOST_DISTRIBUTIONS: usize = 45;
const MOST_ROWS: usize = 1000;

#[derive(Template)]
#[template(path = "report/series.html", blocks = ["news", "rest"])]
pub struct SeriesBody {
    answer: String,
    warnings: Vec<String>,
    charts: Gallery,
    distributions: Gallery,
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
    pub fn new(outline: &Outline, overall: &Comparison) -> Self {
        let runs = parts::overlays(&outline.runs.iter().collect::<Vec<_>>());
        let results = outline.results();
        let about = |row: &Row| results.get(&row.id).copied();
        let mut seen = HashSet::new();
        let changed = outline.changes().into_iter().filter(|row| seen.insert(&row.id));
        let distributions = changed.filter_map(|row| plan::distribution(about(row)?, &runs));
        let charts = Gallery::new(charts(outline).into_iter().take(MOST_CHARTS), "chart");
        let distributions = distributions.filter(|chart| !charts.leads_with(chart));
        let step = |(index, onset): (usize, &Onset)| Step {
            sentence: onset.sentence(),
            changes: parts::change_table(&onset.rows.iter().collect::<Vec<_>>(), about)
                .at_most(MOST_ROWS),
            differences: parts::difference_table(
                &differences(&outline.runs[index], onset.run),
                [&runs[index].label, &runs[index + 1].label],
            ),
        };
        Self {
            answer: outline.answer(),
            warnings: overall.warnings.clone(),
            distributions: Gallery::new(distributions.take(MOST_DISTRIBUTIONS), "distribution"),
            charts,
            steps: outline.onsets.iter().enumerate().map(step).collect(),
            values: values(overall, &runs),
        }
    }
}

/// The runs overlaid. Of many, the first and the last, and then those at which most changed.
pub fn charts(outline: &Outline) -> Vec<Chart> {
    let last = outline.runs.len() - 1;
    let mut between: Vec<usize> = (1..last).collect();
    between.sort_by_key(|&index| Reverse(outline.onsets[index - 1].rows.len()));
    between.truncate(MOST_OVERLAID - 2);
    between.sort_unstable();
    let chosen = (last > 0).then_some(0).into_iter().chain(between).chain([last]);
    let chosen: Vec<&Bundle> = chosen.map(|index| &outline.runs[index]).collect();
    parts::overlaid_charts(&parts::overlays(&chosen), &outline.changes(), Detail::Full)
}

/// Every result's value in every run, and its verdict from the first to the last.
fn values(overall: &Comparison, runs: &[Overlay]) -> Table {
    let by_id = |run: &Overlay| -> HashMap<String, f64> {
        let figures = run.results.iter().filter_map(figure::Figure::of);
        figures.map(|figure| (figure.result.id(), figure.value)).collect()
    };
    let columns: Vec<_> = runs.iter().map(by_id).collect();
    let line = |row: &Row| {
        let unit = row.unit.as_deref().unwrap_or_default();
        let values =
            columns.iter().map(|column| Cell::quantity(column.get(&row.id).copied(), unit));
        let ends = [
            Cell::new(better(row.better)),
            Cell::default().tags([parts::verdict_tag(row.verdict)]),
        ];
        [Cell::new(&row.id)].into_iter().chain(values).chain(ends).collect()
    };
    let rows = overall.ranked().into_iter().filter(|row| row.statistic == Statistic::Median);
    let table = Table::default().text(["Result"]).numbers(runs.iter().map(|run| &run.label));
    let table = table.text(["Better", "First to last"]).rows(rows.map(line));
    table.at_most(MOST_ROWS).folded("Every result in every run")
}
