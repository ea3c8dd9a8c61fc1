//! A scratch folder to run hipsight in, and bundles to put there.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct ResultsFixture(TempDir);

impl ResultsFixture {
    /// With each of `runs` stored as `results/ID.json`.
    pub fn with(runs: impl IntoIterator<Item = Value>) -> Self {
        let fixture = Self(TempDir::new().unwrap());
        for run in runs {
            fixture
                .write(&format!("results/{}.json", run["id"].as_str().unwrap()), run.to_string());
        }
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would.
    pub fn run(&self, line: &str) -> Assert {
        self.command(line).env("NO_COLOR", "1").assert()
    }

    /// As on a terminal, where escape codes are passed on.
    pub fn run_in_colour(&self, line: &str) -> Assert {
        self.command(line).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").assert()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = cargo_bin_cmd!("hipsight");
        command.current_dir(&self.0).env("COLUMNS", "80").args(shlex::split(line).unwrap());
        command
    }

    #[track_caller]
    pub fn output(&self, line: &str) -> String {
        String::from_utf8(self.run(line).success().get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{line} --format json"))).unwrap()
    }

    /// Asserts exit status 2, and a message that holds `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &str) {
        self.run(line).code(2).stderr(predicates::str::contains(words));
    }
}

/// A measured run on `day` of January.
pub fn run(id: &str, day: u32, results: impl IntoIterator<Item = Value>) -> Value {
    json!({
        "schema": 1, "id": id, "started": format!("2026-01-{day:02}T10:00:00Z"), "host": "node7",
        "source": {"kind": "measured"},
        "device": {"name": "AMD Instinct MI300X", "arch": "gfx942"},
        "runtime": {"platform": "rocm", "version": "7.1"},
        "environment": {"os.kernel": "6.8.0", "reading.temperature": day.to_string()},
        "results": Value::from_iter(results),
    })
}

/// Seven rounds within 1% of `value`.
pub fn time(id: &str, value: f64) -> Value {
    let rounds = [990.0, 995.0, 998.0, 1000.0, 1002.0, 1005.0, 1010.0].map(|x| [value * x / 1e3]);
    check(id, "ok").and(json!({"unit": "us", "better": "lower", "rounds": rounds}))
}

pub fn check(id: &str, status: &str) -> Value {
    let (suite, name) = id.split_once('/').unwrap();
    let reason = (status != "ok").then(|| format!("it {status}"));
    json!({"suite": suite, "name": name, "status": status, "reason": reason})
}

pub trait And {
    /// The same object with these members set.
    fn and(self, members: Value) -> Value;
}

impl And for Value {
    fn and(mut self, members: Value) -> Value {
        self.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        self
    }
}
