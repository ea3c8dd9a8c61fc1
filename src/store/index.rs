//! A [`Record`] of every bundle in a results folder. Only the bundles that the cache has not seen
//! are parsed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Record;
use super::cache::{Cache, FileState};
use super::folder::{Loaded, Unreadable, load_with};
use super::series::{self, chronological};
use crate::bundle::{self, Bundle};
use crate::config::Config;

pub struct Index {
    pub folder: PathBuf,
    /// Oldest first.
    pub runs: Vec<Stored>,
    /// Each names its file. They include the messages of `unreadable`.
    pub warnings: Vec<String>,
    pub unreadable: Vec<Unreadable>,
}

/// A record, and the file that it came from.
pub struct Stored {
    pub record: Record,
    pub path: PathBuf,
    /// The hash of the bundle's file.
    pub hash: u64,
    /// Why `hipsight.toml` keeps it out of histories, and from being `latest` or a baseline.
    pub excluded: Option<String>,
    pub(super) state: Option<FileState>,
    pub(super) warning: Option<String>,
}

impl Stored {
    /// The whole bundle, with its samples.
    pub fn read(&self) -> Result<Bundle> {
        bundle::read(&self.path)
    }
}

impl Index {
    /// The cache is kept in `results`, or in `spare` if `results` cannot be written.
    pub fn load(
        results: &Path,
        spare: Option<&Path>,
        config: &Config,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Self {
        let Loaded { runs, warnings, unreadable } = load(results, spare, is_wanted);
        let mut index = Self { folder: results.into(), runs, warnings, unreadable };
        for exclusion in &config.exclusions {
            for position in series::named(index.heads(), &exclusion.run) {
                index.runs[position].excluded = Some(exclusion.reason.clone());
            }
        }
        index
    }

    /// Reads every run's results now, on all cores, for a caller that will go through them all.
    pub fn read_results(&self) {
        self.runs.par_iter().for_each(|run| _ = run.record.results.len());
    }

    /// Every run without its results, oldest first.
    pub fn heads(&self) -> impl DoubleEndedIterator<Item = &Bundle> + Clone {
        self.runs.iter().map(|run| &run.record.head)
    }

    /// The runs that are not excluded, oldest first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.runs.iter().filter(|run| run.excluded.is_none()).map(|run| &run.record)
    }

    pub(super) fn included(&self) -> impl DoubleEndedIterator<Item = &Bundle> {
        self.records().map(|record| &record.head)
    }

    /// The file of one of its [`Self::heads`].
    pub fn path(&self, head: &Bundle) -> &Path {
        &self.runs[self.runs.partition_point(|run| chronological(&run.record.head, head).is_lt())]
            .path
    }
}

fn load(results: &Path, spare: Option<&Path>, is_wanted: impl Fn(&Path) -> bool) -> Loaded<Stored> {
    let folders: Vec<&Path> = [results].into_iter().chain(spare).collect();
    let cache = Cache::read(&folders);
    let mut loaded = load_with(results, is_wanted, |path| {
        let run = read(path, &cache).with_context(|| format!("cannot read {}", path.display()))?;
        Ok((run.record.head.id.clone(), run.warning.clone(), run))
    });
    loaded.runs.sort_by(|a, b| chronological(&a.record.head, &b.record.head));
    cache.update(&folders, &loaded.runs);
    loaded
}

/// A file that has not changed is not opened, and one with known contents is not parsed.
fn read(path: &Path, cache: &Cache) -> Result<Stored> {
    let state = FileState::of(&path.metadata()?);
    let stored = |hash, (record, warning)| Stored {
        record,
        path: path.into(),
        hash,
        excluded: None,
        state,
        warning,
    };
    let cached = |hash| Some(stored(hash, cache.record(hash, path)?));
    if let Some(run) = state.and_then(|state| cached(cache.hash_of(state)?)) {
        return Ok(run);
    }
    let bytes = bundle::read_bytes(path)?;
    let hash = xxh3_64(&bytes);
    if let Some(run) = cached(hash) {
        return Ok(run);
    }
    let bundle = bundle::parse(&bundle::decode(&bytes))?;
    let warning = bundle.implausible_samples();
    Ok(stored(hash, (Record::new(bundle, cache.catalogue()), warning)))
}
