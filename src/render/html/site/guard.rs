//! Keeps a mistaken `--results` from emptying a site, or from reading a site's files as runs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::address::{CHANGES, PROBLEMS, RUNS};
use super::model::Site;
use super::output::{LIST, exists};
use crate::wording::label;

/// The copies are replaced and removed by a build, so they must never be the only bundles.
pub fn refuse_own_copies(results: &Path, out: &Path) -> Result<()> {
    let copies = out.join(RUNS).canonicalize().ok().filter(|_| exists(out));
    let is_inside = results.canonicalize().ok().zip(copies).is_some_and(|(a, b)| a.starts_with(b));
    ensure!(
        !is_inside,
        "{} holds the site's own copies: name the folder of stored runs",
        results.display()
    );
    Ok(())
}

/// The slugs of the runs that the site in `out` shows.
pub fn shown_runs(out: &Path) -> Vec<String> {
    let files = fs::read_dir(out.join(RUNS)).into_iter().flatten().flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    // Every run has a script for the Compare page, whether or not it has a page of its own.
    names.filter_map(|name| Some(name.strip_suffix(".js")?.into())).collect()
}

/// Refuses a build that would drop more than half of the runs that the site in `out` shows.
pub fn refuse_shrinking(site: &Site, results: &Path, out: &Path) -> Result<()> {
    let shown = shown_runs(out);
    let kept: HashSet<&str> = site.runs.iter().map(|run| run.slug.as_str()).collect();
    let dropped = shown.iter().filter(|slug| !kept.contains(slug.as_str())).count();
    let state = if results.is_dir() { "lacks" } else { "is not a folder, and so lacks" };
    ensure!(
        dropped * 2 <= shown.len() || !exists(out),
        "{} {state} {dropped} of the {} that the site in {} shows, so the site is left as it is. \
         Check --results, or use `hipsight site --allow-shrink` to drop them",
        results.display(),
        label::count(shown.len(), "run"),
        out.display()
    );
    Ok(())
}

/// Whether `path`, which was found under `results`, is JSON that a site there has written. The
/// bundles of a site that is itself named as `results` are runs.
pub fn is_copy(path: &Path, results: &Path) -> bool {
    let is_site = |folder: &Path| folder.join(LIST).exists();
    let Some(folder) = path.parent() else { return false };
    match folder.parent().filter(|_| folder.ends_with(RUNS)) {
        Some(site) => site != results && site.starts_with(results) && is_site(site),
        None => (path.ends_with(CHANGES) || path.ends_with(PROBLEMS)) && is_site(folder),
    }
}

/// Where under `results` the site that is being built keeps its JSON, if it lies there.
pub fn own_copies(results: &Path, out: &Path) -> Vec<PathBuf> {
    let (Ok(whole), Ok(out)) = (results.canonicalize(), out.canonicalize()) else {
        return Vec::new();
    };
    let Ok(inside) = out.strip_prefix(whole) else { return Vec::new() };
    [RUNS, CHANGES, PROBLEMS].map(|name| results.join(inside).join(name)).into()
}
