//! Every form of RUN.

use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, run, time};

fn fixture() -> ResultsFixture {
    let rocm = |version| json!({"platform": "rocm", "version": version});
    let variant =
        |index| json!({"experiment": {"id": "e", "index": index, "variant": format!("A={index}")}});
    let runs = [
        ("full-1", json!({"label": "nightly", "runtime": rocm("7.2.4")})),
        ("full-2", json!({"label": "nightly", "runtime": rocm("7.20")})),
        ("other-host", json!({"host": "node8", "runtime": rocm("7.2.1")})),
        ("quick-1", json!({"run": {"mode": "quick"}})),
        ("full-3", json!({})),
        ("quick-2", json!({"run": {"mode": "quick"}})),
        ("variant-0", variant(0)),
        ("variant-1", variant(1)),
        ("imported", json!({"source": {"kind": "imported"}})),
    ];
    ResultsFixture::with(
        runs.into_iter()
            .zip(1..)
            .map(|((id, more), day)| run(id, day, [time("a/b", 1.0)]).and(more)),
    )
}

fn sides(fixture: &ResultsFixture, names: &str) -> [Value; 2] {
    let diff = fixture.json(&format!("diff {names}"));
    ["baseline", "candidate"].map(|side| diff[side]["id"].clone())
}

#[test]
fn each_form_finds_its_run() {
    let fixture = fixture();
    for (name, id) in [
        ("results/full-1.json", "full-1"),
        ("quick-1", "quick-1"),
        ("oth", "other-host"),
        ("nightly", "full-2"),
        ("latest", "full-3"),
        ("latest~1", "full-2"),
        ("latest~2", "full-1"),
        ("rocm=7.2", "other-host"),
        ("host=node7,rocm=7.2", "full-1"),
        ("device=mi300x,source=imported", "imported"),
        ("variant=A=0", "variant-0"),
        ("os.kernel=6.8.0,host=node8", "other-host"),
    ] {
        assert_eq!(sides(&fixture, &format!("{name} full-1"))[0], id, "{name}");
    }
}

#[test]
fn one_run_is_compared_with_the_one_before_it() {
    let fixture = fixture();
    assert_eq!(sides(&fixture, "latest"), ["full-2", "full-3"]);
    assert_eq!(sides(&fixture, "quick-2"), ["full-3", "quick-2"]);
    assert_eq!(sides(&fixture, "variant-1"), ["variant-0", "variant-1"]);
    fixture.refuses("diff other-host", "name a baseline too");
}

#[test]
fn what_is_ambiguous_or_unknown_is_refused() {
    let fixture = fixture();
    fixture.refuses("diff quick latest", "quick-2  AMD Instinct MI300X");
    fixture.refuses("diff latest~3 latest", "goes back to `latest~2`");
    fixture.refuses("diff host=node9 latest", "matches no run");
    fixture.refuses("diff latest --results nowhere", "nowhere holds no runs");
}

#[test]
fn another_tools_output_is_a_run() {
    let fixture = ResultsFixture::with([]);
    fixture.write("old.csv", "name,value,unit\ndecode,10,ms\n");
    fixture.write("new.csv", "name,value,unit\ndecode,15,ms\n");
    let row = &fixture.json("diff old.csv new.csv")["rows"][0];
    assert_eq!((&row["change"], &row["verdict"]), (&json!(0.5), &json!("inconclusive")));
    assert!(!fixture.path("results").exists());
}

#[test]
fn runs_are_listed_newest_first() {
    let fixture = fixture();
    let text = fixture.output("list");
    assert_eq!(text.lines().count(), 9);
    assert!(text.starts_with(
        "imported    2026-01-09 10:00  AMD Instinct MI300X, ROCm 7.1, node7, imported\n"
    ));
    let oldest = &fixture.json("list")[8];
    assert_eq!([&oldest["path"], &oldest["label"]], ["results/full-1.json", "nightly"]);
}

#[test]
fn a_newer_run_that_cannot_be_latest_is_mentioned() {
    let message = "warning: `latest` is full-3, since the newer variant-1 is a variant\n";
    fixture().run("show latest").success().stderr(message);
}
