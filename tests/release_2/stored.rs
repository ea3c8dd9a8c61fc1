//! Release 2's bundles and report open whole. They are of one alternating run of a command.

use serde_json::Value;

use crate::fixture::{ReleaseFixture, assert_kept, files_in};

#[test]
fn its_report_gives_back_its_bundles_whole() {
    let fixture = ReleaseFixture::new();
    fixture.output("import stored.html --results received");
    let files = files_in(&fixture.path("received"));
    assert_eq!(files.len(), 2);
    let json = |file: String| serde_json::from_str::<Value>(&fixture.read(&file)).unwrap();
    for file in files {
        assert_eq!(json(format!("received/{file}")), json(format!("results/{file}")));
    }
}

#[test]
fn its_confirming_rounds_give_the_same_verdicts_without_a_warning() {
    let fixture = ReleaseFixture::new();
    assert_eq!(String::from_utf8_lossy(&fixture.run("list").stderr), "");
    let diff = fixture.json("diff stored.html");
    let rows = diff["rows"].as_array().unwrap();
    assert!(rows.iter().any(|row| row["confirming_rounds"].is_number()));
    let keys = ["id", "baseline", "candidate", "verdict", "confirming_rounds"];
    assert_kept(
        "figures.txt",
        rows.iter().map(|row| keys.map(|key| row[key].to_string()).join(" ")),
    );
}
