//! Where `import` puts the runs that it has read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::merge;
use crate::bundle::{self, Bundle, Document};
use crate::store;

/// The results folder, and where each id in it is stored.
pub struct Folder<'a> {
    results: &'a Path,
    paths: HashMap<String, PathBuf>,
}

pub struct Place {
    pub path: PathBuf,
    /// The folder did not have the run before.
    pub is_new: bool,
}

impl<'a> Folder<'a> {
    pub fn open(results: &'a Path) -> Self {
        let stored = store::load_bundles(results, |path, bundle| (bundle.id, path.to_path_buf()));
        Self { results, paths: stored.runs.into_iter().collect() }
    }

    pub fn put(&mut self, document: &Document) -> Result<Place> {
        let id = &document.bundle.id;
        let place = match self.paths.get(id) {
            Some(path) => Place { path: path.clone(), is_new: false },
            None => self.store(document)?,
        };
        let is_same = bundle::read(&place.path)? == document.bundle;
        ensure!(is_same, "{} has the same id, {id}, but other contents", place.path.display());
        self.paths.insert(id.clone(), place.path.clone());
        Ok(place)
    }

    fn store(&self, document: &Document) -> Result<Place> {
        // What is stored must be readable, so an import obeys the limits of a bundle.
        bundle::parse(&document.json).context("its bundle would be too large")?;
        match bundle::store_document(self.results, document) {
            Ok(path) => Ok(Place { path, is_new: true }),
            // Another import of the same file may have come first.
            Err(error) => match Self::open(self.results).paths.remove(&document.bundle.id) {
                Some(path) => Ok(Place { path, is_new: false }),
                None => Err(error),
            },
        }
    }
}

/// The runs that `--merge` has gathered.
#[derive(Default)]
pub struct Rounds {
    bundles: Vec<Bundle>,
    ids: HashSet<String>,
}

impl Rounds {
    /// Takes the run of one file. A copy of an earlier one is left out, since it would look like a
    /// round with no noise and make any change look certain. Returns whether it was taken.
    pub fn add(&mut self, mut bundles: Vec<Bundle>) -> Result<bool> {
        ensure!(bundles.len() == 1, "it holds runs of several devices, versions or settings");
        let is_new = self.ids.insert(bundles[0].id.clone());
        if is_new {
            self.bundles.append(&mut bundles);
        }
        Ok(is_new)
    }

    pub fn count(&self) -> usize {
        self.bundles.len()
    }

    pub fn into_run(self) -> Result<Bundle> {
        merge::as_rounds(self.bundles)
    }
}
