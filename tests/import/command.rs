//! What the command stores, refuses and says.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::folder::{Folder, fixture, import};

const LAUNCH: &str = "graph/launch_call[graph=graph_3]";

/// The graph fixture with another p50 for its first graph.
fn graph_log(p50: f64) -> String {
    fixture("graph.txt").replace("29.8", &format!("{p50:.1}"))
}

fn verdict(folder: &Folder, a: &str, b: &str) -> Value {
    let diff = folder.hipsight("diff").args([a, b, "--format", "json"]).assert().success();
    let diff: Value = serde_json::from_slice(&diff.get_output().stdout).unwrap();
    diff["rows"].as_array().unwrap().iter().find(|row| row["id"] == LAUNCH).unwrap()["verdict"]
        .clone()
}

#[test]
fn options_give_what_the_file_does_not_say() {
    let folder = Folder::new();
    let options = "a --device-name MI300X --partition CPX --runtime rocm-6.3.1 --label before \
                   --date 2026-03-01 --source https://example.org/1";
    folder.write("a", fixture("graph.txt")).import(&Vec::from_iter(options.split(' '))).success();
    let bundle = folder.bundle().json;
    assert_eq!(bundle["device"], json!({"name": "MI300X", "partition": "CPX"}));
    assert_eq!(bundle["runtime"], json!({"platform": "rocm", "version": "6.3.1"}));
    assert_eq!([&bundle["label"], &bundle["started"]], ["before", "2026-03-01T00:00:00Z"]);
    assert_eq!(bundle["source"]["url"], "https://example.org/1");
}

#[test]
fn the_file_wins_over_an_option_with_a_warning() {
    let folder = Folder::new();
    folder.write("a", fixture("babelstream.txt"));
    let warning = r#"--device-name is not used, because the file says "Example GPU""#;
    folder.import(&["a", "--device-name", "Other"]).success().stderr(contains(warning));
    assert_eq!(folder.bundle().json["device"]["name"], "Example GPU");
}

#[test]
fn a_file_is_stored_once_even_from_standard_input_or_in_a_subfolder() {
    let folder = Folder::new();
    folder.write("a", fixture("graph.txt")).import(&["a", "--results", "results/old"]).success();
    let again = folder.hipsight("import").arg("-").write_stdin(fixture("graph.txt")).assert();
    again.success().stdout(contains("standard input: already stored as results/old/"));
    assert_eq!(folder.bundles(), []);
}

#[test]
fn a_refusal_names_the_file_and_the_formats_and_the_rest_is_imported() {
    let folder = Folder::new();
    folder.write("link", "16.0 GT/s PCIe\n").write("empty", "").write("good", fixture("graph.txt"));
    folder
        .import(&["link", "empty", "absent", "good"])
        .code(2)
        .stderr(contains("link: no measurement found: it looks like the state of a PCIe link"))
        .stderr(contains("empty: no measurement found: it is empty").and(contains("import absent")))
        .stderr(contains("The formats read are rocm-bandwidth-test"));
    assert_eq!(folder.bundle().rounds(LAUNCH), [[29.8]]);
}

#[test]
fn a_failed_run_gives_what_it_has_and_says_what_is_missing() {
    let whole = fixture("pcie_probe.txt");
    let cut =
        whole[..whole.find("  1024.000").unwrap()].to_string() + "HIP out of memory (a.hip:9)\n";
    let folder = Folder::new();
    folder
        .write("a", cut)
        .import(&["a"])
        .success()
        .stderr(contains("no figures for 1 GiB, 2 GiB").and(contains("HIP out of memory")));
    assert!(folder.bundle().is_partial());
    assert_eq!(folder.bundle().results.len(), 20);
}

#[test]
fn two_logs_are_compared_without_a_verdict_and_without_being_stored() {
    let folder = Folder::new();
    folder.write("old.log", graph_log(20.0)).write("new.log", graph_log(40.0));
    assert_eq!(verdict(&folder, "old.log", "new.log"), "inconclusive");
    assert_eq!(folder.bundles(), []);
}

#[test]
fn merged_files_are_rounds_and_get_a_verdict() {
    let folder = Folder::new();
    let files = ["1", "2", "3", "4", "5", "6", "7"];
    for (label, base) in [("before", 20.0), ("after", 40.0)] {
        for (file, step) in files.iter().zip(0..) {
            folder.write(file, graph_log(base + 0.1 * f64::from(step)));
        }
        folder.import(&[&files[..], &["--merge", "--label", label]].concat()).success();
    }
    assert!(folder.bundles().iter().all(|bundle| bundle.rounds(LAUNCH).len() == 7));
    assert_eq!(verdict(&folder, "before", "after"), "regressed");
}

#[test]
fn a_merge_ignores_order_and_counts_a_copy_once() {
    let folder = Folder::new();
    folder.write("a", graph_log(20.0)).write("b", graph_log(21.0)).write("copy", graph_log(20.0));
    folder
        .import(&["--merge", "a", "b", "copy"])
        .success()
        .stderr(contains("copy: An earlier file"));
    folder.import(&["--merge", "b", "a"]).success().stdout(contains("already stored"));
    assert_eq!(folder.bundle().rounds(LAUNCH).len(), 2);
}

#[test]
fn runs_of_two_devices_are_never_rounds_of_one() {
    let a = fixture("babelstream.txt");
    let folder = Folder::new();
    let b = a.replace("Example GPU", "Other GPU");
    folder.write("a", &a).write("b", &b).write("both", a + &b);
    folder.import(&["--merge", "a", "b"]).code(2).stderr(contains("their devices differ"));
    assert_eq!(folder.bundles(), []);
    folder.import(&["both"]).success();
    assert_eq!(folder.bundles().len(), 2);
}

#[test]
fn runs_with_other_settings_or_other_work_are_never_rounds_of_one() {
    let a = fixture("transferbench_tests.txt");
    for (old, new, key) in [
        ("4 : Using", "8 : Using", "env.GFX_UNROLL"),
        ("-> G0G1", "-> G2", "transferbench.first_test"),
    ] {
        let b = a.replace(old, new);
        let folder = Folder::new();
        folder.write("a", &a).write("b", &b).write("both", a.clone() + &b);
        folder.import(&["--merge", "a", "b"]).code(2).stderr(contains(key));
        folder.import(&["both"]).success();
        assert_eq!(folder.bundles().len(), 2);
    }
}

#[test]
fn our_own_bundle_is_stored_unchanged_and_once() {
    let own = r#"{"schema": 1, "id": "own", "source": {"kind": "measured"}, "later": [1],
                  "results": [{"suite": "s", "name": "n", "status": "ok"}]}"#;
    let folder = Folder::new();
    folder
        .write("a", own)
        .import(&["a", "a", "--label", "x"])
        .success()
        .stderr(contains("unchanged"));
    assert_eq!(fs::read_to_string(folder.path().join("results/own.json")).unwrap(), own);

    for (file, reason) in [
        (own.replace("\"n\"", "\"other\""), "has the same id"),
        (own.replace("\"schema\": 1", "\"schema\": 2"), "upgrade"),
        (own[..own.len() - 2].into(), "cut off"),
    ] {
        folder.write("b", file).import(&["b"]).code(2).stderr(contains(reason));
    }
    assert_eq!(folder.bundles().len(), 1);
}

#[test]
fn a_report_gives_back_its_bundles() {
    let sender = Folder::new();
    let receiver = Folder::new();
    sender.write("a", graph_log(20.0)).import(&["a", "--label", "sent"]).success();
    let report = receiver.path().join("report.html");
    sender.hipsight("report").args(["sent", "-o"]).arg(report).assert().success();
    receiver.import(&["report.html", "report.html"]).success().stdout(contains("already stored"));
    assert_eq!(receiver.bundle(), sender.bundle());
}

#[test]
fn a_file_cannot_steer_the_terminal_or_the_path() {
    let log = fixture("babelstream.txt").replace("Example GPU", "../../x\u{202e}\x1b]0;title\x07");
    let folder = Folder::new();
    let is_plain = contains("\u{202e}").or(contains("\x1b")).not();
    folder.write("a", &log).import(&["a"]).success().stdout(is_plain);
    assert_eq!(folder.bundle(), import(log));
}

#[test]
fn a_file_over_a_limit_is_refused() {
    let folder = Folder::new();
    folder.write("a", "x\n".repeat(1_000_001));
    folder.import(&["a"]).code(2).stderr(contains("over the limit of 1,000,000 lines"));
}
