//! A [`Record`] of every bundle in a results folder. Only the bundles that the cache has not seen
//! are parsed.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::cache::{self, Cache};
use super::folder::{Loaded, Unreadable, load_with};
use super::series::{self, chronological};
use super::{FEWEST_RUNS, Record};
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
    warning: Option<String>,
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
            if let Some(position) = index.named(&exclusion.run) {
                index.runs[position].excluded = Some(exclusion.reason.clone());
            }
        }
        index
    }

    /// The position of the run that a setting names by its id, or by the start of its id.
    pub fn named(&self, name: &str) -> Option<usize> {
        series::named(self.heads(), name)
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
    let Cache { records, catalogue } = Cache::read(&folders);
    let mut cached_hashes: Vec<u64> = records.keys().copied().collect();
    let records = Mutex::new(records);
    let read = |path: &Path| -> Result<_> {
        let bytes = bundle::read_bytes(path)?;
        let hash = xxh3_64(&bytes);
        let cached = records.lock().unwrap_or_else(PoisonError::into_inner).remove(&hash);
        let (record, warning) = match cached {
            Some(cached) => cached,
            None => {
                let bundle = bundle::parse(&bundle::decode(&bytes))?;
                let warning = bundle.implausible_samples();
                (Record::new(bundle, &catalogue), warning)
            }
        };
        let stored = Stored { record, path: path.into(), hash, excluded: None, warning };
        Ok((stored.record.head.id.clone(), stored.warning.clone(), stored))
    };
    let mut loaded = load_with(results, is_wanted, |path| {
        read(path).with_context(|| format!("cannot read {}", path.display()))
    });
    loaded.runs.sort_by(|a, b| chronological(&a.record.head, &b.record.head));

    cached_hashes.sort_unstable();
    let is_new = |run: &Stored| cached_hashes.binary_search(&run.hash).is_err();
    if loaded.runs.len() >= FEWEST_RUNS && loaded.runs.iter().any(is_new) {
        let entries = loaded.runs.iter().map(|run| (run.hash, &run.record, &run.warning));
        cache::write(&folders, entries);
    }
    loaded
}
