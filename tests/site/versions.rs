//! What the pages of versions say.

use serde_json::{Value, json};

use crate::reader::{assert_says, built, night, on_host, words};
use crate::results_fixture::{And, check, time};

fn on_version(index: usize, version: &str, value: f64) -> Value {
    night(index, [time("s/a", value)])
        .and(json!({"runtime": {"platform": "rocm", "version": version}}))
}

/// A run on each night, of these versions and figures.
fn nightly<'a>(runs: impl IntoIterator<Item = (&'a str, f64)>) -> Vec<Value> {
    runs.into_iter()
        .enumerate()
        .map(|(at, (version, value))| on_version(at, version, value))
        .collect()
}

fn summary(runs: impl IntoIterator<Item = Value>) -> String {
    words(&built(runs), "versions.html")
}

#[test]
fn a_change_on_any_host_is_found() {
    let steady = nightly([("7.0", 10.0), ("7.1", 10.0), ("7.2", 10.0)]);
    let slowed = nightly([("7.1", 20.0), ("7.2", 26.0)]);
    let runs = steady.into_iter().map(|run| on_host("ash", run));
    let page = summary(runs.chain(slowed.into_iter().map(|run| on_host("elm", run))));
    assert_says(&page, &["became 30% slower at ROCm 7.2 on elm"]);
    assert!(!page.contains("hosts differ"));
}

#[test]
fn a_check_that_fails_in_some_runs_has_not_passed() {
    let run = |(index, (version, status))| {
        on_version(index, version, 10.0).and(json!({"results": [check("s/a", status)]}))
    };
    let states = [("7.1", "ok"), ("7.2", "ok"), ("7.2", "failed"), ("7.2", "ok")];
    let fixture = built(states.into_iter().enumerate().map(run));
    assert_says(
        &words(&fixture, "versions/"),
        &["broke at ROCm 7.2, in 1 of 3 runs", "passed failed in 1 of 3 runs"],
    );
}

#[test]
fn a_check_that_begins_to_fail_late_in_a_version_is_shown_but_not_put_down_to_it() {
    let mut runs = nightly([[("7.1", 10.0); 6], [("7.2", 10.0); 6]].concat());
    runs[11]["results"] = json!([check("s/a", "failed")]);
    let page = summary(runs);
    assert_says(&page, &["Some cases fail", "1 case fails in some or all runs of ROCm 7.2"]);
    assert!(!page.contains("broke at"));
}

#[test]
fn a_change_in_the_middle_of_a_version_is_not_put_down_to_it() {
    let levels = [
        [("7.1", 10.0); 4],
        [("7.2", 10.0); 4],
        [("7.2", 13.0); 4],
        [("7.2", 13.0); 4],
        [("7.3", 13.0); 4],
    ];
    let mut runs = nightly(levels.concat());
    assert_says(&summary(runs.clone()), &["No result is found to change with the version"]);
    runs[8..].iter_mut().for_each(|run| run["environment"] = json!({"os.kernel": "6.9.0"}));
    let phrases = [
        "No result is found to change with the version",
        "Among the runs of ROCm 7.2, os.kernel changed",
    ];
    assert_says(&summary(runs), &phrases);
}

#[test]
fn a_fact_that_a_newer_hipsight_records_is_no_change_of_machine() {
    let runs = nightly([[("7.1", 10.0); 4], [("7.2", 13.0); 4]].concat());
    let before = summary(runs.clone());
    assert_says(&before, &["became 30% slower at ROCm 7.2"]);
    for first in [4, 6] {
        let mut runs = runs.clone();
        runs[first..]
            .iter_mut()
            .for_each(|run| run["environment"]["link.max_width"] = json!("x16"));
        assert_eq!(summary(runs), before);
    }
}

#[test]
fn the_version_that_fixed_a_regression_is_named() {
    let runs = [[("7.0", 10.0); 4], [("7.1", 13.0); 4], [("7.2", 10.0); 4]].concat();
    let fixture = built(nightly(runs));
    assert_says(
        &words(&fixture, "versions.html"),
        &["slower at ROCm 7.1", "It is fixed in ROCm 7.2."],
    );
    let undone = "It is fixed on 2026-01-09, with runtime.version from 7.1 to 7.2.";
    assert_says(&words(&fixture, "history/"), &[undone]);
}

#[test]
fn a_range_is_given_where_the_version_cannot_be_told() {
    let slowed = nightly([("7.0", 10.0), ("7.2", 13.0)]).into_iter().map(|run| on_host("ash", run));
    let others = nightly([("7.1", 10.0), ("7.3", 10.0)]).into_iter().map(|run| on_host("elm", run));
    assert_says(
        &summary(slowed.chain(others)),
        &["slower at a version from ROCm 7.1 to 7.2 on ash"],
    );
}

#[test]
fn builds_of_one_version_are_points_in_their_order_with_the_user_s_facts() {
    let builds = [("7.15.0", 13.0), ("7.15.0a20260716", 13.0), ("7.15.0a20260709", 10.0)];
    let run = |(index, (build, value)): (usize, (&str, f64))| {
        let runtime = json!({"platform": "rocm", "version": "7.15.0", "build": build});
        on_version(index, "", value)
            .and(json!({"runtime": runtime, "environment": {"meta.commit": index.to_string()}}))
    };
    let fixture = built(builds.into_iter().enumerate().map(run));
    let phrases = [
        "slower at ROCm 7.15.0a20260716",
        "meta.commit from 2 to 1",
        "7.15.0a20260709 7.15.0a20260716 7.15.0 ",
    ];
    assert_says(&words(&fixture, "versions/"), &phrases);
}

#[test]
fn a_new_method_is_not_put_down_to_a_version() {
    let mut runs = nightly([("7.1", 10.0), ("7.2", 20.0)]);
    runs[1]["results"][0]["revision"] = json!(2);
    let page = summary(runs);
    assert_says(&page, &["The method of 1 result changed"]);
    assert!(!page.contains("slower"));
}

#[test]
fn the_first_version_that_changed_is_named_and_a_local_build_stands_for_none() {
    let local = json!({"runtime": {"platform": "rocm", "version": "7.2", "local_build": true}});
    let runs = [("10.0", 12.0), ("7.14", 12.0), ("7.2", 10.0), ("7.2", 10.0), ("6.4", 10.0)];
    let runs =
        runs.into_iter().enumerate().map(|(index, (name, value))| on_version(index, name, value));
    let page = words(&built(runs.chain([on_version(9, "", 50.0).and(local)])), "versions.html");
    assert_says(&page, &["became 20% slower at ROCm 7.14", "ROCm 7.2 node7 2", "locally built"]);
    assert!(!page.contains("hosts differ"));
}

#[test]
fn versions_say_when_hosts_differ_and_keep_simulated_runs_apart() {
    let simulated = json!({"source": {"kind": "simulated"}});
    let fixture = built([
        on_version(0, "7.1", 10.0),
        on_version(1, "7.2", 10.0).and(json!({"host": "node8"})),
        on_version(2, "6.4", 900.0).and(simulated.clone()),
        on_version(3, "7.2", 900.0).and(simulated),
    ]);
    let phrases =
        ["The hosts differ too", "These runs are simulated", "No result is found to change"];
    assert_says(&words(&fixture, "versions.html"), &phrases);
}

#[test]
fn versions_of_one_round_do_not_pass_for_unchanged() {
    let once = |index, version, value| {
        let result = time("s/a", value).and(json!({"rounds": [[value]]}));
        on_version(index, version, value).and(json!({"results": [result]}))
    };
    let page = words(&built([once(0, "7.1", 10.0), once(1, "7.2", 20.0)]), "versions.html");
    assert_says(&page, &["No figure has the rounds for a verdict"]);
    assert!(!page.contains("No result is found"));
}

#[test]
fn a_regression_that_undoes_an_earlier_version_s_gain_is_named() {
    let runs = [on_version(0, "7.0", 10.0), on_version(1, "7.1", 5.0), on_version(2, "7.2", 10.0)];
    let fixture = built(runs);
    assert_says(&words(&fixture, "versions.html"), &["became 100% slower at ROCm 7.2"]);
    assert_says(&words(&fixture, "versions/"), &["7.1: improved 7.2: regressed"]);
}

#[test]
fn an_experiment_s_variable_is_not_blamed_on_the_version() {
    let variant = |(index, value): (usize, f64)| {
        let experiment = json!({"id": "e", "index": index, "variant": format!("Q={index}")});
        let environment = json!({"os.kernel": "6.8.0", "env.Q": index.to_string()});
        on_version(1 + index, "7.2", value)
            .and(json!({"experiment": experiment, "environment": environment}))
    };
    let mut runs = vec![on_version(0, "7.1", 10.0), variant((0, 20.0)), variant((1, 10.0))];
    assert_says(&words(&built(runs.clone()), "versions.html"), &["env.Q changed too"]);
    runs.push(on_version(3, "7.2", 10.0));
    let page = words(&built(runs), "versions.html");
    assert_says(&page, &["No result is found to change", "ROCm 7.2 node7 1"]);
}
