//! `-o` never costs an input, and leaves a file's mode alone.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;

use crate::folder::{Folder, fixture};

/// Holds a log, a report of it, a stored run with a trace, a damaged bundle and settings.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.log", fixture("graph.txt")).write("hipsight.toml", "title = 'Ours'\n");
    folder.import(&["a.log", "--label", "stored"]).success();
    folder.hipsight("report").args(["a.log", "-o", "r.html"]).assert().success();
    fs::create_dir(folder.path().join("results/a.trace")).unwrap();
    folder.write("results/a.trace/log", "text").write("results/cut.json", r#"{"schema": 1, "id"#);
    folder
}

#[test]
fn no_command_writes_over_an_input() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    let stored = fs::read_dir(path("results")).unwrap().map(|entry| entry.unwrap().path());
    let stored = stored.filter(|file| file.to_string_lossy().contains("pyfr")).collect::<Vec<_>>();
    symlink("a.log", path("link.png")).unwrap();
    symlink(&stored[0], path("stored-link")).unwrap();
    fs::hard_link(path("a.log"), path("second-name")).unwrap();
    for (run, output) in [
        ("a.log", "a.log"),
        ("a.log", "./results/../a.log"),
        ("a.log", "link.png"),
        ("link.png", "a.log"),
        ("a.log", "second-name"),
        ("r.html#1", "r.html"),
        ("label=stored", stored[0].to_str().unwrap()),
        ("label=stored", "stored-link"),
        ("stored", "results/cut.json"),
        ("stored", "results/a.trace/log"),
        ("stored", "hipsight.toml"),
    ] {
        let before = folder.read(output);
        for (command, runs) in [("show", 1), ("report", 1), ("diff", 2)] {
            let mut hipsight = folder.hipsight(command);
            let refusal = hipsight.args(vec![run; runs]).args(["-o", output]).assert();
            refusal
                .append_context("case", format!("{command} {run} {output}"))
                .code(2)
                .stderr(contains("is an input"));
            assert_eq!(folder.read(output), before);
        }
    }
    let chart = ["a.log", "-o", "new.html", "--chart", "link.png"];
    folder.hipsight("report").args(chart).assert().code(2).stderr(contains("is an input"));
}

#[test]
fn json_output_in_the_results_folder_is_no_run() {
    let folder = Folder::new();
    let result = r#"{"suite": "a", "name": "b", "status": "ok"}"#;
    let run = format!(
        r#"{{"schema": 1, "id": "a", "source": {{"kind": "measured"}}, "results": [{result}]}}"#
    );
    folder.write("a.json", run).import(&["a.json"]).success();
    for _ in 0..2 {
        let flags = ["--format", "json", "-o", "results/diff.json"];
        folder.hipsight("diff").args(["a", "a"]).args(flags).assert().success();
    }
    let check = folder.hipsight("check").args(["--format", "json"]).assert();
    let with_output = check.get_output().stdout.clone();
    fs::remove_file(folder.path().join("results/diff.json")).unwrap();
    folder.hipsight("check").args(["--format", "json"]).assert().stdout(with_output);
    folder.hipsight("show").args(["a", "-o", "hipsight.toml"]).assert().code(2);
}

#[test]
fn standard_input_is_an_input() {
    let folder = folder();
    let mut show = Command::new(env!("CARGO_BIN_EXE_hipsight"));
    show.current_dir(folder.path()).args(["show", "-", "-o", "a.log"]);
    show.stdin(File::open(folder.path().join("a.log")).unwrap()).assert().code(2);
    assert_eq!(folder.read("a.log"), fixture("graph.txt"));
}

#[test]
fn a_bundle_of_any_schema_is_never_replaced() {
    let folder = folder();
    folder.write("newer.json", r#"{"schema": 2, "runs": []}"#);
    let mut show = folder.hipsight("show");
    show.args(["a.log", "-o", "newer.json"]).assert().code(2).stderr(contains("it is a bundle"));
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode_and_its_links() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    symlink("out", path("link")).unwrap();
    for (mode, name) in [(0o600, "out"), (0o664, "out"), (0o640, "link")] {
        folder.write("out", "old");
        fs::set_permissions(path("out"), Permissions::from_mode(mode)).unwrap();
        folder.hipsight("show").args(["a.log", "--format", "csv", "-o", name]).assert().success();
        assert_eq!(path("out").metadata().unwrap().permissions().mode() & 0o7777, mode);
        assert!(folder.read("out").starts_with("id,") && path("link").is_symlink());
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let folder = Folder::new();
    folder.hipsight("manual").arg("man/man1").assert().success();
    assert!(folder.read("man/man1/hipsight.1").contains("hipsight\\-diff(1)"));
    assert!(folder.read("man/man1/hipsight-diff.1").contains("fail\\-on\\-regression"));
    assert!(!folder.path().join("man/man1/hipsight-worker.1").exists());
}
