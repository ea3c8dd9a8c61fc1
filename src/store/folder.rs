//! Finding and loading the bundles of a results folder.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::bundle::{Bundle, OtherJson, TRACE_SUFFIX, read};

/// What was kept of each bundle in a folder, and a sentence for each file that had a fault.
pub struct Loaded<T> {
    /// In path order.
    pub runs: Vec<T>,
    /// Each names its file. They include the messages of `unreadable`.
    pub warnings: Vec<String>,
    pub unreadable: Vec<Unreadable>,
}

/// A file or folder that may hold a run, and could not be read.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub modified: Option<DateTime<Utc>>,
    /// Names the path and the cause.
    pub message: String,
}

impl Unreadable {
    fn new(path: &Path, message: String) -> Self {
        let metadata = path.metadata().or_else(|_| path.symlink_metadata());
        let modified = metadata.and_then(|metadata| metadata.modified()).ok().map(DateTime::from);
        Self { path: path.into(), modified, message }
    }
}

impl<T> Loaded<T> {
    fn add_unreadable(&mut self, file: Unreadable) {
        self.warnings.push(file.message.clone());
        self.unreadable.push(file);
    }
}

/// Every `*.json` under `results`, in path order. A folder that does not exist holds none.
///
/// Links are followed, and what several lead to is found once. Hidden names and attachments are
/// passed over. A folder that cannot be listed and a link that leads nowhere are errors.
fn walk(results: &Path) -> impl Iterator<Item = Result<PathBuf, Unreadable>> {
    let is_passed_over = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_unwanted = match entry.file_type().is_dir() {
            true => name.ends_with(TRACE_SUFFIX),
            false => !name.ends_with(".json"),
        };
        entry.depth() > 0 && (name.starts_with('.') || is_unwanted)
    };
    // Folders that all link to each other have more paths than could ever be walked.
    let mut seen = HashSet::new();
    let mut is_new =
        move |entry: &DirEntry| entry.path().canonicalize().map_or(true, |real| seen.insert(real));
    let entries = WalkDir::new(results).follow_links(true).sort_by_file_name().into_iter();
    let wanted = entries.filter_entry(move |entry| !is_passed_over(entry) && is_new(entry));
    wanted.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path()?;
            let is_bundle = path.extension().is_some_and(|extension| extension == "json")
                && !path.file_name()?.as_encoded_bytes().starts_with(b".");
            let cause =
                error.io_error().filter(|io| is_bundle || io.kind() != ErrorKind::NotFound)?;
            Some(Err(Unreadable::new(path, format!("cannot read {}: {cause}", path.display()))))
        }
    })
}

/// Whether the file that `is_wanted` picks under `results` is a run, readable or not.
pub fn holds_run(results: &Path, is_wanted: impl Fn(&Path) -> bool) -> bool {
    let mut files = walk(results).flatten().filter(|path| is_wanted(path));
    files.any(|path| !read(&path).is_err_and(|error| error.is::<OtherJson>()))
}

/// Reads every bundle under `results` in parallel, and holds on only to what `keep` makes of it.
///
/// A file that cannot be read is left out with a warning, as is a second file with the same id.
pub fn load<T: Send>(results: &Path, keep: impl Fn(&Path, Bundle) -> T + Sync) -> Loaded<T> {
    let read = |path: &Path| {
        read(path)
            .map(|bundle| (bundle.id.clone(), bundle.implausible_samples(), keep(path, bundle)))
    };
    load_with(results, |_| true, read)
}

/// The same for a caller that reads the files itself. `read` gives a bundle's id, its warning and
/// what to keep of it.
pub fn load_with<T: Send>(
    results: &Path,
    is_wanted: impl Fn(&Path) -> bool,
    read: impl Fn(&Path) -> anyhow::Result<(String, Option<String>, T)> + Sync,
) -> Loaded<T> {
    let mut loaded = Loaded { runs: Vec::new(), warnings: Vec::new(), unreadable: Vec::new() };
    let found = walk(results).map(|path| path.map_err(|file| loaded.add_unreadable(file)));
    let paths: Vec<PathBuf> = found.flatten().filter(|path| is_wanted(path)).collect();
    let outcomes: Vec<_> = paths.par_iter().map(|path| read(path)).collect();

    let mut first_paths = HashMap::<String, &PathBuf>::new();
    for (path, outcome) in paths.iter().zip(outcomes) {
        match outcome.map(|(id, warning, kept)| (first_paths.entry(id), warning, kept)) {
            Ok((Entry::Vacant(entry), warning, kept)) => {
                loaded
                    .warnings
                    .extend(warning.map(|warning| format!("{}: {warning}", path.display())));
                loaded.runs.push(kept);
                entry.insert(path);
            }
            Ok((Entry::Occupied(first), ..)) => loaded.warnings.push(format!(
                "{} is left out as a duplicate: it has the same id as {}",
                path.display(),
                first.get().display()
            )),
            Err(error) if error.is::<OtherJson>() => loaded.warnings.push(format!("{error:#}")),
            Err(error) => loaded.add_unreadable(Unreadable::new(path, format!("{error:#}"))),
        }
    }
    loaded
}
