//! A record of every readable bundle, parsing only those that the cache has not seen.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::cache::Records;
use crate::analysis::history::{Catalogue, Record};
use crate::analysis::series::chronological;
use crate::bundle::{self, Bundle, Loaded};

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

/// The runs come oldest first.
pub fn load(results: &Path, site: &Path, known: Records, catalogue: &Catalogue) -> Loaded<Stored> {
    let known = Mutex::new(known);
    let read = |path: &Path| -> Result<_> {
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
        Ok((
            record.head.id.clone(),
            doubt.clone(),
            Stored { record, path: path.into(), hash, doubt },
        ))
    };
    let ours = own_json(results, site);
    let mut loaded = bundle::load_with(
        results,
        |path| !ours.iter().any(|ours| path.starts_with(ours)),
        |path| read(path).with_context(|| format!("cannot read {}", path.display())),
    );
    loaded.runs.sort_by(|a, b| chronological(&a.record.head, &b.record.head));
    loaded
}

/// A site inside the results folder holds copies of the bundles, which are not further runs.
fn own_json(results: &Path, site: &Path) -> Vec<PathBuf> {
    let (Ok(whole), Ok(site)) = (results.canonicalize(), site.canonicalize()) else {
        return Vec::new();
    };
    let Ok(inside) = site.strip_prefix(whole) else { return Vec::new() };
    ["runs", super::pages::CHANGES].map(|name| results.join(inside).join(name)).into()
}
