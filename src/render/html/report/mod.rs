//! One self-contained HTML file, for a ticket: no script, no network, and its bundles inside.

mod png;
mod series;

use askama::Template;

use super::parts::{self, Cell, ComparisonBody, Detail, RunBody, Table};
use crate::analysis::compare::Statistic;
use crate::analysis::findings::Finding;
use crate::analysis::group::group_by;
use crate::analysis::outline::Outline;
use crate::analysis::series::alternated;
use crate::analysis::{label, reproduce};
use crate::bundle::{self, Bundle};
use crate::chart::{Chart, plan};
use crate::config::is_web_link;
use crate::render::ReportHeader;
use crate::render::text::{Cells, better};
use crate::suites::findings;
pub use png::png;
use series::SeriesBody;

/// A traced run's log or graph dump.
pub struct Attachment {
    pub name: String,
    pub text: String,
}

#[derive(Template)]
#[template(path = "report/page.html")]
pub struct Report<'a> {
    outline: &'a Outline<'a>,
    header: &'a ReportHeader,
    /// Each run's JSON: whole, even where the outline is about a part of it.
    sources: &'a [String],
    attachments: &'a [Attachment],
    /// A short name for each run.
    names: Vec<String>,
    body: Body<'a>,
}

enum Body<'a> {
    Run(RunBody<'a>),
    Pair(ComparisonBody<'a>),
    Series(SeriesBody),
}

impl<'a> Report<'a> {
    pub fn new(
        outline: &'a Outline<'a>,
        header: &'a ReportHeader,
        sources: &'a [String],
        attachments: &'a [Attachment],
    ) -> Self {
        let body = match (outline.runs, &outline.comparison) {
            ([a, b], Some(comparison)) => {
                Body::Pair(ComparisonBody::new(a, b, comparison, Detail::Full))
            }
            (_, Some(comparison)) => Body::Series(SeriesBody::new(outline, comparison)),
            (_, None) => Body::Run(RunBody::new(outline.first())),
        };
        let names = label::run_names(&outline.runs.iter().collect::<Vec<_>>());
        Self { outline, header, sources, attachments, names, body }
    }

    fn title(&self) -> String {
        self.header.title.clone().unwrap_or_else(|| match &self.names[..] {
            [baseline, candidate] => format!("{candidate} against {baseline}"),
            [first, .., last] => format!("From {first} to {last}"),
            _ => parts::device_name(self.outline.first()),
        })
    }

    /// Those of the last run, by suite. The body of a single run has its own.
    fn findings(&self) -> Vec<(String, Vec<Finding>)> {
        let shown = self.outline.runs[1..].last().map(findings).unwrap_or_default();
        group_by(shown, |finding| finding.suite.clone())
    }

    fn commands(&self) -> Vec<String> {
        reproduce::commands(self.outline.runs)
    }

    /// Whether the commands alone make every run, or the reader must also change the machine.
    fn is_self_contained(&self) -> bool {
        let (runs, first) = (self.outline.runs, self.outline.first());
        self.commands().len() == runs.len() || runs.iter().all(|run| alternated(first, run))
    }

    fn file(&self, suffix: &str) -> String {
        reproduce::quote(self.header.file_name()) + suffix
    }

    fn run_table(&self) -> Table {
        let row = |(index, run): (usize, &Bundle)| {
            let link = run.source.url.clone().filter(|url| is_web_link(url));
            vec![
                Cell::new(&run.id).note(run.notes.join(" ")),
                Cell::new(self.file(&format!("#{}", index + 1))),
                Cell::new(label::source(run.source.kind))
                    .link(link)
                    .note(run.source.tool.clone().unwrap_or_default()),
                Cell::new(label::outcome(run)),
            ]
        };
        let table = Table::default().text(["Run", "As a RUN", "Source", "Shown here"]);
        table.rows(self.outline.runs.iter().enumerate().map(row))
    }
}

/// The one chart that best shows the outline's answer: the worst change, if there is one.
pub fn headline_chart(outline: &Outline) -> Option<Chart> {
    let (runs, results) =
        (parts::overlays(&outline.runs.iter().collect::<Vec<_>>()), outline.results());
    let mut changes = outline.changes().into_iter().filter(|row| row.change.is_some());
    let worst = changes.find_map(|row| {
        let mut chart = plan::distribution(results.get(&row.id)?, &runs)?;
        // The picture travels without the page, so it states the change itself.
        if let [_, _] = outline.runs {
            let Cells { change, interval, .. } = Cells::of(row);
            let tail = if row.statistic == Statistic::P99 { " at p99" } else { "" };
            chart.note = format!("{change}{tail} ({interval}); {} is better", better(row.better));
        }
        Some(chart)
    });
    worst.or_else(|| series::charts(outline).into_iter().next())
}
