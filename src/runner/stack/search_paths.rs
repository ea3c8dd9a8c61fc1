//! Search paths and editable installs that lead into the user's working tree would make every commit
//! run that tree's code. The same folders of the commit's checkout go in front of them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::python;

const VARIABLES: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "PYTHONPATH"];

/// Each folder of `checkout` that must be searched first, with the variable that lists it.
pub fn of_checkout(
    tree: &Path,
    checkout: &Path,
    package_folders: &[PathBuf],
) -> Result<Vec<(String, PathBuf)>> {
    let own = |path: &Path| {
        let own = checkout.join(path.canonicalize().ok()?.strip_prefix(tree).ok()?);
        own.is_dir().then(|| own.components().collect::<PathBuf>())
    };
    let mut folders = Vec::new();
    for name in VARIABLES {
        let list = env::var_os(name).unwrap_or_default();
        let absolute = env::split_paths(&list).filter(|path| path.is_absolute());
        folders.extend(absolute.filter_map(|path| Some((name.into(), own(&path)?))));
    }
    for file in python::entries(package_folders).sorted() {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_import_hook = name.contains("editable") && name.ends_with(".py");
        if !is_import_hook && !name.ends_with(".pth") {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap_or_default();
        let paths = text.split(['\n', '\'', '"']).map(Path::new).filter(|path| path.is_absolute());
        // A path file lists folders to search, and a hook the packages themselves.
        let searched = paths.filter_map(|it| if is_import_hook { it.parent() } else { Some(it) });
        let found = searched.filter_map(own).collect_vec();
        // Only the hook of setuptools lets `PYTHONPATH` come first.
        ensure!(
            found.is_empty() || !is_import_hook || name.starts_with("__editable__"),
            "{} makes Python import from {}, so every commit would run that code: give each its own \
             environment, with --build 'python3 -m venv $HIPSIGHT_PREFIX && $HIPSIGHT_PREFIX/bin/pip \
             install .'",
            file.display(),
            tree.display()
        );
        folders.extend(found.into_iter().map(|folder| ("PYTHONPATH".into(), folder)));
    }
    Ok(folders.into_iter().unique().collect())
}
