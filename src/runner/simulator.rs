//! Running workers under rocjitsu, AMD's GPU simulator.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use tempfile::TempDir;

use super::process::Launcher;
use crate::bundle::read_text;

pub struct Simulator {
    config: Map<String, Value>,
    /// For copies of the configuration with other thread counts.
    folder: TempDir,
}

impl Simulator {
    pub fn new(path: &Path) -> Result<Self> {
        let config = read_text(path).and_then(|text| Ok(serde_json::from_str(&text)?));
        let config = config.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { config, folder: tempfile::tempdir()? })
    }

    /// `launcher`, inside a simulator with this many threads.
    pub fn around(&self, launcher: &Launcher, threads: usize) -> Result<Launcher> {
        let mut config = self.config.clone();
        config.insert("num_threads".into(), threads.into());
        let path = self.folder.path().join(format!("threads-{threads}.json"));
        fs::write(&path, serde_json::to_string_pretty(&config)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
        let words = ["rocjitsu", "--config", &path.to_string_lossy(), "--"].map(String::from);
        Ok(Launcher { wrap: [&words, &launcher.wrap[..]].concat(), ..launcher.clone() })
    }
}
