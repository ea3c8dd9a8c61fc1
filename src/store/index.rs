//! Loads a [`Record`] of every bundle in a results folder, for `site` and `check`.
//!
//! Only the bundles that the cache has not seen are parsed.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::FEWEST_RUNS;
use super::cache::{self, Cache};
use super::series::chronological;
use super::{Loaded, Record};
use crate::bundle::{self, Bundle};

/// A record, and the file that it came from.
pub struct Stored {
    pub record: Record,
    pub path: PathBuf,
    /// The hash of the bundle's file.
    pub hash: u64,
    doubt: Option<String>,
}

impl Stored {
    /// The whole bundle, with its samples.
    pub fn read(&self) -> Result<Bundle> {
        bundle::read(&self.path)
    }
}

/// The runs come oldest first. The cache is kept in `results`, or in `spare` if `results` cannot be
/// written.
pub fn load(
    results: &Path,
    spare: Option<&Path>,
    is_wanted: impl Fn(&Path) -> bool,
) -> Loaded<Stored> {
    let folders: Vec<&Path> = [results].into_iter().chain(spare).collect();
    let Cache { records, catalogue } = Cache::read(&folders);
    let mut cached_hashes: Vec<u64> = records.keys().copied().collect();
    let records = Mutex::new(records);
    let read = |path: &Path| -> Result<_> {
        let bytes = bundle::read_bytes(path)?;
        let hash = xxh3_64(&bytes);
        let cached = records.lock().unwrap_or_else(PoisonError::into_inner).remove(&hash);
        let (record, doubt) = match cached {
            Some(cached) => cached,
            None => {
                let bundle = bundle::parse(&bundle::decode(&bytes))?;
                let doubt = bundle.doubt();
                (Record::new(bundle, &catalogue), doubt)
            }
        };
        let stored = Stored { record, path: path.into(), hash, doubt };
        Ok((stored.record.head.id.clone(), stored.doubt.clone(), stored))
    };
    let mut loaded = super::folder::load_with(results, is_wanted, |path| {
        read(path).with_context(|| format!("cannot read {}", path.display()))
    });
    loaded.runs.sort_by(|a, b| chronological(&a.record.head, &b.record.head));

    cached_hashes.sort_unstable();
    let is_new = |run: &Stored| cached_hashes.binary_search(&run.hash).is_err();
    if loaded.runs.len() >= FEWEST_RUNS && loaded.runs.iter().any(is_new) {
        let entries = loaded.runs.iter().map(|run| (run.hash, &run.record, &run.doubt));
        cache::write(&folders, entries);
    }
    loaded
}
