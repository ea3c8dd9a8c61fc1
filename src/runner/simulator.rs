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

    /// The likely cause and the fix, when a worker has crashed or hung with this many threads.
    pub fn crash_advice(&self, threads: usize) -> Option<&'static str> {
        (threads > 1 && !self.config.values().any(has_io_die)).then_some(
            "with more than one thread, rocjitsu needs a configuration that has a component of \
             type `iod`, such as its gfx942_cdna3.json",
        )
    }
}

fn has_io_die(value: &Value) -> bool {
    match value {
        Value::Object(fields) => value["type"] == "iod" || fields.values().any(has_io_die),
        Value::Array(items) => items.iter().any(has_io_die),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn simulator(component: &str) -> Simulator {
        let file = tempfile::NamedTempFile::new().unwrap();
        let root = json!({"type": "soc", "children": [{"name": "iod", "type": component}]});
        fs::write(&file, json!({"topology": {"root": root}}).to_string()).unwrap();
        Simulator::new(file.path()).unwrap()
    }

    #[test]
    fn only_several_threads_without_an_io_die_get_the_advice() {
        assert!(simulator("xcd").crash_advice(2).unwrap().contains("gfx942_cdna3.json"));
        assert_eq!(simulator("xcd").crash_advice(1), None);
        assert_eq!(simulator("iod").crash_advice(2), None);
    }
}
