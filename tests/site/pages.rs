//! What the pages of runs, devices, versions and fleets say.

use serde_json::{Value, json};

use crate::reader::{assert_says, built, files, night, words};
use crate::results_fixture::{And, time};

fn rate(id: &str, params: Value, value: f64) -> Value {
    time(id, value).and(json!({"unit": "GB/s", "better": "higher", "params": params}))
}

fn upload(value: f64) -> Value {
    rate("pcie/h2d_async", json!({"bytes": 1 << 28}), value).and(json!({"ceiling": 63}))
}

fn on_version(index: usize, version: &str, value: f64) -> Value {
    night(index, [time("s/a", value)])
        .and(json!({"runtime": {"platform": "rocm", "version": version}}))
}

#[test]
fn a_run_shows_every_figure_that_the_reference_programs_print() {
    let with = |id, params: &Value, value| time(id, value).and(json!({"params": params}));
    let (size, graph) = (json!({"bytes": 2_459_136}), json!({"graph": "graph_3"}));
    let copy = |method| json!({"direction": "d2d", "pattern": "base", "bytes": 4096, "copies": 4096, "method": method});
    let calls = Vec::from_iter((0..100).map(|index| if index < 90 { 7.0 } else { 17.0 }));
    let fixture = built([night(
        0,
        [
            rate("pcie/h2d_sync", size.clone(), 34.4),
            rate("pcie/h2d_async", size.clone(), 38.6).and(json!({"ceiling": 63})),
            with("pcie/h2d_single", &size, 70.0),
            rate("pcie/h2d_pageable", size, 9.2),
            with("graph/instantiate", &graph, 342.0),
            with("graph/first_launch", &graph, 55.0),
            with("graph/warm_first_launch", &graph, 7.9),
            with("graph/launch_call", &graph, 0.0).and(json!({"rounds": [calls]})),
            with("graph/device_time", &graph, 36.1),
            with("graph/rk4_launch", &json!({"method": "graph"}), 20.0).and(json!({"target": 75})),
            with("batch/copy", &copy("loop"), 8000.0),
            with("batch/copy", &copy("batch"), 0.0).and(json!({"rounds": [[3000, 4000, 5000]]})),
            with("scaling/vector_add", &json!({"sim_threads": 1}), 90.0),
            with("scaling/vector_add", &json!({"sim_threads": 4}), 30.0),
        ],
    )]);
    let rows = [
        "2.35 MiB 34.4 GB/s 38.6 GB/s 70.0 µs 9.20 GB/s",
        "ceiling 63.0",
        "17 nodes",
        "342 µs 55.0 µs 7.90 µs 8.00 µs 7.00 µs 17.0 µs 36.1 µs",
        "20.0 µs 0.240 ms 480 ms 75.0 µs met",
        "8,000 µs 2.10 GB/s 4,000 µs 4.19 GB/s 2.00×",
        "4,000 ± 1,000 3,000 – 5,000",
        "4 30.0 µs 3.00× 75%",
    ];
    assert_says(&words(&fixture, "runs/"), &rows);
    assert_eq!(fixture.read("site/runs/n000.json"), fixture.read("results/n000.json"));
    assert_says(&fixture.read("site/runs/n000.csv"), &["graph/instantiate[graph=graph_3]"]);
}

#[test]
fn impossible_and_flagged_results_are_shown_as_such() {
    let flags = json!({"flags": [{"round": 1, "kind": "throttled", "detail": "power cap"}]});
    let fixture = built([night(0, [upload(80.0), time("s/a", 1.0).and(flags)])]);
    assert_says(
        &words(&fixture, "runs/"),
        &["80.0 GB/s", "beyond its physical limit", "round 2: power cap"],
    );
}

#[test]
fn the_weak_link_of_a_matrix_stands_out() {
    let link = |pair: usize| {
        rate(
            "fabric/copy",
            json!({"from": pair / 4, "to": pair % 4}),
            if pair == 7 { 21.0 } else { 48.0 },
        )
    };
    let page = built([night(0, (0..16).map(link))]).read("site/runs/n000.html");
    let bold = regex::Regex::new(r#"<text class="[^"]*bold"[^>]*>([^<]*)"#).unwrap();
    assert_eq!(Vec::from_iter(bold.captures_iter(&page).map(|text| text[1].to_string())), ["21.0"]);
}

#[test]
fn devices_are_ranked_without_the_simulated_and_the_imported() {
    let device = |index, name, kind, value| {
        night(index, [upload(value)])
            .and(json!({"device": {"name": name}, "source": {"kind": kind}}))
    };
    let fixture = built([
        device(0, "Slow", "measured", 31.5),
        device(1, "Fast", "measured", 50.4),
        device(2, "Pretend", "simulated", 60.0),
        device(3, "Hearsay", "imported", 61.0),
    ]);
    let page = words(&fixture, "devices");
    assert_says(
        &page,
        &["Fast leads", "50.4 GB/s against 31.5", "80% of its limit", "Hearsay imported"],
    );
    assert!(!page.contains("Pretend"));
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
fn an_experiment_names_the_variant_that_differs() {
    let variant = |(index, value)| {
        let experiment = json!({"id": "e", "index": index, "variant": format!("Q={index}")});
        night(index, [time("s/a", value)]).and(json!({"experiment": experiment}))
    };
    let fixture = built([10.0, 10.0, 13.0].into_iter().enumerate().map(variant));
    assert_says(&words(&fixture, "experiments/"), &["1 result at Q=2"]);
    assert_says(&words(&fixture, "diffs/n002"), &["30% slower"]);
}

#[test]
fn among_a_thousand_gpus_the_outlier_is_named_with_its_cause() {
    let gpu = |index: usize| {
        let (value, width) =
            if index == 99 { (26.0, "x8") } else { (52.0 + (index % 3) as f64, "x16") };
        night(0, [upload(value)]).and(json!({
            "id": format!("gpu{index}"), "host": format!("node{}", index / 8),
            "device": {"name": "MI300X", "index": index % 8, "pci_address": format!("0{}:00.0", index % 8)},
            "environment": {"link.width": width, "link.hops": width, "gpu.uuid": index.to_string()},
        }))
    };
    let fixture = built((0..1000).map(gpu));
    let answer = "1 of 1,000 GPUs stands out. node12, GPU 3: 26.0 GB/s against the fleet's 53.0; its link is x8.";
    assert_says(&words(&fixture, "fleet"), &[answer]);
    assert!(files(&fixture.path("site")).values().all(|text| text.len() < 2_000_000));
}

#[test]
fn no_page_of_a_huge_run_is_over_two_megabytes() {
    let run = |index: usize| {
        let result = |case: usize| {
            let id = format!("suite{}/a_case_with_a_long_name_{}", case % 7, case / 70);
            time(&id, (1 + index) as f64).and(json!({"params": {"bytes": 4096 << (case % 10)}}))
        };
        night(index, (0..5000).map(result)).and(json!({"runtime": {"version": index.to_string()}}))
    };
    for (name, text) in files(&built((0..2).map(run)).path("site")) {
        assert!(!name.ends_with(".html") || text.len() < 2_000_000, "{name}: {}", text.len());
    }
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
