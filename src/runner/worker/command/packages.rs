//! The Python and conda packages that a command can use, from the names of their metadata files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::bundle::keys::{CONDA_BUILD, PACKAGE};
use crate::environment::Facts;

const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

/// Of these `environments`, of the folders on `python_path`, and of wherever the mapped `files` lie.
/// Of two versions of a package, the one that Python would find first counts.
pub fn facts<'a>(
    python_path: Vec<PathBuf>,
    environments: &'a [PathBuf],
    files: impl Iterator<Item = &'a PathBuf> + Clone,
) -> Facts {
    let holds_packages = |folder: &&Path| PACKAGE_FOLDERS.iter().any(|name| folder.ends_with(name));
    let mapped = files.clone().filter_map(|file| file.ancestors().find(holds_packages));
    let conda = environments
        .iter()
        .chain(files)
        .filter_map(|path| conda_prefix(path))
        .unique()
        .collect_vec();
    let prefixes = environments.iter().map(PathBuf::as_path).chain(conda.iter().copied());
    let folders = python_path.into_iter().chain(prefixes.flat_map(package_folders));

    let mut facts = BTreeMap::new();
    let mut add = |prefix, name: &str, value: &str| {
        facts.entry(format!("{prefix}{name}")).or_insert_with(|| value.to_owned());
    };
    for folder in folders.chain(mapped.map(PathBuf::from)).unique() {
        for file in names_in(&folder) {
            let stem = file.strip_suffix(".dist-info").or(file.strip_suffix(".egg-info"));
            if let Some((name, version)) = stem.and_then(|stem| stem.split('-').next_tuple()) {
                add(PACKAGE, &name.to_lowercase().replace(['_', '.'], "-"), version);
            }
        }
    }
    for file in conda.iter().flat_map(|prefix| names_in(&prefix.join("conda-meta"))) {
        let parts = file.strip_suffix(".json").and_then(|stem| stem.rsplitn(3, '-').next_tuple());
        if let Some((build, version, name)) = parts {
            add(PACKAGE, name, version);
            add(CONDA_BUILD, name, build);
        }
    }
    facts
}

/// The conda environment that `path` is, or lies in.
pub fn conda_prefix(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join("conda-meta").is_dir())
}

fn package_folders(prefix: &Path) -> Vec<PathBuf> {
    let libraries = ["local/lib", "lib", "lib64"].map(|name| prefix.join(name));
    let pythons = libraries.iter().flat_map(|library| {
        let names = names_in(library).into_iter().filter(|name| name.starts_with("python"));
        names.map(|name| library.join(name))
    });
    pythons.cartesian_product(PACKAGE_FOLDERS).map(|(python, name)| python.join(name)).collect()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).sorted().collect()
}
