//! The exit status of `diff --fail-on-regression`.

use std::process::Command;

use serde_json::json;

use crate::results_fixture::{And, ResultsFixture, check, run, time};

const GATE: &str = "diff a b --fail-on-regression";

fn slower_by(factor: f64) -> ResultsFixture {
    ResultsFixture::with([
        run("a", 1, [time("graph/x", 10.0)]),
        run("b", 2, [time("graph/x", 10.0 * factor)]),
    ])
}

#[test]
fn only_a_regression_under_the_flag_fails() {
    slower_by(1.1).run(GATE).code(1);
    slower_by(1.1).run("diff a b").code(0);
    slower_by(1.0).run(GATE).code(0);
    slower_by(0.9).run(GATE).code(0);
}

#[test]
fn a_check_fails_the_gate_when_it_starts_to_fail() {
    for (before, code) in [("ok", 1), ("failed", 0)] {
        let side = |id, status| run(id, 1, [time("graph/x", 1.0), check("coherency/y", status)]);
        ResultsFixture::with([side("a", before), side("b", "failed")]).run(GATE).code(code);
    }
}

#[test]
fn the_smallest_change_comes_from_the_flag_and_then_from_the_settings() {
    let fixture = slower_by(1.1);
    fixture.write("hipsight.toml", "smallest_change = '20%'");
    fixture.run(GATE).code(0);
    fixture.run(&format!("{GATE} --smallest-change 5%")).code(1);
    fixture.refuses(&format!("{GATE} --smallest-change 0.05"), "percentage");
}

#[test]
fn a_filter_narrows_the_gate_and_must_match_something() {
    let side = |id, value| run(id, 1, [time("graph/x", value), time("pcie/y", 1.0)]);
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    fixture.run(&format!("{GATE} --filter pcie/*")).code(0);
    fixture.refuses(&format!("{GATE} --filter pcei/*"), "no result's id matches");
}

#[test]
fn a_gate_that_could_not_have_failed_does_not_pass() {
    let (control, gpu) = (time("host/memcpy", 1.0), time("graph/x", 1.0));
    let two_rounds = gpu.clone().and(json!({"rounds": [[1.0], [1.0]]}));
    let baseline = run("a", 1, [control.clone(), gpu.clone(), check("coherency/y", "ok")]);
    let candidates = [
        (run("b", 2, [control.clone(), gpu]).and(json!({"run": {"partial": true}})), "partial"),
        (run("b", 2, [control.clone()]), "GPU results"),
        (run("b", 2, [control.clone(), check("graph/x", "skipped")]), "GPU results"),
        (run("b", 2, [control, two_rounds, check("coherency/y", "ok")]), "rounds"),
    ];
    for (candidate, reason) in candidates {
        let fixture = ResultsFixture::with([baseline.clone(), candidate]);
        fixture.refuses(GATE, reason);
        assert_eq!(fixture.json("diff a b")["gate"], "cannot_judge");
    }
}

#[test]
fn a_filter_changes_no_verdict_and_hides_no_warning() {
    let side = |id, factor: f64| {
        let steady = (0..300).map(|index| time(&format!("pcie/{index}"), 1.0));
        run(id, 1, steady.chain([time("graph/x", factor), time("host/memcpy", factor.powi(9))]))
    };
    // Alone, 3.2% would count as a change. Among 300 rows it does not.
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 1.032)]);
    let [whole, part] = ["diff a b", "diff a b --filter graph/*"].map(|line| fixture.json(line));
    assert_eq!(part["rows"], json!([whole["rows"][1]]));
    assert_eq!([&part["rows"][0]["verdict"], &part["gate"]], ["inconclusive", "passed"]);
    assert!(part["warnings"][0].as_str().unwrap().contains("host control"));
    slower_by(1.032).run(GATE).code(1);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let fixture = slower_by(1.1);
    for (line, code) in [(GATE, 1), ("report a b -o r.html", 0), ("list", 0), ("show b", 0)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_hipsight"));
        let output = command.current_dir(fixture.path("")).args(line.split(' ')).stdout(closed);
        let output = output.output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]), "{line}");
    }
}

#[test]
fn the_control_cannot_vouch_for_a_gpu_row_with_too_few_rounds() {
    let side = |id, value| {
        let once = time("graph/x", value).and(json!({"rounds": [[value]]}));
        run(id, 1, [once, time("host/y", 1.0)])
    };
    ResultsFixture::with([side("a", 1.0), side("b", 3.0)]).refuses(GATE, "cannot judge");
}

#[test]
fn older_runs_do_not_pass_the_gate_for_a_partial_one() {
    let fixture = slower_by(1.0);
    fixture.run("diff latest --fail-on-regression").code(0);
    let partial = run("c", 3, [time("graph/x", 10.0)]).and(json!({"run": {"partial": true}}));
    fixture.write("results/c.json", partial.to_string());
    fixture.refuses("diff latest --fail-on-regression", "the newest run is partial");
    fixture.run(GATE).code(0);
}

#[test]
fn an_excluded_run_is_no_baseline() {
    let fixture = slower_by(2.0);
    fixture.write("results/c.json", run("c", 3, [time("graph/x", 20.0)]).to_string());
    fixture.run("diff latest --fail-on-regression").code(0);
    fixture.write("hipsight.toml", "[[exclude]]\nrun = 'b'\nreason = 'The node was shared.'");
    fixture.run("diff latest --fail-on-regression").code(1);
}

#[test]
fn a_failure_that_has_no_baseline_gets_a_warning() {
    let side = |id, status| run(id, 1, [time("graph/x", 1.0), check("coherency/y", status)]);
    let warnings = &ResultsFixture::with([side("a", "skipped"), side("b", "failed")])
        .json("diff a b")["warnings"];
    let expected = "The candidate fails 1 case that the baseline did not try, such as coherency/y.";
    assert_eq!(warnings, &json!([expected]));
}
