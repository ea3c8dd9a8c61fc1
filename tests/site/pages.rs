//! What the pages of runs and experiments say.

use serde_json::{Value, json};

use crate::reader::{assert_says, built, files, night, rate, upload, words};
use crate::results_fixture::{And, ResultsFixture, time};

#[test]
fn a_run_shows_every_figure_that_the_reference_programs_print() {
    let with = |id, params: &Value, value| time(id, value).and(json!({"params": params}));
    let size = json!({"bytes": 2_459_136});
    let graph = json!({"graph": "graph_3"});
    let copy = |method| json!({"direction": "d2d", "pattern": "base", "bytes": 4096, "copies": 4096, "method": method});
    let calls = Vec::from_iter((0..1000).map(|index| if index < 900 { 7.0 } else { 17.0 }));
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
        "20.0 µs 240 µs 480 ms 75.0 µs met",
        "8.00 ms 2.10 GB/s 4.00 ms 4.19 GB/s 2.00×",
        "4.00 ± 1.00 3.00–5.00",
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
    let bold = regex::Regex::new(r#"<g class="[^"]*bold"><text[^>]*>([^<]*)"#).unwrap();
    assert_eq!(Vec::from_iter(bold.captures_iter(&page).map(|text| text[1].to_string())), ["21.0"]);
}

#[test]
fn an_experiment_names_the_variant_that_differs() {
    let variant = |(index, value)| {
        let experiment = json!({"id": "e", "index": index, "variant": format!("Q={index}")});
        night(index, [time("s/a", value)]).and(json!({"experiment": experiment}))
    };
    let fixture = built([10.0, 10.0, 13.0].into_iter().enumerate().map(variant));
    assert_says(
        &words(&fixture, "experiments/"),
        &["30% slower (29 to 31%) with Q=2 than with Q=0."],
    );
    assert_says(&words(&fixture, "diffs/n002"), &["30% slower"]);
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
fn devices_says_when_its_machines_differ_and_a_share_has_no_stray_figure() {
    let on = |index: usize, name: &str, cpu: &str| {
        night(index, [upload(50.0)])
            .and(json!({"device": {"name": name}, "environment": {"cpu.model": cpu}}))
    };
    let page = words(&built([on(0, "A", "Xeon"), on(1, "B", "EPYC")]), "devices");
    assert_says(&page, &["come from different machines", "ceiling 63.0 GB/s"]);
    assert!(!page.contains("GB/s 100"), "{page}");
    let page = words(&built([on(0, "A", "Xeon"), on(1, "B", "Xeon")]), "devices");
    assert!(!page.contains("different machines"));
}

#[test]
fn a_program_is_named_by_its_command_and_not_by_its_hash() {
    let run = |index: usize| {
        let result =
            time("program/wall_time", 1.0).and(json!({"params": {"command": "python3-6c93e05e"}}));
        night(index, [result]).and(json!({"run": {"program": ["python3", "train.py"]}}))
    };
    let fixture = built((0..3).map(run));
    let overview = words(&fixture, "index");
    assert_says(
        &overview,
        &["No problem is open in 1 program.", "python3 train.py", "runs, in order of time"],
    );
    assert!(!overview.contains("6c93e05e"), "{overview}");
    assert_says(&fixture.output("list"), &["python3 train.py"]);
}

#[test]
fn the_picture_of_a_simulated_run_is_marked() {
    let picture = |kind: &str| {
        let curve = [4096, 65536, 1 << 20]
            .map(|bytes| rate("pcie/h2d_async", json!({"bytes": bytes}), 9.0));
        let fixture =
            ResultsFixture::with([night(0, curve).and(json!({"source": {"kind": kind}}))]);
        fixture.run("report n000 -o r.html --chart c.png").success();
        std::fs::read(fixture.path("c.png")).unwrap()
    };
    assert!(picture("simulated") != picture("measured"));
}
