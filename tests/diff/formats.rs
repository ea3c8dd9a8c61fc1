//! One comparison with every verdict, in each format.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, check, run, time};

fn fixture() -> ResultsFixture {
    let launch =
        |value| time("graph/launch_call", value).and(json!({"params": {"graph": "graph_3"}}));
    let rate = |value| time("pcie/d2d", value).and(json!({"unit": "GB/s", "better": "higher"}));
    let once = |value| time("graph/once", 1.0).and(json!({"rounds": [[value]]}));
    let checks = |statuses: [&str; 4]| {
        let ids = ["coherency/a", "coherency/b", "coherency/c", "coherency/d"];
        ids.into_iter().zip(statuses).map(|(id, status)| check(id, status)).collect::<Vec<_>>()
    };
    let a = [launch(8.2), rate(50.0), once(4.0), time("host/memcpy", 3.0), time("graph/old", 1.0)];
    let b = [launch(9.1), rate(60.0), once(5.0), time("host/memcpy", 3.0), time("graph/new", 2.0)];
    let newer = json!({"runtime": {"platform": "rocm", "version": "7.2"}});
    ResultsFixture::with([
        run("a", 1, a.into_iter().chain(checks(["ok", "failed", "failed", "ok"]))),
        run("b", 2, b.into_iter().chain(checks(["failed", "ok", "failed", "skipped"]))).and(newer),
    ])
}

#[test]
fn each_text_format_matches_its_snapshot() {
    let fixture = fixture();
    for format in ["text", "markdown", "jira", "junit"] {
        assert_snapshot!(format, fixture.output(&format!("diff a b --format {format}")));
    }
}

#[test]
fn json_follows_the_contract() {
    let diff = fixture().json("diff a b");
    let rows = diff["rows"].as_array().unwrap();
    let verdicts: Vec<&str> = rows.iter().map(|row| row["verdict"].as_str().unwrap()).collect();
    assert_eq!(
        verdicts.join(" "),
        "broken regressed fixed improved failing removed added inconclusive skipped unchanged"
    );
    let launch = &rows[1];
    assert_eq!(launch["id"], "graph/launch_call[graph=graph_3]");
    assert_eq!((&launch["statistic"], &launch["unit"]), (&json!("median"), &json!("us")));
    assert_eq!(launch["change"], 9.1 / 8.2 - 1.0);
    assert!(
        launch["interval"][0].as_f64() > Some(0.09) && launch["interval"][1].as_f64() < Some(0.13)
    );
    assert_eq!(
        (rows[6].get("baseline"), rows[6].get("interval")),
        (Some(&Value::Null), Some(&Value::Null))
    );
    assert_eq!(
        diff["environment"],
        json!([{"key": "runtime.version", "baseline": "7.1", "candidate": "7.2"}])
    );
    assert_eq!(diff["warnings"], json!([]));
}

#[test]
fn every_format_marks_a_suspect_and_gives_the_command_whole() {
    let side = |id, factor: f64| {
        let result = |graph: usize| {
            let rounds = [0, 1, 2, 3, 4, 5, 6]
                .map(|n| [factor * (10.0 + ((n + 2 * graph) % 7) as f64 / 2.0)]);
            time("s/launch_of_a_graph_with_many_nodes", 1.0)
                .and(json!({"params": {"graph": graph}, "rounds": rounds}))
        };
        run(id, 1, (0..3).map(result))
    };
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 1.1)]);
    let diff = fixture.json("diff a b");
    assert_eq!(
        [&diff["rows"][0]["verdict"], &diff["rows"][0]["suspect"]],
        [&json!("inconclusive"), &json!(true)]
    );
    let output = |format: &str| fixture.output(&format!("diff a b --format {format}"));
    for format in ["text", "markdown", "jira", "junit"] {
        assert!(output(format).contains("inconclusive, suspect"), "{format}");
    }
    assert!(
        output("csv").contains(",candidate_source,suspect,")
            && output("csv").contains(",measured,true,")
    );
    assert!(output("html").contains(">suspect</span>"));
    let command = diff["settling_command"].as_str().unwrap();
    assert!(command.len() > 80 && output("text").contains(&format!("\nTo settle it: {command}\n")));
    assert!(output("markdown").contains(&format!("`{command}`")));
}

#[test]
fn csv_has_a_line_a_row_and_goes_to_a_file() {
    let fixture = fixture();
    assert_eq!(fixture.output("diff a b --format csv -o out/diff.csv"), "");
    let csv = fixture.read("out/diff.csv");
    assert_eq!(csv.lines().count(), 11);
    assert!(csv.contains("\ngraph/once,median,us,lower,4.0,5.0,0.25,,,inconclusive,3,"), "{csv}");
}

#[test]
fn the_headline_names_the_change_and_what_else_differs() {
    let side = |id, value, sdma| {
        let environment = json!({"environment": {"env.HSA_ENABLE_SDMA": sdma}});
        run(id, 1, [time("graph/launch_call", value)]).and(environment)
    };
    assert_eq!(
        ResultsFixture::with([side("a", 8.0, "1"), side("b", 10.0, "0")]).json("diff a b")["headline"],
        "Graph launch is 25% slower (24 to 26%) with HSA_ENABLE_SDMA=0 than with \
         HSA_ENABLE_SDMA=1. No other difference was found in the machine, runtime or variables."
    );
}

#[test]
fn a_headline_without_a_verdict_does_not_say_that_nothing_differs() {
    let side = |id, result, sdma| {
        let environment = json!({"environment": {"env.HSA_ENABLE_SDMA": sdma}});
        run(id, 1, [time(result, 8.0)]).and(environment)
    };
    assert_eq!(
        ResultsFixture::with([side("a", "s/a", "1"), side("b", "s/b", "0")]).json("diff a b")["headline"],
        "The runs have no working result in common."
    );
}

#[test]
fn the_headline_names_a_variant_and_not_the_control() {
    let side = |id, index: u32, variant: &str, environment: Value| {
        let factor = f64::from(index + 1);
        let results = [time("graph/launch_call", factor), time("host/memcpy", factor * factor)];
        let experiment = json!({"id": "e", "index": index, "variant": variant});
        run(id, 1, results).and(json!({"experiment": experiment, "environment": environment}))
    };
    let fixture = ResultsFixture::with([
        side("a", 0, "no --wrap, X=0", json!({"env.X": "0", "cpu.affinity": "0-7"})),
        side("b", 1, "--wrap pin, X=1", json!({"env.X": "1", "run.wrap": "pin"})),
    ]);
    assert_eq!(
        fixture.json("diff b")["headline"],
        "Graph launch is 100% slower (99 to 101%) with --wrap pin, X=1 than with no --wrap, X=0. \
         The runs also differ in cpu.affinity. With several differences, any of \
         them may be the cause."
    );
}

#[test]
fn a_slower_tail_is_found_in_a_row_of_its_own() {
    let side = |id, tail: f64| {
        let samples: Vec<f64> =
            (0..1000).map(|index| if index < 20 { tail } else { 8.0 }).collect();
        run(id, 1, [time("graph/launch_call", 1.0).and(json!({"rounds": vec![samples; 5]}))])
    };
    let rows = &ResultsFixture::with([side("a", 9.0), side("b", 18.0)]).json("diff a b")["rows"];
    assert_eq!([&rows[0]["statistic"], &rows[0]["verdict"]], ["p99", "regressed"]);
    assert_eq!([&rows[1]["statistic"], &rows[1]["verdict"]], ["median", "unchanged"]);
}

#[test]
fn other_hosts_other_devices_and_a_moved_control_are_warned_of() {
    let elsewhere = json!({"host": "node8", "device": {"name": "AMD Instinct MI250"}});
    let fixture = ResultsFixture::with([
        run("a", 1, [time("host/memcpy", 3.0)]),
        run("b", 2, [time("host/memcpy", 4.0)]).and(elsewhere),
    ]);
    let warnings = fixture.json("diff a b")["warnings"].to_string();
    for words in ["different hosts", "different devices", "host control moved"] {
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn every_format_says_that_a_run_is_simulated() {
    let simulated = run("b", 2, [time("a/b", 1.0)]).and(json!({"source": {"kind": "simulated"}}));
    let fixture = ResultsFixture::with([run("a", 1, [time("a/b", 1.0)]), simulated]);
    for format in ["text", "json", "markdown", "jira", "csv", "junit", "html"] {
        let output = fixture.output(&format!("diff a b --format {format}"));
        assert!(output.split("<script").next().unwrap().contains("simulated"), "{format}");
    }
}

#[test]
fn a_run_s_csv_has_no_p99_of_a_few_samples() {
    let many = time("a/many", 1.0).and(json!({"rounds": [Vec::from_iter(1..=100)]}));
    let csv = ResultsFixture::with([run("a", 1, [time("a/few", 1.0), many])])
        .output("show a --format csv");
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let column = lines[0].iter().position(|&name| name == "p99").unwrap();
    assert_eq!([lines[1][column], lines[2][column]], ["", "99.0"]);
}

#[test]
fn long_ids_fit_a_narrow_terminal() {
    let params = json!({"params": {"direction": "h2d_pageable".repeat(9), "pattern": "broadcast"}});
    let side = |id, value| run(id, 1, [time("batch/copy", value).and(params.clone())]);
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    for output in [fixture.output("diff a b"), fixture.output("show b --all")] {
        assert!(output.lines().all(|line| line.chars().count() <= 80), "{output}");
    }
}

#[test]
fn a_new_skip_is_not_lost_among_the_usual_ones() {
    let side = |id, last| {
        run(id, 1, (0..30).map(|index| check(&format!("a/{index}"), "skipped")).chain([last]))
    };
    let fixture =
        ResultsFixture::with([side("a", time("z/z", 1.0)), side("b", check("z/z", "skipped"))]);
    assert!(fixture.output("diff a b").contains("skipped (31)\n  z/z"));
}

#[test]
fn no_color_wins_where_there_would_be_colour() {
    let fixture = fixture();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let mut command = fixture.command("diff a b");
        let output = command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).unwrap();
        assert_eq!(output.stdout.contains(&0x1b), is_coloured);
    }
}

#[test]
fn one_run_is_summed_up() {
    assert_snapshot!("show", fixture().output("show b"));
}

#[test]
fn the_simulators_scaling_is_written_as_its_own_program_does() {
    let on = |threads: u32, result: Value| {
        result.and(json!({"params": {"n": 64, "sim_threads": threads}}))
    };
    let results = [
        on(2, check("scaling/vector_add", "failed")),
        on(2, time("scaling/matmul_matrix", 900.0)),
        on(1, time("scaling/vector_add", 12_340.0)),
        on(1, time("scaling/matmul_tiled", 2e6)),
    ];
    let fixture = ResultsFixture::with([run("a", 1, results), run("b", 2, [])]);
    assert_eq!(
        fixture.output("show a --format rocjitsu-csv"),
        "threads,vector_add,matmul_tiled,matmul_mfma\n1,12.34,2000,\n2,,,0.9\n"
    );
    fixture.refuses("show b --format rocjitsu-csv", "--simulator");
}
