//! Bundles that are damaged, odd or far too large.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::results_fixture::{And, ResultsFixture, run, time};

fn good() -> serde_json::Value {
    run("good", 1, [time("a/b", 1.0)])
}

#[test]
fn a_faulty_bundle_is_named_with_its_fault_and_the_rest_are_read() {
    let whole = good().and(json!({"id": "bad"}));
    for (text, fault) in [
        (String::new(), "empty"),
        (whole.to_string()[..300].to_owned(), "cut off"),
        (json!({"schema": 2, "runs": {}}).to_string(), "upgrade hipsight"),
        (whole.clone().and(json!({"schema": 2})).to_string(), "upgrade hipsight"),
        (whole.clone().and(json!({"results": 3})).to_string(), "not a valid bundle"),
        (whole.to_string().replace("0.99]", "1e999]"), "out of range"),
        (run("bad", 2, [time("a/b", 1.0), time("a/b", 2.0)]).to_string(), "duplicate result, a/b"),
    ] {
        let fixture = ResultsFixture::with([good()]);
        fixture.write("results/bad.json", text);
        let message = || contains("results/bad.json").and(contains(fault));
        fixture.run("list").success().stdout(contains("good")).stderr(message());
        fixture.run("diff good results/bad.json").code(2).stderr(message());
    }
}

#[test]
fn a_second_file_with_the_same_id_is_left_out() {
    let fixture = ResultsFixture::with([good()]);
    fixture.write("results/more/copy.json", good().to_string());
    let listed =
        fixture.run("list").success().stderr(contains("copy.json is left out as a duplicate"));
    listed.stdout(contains("good").count(1));
}

#[test]
fn impossible_values_are_warned_of_in_every_format() {
    for value in [0.0, -5.0, 1e305, 1e-320] {
        let fixture = ResultsFixture::with([good(), run("odd", 2, [time("a/b", value)])]);
        let commands =
            ["text", "json", "csv", "junit", "html"].map(|f| format!("diff good odd --format {f}"));
        for command in
            commands.iter().map(String::as_str).chain(["show odd", "report odd -o r.html"])
        {
            fixture
                .run(command)
                .success()
                .stderr(contains("odd.json: a/b holds zero, negative or huge"));
        }
    }
}

#[test]
fn loops_of_links_and_attachments_are_passed_over() {
    let fixture = ResultsFixture::with([good()]);
    fixture.write("results/good.trace/graph.json", "{}");
    symlink(".", fixture.path("results/again")).unwrap();
    symlink("self.json", fixture.path("results/self.json")).unwrap();
    symlink("good.json", fixture.path("results/newest.json")).unwrap();
    for (from, to) in (0..16).flat_map(|from| (0..16).map(move |to| (from, to))) {
        fs::create_dir_all(fixture.path(&format!("results/{from}"))).unwrap();
        symlink(format!("../{to}"), fixture.path(&format!("results/{from}/{to}"))).unwrap();
    }
    fixture
        .run("list")
        .success()
        .stdout(contains("good").count(1))
        .stderr(contains("warning").count(1))
        .stderr(contains("cannot read results/self.json"));
}

#[test]
fn an_id_cannot_lead_out_of_the_results_folder() {
    let fixture = ResultsFixture::with([]);
    fixture.write("in/a.json", run("../x", 1, []).to_string());
    fixture.write("in/b.json", run("/..x", 1, []).to_string());
    fixture.run("import in/a.json in/b.json").success();
    let entries = |folder| fs::read_dir(fixture.path(folder)).unwrap().count();
    assert_eq!((entries("."), entries("results")), (2, 2));
}

#[test]
fn output_never_replaces_a_bundle() {
    let fixture = ResultsFixture::with([good()]);
    symlink("results/good.json", fixture.path("link")).unwrap();
    fixture.refuses("diff good good -o results/good.json", "is an input");
    fixture.refuses("diff good good -o link", "is an input");
    assert_eq!(fixture.read("results/good.json"), good().to_string());
}

#[test]
fn a_file_past_a_limit_is_refused_within_a_gigabyte() {
    let fixture = ResultsFixture::with([]);
    let bundle = |results: &str| {
        format!(
            r#"{{"schema": 1, "id": "x", "source": {{"kind": "measured"}}, "results": [{results}]}}"#
        )
    };
    let many = |item, count| vec![item; count].join(",");
    File::create(fixture.path("large.json")).unwrap().set_len(4 << 30).unwrap();
    fixture.write("deep.json", bundle(&"[".repeat(100_000)));
    fixture.write("wide.json", bundle(&many("[]", 3_000_001)));
    fixture.write("many.json", bundle(&many(r#"{"suite":"a","name":"b","status":"ok"}"#, 100_001)));
    for (file, limit) in [
        ("large.json", "64 MiB"),
        ("deep.json", "64 levels of nesting"),
        ("wide.json", "3,000,000 strings, arrays and objects"),
        ("many.json", "100,000 results"),
    ] {
        let mut capped = Command::new("sh");
        capped.args([
            "-c",
            r#"ulimit -v 1000000 && exec "$0" show "$1""#,
            env!("CARGO_BIN_EXE_hipsight"),
        ]);
        let outcome = assert_cmd::Command::from_std(capped).arg(fixture.path(file)).assert();
        outcome.code(2).stderr(contains(format!("{file}: it is over the limit of {limit}")));
    }
}
