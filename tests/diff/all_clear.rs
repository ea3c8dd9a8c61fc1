//! The gate passes only if it judged what the user meant.

use predicates::str::contains;
use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, check, run, time};

const LATEST: &str = "diff latest --fail-on-regression";
const NAMED: &str = "diff a b --fail-on-regression";

fn steady(id: &str, day: u32) -> Value {
    run(id, day, [time("graph/x", 1.0), time("pcie/y", 1.0)])
}

fn after_two_steady_runs(newest: impl ToString) -> ResultsFixture {
    let fixture = ResultsFixture::with([steady("a", 1), steady("b", 2)]);
    fixture.run(LATEST).code(0);
    fixture.write("results/c.json", newest.to_string());
    fixture
}

fn variant(index: usize, value: f64) -> Value {
    let experiment = json!({"id": "e-1", "index": index, "variant": format!("X={index}")});
    run(&format!("v{index}"), 3, [time("graph/x", value)])
        .and(json!({"experiment": experiment, "label": "trial"}))
}

#[test]
fn older_runs_do_not_stand_in_for_the_newest() {
    let text = steady("c", 3).to_string();
    let cases = [
        (text[..text.len() - 9].to_owned(), "c.json cannot be read"),
        (String::new(), "c.json cannot be read"),
        (steady("c", 3).and(json!({"schema": 2})).to_string(), "c.json cannot be read"),
        (
            steady("c", 3).and(json!({"run": {"mode": "quick"}})).to_string(),
            "the newest run is quick",
        ),
        (variant(0, 1.0).to_string(), "`hipsight diff e-1` judges it"),
        (
            steady("c", 3).and(json!({"started": "2999-01-01T00:00:00Z"})).to_string(),
            "in the future",
        ),
    ];
    for (newest, reason) in cases {
        let fixture = after_two_steady_runs(newest);
        fixture.refuses(LATEST, reason);
        fixture.refuses("diff a latest --fail-on-regression", reason);
        assert_eq!(fixture.json("diff latest")["gate"], "cannot_judge");
        fixture.run(NAMED).code(0);
    }
}

#[test]
fn an_older_unreadable_run_is_no_obstacle() {
    after_two_steady_runs(r#"{"schema": 1, "started": "2025-06-01T00:00:00Z", "#)
        .run(LATEST)
        .code(0);
}

#[test]
fn a_run_is_not_judged_against_itself() {
    let fixture = ResultsFixture::with([steady("a", 1), steady("b", 2)]);
    fixture.refuses("diff b latest --fail-on-regression", "both sides are the same run");
}

#[test]
fn a_middle_variant_fails_the_gate() {
    let fixture = ResultsFixture::with([variant(0, 1.0), variant(1, 2.0), variant(2, 1.0)]);
    fixture.run("report e-1 -o r.html").success();
    for name in ["latest", "e-1", "trial", "r.html"] {
        fixture
            .run(&format!("diff {name} --fail-on-regression"))
            .code(1)
            .stderr(contains("with X=1"));
    }
    fixture.run("diff v2 --fail-on-regression").code(0);
}

#[test]
fn another_gpu_of_the_same_command_fails_the_gate() {
    for is_marked in [true, false] {
        let on_gpu = |day: u32, gpu: u32, value| {
            let invocation = is_marked.then(|| format!("night-{day}"));
            run(&format!("{day}-{gpu}"), day, [time("graph/x", value), time("pcie/y", 1.0)]).and(json!({
                "started": format!("2026-01-0{day}T10:0{gpu}:00Z"),
                "device": {"name": "MI300X", "index": gpu, "pci_address": format!("0000:0{gpu}:00.0")},
                "run": {"seconds": 55.0, "invocation": invocation},
            }))
        };
        let nights = |value| {
            (0..3).flat_map(move |gpu| {
                [on_gpu(1, gpu, 1.0), on_gpu(2, gpu, if gpu == 0 { value } else { 1.0 })]
            })
        };
        ResultsFixture::with(nights(1.0)).run(LATEST).code(0);
        let fixture = ResultsFixture::with(nights(2.0));
        fixture.run(LATEST).code(1).stderr(contains("GPU 0"));
        fixture.run("diff latest~1 latest --fail-on-regression").code(1);
        fixture.run(&format!("{LATEST} --filter pcie/*")).code(0);
        fixture.run("diff 2-2 --fail-on-regression").code(0);
        fixture.run("diff latest --format junit").stdout(contains("failures=\"1\""));
        assert!(fixture.json("diff latest")["headline"].as_str().unwrap().starts_with("2-0 ("));
        fixture.run("report 1-0 1-1 2-0 2-1 -o r.html").success();
        fixture.run("diff r.html --fail-on-regression").code(1);
        if is_marked {
            ResultsFixture::with(nights(1.0).filter(|run| run["id"] != "2-1"))
                .refuses(LATEST, "the GPU of 1-1");
        }
    }
}

#[test]
fn a_lost_case_stops_the_gate_unless_the_user_left_it_out() {
    let against = |results: Vec<Value>, info: Value| {
        ResultsFixture::with([steady("a", 1), run("b", 2, results).and(json!({"run": info}))])
    };
    let graph = || time("graph/x", 1.0);
    let with_flag =
        |flag, value| json!({"filtered": true, "command": ["hipsight", "run", flag, value]});
    let lost = "skips or lacks 1 case that the baseline ran, such as pcie/y";
    against(vec![graph()], json!({})).refuses(NAMED, lost);
    against(vec![graph(), check("pcie/y", "skipped")], json!({"mode": "quick"}))
        .refuses(NAMED, lost);
    against(vec![graph()], with_flag("--suite", "graph,pcie")).refuses(NAMED, lost);
    for info in
        [with_flag("--suite", "graph"), with_flag("--filter", "*/x"), json!({"mode": "quick"})]
    {
        against(vec![graph()], info).run(NAMED).code(0);
    }
}

#[test]
fn a_new_case_that_fails_fails_the_gate() {
    let candidate =
        run("b", 2, [time("graph/x", 1.0), time("pcie/y", 1.0), check("api/z", "failed")]);
    ResultsFixture::with([steady("a", 1), candidate])
        .run(NAMED)
        .code(1)
        .stdout(contains("was not tried"));
}

#[test]
fn the_control_does_not_pass_the_gate_for_a_gpu_that_always_fails() {
    let side = |id| run(id, 1, [check("graph/x", "failed"), time("host/memcpy", 1.0)]);
    ResultsFixture::with([side("a"), side("b")]).refuses(NAMED, "every case fails in both runs");
}

#[test]
fn every_filter_must_match() {
    let fixture = ResultsFixture::with([steady("a", 1), steady("b", 2)]);
    fixture.refuses(
        &format!("{NAMED} --filter graph/* --filter pcei/*"),
        "`pcei/*` matches no result",
    );
}

#[test]
fn a_label_passes_over_an_excluded_run() {
    let stable =
        |id, day, value| run(id, day, [time("graph/x", value)]).and(json!({"label": "stable"}));
    let fixture = ResultsFixture::with([
        stable("a", 1, 1.0),
        stable("b", 2, 2.0),
        run("c", 3, [time("graph/x", 2.0)]),
    ]);
    fixture.write("hipsight.toml", "[[exclude]]\nrun = 'b'\nreason = 'The node was shared.'");
    fixture.run("diff stable latest --fail-on-regression").code(1);
}

#[test]
fn every_variant_is_held_against_a_named_baseline() {
    let baseline = run("a", 1, [time("graph/x", 1.0)]);
    let fixture =
        ResultsFixture::with([baseline, variant(0, 2.0), variant(1, 2.0), variant(2, 1.0)]);
    fixture.run("diff a e-1 --fail-on-regression").code(1);
}

#[test]
fn one_suite_does_not_pass_the_gate_for_another() {
    let short = time("graph/x", 2.0).and(json!({"rounds": [[2.0], [2.0]]}));
    ResultsFixture::with([steady("a", 1), run("b", 2, [short, time("pcie/y", 1.0)])])
        .refuses(NAMED, "such as graph/x (too few rounds)");
    let quick = steady("a", 1).and(json!({"run": {"mode": "quick"}}));
    ResultsFixture::with([quick, run("b", 2, [time("pcie/y", 1.0)])])
        .refuses(NAMED, "such as graph/x");
}

fn of_command(command: &str, run: Value) -> Value {
    let id = format!("{command}-{}", run["id"].as_str().unwrap());
    run.and(json!({"id": id, "run": {"program": [command]}}))
}

#[test]
fn the_last_of_three_commands_does_not_pass_the_gate_for_the_second() {
    for slowdown in [1.0, 1.61] {
        let value =
            |command: &str, is_new: bool| if command == "b" && is_new { slowdown } else { 1.0 };
        let at = |day: u32, minute: usize| json!({"started": format!("2026-01-{day:02}T10:{minute:02}:00Z")});
        let commands = || ["a", "b", "c"].into_iter().enumerate();
        let nights = itertools::iproduct!([1, 2], commands()).map(|(day, (minute, command))| {
            let result = time("program/wall_time", value(command, day == 2));
            of_command(command, run(&day.to_string(), day, [result]).and(at(day, minute)))
        });
        let experiments =
            itertools::iproduct!(commands(), [0, 1]).map(|((minute, command), index)| {
                let mut run = of_command(
                    command,
                    variant(index, value(command, index == 1)).and(at(3, minute)),
                );
                run["experiment"]["id"] = json!(format!("e-{command}"));
                run
            });
        for runs in [Vec::from_iter(nights), Vec::from_iter(experiments)] {
            let outcome = ResultsFixture::with(runs).run(LATEST);
            if slowdown == 1.0 {
                outcome.code(0);
            } else {
                outcome.code(1).stdout(contains("61% slower"));
            }
        }
    }
}

#[test]
fn a_figure_that_leaves_room_for_a_large_slowdown_is_not_judged() {
    let side = |id, day, rounds: [f64; 5]| {
        let figure = time("program/step", 1.0).and(json!({"rounds": rounds.map(|round| [round])}));
        of_command("x", run(id, day, [figure, time("program/wall_time", 1.0)]))
    };
    let before = side("a", 1, [6.0, 8.0, 10.0, 13.0, 17.0]);
    let fixture = ResultsFixture::with([before, side("b", 2, [8.0, 12.0, 15.2, 19.0, 26.0])]);
    fixture.refuses(LATEST, "too noisy to rule out a large slowdown: program/step");
}

#[test]
fn a_run_in_doubt_passes_no_gate_and_every_format_says_why() {
    let doubt = json!({"doubts": [{"kind": "other_runtime", "chosen": "new", "loaded": "own.so"}]});
    let fixture = ResultsFixture::with([steady("a", 1), steady("b", 2).and(doubt)]);
    for format in ["text", "json", "markdown", "jira", "csv", "junit", "html"] {
        fixture.run(&format!("{NAMED} --format {format}")).code(2).stdout(contains("own.so"));
    }
    fixture.run("check").code(2).stdout(contains("own.so"));
}
