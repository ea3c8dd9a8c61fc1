//! The static site. See `docs/site.md`.
//!
//! A build loads a record of every run, relates the runs in an [`Archive`], lists the [`jobs`]
//! that write its files, and runs those whose inputs have changed.

mod address;
mod guard;
mod jobs;
mod links;
mod model;
mod output;
mod pages;
mod stamps;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::analysis::history::Archive;
use crate::analysis::problems::{Assessment, Criteria};
use crate::config::Config;
use crate::store::Index;
pub use guard::is_copy;
use jobs::{Contents, Job};
use model::Site;
use output::Output;
use stamps::Stamps;

pub struct Built {
    pub index: PathBuf,
    pub runs: usize,
    pub warnings: Vec<String>,
}

/// How to build a site.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Only this many of the newest runs get a run page and a diff page.
    pub keep_pages: Option<usize>,
    /// Most of the runs that the site shows now may be dropped from it.
    pub allow_shrink: bool,
}

pub fn build(results: &Path, out: &Path, config: &Config, options: Options) -> Result<Built> {
    guard::refuse_own_copies(results, out)?;
    // Bundles are read under the lock, so the last of several builds sees all that the others saw.
    let mut output = Output::lock(out)?;
    let own_copies = guard::own_copies(results, out);
    let loaded = Index::load(results, Some(out), config, |path| {
        !is_copy(path, results) && !own_copies.iter().any(|own| path.starts_with(own))
    });
    let prefix = format!("{}", results.join("").display());
    let published = |message: &String| message.replace(&prefix, "");
    let unreadable = loaded.unreadable.iter().map(|file| published(&file.message)).collect();
    let archive = Archive::new(&loaded, config);
    let assessment = Assessment::new(&archive, unreadable, Criteria::default(), |_| true);
    let faults = loaded.warnings.iter().map(published).collect();
    let site = Site::new(&loaded.runs, &archive, &assessment, options.keep_pages, faults);
    ensure!(
        !site.runs.is_empty() || own_copies.is_empty() || guard::shown_runs(out).is_empty(),
        "{} holds no run but the site's own copies, so the site is left as it is. To build from \
         those, choose another --out",
        results.display()
    );
    if !options.allow_shrink {
        guard::refuse_shrinking(&site, results, out)?;
    }

    let jobs = jobs::all(&site);
    let stamps = stamps::take(&output)?;
    output.claim(jobs.iter().flat_map(|job| &job.paths).cloned().collect())?;
    let done: Vec<Stamps> =
        jobs.par_iter().map(|job| run(job, &output, &stamps)).collect::<Result<_>>()?;
    output.remove_stale()?;
    stamps::put(&output, site.runs.len(), &done.into_iter().flatten().collect())?;

    let idle = assessment.idle_settings.iter().map(ToString::to_string);
    let warnings = loaded.warnings.iter().cloned().chain(idle).collect();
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
        match contents {
            Contents::Text(text) => output.write(path, text.as_bytes())?,
            Contents::Bundle { text, stored } => output.share(path, &text, stored)?,
        }
    }
    Ok(current())
}
