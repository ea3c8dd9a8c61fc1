//! What a report and its summary put first, and what they leave out.

use predicates::str::contains;
use serde_json::{Value, json};

use super::{assert_in_order, page};
use crate::results_fixture::{And, ResultsFixture, check, run, time};

fn variant(id: &str, index: usize, results: impl IntoIterator<Item = Value>) -> Value {
    let experiment =
        json!({"id": "trial", "index": index, "variant": format!("--wrap 'env A=1 B={index}'")});
    run(id, 2, results).and(json!({"experiment": experiment}))
}

/// The part of the page that is printed.
fn front(fixture: &ResultsFixture) -> String {
    let page = page(fixture);
    page[page.find("<main").unwrap()..page.find("class=\"appendix\"").unwrap()].into()
}

#[test]
fn latest_and_an_experiments_id_give_the_comparison() {
    let fixture = ResultsFixture::with([
        run("night", 1, [time("s/x", 1.0)]),
        variant("a", 0, [time("s/x", 1.0)]),
        variant("b", 1, [time("s/x", 2.0)]),
    ]);
    for name in ["latest", "trial"] {
        let summary = fixture.output(&format!("report {name} -o r.html"));
        assert_in_order(&summary, &["100% slower", "Baseline: a", "Candidate: b"]);
        assert!(front(&fixture).contains("B=1: 2.00 µs"), "a variant is named by what differs");
    }
}

#[test]
fn a_run_is_named_by_its_build_or_else_by_its_version_and_date() {
    let side = |(day, runtime, value): (u32, Value, f64)| {
        run(&format!("n{day}"), day, [time("s/x", value)]).and(json!({"runtime": runtime}))
    };
    let nightly = |build: &str| json!({"platform": "rocm", "version": "7.15.0", "build": build});
    let runs = [
        (1, nightly("7.15.0a1"), 1.0),
        (2, nightly("7.15.0a2"), 2.0),
        (3, nightly("7.15.0a2"), 2.0),
    ];
    let fixture = ResultsFixture::with(runs.map(side));
    assert!(
        fixture.output("report n1 n2 -o r.html").contains("on ROCm 7.15.0a2 than on ROCm 7.15.0a1")
    );
    let summary = fixture.output("report n1 n2 n3 -o r.html");
    assert!(summary.contains("first shows at ROCm 7.15.0a2 (2026-01-02 10:00)"), "{summary}");
}

#[test]
fn the_rows_of_a_series_are_those_of_its_finding() {
    let sides = [("a", 100.0), ("b", 150.0), ("c", 100.0)].into_iter().enumerate();
    let fixture = ResultsFixture::with(
        sides.map(|(index, (id, value))| variant(id, index, [time("s/x", value)])),
    );
    let summary = fixture.output("report latest -o r.html");
    assert_in_order(
        &summary,
        &["50% slower", "Run 3: c", "| B=1 | `s/x` | lower | 100 µs | 150 µs | +50% |"],
    );
    assert!(!summary.contains("unchanged"), "{summary}");
    assert_in_order(&front(&fixture), &["finding bad", "50% slower", ">1 regressed<"]);
}

#[test]
fn separate_runs_of_one_command_are_reproduced_by_an_alternating_run() {
    let newer = json!({"runtime": {"platform": "rocm", "version": "7.2"}});
    let fixture = ResultsFixture::with([
        run("a", 1, [time("s/x", 1.0)]),
        run("b", 2, [time("s/x", 2.0)]).and(newer),
    ]);
    let summary = fixture.output("report a b -o r.html");
    for text in [summary, front(&fixture)] {
        assert!(text.contains("hipsight run --rocm OLD --rocm NEW --filter s/x"), "{text}");
        assert!(
            text.contains("OLD is the folder of ROCm 7.1, and NEW that of ROCm 7.2."),
            "{text}"
        );
    }
    let alone = fixture.run("report latest -o r.html").success();
    alone.stdout(contains("compared with no other")).stderr(contains("name `latest~1 latest`"));
}

#[test]
fn a_failed_check_comes_before_any_figure() {
    let side = |id, value| run(id, 1, [time("s/x", value), check("s/sum", "failed")]);
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    for command in ["report a b -o r.html", "report b -o r.html", "diff a b", "show b"] {
        let printed = fixture.output(command);
        let shown = command.starts_with("report").then(|| front(&fixture));
        for text in [printed].into_iter().chain(shown) {
            let text = text.split_once("</h1>").map_or(&*text, |(_, rest)| rest);
            let first_figure = ["µs", "%"].iter().filter_map(|mark| text.find(mark)).min();
            assert!(text.find("fail").unwrap() < first_figure.unwrap_or(usize::MAX), "{text}");
            assert!(text.contains("it failed"), "{text}");
        }
    }
}

#[test]
fn related_rows_stand_together_and_unchanged_ones_are_folded() {
    let sized = |id, bytes: u32, value| time(id, value).and(json!({"params": {"bytes": bytes}}));
    let side = |id, [most, middle, least]: [f64; 3]| {
        let copies = [sized("s/copy", 1, most), sized("s/copy", 2, least), sized("s/copy", 3, 1.0)];
        run(id, 1, copies.into_iter().chain([time("s/launch", middle), time("s/idle", 1.0)]))
    };
    let fixture = ResultsFixture::with([side("a", [1.0; 3]), side("b", [4.0, 3.0, 2.0])]);
    fixture.output("report a b -o r.html");
    assert_in_order(&front(&fixture), &["[bytes=1]", "[bytes=2]", "[bytes=3]", "s/launch"]);
    assert!(!front(&fixture).contains("s/idle") && page(&fixture).contains("s/idle"));
}

#[test]
fn a_confirmed_result_has_one_figure_on_the_page() {
    let confirmed = |first, fresh| {
        let fresh = time("s/x", fresh)["rounds"].take();
        [time("s/x", first).and(json!({"confirming_rounds": fresh}))]
    };
    let fixture = ResultsFixture::with([
        variant("a", 0, confirmed(11.1, 20.0)),
        variant("b", 1, confirmed(12.2, 30.0)),
    ]);
    fixture.output("report trial -o r.html");
    let page = page(&fixture);
    assert_in_order(
        &page,
        &["20.0 µs", "30.0 µs", "from 7 confirming rounds", "<svg", "B=1: 30.0 µs"],
    );
    assert!(!page.contains("11.1 µs") && !page.contains("12.2 µs"));
}

#[test]
fn a_comparison_that_cannot_be_judged_says_so() {
    let results = [time("s/x", 1.0)];
    let partial = run("b", 2, results.clone()).and(json!({"run": {"partial": true}}));
    let fixture = ResultsFixture::with([run("a", 1, results), partial]);
    fixture.output("report a b -o r.html");
    assert_in_order(&front(&fixture), &["finding warn", "This is no all-clear: a run is partial."]);
    assert!(
        fixture.output("report a a -o r.html").starts_with("**This is no all-clear: both sides")
    );
}

#[test]
fn one_value_is_a_number_in_the_unit_that_a_person_would_say() {
    let fixture = ResultsFixture::with([run("a", 1, [time("s/x", 15_400.0)])]);
    fixture.output("report a -o r.html");
    let page = page(&fixture);
    assert!(page.contains("<b>15.4</b> ms") && !page.contains("15,400") && !page.contains("<svg"));
}

#[test]
fn a_sparse_matrix_grows_with_its_links() {
    let size = |nodes: usize| {
        let link = |from: usize| {
            let params =
                json!({"from": format!("n{from}"), "to": format!("n{}", (from + 1) % nodes)});
            time("fabric/link", if from == 7 { 90.0 } else { 50.0 }).and(json!({"params": params}))
        };
        let fixture = ResultsFixture::with([run("a", 1, (0..nodes).map(link))]);
        fixture.output("report a -o r.html");
        assert_in_order(&page(&fixture), &["the 12 weakest of", ">n7 to n8<"]);
        page(&fixture).len()
    };
    assert!(size(1000) < 10 * size(100));
}

#[test]
fn summaries_fit_a_comment_and_say_what_they_leave_out() {
    let side = |id: &str, value| {
        let facts =
            (0..50).map(|n| (format!("env.V{n}"), json!(id.to_owned() + &"@".repeat(3000))));
        let results = (0..1100).map(|n| time(&format!("s/case_{n}"), value));
        run(id, 1, results).and(json!({"environment": Value::from_iter(facts)}))
    };
    let fixture = ResultsFixture::with([side("a", 1.0), side("b", 2.0)]);
    for (format, limit) in [("markdown", 65_536), ("jira", 32_767)] {
        for command in ["diff a b", "report a b -o r.html"] {
            let text = fixture.output(&format!("{command} --format {format}"));
            assert!(text.chars().count() <= limit, "{command} in {format}: {}", text.len());
            assert_in_order(
                &text,
                &[
                    "100% slower",
                    "of 1,100 rows are listed",
                    "Left out: 38 more differences",
                    "are cut",
                ],
            );
        }
    }
    assert_eq!(
        fixture.output("diff a b --format markdown --all").matches("`s/case_").count(),
        1100
    );
}

#[test]
fn what_has_nothing_to_show_is_left_out() {
    let side = |id, value| run(id, 1, [time("s/x", value)]);
    let without_gpu = json!({"device": null, "runtime": null});
    let fixture = ResultsFixture::with([
        side("a", 1.0).and(without_gpu.clone()),
        side("b", 2.0).and(without_gpu),
        side("c", 2.0).and(json!({"device": {"name": "Card"}})),
    ]);
    fixture.output("report a b -o r.html");
    assert!(front(&fixture).contains("No GPU") && !front(&fixture).contains("Driver"));
    assert!(!page(&fixture).contains("The other results"));
    fixture.output("report a c -o r.html");
    assert!(front(&fixture).contains("<dt>Driver</dt><dd>unknown"));
}
