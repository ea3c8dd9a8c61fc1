//! One self-contained HTML file, for a ticket: no script, no network, and its bundles inside.

mod png;
mod series;

use askama::Template;

use super::parts::{self, Cell, ComparisonBody, Detail, RunBody, Table};
use crate::analysis::compare::Statistic;
use crate::analysis::findings::{Finding, findings};
use crate::analysis::group::group_by;
use crate::analysis::series::alternated;
use crate::analysis::story::Story;
use crate::analysis::{label, reproduce};
use crate::bundle::{self, Bundle};
use crate::chart::{Chart, plan};
use crate::config::is_web_link;
use crate::render::Cover;
use crate::render::text::{Cells, better};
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
    story: &'a Story<'a>,
    cover: &'a Cover,
    /// Each run's JSON: whole, even where the story is about a part of it.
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
        story: &'a Story<'a>,
        cover: &'a Cover,
        sources: &'a [String],
        attachments: &'a [Attachment],
    ) -> Self {
        let body = match (story.runs, &story.comparison) {
            ([a, b], Some(comparison)) => {
                Body::Pair(ComparisonBody::new(a, b, comparison, Detail::Full))
            }
            (_, Some(comparison)) => Body::Series(SeriesBody::new(story, comparison)),
            (_, None) => Body::Run(RunBody::new(story.first())),
        };
        let names = label::run_names(&story.runs.iter().collect::<Vec<_>>());
        Self { story, cover, sources, attachments, names, body }
    }

    fn title(&self) -> String {
        self.cover.title.clone().unwrap_or_else(|| match &self.names[..] {
            [baseline, candidate] => format!("{candidate} against {baseline}"),
            [first, .., last] => format!("From {first} to {last}"),
            _ => parts::device_name(self.story.first()),
        })
    }

    /// Those of the last run, by suite. The body of a single run has its own.
    fn findings(&self) -> Vec<(String, Vec<Finding>)> {
        let shown = self.story.runs[1..].last().map(findings).unwrap_or_default();
        group_by(shown, |finding| finding.suite.clone())
    }

    fn commands(&self) -> Vec<String> {
        reproduce::commands(self.story.runs)
    }

    /// Whether the commands alone make every run, or the reader must also change the machine.
    fn is_self_contained(&self) -> bool {
        let (runs, first) = (self.story.runs, self.story.first());
        self.commands().len() == runs.len() || runs.iter().all(|run| alternated(first, run))
    }

    fn file(&self, suffix: &str) -> String {
        reproduce::quote(self.cover.file_name()) + suffix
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
        table.rows(self.story.runs.iter().enumerate().map(row))
    }
}

/// The one chart that best shows the story's answer: the worst change, if there is one.
pub fn headline_chart(story: &Story) -> Option<Chart> {
    let (runs, results) =
        (parts::overlays(&story.runs.iter().collect::<Vec<_>>()), story.results());
    let mut changes = story.changes().into_iter().filter(|row| row.change.is_some());
    let worst = changes.find_map(|row| {
        let mut chart = plan::distribution(results.get(&row.id)?, &runs)?;
        // The picture travels without the page, so it states the change itself.
        if let [_, _] = story.runs {
            let Cells { change, interval, .. } = Cells::of(row);
            let tail = if row.statistic == Statistic::P99 { " at p99" } else { "" };
            chart.note = format!("{change}{tail} ({interval}); {} is better", better(row.better));
        }
        Some(chart)
    });
    worst.or_else(|| series::charts(story).into_iter().next())
}
