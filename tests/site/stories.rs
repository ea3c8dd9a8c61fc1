//! Histories with more to them than one step: several, a creep that goes on, or a new method.

use serde_json::{Value, json};

use crate::changes::{on_version, report};
use crate::reader::{assert_says, built, checked, nights, words};
use crate::results_fixture::ResultsFixture;

/// Five nights on each version.
fn stairs(levels: &[f64]) -> Vec<Value> {
    let runs = nights(5 * levels.len(), |night| levels[night / 5]).into_iter().enumerate();
    runs.map(|(night, run)| on_version(run, night / 5)).collect()
}

/// The entry that `check` prints for the worst problem of `runs`.
fn entry(runs: Vec<Value>) -> String {
    let output = ResultsFixture::with(runs).run("check").code(1).get_output().stdout.clone();
    let text = String::from_utf8(output).unwrap();
    text[text.find("[[accept]]").unwrap()..].into()
}

fn checked_with(runs: Vec<Value>, settings: &str) -> Value {
    let fixture = ResultsFixture::with(runs);
    fixture.write("hipsight.toml", settings);
    checked(&fixture, "")
}

#[test]
fn a_creep_is_accepted_as_it_stands() {
    let creep = |count| nights(count, |night| 10.0 * 1.015f64.powi(night as i32));
    let early = entry(creep(12));
    for (count, status) in [(12, "ok"), (22, "ok"), (32, "problems")] {
        assert_eq!(checked_with(creep(count), &early)["status"], status, "{count} nights");
    }
    assert_eq!(checked_with(creep(32), &entry(creep(32)))["status"], "ok");
}

#[test]
fn a_creep_has_one_start() {
    let runs = nights(24, |night| 10.0 * 1.006f64.powi(night as i32));
    let fixture = ResultsFixture::with(runs.clone());
    let check = checked(&fixture, "");
    let first: usize = check["problems"][0]["run"].as_str().unwrap()[1..].parse().unwrap();
    assert_says(&report(&fixture, &runs), &[&format!("gradually from 2026-01-{:02}", first + 1)]);
}

#[test]
fn each_step_has_its_own_figure_and_command() {
    let runs = stairs(&[10.0, 13.0, 20.0]);
    let fixture = built(runs.clone());
    let ticket = [
        "became 100% slower on node7",
        "became 30% slower on 2026-01-06",
        "runtime.version from 7.1 to 7.2",
        "The step of 2026-01-11 is +54%",
        "OLD is the folder of ROCm 7.0, and NEW that of ROCm 7.1",
        "OLD is the folder of ROCm 7.1, and NEW that of ROCm 7.2",
    ];
    assert_says(&words(&fixture, "problems/"), &ticket);
    let titles = ["30% slower, from 10.0 µs to 13.0 µs.</title>", "13.0 µs to 20.0 µs.</title>"];
    assert_says(&fixture.read("site/feed.xml"), &titles);
    let total = "S a is 100% slower on ROCm 7.2 than on ROCm 7.0";
    assert_says(&report(&fixture, &runs), &[total, "2 steps: 30% at ROCm 7.1", "54% at ROCm 7.2"]);
    assert_eq!(checked_with(runs.clone(), &entry(runs))["status"], "ok");

    let id = checked(&fixture, "")["problems"][0]["id"].as_str().unwrap().to_owned();
    let output = fixture.run(&format!("report --problem {id} --redact -o r.html")).success();
    let warnings = String::from_utf8_lossy(&output.get_output().stderr).into_owned();
    assert!(!["became", "slower", "µs"].iter().any(|it| warnings.contains(it)), "{warnings}");
}

#[test]
fn an_accepted_problem_keeps_its_id_after_a_further_step() {
    let first = entry(stairs(&[10.0, 13.0]));
    let [before, after] =
        [&[10.0, 13.0][..], &[10.0, 13.0, 20.0]].map(|levels| checked_with(stairs(levels), &first));
    assert_eq!(after["accepted"][0]["id"], before["accepted"][0]["id"]);
    assert_eq!(after["problems"][0]["run"], "n010");
    assert_ne!(after["problems"][0]["id"], after["accepted"][0]["id"]);
}

#[test]
fn lesser_blips_that_keep_coming_are_watched() {
    let check = checked_with(nights(20, |night| [10.0, 15.0][night % 2]), "");
    assert_eq!(check["status"], "ok");
    let summary = check["watched"][0]["summary"].as_str().unwrap();
    assert_says(summary, &["50% slower in 5 of the last 10 runs"]);
}

#[test]
fn a_far_slower_new_method_is_watched_until_somebody_has_looked() {
    let mut runs = nights(16, |night| if night < 6 { 10.0 } else { 50.0 });
    runs[6..].iter_mut().for_each(|run| run["results"][0]["revision"] = json!(2));
    let watched = |settings| checked_with(runs.clone(), settings)["watched"].clone();
    assert_says(watched("")[0]["summary"].as_str().unwrap(), &["slower", "Its method changed"]);
    assert_eq!(watched("[[baseline]]\nrun = 'n002'")[0]["run"], "n006");
    assert_eq!(watched("[[baseline]]\nrun = 'n008'"), json!([]));
    assert_eq!(watched("[[accept]]\nmetric = 's/a'\nrun = 'n006'\nreason = 'r'"), json!([]));
}

#[test]
fn a_gradual_recovery_is_dated_at_its_end() {
    let level =
        |night: usize| if night < 5 { 10.0 } else { (28.0 - night as f64).clamp(10.0, 20.0) };
    let runs = nights(22, level);
    let summary = report(&ResultsFixture::with(runs.clone()), &runs);
    let ends = ["fixed at 2026-01-19", "fixed at 2026-01-20"];
    assert!(ends.iter().any(|end| summary.contains(end)), "{summary}");
}

#[test]
fn a_blip_is_told_as_over() {
    let runs = nights(4, |night| if night == 2 { 20.0 } else { 10.0 });
    let fixture = built(runs.clone());
    let headline = "slower at 2026-01-03 02:00 than at 2026-01-02 02:00, but that is over.";
    assert_says(&report(&fixture, &runs), &["S a was", headline]);
    assert_says(&fixture.read("site/feed.xml"), &["Now over: S a became"]);
}
