//! What the Compare page's script loads: all that can be worked out and drawn for one run alone.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::cores;
use crate::analysis::{order, reproduce};
use crate::bundle::facts::compared_facts;
use crate::bundle::summary::{Cores, Summary};
use crate::bundle::{Better, Bundle, Measurement, Status};
use crate::chart::Plot;
use crate::chart::layers::{Curves, Distribution, RatioAxis};
use crate::chart::plan::{Overlay, Planned};
use crate::render::html::parts::Side;
use crate::render::html::site::model::{Run, Site};
use crate::stats::{median, thresholds};
use crate::store::Record;
use crate::units::Dimension;
use crate::wording::label;
use crate::wording::warnings::run_warnings;
use crate::{catalog, suites};

pub const NAMES: &str = "assets/names.js";

const MOST_SUITES: usize = 200;
const MOST_CURVES: usize = 120;
const MOST_DISTRIBUTIONS: usize = 3000;

/// `RunData` in `static/picker.js`.
#[derive(Serialize)]
struct RunData<'a> {
    /// Its id as a word for a shell.
    argument: String,
    name: String,
    caveats: Vec<&'static str>,
    experiment: Option<&'a str>,
    facts: BTreeMap<String, String>,
    undisturbed: Option<f64>,
    clock: Option<f64>,
    /// Those of the run as a baseline, and as a candidate.
    warnings: [Vec<String>; 2],
    /// In the natural order of their ids.
    results: Vec<ResultData<'a>>,
    charts: Vec<ChartData>,
}

/// `Summary` in `static/verdict.js`. What is absent or empty is left out.
#[derive(Serialize)]
struct ResultData<'a> {
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dimension: Option<Dimension>,
    #[serde(skip_serializing_if = "Option::is_none")]
    better: Option<Better>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    headline: bool,
    first: Rounds<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirming: Option<Rounds<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cores: Option<&'a Cores>,
}

#[derive(Serialize)]
struct Rounds<'a> {
    median: &'a [f64],
    p99: &'a [f64],
    #[serde(skip_serializing_if = "Option::is_none")]
    drawn: Option<Distribution>,
}

#[derive(Serialize)]
struct ChartData {
    title: String,
    note: String,
    minor: bool,
    /// The positions of the results that it shows.
    results: Vec<usize>,
    #[serde(flatten)]
    curves: Curves,
}

/// What all runs share: each result's name by its id, the headline metrics, the control suites, the
/// axes of ratios and the thresholds.
pub fn names(site: &Site) -> Result<String> {
    let results = site.runs.iter().flat_map(|run| &run.stored.record.results);
    let metrics = results.map(|(metric, _)| metric).unique();
    let names: BTreeMap<_, _> =
        metrics.map(|metric| (&metric.id, label::result(&metric.about))).collect();
    let controls = catalog::suites().filter(|suite| suite.is_control).map(|suite| suite.name);
    let metrics = catalog::suites().flat_map(|suite| suite.metrics);
    let headlines = metrics
        .filter(|it| catalog::is_headline(it.suite, it.name))
        .map(|it| format!("{}/{}", it.suite, it.name));
    Ok(format!(
        "var resultNames = {{}};\nvar ratioAxes = [];\nvar packedNamesAndAxes = \"{}\";\n\
         var headlineMetrics = {};\nvar controlSuites = {};\n{}",
        pack(&(names, RatioAxis::all()))?,
        serde_json::to_string(&headlines.collect_vec())?,
        serde_json::to_string(&controls.collect_vec())?,
        thresholds::script()
    ))
}

/// JSON, deflated, in base64.
fn pack(data: &impl Serialize) -> Result<String> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&serde_json::to_vec(data)?)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

pub fn data_path(run: &Run) -> String {
    format!("runs/{}.js", run.slug)
}

/// A script and not JSON, because a page that was opened as a file may not fetch. It is compressed
/// to a fifth, since a site has one for every run.
pub fn script(record: &Record, bundle: &Bundle) -> Result<String> {
    let summaries = record.summaries();
    let sorted = summaries.iter().enumerate().sorted_by(|a, b| order::natural(&a.1.id, &b.1.id));
    let result = |(position, summary)| {
        let is_headline = record.headline.contains(&position);
        let is_drawn = is_headline || position < MOST_DISTRIBUTIONS;
        ResultData::new(summary, bundle.results.get(position).filter(|_| is_drawn), is_headline)
    };
    let results = sorted.map(result).collect_vec();
    let data = RunData {
        argument: reproduce::quote(&bundle.id),
        name: Side::new("", bundle).name,
        caveats: label::caveats(bundle),
        experiment: bundle.experiment.as_ref().map(|experiment| experiment.id.as_str()),
        facts: compared_facts(bundle),
        undisturbed: cores::undisturbed_share(bundle),
        clock: cores::clock(bundle),
        warnings: ["baseline", "candidate"].map(|side| run_warnings(side, bundle)),
        charts: charts(bundle, &results.iter().map(|result| result.id).zip(0..).collect()),
        results,
    };
    Ok(format!("hipsightRun(\"{}\");\n", pack(&data)?))
}

impl<'a> ResultData<'a> {
    /// Without `samples`, it gets no distribution.
    fn new(summary: &'a Summary, samples: Option<&Measurement>, headline: bool) -> Self {
        let rounds = |medians: &'a [f64], p99, samples: Option<&Vec<Vec<f64>>>| {
            let draw = |samples: &Vec<Vec<f64>>| {
                Distribution::of(&samples.concat(), medians, median(medians)?)
            };
            Rounds { median: medians, p99, drawn: samples.and_then(draw) }
        };
        let confirming = || {
            let samples = samples.map(|result| &result.confirming_rounds);
            rounds(&summary.confirming_medians, &summary.confirming_p99s, samples)
        };
        Self {
            id: &summary.id,
            unit: summary.unit.as_deref(),
            dimension: summary.unit.as_deref().map(Dimension::of),
            better: summary.better,
            status: summary.status,
            reason: summary.reason.as_deref(),
            revision: summary.revision,
            headline,
            first: rounds(&summary.medians, &summary.p99s, samples.map(|result| &result.rounds)),
            confirming: (!summary.confirming_medians.is_empty()).then(confirming),
            cores: summary.cores.as_deref(),
        }
    }
}

/// The run's charts of lines. A suite whose results have no params has none.
fn charts(bundle: &Bundle, positions: &HashMap<&str, usize>) -> Vec<ChartData> {
    let runs = [Overlay { label: String::new(), results: &bundle.results }];
    let with_params = bundle.results.iter().filter(|result| !result.params.is_empty());
    let names = with_params.map(|result| &result.suite).unique().take(MOST_SUITES);
    let layered = |Planned { chart, ids, minor }| {
        let Plot::Lines(lines) = &chart.plot else { return None };
        let results = ids.iter().filter_map(|id| positions.get(id.as_str()).copied()).collect();
        Some(ChartData {
            curves: Curves::of(lines),
            title: chart.title,
            note: chart.note,
            minor,
            results,
        })
    };
    names
        .flat_map(|suite| suites::charts(suite, &runs))
        .filter_map(layered)
        .take(MOST_CURVES)
        .collect()
}
