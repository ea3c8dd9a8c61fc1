//! Where the time went: a chart from the baseline's time to the candidate's, and the causes.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::chart_block::ChartBlock;
use crate::analysis::explain::{Entry, Explanation};
use crate::chart::{Chart, Palette, Plot, Waterfall, WaterfallRow};
use crate::table::{Cell, Table};
use crate::wording::explanation::{self as wording, MOST_LISTED, TITLE, signed_time, time};
use crate::wording::kernel_names::short;

#[derive(Template)]
#[template(path = "partials/explanation.html")]
pub struct ExplanationBlock {
    chart: ChartBlock,
    entries: Table,
    /// Those that were shortened.
    full_names: Vec<String>,
}

impl HtmlSafe for ExplanationBlock {}

impl ExplanationBlock {
    pub fn new(explanation: &Explanation) -> Self {
        let row = |entry: &Entry| {
            let [before, after, added] = wording::figures(entry);
            let [_, name] = wording::names(entry);
            vec![
                Cell::new(name).note(format!(
                    "{}: {}",
                    wording::kind(entry.kind),
                    wording::remark(entry)
                )),
                Cell::new(before),
                Cell::new(after),
                Cell::new(added),
            ]
        };
        let table = Table::default().text(["Cause"]).numbers(["Baseline", "Candidate", "Adds"]);
        let listed = explanation.entries.iter().take(MOST_LISTED);
        let names = listed.flat_map(|entry| entry.names.iter().rev().flatten()).unique();
        Self {
            chart: ChartBlock::new(chart(explanation)),
            entries: table.first_rows(MOST_LISTED, explanation.entries.iter().map(row)).stacked(),
            full_names: names.filter(|name| short(name) != **name).cloned().collect(),
        }
    }
}

fn chart(explanation: &Explanation) -> Chart {
    let parts = wording::parts(explanation);
    // Sums have no elapsed time. Their waits, which add none, are left in both totals.
    let sums = explanation.totals.iter().map(|amount| amount.time[0]).sum();
    let first = explanation.elapsed.map_or(sums, |[baseline, _]| baseline);
    let total = |label: &str, value: f64, colour| WaterfallRow {
        label: label.into(),
        span: [0.0, value],
        figure: time(value),
        colour,
    };
    let largest = parts.iter().map(|(_, added)| *added).fold(0.0, f64::max);
    let mut rows = vec![total("Baseline", first, Palette::Muted)];
    let mut reached = first;
    for (label, added) in parts {
        let is_cause = explanation.cause.is_some() && added > largest / 4.0;
        let colour = if is_cause { Palette::Bad } else { Palette::Muted };
        let span = [reached, reached + added];
        rows.push(WaterfallRow { label: label.into(), span, figure: signed_time(added), colour });
        reached += added;
    }
    rows.push(total("Candidate", reached, Palette::Series(0)));
    Chart {
        title: "Time under the profiler".into(),
        note: wording::method(explanation),
        plot: Plot::Waterfall(Waterfall { unit: "us".into(), rows }),
    }
}
