//! A scratch folder to import into, and the bundles that end up in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::TempDir;

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(name: &str) -> String {
    fs::read_to_string(in_project("tests/import/fixtures").join(name)).unwrap()
}

/// The one bundle that a file's contents give.
pub fn import(contents: impl AsRef<[u8]>) -> Bundle {
    let folder = Folder::new();
    folder.write("file", contents).import(&["file"]).success();
    folder.bundle()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path().join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn hipsight(&self, command: &str) -> Command {
        let mut hipsight = Command::new(env!("CARGO_BIN_EXE_hipsight"));
        hipsight.current_dir(self.path()).arg(command);
        hipsight
    }

    pub fn import(&self, args: &[&str]) -> Assert {
        self.hipsight("import").args(args).assert()
    }

    pub fn bundles(&self) -> Vec<Bundle> {
        Bundle::all_in(&self.path().join("results"))
    }

    pub fn bundle(&self) -> Bundle {
        let mut bundles = self.bundles();
        assert_eq!(bundles.len(), 1, "{bundles:#?}");
        bundles.remove(0)
    }
}

#[derive(Debug, PartialEq)]
pub struct Bundle {
    pub json: Value,
    pub results: BTreeMap<String, Value>,
}

impl Bundle {
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let files = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        files.filter(|path| path.is_file()).map(|path| Self::read(&path)).collect()
    }

    fn read(path: &Path) -> Self {
        let json: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let results = json["results"].as_array().unwrap().iter();
        let results = results.map(|result| (id(result), result.clone())).collect();
        Self { json, results }
    }

    pub fn result(&self, id: &str) -> &Value {
        self.results.get(id).unwrap_or_else(|| panic!("no {id} in {:#?}", self.results.keys()))
    }

    pub fn rounds(&self, id: &str) -> Vec<Vec<f64>> {
        serde_json::from_value(self.result(id)["rounds"].clone()).unwrap()
    }

    pub fn is_partial(&self) -> bool {
        self.json["run"]["partial"] == true
    }

    pub fn notes(&self) -> String {
        self.json["notes"].to_string()
    }
}

fn id(result: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let params = result["params"].as_object().into_iter().flatten();
    let params: Vec<_> = params.map(|(key, value)| format!("{key}={}", text(value))).collect();
    let params = if params.is_empty() { String::new() } else { format!("[{}]", params.join(",")) };
    format!("{}/{}{params}", text(&result["suite"]), text(&result["name"]))
}
