//! `check` as a command: its exit status, its flags and its formats.

use chrono::{TimeDelta, Utc};
use predicates::str::contains;
use serde_json::{Value, json};

use crate::reader::{
    assert_says, checked, night, nights, of_gpu, on_host, problems, upload, words,
};
use crate::results_fixture::{And, ResultsFixture, check, time};

fn printed(fixture: &ResultsFixture, line: &str) -> String {
    String::from_utf8(fixture.run(line).code(1).get_output().stdout.clone()).unwrap()
}

/// Two nodes of eight GPUs, of which one has a narrow link.
fn cluster() -> ResultsFixture {
    ResultsFixture::with((0..16).map(|index| {
        let (value, width) = if index == 11 { (26.0, "x8") } else { (53.0, "x16") };
        let facts = json!({"link.width": width, "gpu.serial": format!("SN{index}")});
        of_gpu(index, night(0, [upload(value)])).and(json!({"environment": facts}))
    }))
}

#[test]
fn the_json_has_the_fields_of_the_contract() {
    let run = |index| {
        night(index, [time("s/a", if index < 8 { 10.0 } else { 12.0 }), check("s/b", "failed")])
    };
    let report = checked(&ResultsFixture::with((0..14).map(run)), "");
    let fields =
        |problem: &Value| ["kind", "metric", "hosts", "run"].map(|key| problem[key].clone());
    let [broken, regressed] = [0, 1].map(|index| &report["problems"][index]);
    assert_eq!(json!(fields(broken)), json!(["broken", "s/b", ["node7"], "n000"]));
    assert_eq!(json!(fields(regressed)), json!(["regressed", "s/a", ["node7"], "n008"]));
    assert_eq!(broken.get("change"), Some(&Value::Null));
    assert!((regressed["change"].as_f64().unwrap() - 0.2).abs() < 1e-9);
}

#[test]
fn without_a_run_to_judge_it_cannot_judge() {
    let cannot_judge = |fixture: ResultsFixture, flags, why| {
        let report = checked(&fixture, flags);
        assert_eq!(report["status"], "cannot_judge");
        assert_says(report["summary"].as_str().unwrap(), &[why]);
        fixture.run(&format!("check --format junit {flags}")).code(2).stdout(contains("<error"));
    };
    cannot_judge(ResultsFixture::with([]), "", "results holds no run");
    cannot_judge(ResultsFixture::with(nights(2, |_| 10.0)), "host=node9", "matches `host=node9`");
    let imported = night(0, [time("s/a", 1.0)]).and(json!({"source": {"kind": "imported"}}));
    cannot_judge(ResultsFixture::with([imported]), "", "holds no run that was measured");
    cannot_judge(
        ResultsFixture::with([night(0, [check("s/a", "skipped")])]),
        "",
        "skipped every case",
    );
}

#[test]
fn an_unreadable_bundle_is_never_an_all_clear_and_hides_no_problem() {
    let fixture = ResultsFixture::with(nights(3, |_| 10.0));
    fixture.write("results/cut.json", r#"{"schema": 1, "id"#);
    assert_eq!(checked(&fixture, "")["nodes"][0]["status"], "cannot_judge");
    fixture.run("site").success();
    assert_says(
        &words(&fixture, "index"),
        &["not everything could be judged: cannot read cut.json"],
    );
    fixture.write("results/new.json", night(3, [check("s/a", "failed")]).to_string());
    fixture.run("check").code(1).stdout(contains("cut.json"));
}

#[test]
fn a_site_among_the_results_is_not_taken_for_runs() {
    let fixture = ResultsFixture::with(nights(3, |_| 10.0));
    fixture.run("site --out results/site").success();
    fixture.run("check").success().stderr("");
}

#[test]
fn only_a_maximum_age_reads_the_clock() {
    let aged = |hours| {
        let started = (Utc::now() - TimeDelta::hours(hours)).to_rfc3339();
        ResultsFixture::with([night(0, [time("s/a", 1.0)]).and(json!({"started": started}))])
    };
    assert_eq!(checked(&aged(5000), "")["status"], "ok");
    assert_eq!(checked(&aged(30), "--max-age 36h")["status"], "ok");
    assert_eq!(problems(&aged(50), "--max-age 2d"), ["overdue - node7 -"]);
    assert_eq!(checked(&aged(-50), "--max-age 2d")["status"], "cannot_judge");
}

#[test]
fn gpus_are_counted_for_each_host_in_its_latest_measurement() {
    let sweep = |index, gpus: std::ops::Range<usize>| {
        gpus.map(move |gpu| of_gpu(gpu, night(index, [upload(53.0)])))
    };
    let seven = ResultsFixture::with(sweep(0, 0..15));
    assert_eq!(checked(&seven, "")["status"], "ok");
    assert_eq!(problems(&seven, "--expect-gpus 8"), ["missing - node1 -"]);
    assert_eq!(checked(&seven, "--expect-gpus 8 host=node0")["status"], "ok");

    let lost = ResultsFixture::with(sweep(0, 0..8).chain(sweep(1, 0..7)));
    assert_eq!(problems(&lost, ""), ["missing - node0 -"]);
    assert_says(&printed(&lost, "check --expect-gpus 8"), &["has 7 of the 8 GPUs expected"]);
    let one_again = ResultsFixture::with(sweep(0, 0..8).chain(sweep(1, 3..4)));
    assert_eq!(checked(&one_again, "--expect-gpus 8")["status"], "ok");
    let most_lost = ResultsFixture::with(sweep(0, 0..8).chain(sweep(1, 0..3)));
    assert_eq!(problems(&most_lost, ""), ["missing - node0 -"]);
}

#[test]
fn every_format_passes_or_fails_each_node() {
    let fixture = cluster();
    let nodes = json!([
        {"host": "node1", "status": "problems", "gpus": 8, "problems": 1},
        {"host": "node0", "status": "ok", "gpus": 8, "problems": 0},
    ]);
    assert_eq!(checked(&fixture, "--expect-gpus 8")["nodes"], nodes);
    assert_says(&printed(&fixture, "check"), &["node1  fail  8 GPUs  1 outlier", "node0  pass"]);
    assert_says(
        &printed(&fixture, "check --format markdown"),
        &["| node1 | fail |", "| node0 | pass |"],
    );

    let junit = printed(&fixture, "check --format junit");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let cases = junit.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases =
        cases.map(|case| (case.attribute("name").unwrap(), case.first_element_child().is_some()));
    assert_eq!(Vec::from_iter(cases), [("node1", true), ("node0", false)]);

    fixture.run("check --format html -o vendor.html").code(1).stdout("");
    let page = fixture.read("vendor.html");
    assert_says(&page, &["1 of 2 nodes fails", "its link is x8", "SN11"]);
    assert!(!page.contains("<script") && !page.contains("SN10"));
}

#[test]
fn the_entry_that_is_printed_accepts_the_problem() {
    let fixture = cluster();
    let text = printed(&fixture, "check");
    fixture.write("hipsight.toml", &text[text.find("[[accept]]").unwrap()..]);
    fixture.run("check").success().stderr("").stdout(contains("1 problem has been accepted"));
}

#[test]
fn text_from_a_bundle_stays_text_in_every_format() {
    let hostile = "<b>x</b>|\u{1b}[31m\u{0}@all";
    let failed = check("s/a", "failed").and(json!({"name": hostile, "reason": hostile}));
    let fixture =
        ResultsFixture::with([on_host("h", night(0, [failed])).and(json!({"host": hostile}))]);
    for format in ["markdown", "junit", "html"] {
        assert!(
            !printed(&fixture, &format!("check --format {format}")).contains("<b>x"),
            "{format}"
        );
    }
    roxmltree::Document::parse(&printed(&fixture, "check --format junit")).unwrap();
    let coloured = fixture.run_in_colour("check").code(1).get_output().stdout.clone();
    assert!(!String::from_utf8(coloured).unwrap().contains("|\u{1b}[31m"));
}

#[test]
fn a_mistaken_flag_is_refused_with_its_form() {
    let fixture = ResultsFixture::with(nights(1, |_| 10.0));
    fixture.refuses("check node7", "KEY=VALUE");
    fixture.refuses("check --max-age 36", "36h or 7d");
    fixture.refuses("check -o results/n000.json", "is an input");
}

#[test]
fn the_cache_changes_no_answer() {
    let fixture = ResultsFixture::with(nights(40, |night| if night < 20 { 10.0 } else { 12.0 }));
    let first = checked(&fixture, "");
    assert!(fixture.path("results/.hipsight/records/cache").exists());
    assert_eq!(checked(&fixture, ""), first);
    fixture.write("results/.hipsight/records/cache", "damaged");
    assert_eq!(checked(&fixture, ""), first);
    fixture.write("results/n039.json", night(39, [time("s/a", 10.0)]).to_string());
    assert_eq!(checked(&fixture, "")["status"], "ok");
}

#[test]
fn a_node_with_only_interrupted_or_untimed_runs_does_not_pass() {
    for info in [json!({"partial": true}), json!({"mode": "smoke"})] {
        let sound = on_host("ash", night(0, [upload(53.0)]));
        let lesser = on_host("elm", night(0, [upload(53.0)])).and(json!({"run": info}));
        let nodes = &checked(&ResultsFixture::with([sound, lesser]), "")["nodes"];
        assert_eq!(
            [&nodes[0]["host"], &nodes[0]["status"], &nodes[1]["status"]],
            ["elm", "cannot_judge", "ok"]
        );
    }
}

#[test]
fn a_run_dated_years_after_all_others_gives_no_all_clear() {
    let runs = [
        night(0, [check("s/a", "ok")]),
        night(1, [check("s/a", "failed")]),
        night(3000, [check("s/a", "ok")]),
    ];
    ResultsFixture::with(runs).run("check").code(2).stdout(contains("n3000 is dated years"));
}

#[test]
fn an_all_clear_says_what_it_did_not_judge() {
    let revised = time("s/a", 20.0).and(json!({"revision": 2}));
    let runs = [night(0, [time("s/a", 10.0)]), night(1, [revised, check("s/b", "skipped")])];
    let report = checked(&ResultsFixture::with(runs), "");
    assert_says(
        report["summary"].as_str().unwrap(),
        &["1 result is now measured differently", "1 case is skipped"],
    );
}

#[test]
fn accepting_a_slow_link_accepts_no_slow_figure() {
    let gpu = |index: usize, value| {
        let facts = json!({"environment": {"link.speed": "16 GT/s"}});
        of_gpu(index, night(0, [upload(value)])).and(facts)
    };
    let fixture = ResultsFixture::with((0..16).map(|index| gpu(index, 26.0)));
    let text = printed(&fixture, "check");
    fixture.write("hipsight.toml", &text[text.find("[[accept]]").unwrap()..]);
    fixture.run("check").success();
    fixture.write("results/gpu3-n000.json", gpu(3, 3.0).to_string());
    assert_eq!(problems(&fixture, "").len(), 1);
}
