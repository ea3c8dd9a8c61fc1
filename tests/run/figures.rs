//! The figures in a command's output: each is right, or fails with its cause.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::fixture::RunFixture;

const TIME: &str = "--metric 't:ms:lower=t=([-0-9.,]+)'";

/// Runs a command that prints `t=` and the first text on one side, and the second on the other.
fn printing(texts: [&str; 2], metric: &str) -> (RunFixture, assert_cmd::assert::Assert) {
    let fixture = RunFixture::new();
    for (side, text) in texts.iter().enumerate() {
        fixture.write(&side.to_string(), format!("t={text}\n"));
    }
    let run =
        fixture.run(&format!("run --no-site --rounds 3 --vary S=0,1 {metric} -- sh -c 'cat $S'"));
    (fixture, run)
}

fn first_samples(fixture: &RunFixture) -> Value {
    fixture.bundles().iter().map(|run| run.named("t")["rounds"][0][0].clone()).collect()
}

#[test]
fn a_time_or_a_rate_that_is_not_positive_fails() {
    for (text, metric) in [("0", TIME), ("-1", r"--metric 't:tok/s:higher=t=(\S+)'")] {
        let (fixture, run) = printing(["100", text], metric);
        run.code(1).stdout(contains("broken").and(contains("faster").not()));
        let candidate = &fixture.bundles()[1];
        let reason = candidate.named("t")["reason"].as_str().unwrap();
        assert!(reason.ends_with(&format!("in the line: t={text}")), "{reason}");
        fixture.run(&format!("diff {} --fail-on-regression", candidate.id())).code(1);
    }
}

#[test]
fn a_csv_has_the_same_rule() {
    let fixture = RunFixture::new();
    fixture.write("a.csv", "name,value,unit,better\na,0,tok/s,higher\nb,0,errors,lower\n");
    fixture.run("import a.csv").success();
    fixture.bundle().assert_only("failed", "the figure is 0", |id| id == "custom/a");
}

#[test]
fn a_figure_has_one_notation_for_the_whole_run() {
    let (fixture, run) = printing(["0,950", "1,050"], TIME);
    run.success();
    assert_eq!(first_samples(&fixture), json!([0.95, 1.05]));

    let (_, run) = printing(["1,050", "0,950"], TIME);
    run.code(2).stderr(contains("could be 1.05 or 1050"));

    let (fixture, _) = printing(["950", "1,050"], TIME);
    assert_eq!(first_samples(&fixture), json!([950.0, 1050.0]));
    let fixture = fixture.with("LC_ALL", "de_DE.UTF-8");
    fixture
        .run(&format!("run --no-site {TIME} -- cat 1"))
        .code(2)
        .stderr(contains("could be 1.05"));
}

#[test]
fn a_unit_beside_the_number_is_converted() {
    let (fixture, _) = printing(["950 ms", "1.9 s"], TIME);
    assert_eq!(first_samples(&fixture), json!([950.0, 1900.0]));
    let (fixture, _) =
        printing(["2.0it/s", "2.5s/it"], r"--metric 't:it/s:higher=t=([0-9.]+)(?<unit>\S+)'");
    assert_eq!(first_samples(&fixture), json!([2.0, 0.4]));
}

#[test]
fn a_match_that_cuts_a_number_fails() {
    let (fixture, run) =
        printing(["1.5e-05 ms", "1,012.5 ms"], "--metric 't:ms:lower=([0-9.]+) ms'");
    run.code(1);
    for (run, line) in fixture.bundles().iter().zip(["t=1.5e-05 ms", "t=1,012.5 ms"]) {
        run.assert_only("failed", line, |id| id.starts_with("program/t["));
    }
}

#[test]
fn a_slowdown_of_every_second_sample_is_found() {
    let fixture = RunFixture::new();
    fixture.write("0", "t=1\nt=1\n".repeat(5000));
    fixture.write("1", "t=1\nt=10\n".repeat(5000));
    fixture
        .run(&format!("run --no-site --rounds 4 --vary S=0,1 {TIME} -- sh -c 'cat $S'"))
        .success();
    let diff = fixture.json(&format!("diff {} --format json", fixture.bundles()[1].id()));
    let is_median = |row: &&Value| {
        row["id"].as_str().unwrap().starts_with("program/t[") && row["statistic"] == "median"
    };
    assert_eq!(
        diff["rows"].as_array().unwrap().iter().find(is_median).unwrap()["verdict"],
        "regressed"
    );
}

#[test]
fn samples_before_much_binary_output_are_read() {
    let fixture = RunFixture::new();
    let script = r"echo t=1; printf '\033]\377'; head -c 70000000 /dev/zero; echo; echo t=3";
    let bench = fixture.script("bench", script);
    fixture.run(&format!("run --no-site --rounds 1 {TIME} -- {bench}")).success();
    assert_eq!(fixture.bundle().named("t")["rounds"], json!([[1.0, 3.0]]));
}

#[test]
fn an_importer_reads_a_table_whose_rows_lie_far_apart() {
    let fixture = RunFixture::new();
    let table = include_str!("../import/fixtures/babelstream.txt");
    fixture.write("out.txt", table);
    let split = "head -n -1 out.txt; head -c 5000000 /dev/zero; echo; tail -n 1 out.txt";
    for script in ["cat out.txt", split] {
        fixture.run(&format!("run --no-site --rounds 1 --name x -- sh -c '{script}'")).success();
    }
    let [a, b] = &fixture.bundles()[..] else { panic!("two runs") };
    assert!(a.results.len() > 3 && a.results.keys().eq(b.results.keys()));
}

#[test]
fn work_that_is_left_in_the_background_is_named_and_passes_no_gate() {
    let fixture = RunFixture::new();
    let bench = fixture
        .script("bench", "sleep 600 & until grep -q sleep /proc/$!/comm; do :; done; echo t=5");
    let run = fixture.run(&format!("run --no-site --rounds 3 --vary S=0,1 -- {bench}"));
    run.success().stderr(contains("ended before sleep").and(contains("killed")));
    assert_eq!(fixture.bundles()[1].json["doubts"][0]["kind"], "left_running");
    let gate = fixture.run(&format!("diff {} --fail-on-regression", fixture.bundles()[1].id()));
    gate.failure();

    // A figure that it printed itself does not depend on them.
    let run = fixture.run(&format!("run --no-site --rounds 1 --results other {TIME} -- {bench}"));
    run.success().stderr(contains("left sleep running, which hipsight killed"));
}

#[test]
fn a_command_that_reads_the_terminal_is_stopped_with_that_cause() {
    let fixture = RunFixture::new();
    // This is what the terminal sends to the group of a reader in the background.
    fixture.run("run --no-site -- sh -c 'kill -TTIN 0'").code(1);
    fixture.bundle().assert_only("failed", "waits for the terminal", |_| true);
}

#[test]
fn another_pattern_under_the_same_name_is_a_difference() {
    let fixture = RunFixture::new();
    for (label, pattern) in [("a", r"min (\d+)"), ("b", r"max (\d+)")] {
        let flags = format!("--rounds 3 --label {label} --metric 't:ms:lower={pattern}'");
        fixture.run(&format!("run --no-site {flags} -- echo min 1, max 3")).success();
    }
    fixture.run("diff a b").stdout(contains("metric.t").and(contains("No other difference").not()));
}

#[test]
fn a_status_of_125_is_skipped() {
    let fixture = RunFixture::new();
    fixture.run("run --no-site -- sh -c 'exit 125'").code(2).stderr(contains("cannot be tested"));
    fixture.bundle().assert_only("skipped", "125", |_| true);
    assert_eq!(fixture.bundle().json["run"]["failure"], json!({"kind": "exit", "status": 125}));
}
