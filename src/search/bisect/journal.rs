//! The steps of a bisection, kept in a file so that the same command can go on with it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::{Search, Settings};
use crate::bundle;
use crate::gpu::install;
use crate::runner::Variant;

pub struct Journal(PathBuf);

impl Journal {
    /// `question` is all that decides what is measured. A build that was rebuilt makes it another.
    pub fn new(results: &Path, question: &[String], builds: &[Variant]) -> Self {
        let libraries = builds.iter().flat_map(|build| {
            [
                build.rocm.as_deref().and_then(|it| install::hip_under(it).ok()),
                build.overlay.clone(),
                build.side().env.map(|env| Path::new(&env).join("bin")),
            ]
        });
        let times: Vec<_> =
            libraries.map(|file| fs::metadata(file?).ok()?.modified().ok()).collect();
        let key = xxh3_64(format!("{question:?} {times:?}").as_bytes());
        // Readers of the results folder pass over hidden names.
        Self(results.join(format!(".bisect-{key:016x}")))
    }

    /// The search where it was left, or a new one.
    pub fn resume(&self, settings: Settings) -> Search {
        match fs::read(&self.0).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            Some((id, steps)) => Search { id, settings, steps },
            None => Search::new(settings),
        }
    }

    pub fn write(&self, search: &Search) -> Result<()> {
        let write = || -> Result<()> {
            let bytes = serde_json::to_vec(&(&search.id, &search.steps))?;
            let file = bundle::staged(&self.0.with_file_name(""), &bytes)?;
            Ok(file.persist(&self.0).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}
