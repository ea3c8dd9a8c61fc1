//! The list of all runs, newest first. It starts on the overview and goes on in pages of its own.

use anyhow::Result;
use askama::Template;

use super::{Links, OVERVIEW};
use crate::bundle::Status;
use crate::render::html::parts::{Cell, Table, Tone, caveat_tags, date};
use crate::render::html::site::model::{Run, Site};
use crate::wording::label;

const RUNS_ON_A_PAGE: usize = 1500;

#[derive(Template)]
#[template(path = "site/runs.html")]
pub struct RunList {
    is_own_page: bool,
    table: Table,
    older: Option<String>,
}

pub fn page_count(site: &Site) -> usize {
    site.runs.len().div_ceil(RUNS_ON_A_PAGE)
}

/// Page 0 is part of the overview.
pub fn path(page: usize) -> String {
    format!("runs-{}.html", page + 1)
}

pub fn render(site: &Site, page: usize) -> Result<String> {
    Links::from_top(site).page(OVERVIEW, "Older runs", RunList::new(site, page))
}

impl RunList {
    pub fn new(site: &Site, page: usize) -> Self {
        let runs = site.runs.iter().rev().skip(page * RUNS_ON_A_PAGE).take(RUNS_ON_A_PAGE);
        let table =
            Table::default().text(["Run", "Measured", "Runtime"]).numbers(["Results", "Diff"]);
        Self {
            is_own_page: page > 0,
            table: table
                .rows(runs.map(|run| row(Links::from_top(site), run)))
                .collapsible()
                .stacked(),
            older: (page + 1 < page_count(site)).then(|| path(page + 1)),
        }
    }
}

fn row(links: Links, run: &Run) -> Vec<Cell> {
    let record = &run.stored.record;
    let head = run.head;
    let excluded = run.excluded.map(|_| Tone::Plain.tag("excluded"));
    let variant =
        head.experiment.as_ref().map(|experiment| format!("variant {}", experiment.variant));
    let failed =
        record.results.iter().filter(|(_, reading)| reading.status == Status::Failed).count();
    let failed = (failed > 0).then(|| Tone::Bad.tag(format!("{failed} failed")));
    let host = links.site.series_of(record).map(|series| series.place()).or(head.host.clone());
    let origin = host.or(head.source.tool.clone().filter(|tool| !tool.starts_with("hipsight")));
    let remarks = [head.label.clone(), variant, run.excluded.map(String::from)];
    vec![
        Cell::new(date(head))
            .link(links.run(record))
            .tags(caveat_tags(head).into_iter().chain(excluded))
            .note(remarks.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        Cell::new(label::subject(head)).note(origin.unwrap_or_default()),
        Cell::new(label::runtime(&head.runtime).unwrap_or_default()),
        Cell::new(record.results.len().to_string()).tags(failed),
        links.diff(record).map(|link| Cell::new("diff").link(Some(link))).unwrap_or_default(),
    ]
}
