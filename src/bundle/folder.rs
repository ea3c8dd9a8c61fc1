//! Finding and loading the bundles of a results folder.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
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
/// Links are followed, except in a circle. Hidden folders and attachments are passed over.
pub fn find(results: &Path) -> Vec<PathBuf> {
    let passed_over = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_attachments = entry.file_type().is_dir() && name.ends_with(TRACE_SUFFIX);
        entry.depth() > 0 && (name.starts_with('.') || is_attachments)
    };
    WalkDir::new(results)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !passed_over(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .collect()
}

/// Reads every bundle under `results` in parallel, and holds on only to what `keep` makes of it.
///
/// A file that cannot be read is left out with a warning, as is a second file with the same id.
pub fn load<T: Send>(results: &Path, keep: impl Fn(&Path, Bundle) -> T + Sync) -> Loaded<T> {
    let paths = find(results);
    let read_one = |path: &PathBuf| {
        read(path).map(|bundle| (bundle.id.clone(), bundle.doubt(), keep(path, bundle)))
    };
    let outcomes: Vec<_> = paths.par_iter().map(read_one).collect();

    let mut loaded = Loaded { runs: Vec::new(), warnings: Vec::new() };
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
