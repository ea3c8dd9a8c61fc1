//! Finding and loading the bundles of a results folder.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::{Bundle, read};

/// Ends the name of the folder beside a traced run's bundle that holds its attachments.
pub const TRACE_SUFFIX: &str = ".trace";

/// What was kept of each bundle in a folder, and a sentence for each file that had a fault.
pub struct Loaded<T> {
    /// In path order.
    pub runs: Vec<T>,
    /// Each names its file.
    pub warnings: Vec<String>,
}

/// Every `*.json` under `results`, in path order. A folder that does not exist holds none.
///
/// Links are followed, and what several lead to is found once. Hidden names and attachments are
/// passed over. A folder that may not be read gives a sentence in place of its files.
fn walk(results: &Path) -> impl Iterator<Item = Result<PathBuf, String>> {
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
            let cause = error.io_error().filter(|io| io.kind() == ErrorKind::PermissionDenied)?;
            Some(Err(format!("cannot read {}: {cause}", error.path()?.display())))
        }
    })
}

/// Reads every bundle under `results` in parallel, and holds on only to what `keep` makes of it.
///
/// A file that cannot be read is left out with a warning, as is a second file with the same id.
pub fn load<T: Send>(results: &Path, keep: impl Fn(&Path, Bundle) -> T + Sync) -> Loaded<T> {
    let read = |path: &Path| {
        read(path).map(|bundle| (bundle.id.clone(), bundle.doubt(), keep(path, bundle)))
    };
    load_with(results, |_| true, read)
}

/// The same for a caller that reads the files itself. `read` gives a bundle's id, its doubt and
/// what to keep of it.
pub fn load_with<T: Send>(
    results: &Path,
    is_wanted: impl Fn(&Path) -> bool,
    read: impl Fn(&Path) -> anyhow::Result<(String, Option<String>, T)> + Sync,
) -> Loaded<T> {
    let mut loaded = Loaded { runs: Vec::new(), warnings: Vec::new() };
    let found = walk(results).map(|path| path.map_err(|fault| loaded.warnings.push(fault)));
    let paths: Vec<PathBuf> = found.flatten().filter(|path| is_wanted(path)).collect();
    let outcomes: Vec<_> = paths.par_iter().map(|path| read(path)).collect();

    let mut first_paths = HashMap::new();
    for (path, outcome) in paths.iter().zip(outcomes) {
        let path = path.display();
        match outcome.map(|(id, doubt, kept)| (first_paths.entry(id), doubt, kept)) {
            Ok((Entry::Vacant(entry), doubt, kept)) => {
                loaded.warnings.extend(doubt.map(|doubt| format!("{path}: {doubt}")));
                loaded.runs.push(kept);
                entry.insert(path);
            }
            Ok((Entry::Occupied(first), ..)) => loaded.warnings.push(format!(
                "{path} is left out as a duplicate: it has the same id as {}",
                first.get()
            )),
            Err(error) => loaded.warnings.push(format!("{error:#}")),
        }
    }
    loaded
}
