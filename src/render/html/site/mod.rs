//! The static site. See `docs/site.md`.
//!
//! A build loads a record of every run, relates the runs in a [`model::Site`], lists the [`jobs`]
//! that write its files, and runs those whose inputs have changed.

mod cache;
mod jobs;
mod load;
mod model;
mod output;
mod pages;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::bundle::Loaded;
use crate::config::Config;
use cache::{Cache, Stamps};
use jobs::Job;
use model::Site;
use output::Output;
pub use output::exists;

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
    let Cache { records, stamps, catalogue } = cache::take(&output)?;
    let Loaded { runs: stored, warnings: faults } =
        load::load(results, output.folder(), records, &catalogue);
    let prefix = format!("{}", results.join("").display());
    let site = Site::new(
        &stored,
        config,
        keep_pages,
        faults.iter().map(|f| f.replace(&prefix, "")).collect(),
    );

    let jobs = jobs::all(&site);
    output.claim(jobs.iter().flat_map(|job| &job.paths).cloned().collect())?;
    let done: Vec<Stamps> =
        jobs.par_iter().map(|job| run(job, &output, &stamps)).collect::<Result<_>>()?;
    output.remove_stale()?;
    cache::put(&output, &stored, done.into_iter().flatten().collect())?;

    let warnings = faults.into_iter().chain(site.idle_settings()).collect();
    Ok(Built { index: out.join(pages::OVERVIEW), runs: stored.len(), warnings })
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
