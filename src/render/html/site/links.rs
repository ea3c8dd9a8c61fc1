//! The links between pages, and the frame around every page.

use std::fmt::Display;

use anyhow::Result;
use askama::Template;

use super::address::{
    self, CHANGES, COMPARE, DEVICES, FEED, FLEET, GENERATOR, HISTORY, OVERVIEW, VERSIONS,
};
use super::model::{Series, Site};
use crate::analysis::history::bisection::Bisection;
use crate::analysis::problems::Problem;
use crate::render::html::parts::{Cell, byline, caveat_tags, device_name};
use crate::store::Record;

const NAVIGATION: [(&str, &str); 6] = [
    (OVERVIEW, "Overview"),
    (HISTORY, "History"),
    (DEVICES, "Devices"),
    (VERSIONS, "Versions"),
    (FLEET, "Fleet"),
    (COMPARE, "Compare"),
];

/// A link's text and address.
pub type Link = (String, String);

/// Relative links from one page, so that the site works wherever it is put. A link is `None` where
/// there is no such page.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub site: &'a Site<'a>,
    /// The way up to the site's top folder.
    root: &'static str,
}

#[derive(Template)]
#[template(path = "site/base.html")]
struct Page<'a, Body: Display> {
    site_title: &'a str,
    title: &'a str,
    root: &'a str,
    /// The entry of the navigation that the page belongs under.
    section: &'a str,
    body: Body,
}

impl<'a> Links<'a> {
    pub fn from_top(site: &'a Site) -> Self {
        Self { site, root: "" }
    }

    pub fn from_folder(site: &'a Site) -> Self {
        Self { site, root: "../" }
    }

    /// Frames `body` as a whole page.
    pub fn page(self, section: &str, title: &str, body: impl Display) -> Result<String> {
        Ok(Page { site_title: site_title(self.site), title, root: self.root, section, body }
            .render()?)
    }

    pub fn run(self, record: &Record) -> Option<String> {
        let run = self.site.run(record);
        run.has_page.then(|| format!("{}runs/{}.html", self.root, run.slug))
    }

    /// The run against its baseline.
    pub fn diff(self, record: &Record) -> Option<String> {
        let run = self.site.run(record);
        (run.has_page && run.baseline.is_some())
            .then(|| format!("{}diffs/{}.html", self.root, run.slug))
    }

    /// A series' latest run against its pinned baseline.
    pub fn pinned(self, series: &Series) -> Option<String> {
        let differs = series.pinned.is_some_and(|pinned| pinned.head.id != series.latest.head.id);
        differs.then(|| format!("{}pinned/{}.html", self.root, series.slug()))
    }

    /// Two variants need no more than the second's diff.
    pub fn experiment(self, id: &str, variants: &[&Record]) -> Option<String> {
        let wanted = variants.len() > 2 && variants.iter().any(|run| self.site.run(run).has_page);
        wanted.then(|| format!("{}experiments/{}.html", self.root, address::slug(id)))
    }

    pub fn problem(self, problem: &Problem) -> Option<String> {
        let has_report = self.site.reports.contains_key(problem.id.as_str());
        has_report.then(|| format!("{}problems/{}.html", self.root, problem.id))
    }

    pub fn bisection(self, bisection: &Bisection) -> String {
        format!("{}bisections/{}.html", self.root, address::slug(bisection.id))
    }

    /// The one file on the last good build and the first bad one.
    pub fn bisection_report(self, bisection: &Bisection) -> Option<String> {
        let name = address::slug(bisection.id);
        bisection.confirmation().map(|_| format!("{}reports/{name}.html", self.root))
    }

    pub fn history(self, series: &Series) -> String {
        format!("{}{}", self.root, address::history(&series.slug(), 0))
    }

    pub fn picker(self, baseline: &Record, candidate: &Record) -> String {
        let [a, b] = [baseline, candidate].map(|record| &self.site.run(record).slug);
        format!("{}{COMPARE}#a={a}&b={b}", self.root)
    }

    /// A run as a table's cell: its device, its caveats and the rest of its name.
    pub fn run_cell(self, record: &Record) -> Cell {
        let name = Cell::new(device_name(&record.head)).link(self.run(record));
        name.tags(caveat_tags(&record.head)).note(byline(&record.head))
    }
}

pub fn site_title<'a>(site: &Site<'a>) -> &'a str {
    site.config.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or("hipsight")
}

/// Those of `links` that lead somewhere.
pub fn existing<const N: usize>(links: [(&str, Option<String>); N]) -> Vec<Link> {
    links.into_iter().filter_map(|(text, address)| Some((text.into(), address?))).collect()
}
