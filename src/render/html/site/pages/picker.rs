//! The page that compares any two runs in the browser, and the data that its script loads.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use askama::Template;
use serde::Serialize;

use super::{COMPARE, Links};
use crate::analysis::compare::{Digest, facts};
use crate::analysis::group::group_by;
use crate::analysis::history::{Metric, Record};
use crate::analysis::label;
use crate::bundle::{Better, Status};
use crate::render::html::parts::{date, device_name};
use crate::render::html::site::model::{Run, Series, Site};

pub const NAMES: &str = "assets/names.js";

const MOST_CHOICES: usize = 6000;

#[derive(Template)]
#[template(path = "site/picker.html")]
struct Picker<'a> {
    smallest_change: f64,
    /// By device, the newest first.
    runs: Vec<(String, Vec<&'a Run<'a>>)>,
    /// The slugs of the runs to start with.
    first_choice: Option<(&'a str, &'a str)>,
}

/// `RunData` in `static/picker.js`.
#[derive(Serialize)]
struct Data<'a> {
    experiment: Option<&'a str>,
    caveats: Vec<&'static str>,
    facts: BTreeMap<String, String>,
    results: Vec<Packed>,
}

/// A [`Digest`] without the names of its fields, which would double the file.
type Packed = (String, Option<String>, Option<Better>, Status, Option<String>, Vec<f64>, Vec<f64>);

pub fn render(site: &Site) -> Result<String> {
    let newest_first = || site.runs.iter().rev().take(MOST_CHOICES);
    let with_baseline = newest_first().find_map(|run| Some((site.run(run.baseline?), run)));
    let last_two = newest_first().nth(1).zip(site.runs.last());
    let page = Picker {
        smallest_change: site.smallest_change,
        runs: group_by(newest_first(), |run| {
            site.series_of(&run.stored.record).map_or_else(|| device_name(run.head), Series::name)
        }),
        first_choice: with_baseline.or(last_two).map(|(a, b)| (a.slug.as_str(), b.slug.as_str())),
    };
    Links::from_top(site).page(COMPARE, "Compare two runs", page)
}

/// The name of each result by its id: once for the site, and not in every run's data.
pub fn names(site: &Site) -> Result<String> {
    let results = site.runs.iter().flat_map(|run| &run.stored.record.results);
    let metrics: HashSet<&Metric> = results.map(|(metric, _)| metric).collect();
    let names: BTreeMap<_, _> =
        metrics.iter().map(|metric| (&metric.id, label::result(&metric.about))).collect();
    Ok(format!("var resultNames = {};\n", serde_json::to_string(&names)?))
}

pub fn data_path(run: &Run) -> String {
    format!("runs/{}.js", run.slug)
}

/// A script and not JSON, because a page that was opened as a file may not fetch.
pub fn data(record: &Record) -> Result<String> {
    let pack = |Digest { id, unit, better, status, reason, medians, p99s, .. }| {
        (id, unit, better, status, reason, medians, p99s)
    };
    let data = Data {
        experiment: record.head.experiment.as_ref().map(|experiment| experiment.id.as_str()),
        caveats: label::caveats(&record.head),
        facts: facts(&record.head),
        results: record.digests().into_iter().map(pack).collect(),
    };
    Ok(format!("hipsightRun({});\n", serde_json::to_string(&data)?))
}
