//! What a bisection has found so far, kept in a file so that the same command can go on with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::search::Search;
use super::symptoms::Symptoms;
use crate::bundle;
use crate::gpu::install;
use crate::runner::Variant;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub search: Search,
    pub symptoms: Symptoms,
    pub steps: usize,
    /// Why each skipped build, by its position, could not be judged.
    pub skip_reasons: BTreeMap<usize, String>,
    /// What may have kept the builds from taking effect.
    pub warnings: Vec<String>,
    /// The comparison of the ends, and later that of the last pair.
    pub evidence: Option<Evidence>,
}

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub headline: String,
    /// The ids of its two stored runs.
    pub runs: Vec<String>,
    /// The ids of the results that are worse in the second.
    pub worse: Vec<String>,
    pub has_improvement: bool,
}

pub struct Journal(PathBuf);

impl Journal {
    /// `question` is all that decides what is measured. A build that was rebuilt makes it another.
    pub fn new(results: &Path, question: &[String], builds: &[Variant]) -> Self {
        let libraries = builds.iter().flat_map(|build| {
            [
                build.rocm.as_deref().and_then(|it| install::hip_under(it).ok()),
                build.overlay.clone(),
            ]
        });
        let times: Vec<_> =
            libraries.map(|file| fs::metadata(file?).ok()?.modified().ok()).collect();
        let key = xxh3_64(format!("{question:?} {times:?}").as_bytes());
        // Readers of the results folder pass over hidden names.
        Self(results.join(format!(".bisect-{key:016x}")))
    }

    pub fn read(&self) -> Option<State> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    pub fn write(&self, state: &State) -> Result<()> {
        let write = || -> Result<()> {
            let file = bundle::staged(&self.0.with_file_name(""), &serde_json::to_vec(state)?)?;
            Ok(file.persist(&self.0).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}
