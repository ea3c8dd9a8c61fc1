//! The report: what it shows, and that its bundles come back.

mod contents;
mod reproducer;

use std::fs;
use std::os::unix::fs::symlink;

use predicates::str::contains;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, run, time};

fn version(id: &str, version: &str, launch: f64) -> Value {
    run(id, 1, [time("graph/launch_call", launch), time("pcie/h2d_single", 70.0)]).and(json!({
        "runtime": {"platform": "rocm", "version": version},
        "run": {"command": ["hipsight", "run", "--rocm", format!("/home/ada/rocm {version}")]},
    }))
}

fn fixture() -> ResultsFixture {
    ResultsFixture::with([
        version("a", "7.0", 8.0),
        version("b", "7.1", 10.0),
        version("c", "7.2", 10.0),
    ])
}

/// What a reader sees, without the embedded bundles.
fn page(fixture: &ResultsFixture) -> String {
    fixture
        .read("r.html")
        .split("<script")
        .next()
        .unwrap()
        .replace("&#39;", "'")
        .replace("&#34;", "\"")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part}")).1);
}

#[test]
fn a_pair_gives_the_finding_the_table_the_chart_the_command_and_the_machine() {
    let fixture = fixture();
    fixture.write("hipsight.toml", "ticket_link = 'https://tracker.example/{ticket}'");
    let summary =
        fixture.output("report a b -o r.html --ticket ROCM-1 --title Launches --note Hello");
    let finding = "Graph launch is 25% slower (24 to 26%) on ROCm 7.1 than on ROCm 7.0.";
    assert_in_order(&summary, &["### ROCM-1: Launches", finding, "Hello", "+25%", "`r.html`"]);
    let parts = [
        "https://tracker.example/ROCM-1",
        "Hello",
        finding,
        "<table",
        "<svg",
        "hipsight run --rocm '/home/ada/rocm 7.1'",
        "Performance_PyFR_Couette_IndividualGraphs",
        "AMD Instinct MI300X, gfx942",
        "ROCm 7.0 → ROCm 7.1",
        "6.8.0",
        "runtime.version",
        "<details><summary>The other results",
    ];
    assert_in_order(&page(&fixture), &parts);
    assert!(fixture.output("report a b -o r.html --summary jira").contains("||Result||"));
}

#[test]
fn a_series_opens_with_a_chart_that_marks_the_first_bad_run() {
    let fixture = fixture();
    assert!(
        fixture.output("report a b c -o r.html").contains("The change first shows at ROCm 7.1.")
    );
    assert_in_order(
        &page(&fixture),
        &[
            "<svg",
            ">first bad: ROCm 7.1<",
            "1 result first changes at ROCm 7.1",
            "No change is found at ROCm 7.2",
        ],
    );
}

#[test]
fn a_filter_shapes_the_page_and_leaves_the_bundles_whole() {
    let fixture = fixture();
    fixture.output("report a b -o r.html --filter graph/*");
    assert!(!page(&fixture).contains("h2d_single"));
    assert_eq!(fixture.json("diff r.html")["rows"].as_array().unwrap().len(), 2);
}

#[test]
fn a_report_is_a_run() {
    let fixture = fixture();
    fixture.output("diff a b --format html -o r.html");
    assert_eq!(fixture.json("diff r.html#1 r.html#2 --results none"), fixture.json("diff a b"));
    assert_eq!(fixture.json("diff r.html latest"), fixture.json("diff b c"));
    fixture.refuses("diff r.html#3 latest", "r.html#2  b");
    let html = fixture.read("r.html");
    fixture.write("cut.html", &html[..html.len() - 100]);
    fixture.refuses("diff cut.html latest", "cut off");
}

#[test]
fn the_chart_is_a_png_with_text_in_it() {
    let fixture = fixture();
    fixture.write("renamed.json", version("b", "8.1", 10.0).to_string());
    let charts = ["a", "a b", "a renamed.json", "a b c"].map(|runs| {
        fixture.output(&format!("report {runs} -o r.html --chart c.png"));
        fs::read(fixture.path("c.png")).unwrap()
    });
    assert!(charts.iter().all(|chart| chart.starts_with(b"\x89PNG")));
    assert!(charts[1] != charts[2], "only a label differs, so labels must be drawn");
}

#[test]
fn attachments_are_included_only_from_the_trace_folder() {
    let names = ["a.trace/log", "../secret", "a.trace/../../secret", "a.trace/link", "beside"];
    let fixture =
        ResultsFixture::with([version("a", "7.0", 8.0).and(json!({"attachments": names}))]);
    fixture.write("results/a.trace/log", "hipGraphLaunch returned");
    fixture.write("results/beside", "PRIVATE");
    fixture.write("secret", "PRIVATE");
    symlink(fixture.path("secret"), fixture.path("results/a.trace/link")).unwrap();
    fixture.run("report a -o r.html").success().stderr(contains("is left out").count(4));
    assert!(
        page(&fixture).contains("hipGraphLaunch returned") && !page(&fixture).contains("PRIVATE")
    );
}

#[test]
fn redaction_reaches_everything_and_the_command_survives() {
    let uuid = "8f6b2a1c-77aa-4bde-9c01-0123456789ab";
    let private = json!({
        "label": "on node7",
        "attachments": ["a.trace/log"],
        "environment": {"gpu.serial": "PCB052715", "env.CUDA_VISIBLE_DEVICES": format!("GPU-{uuid}")},
        "later": {"launcher": "ssh grace@login2", "board_serial": 1650123456},
    });
    let elsewhere = json!({"host": "node8.fixture.example"});
    let fixture = ResultsFixture::with([
        version("a", "7.0", 8.0).and(private),
        version("b", "7.1", 9.0).and(elsewhere),
    ]);
    fixture.write("results/a.trace/log", "NODE8 opened /scratch/ada/x on PCB052715");
    let summary = fixture.output("report a b -o r.html --redact --note 'Ask ada'");
    let shared = (fixture.read("r.html") + &summary).to_lowercase();
    for name in
        ["node7", "node8", "/ada", " ada", "grace", "login2", "pcb052715", "1650123456", uuid]
    {
        assert!(!shared.contains(name), "{name}");
    }
    assert!(page(&fixture).contains("<pre>hipsight run --rocm \"$HOME\"/'rocm 7.0'"));
    let [redacted, original] = ["diff r.html", "diff a b"].map(|command| fixture.json(command));
    assert_eq!(
        (&redacted["rows"], &redacted["warnings"]),
        (&original["rows"], &original["warnings"])
    );
}

#[test]
fn two_full_runs_in_which_everything_changed_stay_under_three_megabytes() {
    let side = |id, factor: f64| {
        let result = |index: usize| {
            let count = if index < 3 { 1000 } else { 30 };
            let samples: Vec<f64> =
                (0..count).map(|n| factor * f64::from(1000 + n) / 100.0).collect();
            let params = json!({"bytes": 4096 << (index % 5), "case": index / 5});
            time("mine/copy", 1.0).and(json!({"params": params, "rounds": vec![samples; 7]}))
        };
        run(id, 1, (0..400).map(result))
    };
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    fixture.output("report a b -o r.html");
    assert!(fixture.read("results/b.json").len() > 600_000);
    assert!(fixture.read("r.html").len() < 3_000_000, "{}", fixture.read("r.html").len());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn report_then_import_gives_the_same_bundle(
        text in r"(\PC|</script>|<!--|\\|\\u003c|\n|\x00)*",
        rounds in prop::collection::vec(prop::collection::vec(1e-9..1e12, 1..4), 1..5),
    ) {
        let result = time("a/b", 1.0).and(json!({"rounds": rounds, "params": {"k": text}, "later": [text]}));
        let bundle = run("a", 1, [result]).and(json!({"label": text, "later": {"n": u64::MAX}}));
        let fixture = ResultsFixture::with([bundle.clone()]);
        fixture.output("report a -o r.html");
        fixture.output("import r.html --results theirs");
        prop_assert_eq!(serde_json::from_str::<Value>(&fixture.read("theirs/a.json")).unwrap(), bundle);
    }
}

#[test]
fn a_regression_is_not_dated_from_an_earlier_improvement() {
    let side = |(id, value)| {
        let runtime = json!({"runtime": {"platform": "rocm", "version": id}});
        run(id, 1, [time("graph/x", value)]).and(runtime)
    };
    let fixture = ResultsFixture::with([("5", 10.0), ("6", 7.0), ("7", 14.0)].map(side));
    let summary = fixture.output("report 5 6 7 -o r.html");
    assert!(summary.contains("The change first shows at ROCm 7."), "{summary}");
}

#[test]
fn an_output_never_replaces_an_input_or_the_report() {
    let fixture =
        ResultsFixture::with([run("a", 1, [time("s/x", 1.0)]), run("b", 2, [time("s/x", 2.0)])]);
    fixture.refuses("report a b -o r.png --chart ./r.png", "the same file");
    fixture.run("report a b -o r.html").success();
    fixture.refuses("diff r.html -o r.html", "is an input");
    fixture.refuses("report r.html -o s.html --reproducer r.html", "is an input");
    fixture
        .refuses("report a b -o s.html --reproducer s.html", "-o and --reproducer name the same");
    fixture.refuses("show r.html -o r.html", "is an input");
    fixture.run("diff r.html").success();
}

#[test]
fn a_command_can_be_copied_from_the_summary() {
    for word in ["ssh me@node7", r"t:ms:lower=t=(\S+|\d{3}) #1 & ${X}", "echo `date`\necho ```"] {
        let command = json!({"run": {"command": ["hipsight", "run", "--wrap", word]}});
        let fixture = ResultsFixture::with([run("a", 1, [time("s/x", 1.0)]).and(command)]);
        let line = format!("hipsight run --wrap {}", shlex::try_quote(word).unwrap());
        let markdown = fixture.output("report a -o r.html");
        let is_it =
            |event| matches!(event, Event::Code(text) | Event::Text(text) if text.trim() == line);
        assert!(markdown.contains(&line) && Parser::new(&markdown).any(is_it), "{markdown}");
        let jira = fixture.output("report a -o r.html --summary jira");
        assert!(jira.contains(&format!("{{noformat}}\n{line}\n{{noformat}}")), "{jira}");
    }
}
