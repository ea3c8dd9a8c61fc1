//! A record of every readable bundle, parsing only those that the cache has not seen.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::cache::Records;
use crate::analysis::history::{Catalogue, Record};
use crate::analysis::series::chronological;
use crate::bundle::{self, Bundle};

pub struct Stored {
    pub record: Record,
    pub path: PathBuf,
    /// Of the bundle's text.
    pub hash: u64,
    pub doubt: Option<String>,
}

impl Stored {
    /// The whole bundle, samples and all.
    pub fn read(&self) -> Result<Bundle> {
        bundle::read(&self.path)
    }
}

/// The runs, oldest first, and a sentence for each file that had a fault.
pub fn load(
    results: &Path,
    site: &Path,
    known: Records,
    catalogue: &Catalogue,
) -> (Vec<Stored>, Vec<String>) {
    let known = Mutex::new(known);
    let read = |path: &PathBuf| -> Result<Stored> {
        let text = bundle::read_text(path)?;
        let hash = xxh3_64(text.as_bytes());
        let cached = known.lock().unwrap_or_else(PoisonError::into_inner).remove(&hash);
        let (record, doubt) = match cached {
            Some(cached) => cached,
            None => {
                let bundle = bundle::parse(&text)?;
                let doubt = bundle.doubt();
                (Record::new(bundle, catalogue), doubt)
            }
        };
        Ok(Stored { record, path: path.clone(), hash, doubt })
    };
    let paths = bundles_outside(results, site);
    let outcomes = paths
        .par_iter()
        .map(|path| read(path).with_context(|| format!("cannot read {}", path.display())));

    let (mut runs, mut faults) = (Vec::new(), Vec::new());
    let mut first_paths: HashMap<String, &PathBuf> = HashMap::new();
    for (path, outcome) in paths.iter().zip(outcomes.collect::<Vec<_>>()) {
        match outcome
            .map(|run| (*first_paths.entry(run.record.head.id.clone()).or_insert(path), run))
        {
            Ok((first, run)) if first == path => {
                faults.extend(run.doubt.iter().map(|doubt| format!("{}: {doubt}", path.display())));
                runs.push(run);
            }
            Ok((first, _)) => faults.push(format!(
                "{} is left out as a duplicate: it has the same id as {}",
                path.display(),
                first.display()
            )),
            Err(error) => faults.push(format!("{error:#}")),
        }
    }
    runs.sort_by(|a, b| chronological(&a.record.head, &b.record.head));
    (runs, faults)
}

/// A site inside the results folder holds copies of the bundles, which are not further runs.
fn bundles_outside(results: &Path, site: &Path) -> Vec<PathBuf> {
    let mut paths = bundle::find(results);
    if let (Ok(whole), Ok(site)) = (results.canonicalize(), site.canonicalize())
        && let Ok(inside) = site.strip_prefix(whole)
    {
        let ours = ["runs", super::pages::CHANGES].map(|name| results.join(inside).join(name));
        paths.retain(|path| !ours.iter().any(|ours| path.starts_with(ours)));
    }
    paths
}
