//! Release 1's bundles, report and settings open whole.

use serde_json::Value;

use crate::fixture::{ReleaseFixture, assert_kept, files_in, in_tests};

const BASELINE: &str = "20261225T151641Z-gfx942-ccfb84";
const CANDIDATE: &str = "20261225T151641Z-gfx942-8bb42d";

#[test]
fn its_bundles_give_the_same_figures_without_a_warning() {
    let fixture = ReleaseFixture::new();
    assert_eq!(String::from_utf8_lossy(&fixture.run("list").stderr), "");
    std::fs::copy(in_tests("data/schema-1.json"), fixture.path("every-member.json")).unwrap();
    let observed = [CANDIDATE, "mi50-babelstream", "every-member.json"]
        .into_iter()
        .flat_map(|run| fixture.shown(run, &["id", "status", "unit", "better", "median"]));
    assert_kept("figures.txt", observed);
}

#[test]
fn its_report_gives_back_its_bundles_and_can_be_compared() {
    let fixture = ReleaseFixture::new();
    fixture.output("import report.html --results received");
    let files = files_in(&fixture.path("received"));
    assert_eq!(files, [CANDIDATE, BASELINE].map(|id| format!("{id}.json")));
    let json = |file: String| serde_json::from_str::<Value>(&fixture.read(&file)).unwrap();
    for file in files {
        assert_eq!(json(format!("received/{file}")), json(format!("results/{file}")));
    }
    let stored = fixture.json(&format!("diff {BASELINE} {CANDIDATE}"));
    assert_eq!(fixture.json("diff report.html"), stored);
    assert_eq!(fixture.json("diff report.html#1 report.html#2"), stored);
}

#[test]
fn every_setting_of_its_hipsight_toml_takes_effect() {
    let fixture = ReleaseFixture::new();
    let diff = fixture.json("diff night-04");
    assert_eq!(diff["smallest_change"], 0.03);
    assert_eq!(diff["baseline"]["id"], "night-02", "night-03 is excluded");

    assert_eq!(String::from_utf8_lossy(&fixture.run("site").stderr), "");
    let pages = files_in(&fixture.path("site")).into_iter().filter(|file| file.ends_with(".html"));
    let pages: String = pages.map(|page| fixture.read(&format!("site/{page}"))).collect();
    for words in [
        "Runtime nightly",
        "https://tracker.example/browse/GPU-12",
        "The new graph executor.",
        "A build job shared the node.",
        "budget",
        "pinned",
    ] {
        assert!(pages.contains(words), "no page says {words}");
    }
}
