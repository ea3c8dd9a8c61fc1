//! The static site. See `docs/site.md`.
//!
//! A build loads a record of every run, relates the runs in an [`Archive`], lists the [`jobs`]
//! that write its files, and runs those whose inputs have changed.

mod address;
mod jobs;
mod links;
mod model;
mod output;
mod pages;
mod stamps;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::analysis::history::Archive;
use crate::config::Config;
use crate::records;
use jobs::Job;
use model::Site;
use output::Output;
pub use output::exists;
use stamps::Stamps;

pub struct Built {
    pub index: PathBuf,
    pub runs: usize,
    pub warnings: Vec<String>,
}

pub fn build(
    results: &Path,
    out: &Path,
    config: &Config,
    keep_pages: Option<usize>,
) -> Result<Built> {
    // Bundles are read under the lock, so the last of several builds sees all that the others saw.
    let mut output = Output::lock(out)?;
    let stamps = stamps::take(&output)?;
    let ours = own_json(results, out);
    let loaded =
        records::load(results, Some(out), |path| !ours.iter().any(|ours| path.starts_with(ours)));
    let archive = Archive::new(loaded.runs.iter().map(|run| &run.record), config);
    let prefix = format!("{}", results.join("").display());
    let faults = loaded.warnings.iter().map(|fault| fault.replace(&prefix, "")).collect();
    let site = Site::new(&loaded.runs, &archive, keep_pages, faults);

    let jobs = jobs::all(&site);
    output.claim(jobs.iter().flat_map(|job| &job.paths).cloned().collect())?;
    let done: Vec<Stamps> =
        jobs.par_iter().map(|job| run(job, &output, &stamps)).collect::<Result<_>>()?;
    output.remove_stale()?;
    stamps::put(&output, site.runs.len(), &done.into_iter().flatten().collect())?;

    let warnings = loaded.warnings.iter().cloned().chain(archive.idle_settings()).collect();
    Ok(Built { index: out.join(address::OVERVIEW), runs: site.runs.len(), warnings })
}

/// Writes a job's files, unless the last build made them from the same inputs and they are intact.
fn run(job: &Job, output: &Output, stamps: &Stamps) -> Result<Stamps> {
    let current = || {
        let stamp = |path: &String| Some((path.clone(), (job.inputs?, output.size(path)?)));
        job.paths.iter().filter_map(stamp).collect::<Stamps>()
    };
    let before = current();
    if job
        .paths
        .iter()
        .all(|path| before.get(path).is_some_and(|stamp| stamps.get(path) == Some(stamp)))
    {
        return Ok(before);
    }
    for (path, contents) in job.paths.iter().zip((job.render)()?) {
        output.write(path, contents.as_bytes())?;
    }
    Ok(current())
}

/// A site inside the results folder holds copies of the bundles, which are not further runs.
fn own_json(results: &Path, site: &Path) -> Vec<PathBuf> {
    let (Ok(whole), Ok(site)) = (results.canonicalize(), site.canonicalize()) else {
        return Vec::new();
    };
    let Ok(inside) = site.strip_prefix(whole) else { return Vec::new() };
    [address::RUNS, address::CHANGES].map(|name| results.join(inside).join(name)).into()
}
