//! The Compare page itself. Its script fills it in.

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;

use super::data::NAMES;
use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::render::html::site::address::COMPARE;
use crate::render::html::site::links::Links;
use crate::render::html::site::model::{Run, Site};
use crate::units::percent;
use crate::wording::label::{self, date, device_name};

const MOST_CHOICES: usize = 6000;

macro_rules! scripts {
    ($($name:literal),*) => {
        [$((concat!("assets/", $name), include_str!(concat!("../../../../../../static/", $name)))),*]
    };
}

/// The path and the text of each of the page's scripts, in the order in which they load.
pub const ASSETS: [(&str, &str); 11] = scripts!(
    "student.js",
    "rule.js",
    "clock.js",
    "paired.js",
    "suspect.js",
    "verdict.js",
    "format.js",
    "sentences.js",
    "overlay.js",
    "strips.js",
    "picker.js"
);

#[derive(Template)]
#[template(path = "site/picker.html")]
struct Picker<'a> {
    smallest_change: f64,
    /// The same as a percentage.
    margin: String,
    /// By device, the newest first.
    runs: Vec<(String, Vec<&'a Run<'a>>)>,
    /// The slugs of the runs to start with.
    first_choice: Option<(&'a str, &'a str)>,
}

impl HtmlSafe for Picker<'_> {}

pub fn render(site: &Site) -> Result<String> {
    let newest_first = || site.runs.iter().rev().take(MOST_CHOICES);
    let with_baseline = newest_first().find_map(|run| Some((site.run(run.baseline?), run)));
    let last_two = newest_first().nth(1).zip(site.runs.last());
    let page = Picker {
        smallest_change: site.smallest_change,
        margin: percent(site.smallest_change),
        runs: group_by(newest_first(), |run| {
            site.series_of(&run.stored.record)
                .map_or_else(|| device_name(run.head), |series| series.name())
        }),
        first_choice: with_baseline.or(last_two).map(|(a, b)| (a.slug.as_str(), b.slug.as_str())),
    };
    Links::from_top(site).page(COMPARE, "Compare two runs", page)
}

/// What tells a run from the others of its group comes first, since a narrow list cuts the rest.
fn choice(run: &Bundle) -> String {
    let facts = [
        Some(date(run)),
        label::variant(run),
        label::runtime(&run.runtime),
        run.label.clone(),
        run.host.clone(),
    ];
    let caveats = label::caveats(run).into_iter().map(String::from);
    facts.into_iter().flatten().chain(caveats).collect::<Vec<_>>().join(" · ")
}
