//! The files in which Linux describes the machine.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// `/sys`, `/proc` and `/dev`, below `HIPSIGHT_SYSROOT` where that is set.
#[derive(Clone)]
pub struct System {
    root: PathBuf,
}

impl System {
    pub fn current() -> Self {
        Self::at(env::var_os("HIPSIGHT_SYSROOT").unwrap_or_else(|| "/".into()))
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn read(&self, relative: &str) -> Option<String> {
        read(&self.path(relative))
    }

    /// The value of a `name: value` line, as in `/proc/cpuinfo` and `/proc/meminfo`.
    pub fn field(&self, relative: &str, name: &str) -> Option<String> {
        let text = self.read(relative)?;
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
    }
}

/// A file's trimmed text, unless it is one of the ways in which drivers say "unknown".
pub fn read(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let unknown = ["", "4294967295", "18446744073709551615", "Unknown", "N/A"];
    Some(text.trim()).filter(|text| !unknown.contains(text)).map(str::to_owned)
}

pub fn number(path: &Path) -> Option<f64> {
    read(path)?.split_whitespace().next()?.parse().ok()
}

/// What a folder holds, in name order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
