//! The packages of the Python that a side would start.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::output_of;

/// When each file or folder was last written.
pub type WriteTimes = BTreeMap<PathBuf, (i64, i64)>;

/// Where the `python3` of `env`, or else the one on the path, looks for installed packages.
pub fn package_folders(env: Option<&Path>) -> Vec<PathBuf> {
    const LIST: &str = "import site; print(*site.getsitepackages(), \
        *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE), sep='\\n')";
    let own = env.map(|env| env.join("bin/python3")).filter(|python| python.exists());
    let mut python = Command::new(own.unwrap_or("python3".into()));
    let listed = output_of(python.args(["-B", "-c", LIST])).unwrap_or_default();
    listed.lines().map(PathBuf::from).collect()
}

/// The packages in `folders`, with their metadata and their path files.
pub fn entries(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).into_iter().flatten());
    entries.flatten().map(|entry| entry.path())
}

/// When each package was installed, by its metadata. Importing a package writes to its own folder.
pub fn install_times(folders: &[PathBuf]) -> WriteTimes {
    let is_metadata = |path: &PathBuf| {
        let endings = ["dist-info", "egg-info", "egg-link", "egg", "pth"];
        path.extension().is_some_and(|ending| endings.iter().any(|it| ending == *it))
    };
    entries(folders).filter(is_metadata).filter_map(write_time).collect()
}

pub fn write_time(path: PathBuf) -> Option<(PathBuf, (i64, i64))> {
    let metadata = fs::symlink_metadata(&path).ok()?;
    Some((path, (metadata.ctime(), metadata.ctime_nsec())))
}
