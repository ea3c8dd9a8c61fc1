//! `--reproducer`, and its copy in the report.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{assert_in_order, page};
use crate::results_fixture::{And, ResultsFixture, run, time};

fn launch(graph: &str, value: f64) -> Value {
    time("graph/launch_call", value).and(json!({"params": {"graph": graph}}))
}

#[test]
fn it_measures_the_worst_change_and_the_report_holds_a_copy() {
    let side = |id, [small, large]: [f64; 2]| {
        run(
            id,
            1,
            [
                launch("graph_3", small),
                launch("graph_5", large),
                time("host/memcpy", large.powi(2)),
            ],
        )
    };
    let fixture = ResultsFixture::with([side("a", [8.0, 3.25]), side("b", [9.0, 6.75])]);
    let summary = fixture.output("report a b -o r.html --reproducer slow.hip");
    assert!(summary.contains("`slow.hip` reproduces it"), "{summary}");
    let source = fixture.read("slow.hip");
    assert_in_order(&source, &["hip_runtime.h", "graph/launch_call[graph=graph_5]"]);
    assert!(source.contains("3.25") && source.contains("6.75"));
    let copy = BASE64_STANDARD.encode(&source);
    assert_in_order(
        &page(&fixture),
        &[&copy, "Expect 3.25 µs for a and 6.75 µs for b", "-std=c++17 slow.hip"],
    );

    fixture.output("report a b -o r.html");
    assert!(page(&fixture).contains(&copy));
}

#[test]
fn it_says_how_to_start_each_side() {
    let side = |id: &str, value| {
        let library = format!("/opt/{id}/lib/libamdhip64.so");
        let facts = json!({"env.SAME": "1", "env.MODE": id, "run.wrap": "nice", "lib.amdhip64.path": library});
        run(id, 1, [launch("graph_3", value)]).and(json!({"environment": facts}))
    };
    let fixture = ResultsFixture::with([side("old", 8.0), side("new", 9.0)]);
    fixture.output("report old new -o r.html --reproducer slow.hip");
    let lines = ["old", "new"]
        .map(|id| format!("MODE={id} LD_LIBRARY_PATH=/opt/{id}/lib nice ./reproducer"));
    for text in [fixture.read("slow.hip"), page(&fixture)] {
        assert_in_order(&text, &[&lines[0], &lines[1]]);
    }
    assert!(!fixture.read("slow.hip").contains("SAME"));
}

#[test]
fn a_change_that_has_none_gets_no_unrelated_one() {
    let side = |id, value| run(id, 1, [launch("graph_3", 8.0), time("mine/x", value)]);
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    fixture.refuses(
        "report a b -o r.html --reproducer slow.hip",
        "cannot write slow.hip: only the cases",
    );
    assert!(!fixture.path("slow.hip").exists() && !page(&fixture).contains("hipcc"));
    let summary = fixture.output("report a -o r.html --reproducer any.hip");
    assert!(summary.contains("`any.hip` runs one case without hipsight"), "{summary}");
    assert!(fixture.read("any.hip").contains("graph_3"));
}

#[test]
fn for_a_users_command_it_is_the_two_command_lines() {
    let side = |id: &str, value| {
        let environment = json!({
            "env.MODE": id, "run.wrap": "env 'WRAPPED=a b'", "reading.command_env.ROCM_PATH": format!("~/{id}"),
        });
        let program = ["sh", "-c", "echo $MODE $WRAPPED $ROCM_PATH"];
        run(id, 1, [time("program/wall_time", value)])
            .and(json!({"redacted": true, "environment": environment, "run": {"program": program}}))
    };
    let fixture = ResultsFixture::with([side("old", 1.0), side("new", 2.0)]);
    fixture.output("report old new -o r.html --reproducer both.sh");
    let output =
        Command::new("sh").arg(fixture.path("both.sh")).env("HOME", "/h").output().unwrap();
    assert_eq!(output.stdout, b"old a b /h/old\nnew a b /h/new\n");
    assert_in_order(&page(&fixture), &["is 1.00 µs", "MODE=old", "is 2.00 µs", "MODE=new"]);
}
