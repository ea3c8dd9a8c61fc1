//! A scratch folder with a release's files in it, and the comparison with what was recorded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{FOLDER, runs};

const RECORD: &str = "RECORD_RELEASE";

pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// The files under `folder`, as sorted paths relative to it.
pub fn files_in(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().strip_prefix(folder).unwrap().display().to_string())
        .collect()
}

/// Requires every line of `recorded/NAME` to be among the `observed` ones.
#[track_caller]
pub fn assert_kept(name: &str, observed: impl IntoIterator<Item = String>) {
    let path = in_tests(FOLDER).join("recorded").join(name);
    let observed = BTreeSet::from_iter(observed);
    if env::var_os(RECORD).is_some() {
        fs::write(&path, Vec::from_iter(observed.clone()).join("\n") + "\n").unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    assert!(recorded.lines().count() > 1, "{name} records nothing");
    let lost: Vec<&str> = recorded.lines().filter(|line| !observed.contains(*line)).collect();
    assert!(lost.is_empty(), "these lines of {name} no longer hold: {lost:#?}");
}

pub struct ReleaseFixture(TempDir);

impl ReleaseFixture {
    /// Holds a copy of `stored/`, with the made-up runs added to its `results/`.
    pub fn new() -> Self {
        let fixture = Self(TempDir::new().unwrap());
        fs::create_dir(fixture.path("results")).unwrap();
        let stored = in_tests(FOLDER).join("stored");
        for file in files_in(&stored) {
            fs::copy(stored.join(&file), fixture.path(&file)).unwrap();
        }
        for (index, run) in runs::all().iter().enumerate() {
            fs::write(fixture.path(&format!("results/{index}.json")), run.to_string()).unwrap();
        }
        fs::write(fixture.path("simulator.json"), "{}").unwrap();
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would, and `FIXTURES` is the folder of the importers' fixtures.
    pub fn run(&self, line: &str) -> Output {
        let fixtures = in_tests("import/fixtures").display().to_string();
        let words = shlex::split(line).unwrap();
        Command::new(env::var_os(RECORD).unwrap_or(env!("CARGO_BIN_EXE_hipsight").into()))
            .current_dir(&self.0)
            .args(words.iter().map(|word| word.replace("FIXTURES", &fixtures)))
            .env("HIPSIGHT_SYSROOT", self.path("machine"))
            .env("HIPSIGHT_LOCK_DIR", self.0.path())
            .envs([("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")])
            .env("NO_COLOR", "1")
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn output(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{line} --format json"))).unwrap()
    }

    /// The cells under `columns` in each row of `show RUN --format csv`.
    pub fn shown(&self, run: &str, columns: &[&str]) -> Vec<String> {
        let text = self.output(&format!("show {run} --format csv"));
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().clone();
        let place = |column: &&str| header.iter().position(|name| name == *column).expect(column);
        let places: Vec<usize> = columns.iter().map(place).collect();
        let cells = |row: csv::StringRecord| {
            Vec::from_iter(places.iter().map(|place| &row[*place])).join(" ").trim().to_owned()
        };
        reader.records().map(Result::unwrap).map(cells).collect()
    }
}
