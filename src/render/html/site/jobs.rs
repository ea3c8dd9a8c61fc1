//! Every file of the site, and what it is made from.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::address;
use super::links::Links;
use super::model::{Run, Series, Site};
use super::pages::{
    self, bisection, devices, diff, feed, fleet, history, overview, picker, problem, run, versions,
};
use crate::bundle;
use crate::render::check::{card, json};
use crate::render::html::parts;
use crate::render::text::csv;
use crate::store::Record;

const ASSETS: [(&str, &str); 2] = [
    ("assets/icon.svg", include_str!("../../../../static/icon.svg")),
    ("assets/site.js", include_str!("../../../../static/site.js")),
];

/// The reports of this many incidents hold their runs' bundles.
const REPORTS_WITH_RUNS: usize = 12;

pub struct Job<'a> {
    pub paths: Vec<String>,
    /// A hash of all that the files depend on. Without one, they are written by every build.
    pub inputs: Option<u64>,
    /// Gives the contents for each of `paths`.
    pub render: Box<dyn Fn() -> Result<Vec<Contents<'a>>> + Sync + Send + 'a>,
}

pub enum Contents<'a> {
    Text(String),
    /// The text of the bundle that is `stored` there.
    Bundle {
        text: String,
        stored: &'a Path,
    },
}

impl<'a> Job<'a> {
    fn new(
        path: impl Into<String>,
        render: impl Fn() -> Result<String> + Sync + Send + 'a,
    ) -> Self {
        Self {
            paths: vec![path.into()],
            inputs: None,
            render: Box::new(move || Ok(vec![Contents::Text(render()?)])),
        }
    }

    fn made_from(self, inputs: impl Hash) -> Self {
        Self { inputs: Some(hash(inputs)), ..self }
    }
}

fn hash(inputs: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}

pub fn all<'a>(site: &'a Site<'a>) -> Vec<Job<'a>> {
    let settings = format!("{:?}", site.config);
    let stylesheet =
        || Ok(parts::stylesheet() + card::STYLESHEET + include_str!("../../../../static/site.css"));
    let mut jobs = vec![
        Job::new(address::OVERVIEW, || overview::render(site)),
        Job::new(address::HISTORY, || history::render_index(site)),
        Job::new(address::DEVICES, || devices::render(site)),
        Job::new(address::FLEET, || fleet::render(site)),
        Job::new(address::COMPARE, || picker::render(site)),
        Job::new(picker::NAMES, || picker::names(site)),
        Job::new(address::FEED, || feed::render(site)),
        Job::new(address::CHANGES, || feed::changes(site)),
        Job::new(address::PROBLEMS, || Ok(json::render(site.assessment)?)),
        Job::new("assets/site.css", stylesheet),
    ];
    let assets = ASSETS.into_iter().chain(picker::ASSETS);
    jobs.extend(assets.map(|(path, text)| Job::new(path, move || Ok(text.into()))));
    jobs.extend(
        (1..pages::runs::page_count(site))
            .map(|page| Job::new(pages::runs::path(page), move || pages::runs::render(site, page))),
    );

    let lineages = versions::Versions::new(site);
    jobs.push(Job {
        paths: lineages.paths(),
        inputs: None,
        render: Box::new(move || Ok(lineages.render()?.into_iter().map(Contents::Text).collect())),
    });

    for series in site.series {
        jobs.extend(series_jobs(site, series, &settings));
    }
    for (id, variants) in site.experiments {
        let Some(path) = Links::from_top(site).experiment(id, variants) else { continue };
        let job = Job::new(path, || diff::render_experiment(site, variants));
        jobs.push(job.made_from((&settings, identities(site, variants))));
    }
    let links = Links::from_top(site);
    for (rank, &reported) in site.reports.values().enumerate() {
        let with_runs = rank < site.incidents.min(REPORTS_WITH_RUNS);
        let render = move || problem::render(site, reported, with_runs);
        jobs.extend(links.problem(reported).map(|path| Job::new(path, render)));
    }
    for it in &site.bisections {
        let runs: Vec<&Record> = it.steps.iter().flat_map(|step| step.runs).collect();
        let inputs = hash((&settings, identities(site, &runs)));
        jobs.push(Job::new(links.bisection(it), || bisection::render(site, it)).made_from(inputs));
        let report = |path| Job::new(path, || bisection::report(site, it)).made_from(inputs);
        jobs.extend(links.bisection_report(it).map(report));
    }
    jobs.extend(site.runs.iter().map(|run| run_job(site, run, &settings)));
    jobs
}

fn series_jobs<'a>(site: &'a Site, series: &'a Series, settings: &str) -> Vec<Job<'a>> {
    let inputs = hash((
        settings,
        series.place(),
        series.colour().class(),
        identities(site, &series.runs),
        identities(site, &pages::settings::excluded_from(site, series)),
        history::problem_sentences(site, series),
    ));
    let further = Arc::new(history::further_pages(series));
    let page = |page| {
        let further = Arc::clone(&further);
        let path = address::history(&series.slug(), page);
        Job::new(path, move || history::render(site, series, &further, page))
    };
    let mut jobs: Vec<Job> = (0..=further.len()).map(page).collect();
    if let (Some(path), Some(pinned)) = (Links::from_top(site).pinned(series), series.pinned) {
        let [baseline, latest] = [pinned, series.latest].map(|record| site.run(record));
        jobs.push(Job::new(path, move || {
            diff::render(site, baseline, latest, &latest.stored.read()?)
        }));
    }
    jobs.into_iter().map(|job| job.made_from(inputs)).collect()
}

/// A run's files share a job, so that its bundle is parsed once for all of them.
fn run_job<'a>(site: &'a Site, run: &'a Run, settings: &str) -> Job<'a> {
    let links = Links::from_top(site);
    let record = &run.stored.record;
    let mut paths = vec![picker::data_path(run)];
    if run.has_page {
        paths.extend(["html", "csv", "json"].map(|ending| format!("runs/{}.{ending}", run.slug)));
        paths.extend(links.diff(record));
    }
    let render = move || {
        let text = bundle::read_text(&run.stored.path)?;
        let bundle = bundle::parse(&text)?;
        let mut files = vec![Contents::Text(picker::script(record, &bundle)?)];
        if run.has_page {
            files
                .extend([run::render(site, run, &bundle)?, csv::run(&bundle)?].map(Contents::Text));
            files.push(match bundle::secrets::mask_bundle(&text) {
                Cow::Owned(masked) => Contents::Text(masked),
                Cow::Borrowed(_) => Contents::Bundle { text, stored: &run.stored.path },
            });
            if let Some(baseline) = run.baseline {
                files.push(Contents::Text(diff::render(site, site.run(baseline), run, &bundle)?));
            }
        }
        Ok(files)
    };
    let shown: Vec<&Record> = run.baseline.into_iter().chain([record]).collect();
    let inputs =
        (settings, identities(site, &shown), run::neighbours(site, run), diff::context(site, run));
    Job { paths, inputs: None, render: Box::new(render) }.made_from(inputs)
}

/// All about these runs that a page can show: their contents, and whether it may link to them.
fn identities(site: &Site, records: &[&Record]) -> Vec<impl Hash + use<>> {
    let identity =
        |run: &Run| (run.stored.hash, run.has_page, run.excluded.is_some(), run.notes.len());
    records.iter().map(|record| identity(site.run(record))).collect()
}
