//! Reading a built site, and a history to build one from.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta};
use regex::Regex;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::results_fixture::{And, ResultsFixture, run, time};

/// The run `n007` on the seventh night.
pub fn night(night: usize, results: impl IntoIterator<Item = Value>) -> Value {
    let first = DateTime::parse_from_rfc3339("2026-01-01T02:00:00Z").unwrap();
    let started = (first + TimeDelta::days(night as i64)).to_rfc3339();
    run(&format!("n{night:03}"), 1, results).and(json!({"started": started}))
}

/// Nightly runs of one metric, `s/a`, which wobbles by up to 0.4% around `level(night)`.
pub fn nights(count: usize, level: impl Fn(usize) -> f64) -> Vec<Value> {
    let value = |index: usize| level(index) * (1.0 + (index * 7 % 5) as f64 / 1000.0);
    (0..count).map(|index| night(index, [time("s/a", value(index))])).collect()
}

/// With the site of `runs` built.
pub fn built(runs: impl IntoIterator<Item = Value>) -> ResultsFixture {
    let fixture = ResultsFixture::with(runs);
    fixture.run("site").success();
    fixture
}

/// Every file under `folder` but the cache, which no page depends on.
pub fn files(folder: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != "cache");
    let read = |path: &Path| {
        let name = path.strip_prefix(folder).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap())
    };
    files.map(|entry| read(entry.path())).collect()
}

/// Asserts that `site/` is what a first build with these flags would write.
#[track_caller]
pub fn assert_current(fixture: &ResultsFixture, flags: &str) {
    fixture.run(&format!("site --out fresh {flags}")).success();
    let [site, fresh] = ["site", "fresh"].map(|name| files(&fixture.path(name)));
    assert_eq!(Vec::from_iter(site.keys()), Vec::from_iter(fresh.keys()));
    let differing = Vec::from_iter(site.keys().filter(|name| site[*name] != fresh[*name]));
    assert!(differing.is_empty(), "{differing:?}");
    fs::remove_dir_all(fixture.path("fresh")).unwrap();
}

/// What a reader sees of the one page whose path starts with `start`.
#[track_caller]
pub fn words(fixture: &ResultsFixture, start: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(<style>.*?</style>|<script .*?</script>|<[^>]*>|\s)+").unwrap()
    });
    let mut pages = files(&fixture.path("site"));
    pages.retain(|path, _| path.starts_with(start) && path.ends_with(".html"));
    assert_eq!(pages.len(), 1, "pages that start with {start}");
    MARKUP.replace_all(&pages.into_values().collect::<String>(), " ").replace("&#39;", "'")
}

pub fn changes(fixture: &ResultsFixture) -> Vec<Value> {
    serde_json::from_str(&fixture.read("site/changes.json")).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}

/// `run` as `host` would have made it, under an id of its own.
pub fn on_host(host: &str, run: Value) -> Value {
    let id = format!("{host}-{}", run["id"].as_str().unwrap());
    run.and(json!({"id": id, "host": host}))
}

/// The run of one of the eight GPUs in each host of a fleet of MI300X.
pub fn of_gpu(index: usize, run: Value) -> Value {
    let device = json!({"name": "MI300X", "index": index % 8, "pci_address": format!("0{}:00.0", index % 8)});
    let id = format!("gpu{index}-{}", run["id"].as_str().unwrap());
    run.and(json!({"id": id, "host": format!("node{}", index / 8), "device": device}))
}

pub fn rate(id: &str, params: Value, value: f64) -> Value {
    time(id, value).and(json!({"unit": "GB/s", "better": "higher", "params": params}))
}

/// A headline figure that crosses the PCIe link.
pub fn upload(value: f64) -> Value {
    rate("pcie/h2d_async", json!({"bytes": 1 << 28}), value).and(json!({"ceiling": 63}))
}

/// The JSON of `check`, whose exit status must fit it.
#[track_caller]
pub fn checked(fixture: &ResultsFixture, flags: &str) -> Value {
    let output = fixture.run(&format!("check --format json {flags}")).get_output().clone();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let statuses = ["ok", "problems", "cannot_judge"];
    assert_eq!(report["status"], statuses[output.status.code().unwrap() as usize]);
    report
}

/// The open problems, each as `KIND METRIC HOSTS RUN`, with `-` for what does not apply.
#[track_caller]
pub fn problems(fixture: &ResultsFixture, flags: &str) -> Vec<String> {
    let line = |problem: &Value| {
        let text = |key: &str| problem[key].as_str().unwrap_or("-");
        let hosts = problem["hosts"].as_array().unwrap().iter().map(|host| host.as_str().unwrap());
        let hosts = Vec::from_iter(hosts).join(",");
        format!("{} {} {hosts} {}", text("kind"), text("metric"), text("run"))
    };
    checked(fixture, flags)["problems"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
pub fn problems_of(runs: impl IntoIterator<Item = Value>) -> Vec<String> {
    problems(&ResultsFixture::with(runs), "")
}

#[track_caller]
pub fn assert_sound(runs: impl IntoIterator<Item = Value>) {
    let report = checked(&ResultsFixture::with(runs), "");
    assert_eq!(report["status"], "ok", "{report:#}");
}
