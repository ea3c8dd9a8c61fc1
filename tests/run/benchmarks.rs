//! What a team does with its own commands: settings to try, names, `[[benchmark]]`s and reproducers.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use predicates::prelude::*;
use predicates::str::contains;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::fixture::RunFixture;
use crate::sides::{BUILD, TIME, environment, repository};

/// It takes 100 on side 0, and 200 on the others unless `C` is set. `E` makes it fast and wrong.
const TUNABLE: &str = r#"[ $S = 0 ] && t=100 || t=200; [ -z "$C" ] || t=110; [ -z "$D" ] || t=300
[ -z "$E" ] && echo t=$t sum 7 || echo t=50 sum 8"#;
const TRIED: &str = r"--try A=1 --try B=1 --try C=1 --try D=1 --try E=1 --try F= --same 'sum (\d)'";

#[test]
fn of_six_settings_the_one_that_helps_reaches_the_ticket() {
    let fixture = RunFixture::new();
    let bench = fixture.script("bench", TUNABLE);
    let run = fixture.run(&format!("run {TIME} --rounds 4 --vary S=0,1 {TRIED} -- {bench}"));
    run.stdout(contains("C=1 wins back 90%"));
    let runs = fixture.bundles();
    let pair = format!("{} {}", runs[0].id(), runs[1].id());
    let diff = fixture.json(&format!("diff {pair} --format json"));
    assert_eq!(diff["workarounds"], json!([{"setting": "C=1", "recovered": 0.9}]));
    let ticket = fixture.run("report latest -o r.html").success();
    ticket.stdout(contains("Workaround: C=1").and(contains("--try 'E=1'")));
}

#[test]
fn settings_get_more_rounds_for_a_slowdown_that_only_confirming_shows() {
    // The first seven rounds of every side scatter so much that they show nothing.
    let body = r#"echo >>starts$S$A$C; N=$(wc -l <starts$S$A$C); [ $S = 0 -o -n "$C" ] && t=100 || t=115
        echo t=$((N > 7 ? t : t + (N * (S + 2) % 7 - 3) * 12))"#;
    let fixture = RunFixture::new();
    let bench = fixture.script("bench", body);
    let run = fixture.run(&format!("run {TIME} --vary S=0,1 --try A=1 --try C=1 -- {bench}"));
    run.success().stdout(contains("Workaround: C=1").and(contains("A=1 is not shown")));
}

#[test]
fn bisect_tries_the_settings_on_the_first_bad_build() {
    let fixture = RunFixture::new();
    let bench = fixture.script("bench", TUNABLE);
    let answer =
        fixture.json(&format!("bisect {TIME} --vary S=0,1,2 {TRIED} --format json -- {bench}"));
    assert_eq!(answer["first_bad"], "S=1");
    assert_eq!(answer["workarounds"], json!([{"setting": "C=1", "recovered": 0.9}]));
}

#[test]
fn a_name_and_a_machine_keep_a_history_through_a_changed_flag() {
    let fixture = RunFixture::new();
    for words in ["t=100", "t=170 --verbose"] {
        fixture
            .run(&format!("run {TIME} --rounds 4 --name train --machine ci -- echo {words}"))
            .success();
    }
    assert!(fixture.bundles().iter().all(|run| run.json["host"] == "ci"));
    let diff = fixture.run("diff latest --fail-on-regression").code(1);
    diff.stdout(contains("train").and(contains("--verbose")));
}

#[test]
fn a_series_that_seems_to_continue_another_gets_no_all_clear() {
    let check = |last_words: &str, last_host: &str, settings: &str| {
        let fixture = RunFixture::new();
        let mut runs = vec![("b", "python b.py", "ci"); 3];
        runs.extend(
            [("a", "python a.py -n 5", "ci"); 2].into_iter().chain([("a", last_words, last_host)]),
        );
        for (index, (name, words, host)) in runs.into_iter().enumerate() {
            let time = json!({"suite": "program", "name": "t", "params": {"command": words}, "unit": "s",
                              "better": "lower", "status": "ok", "rounds": [[1.0], [1.0], [1.0]]});
            let run = json!({
                "schema": 1, "id": format!("{name}{}", index % 3), "host": host, "source": {"kind": "measured"},
                "started": format!("2026-01-0{}T00:0{index}:00Z", 1 + index % 3),
                "run": {"program": shlex::split(words)}, "results": [time],
            });
            fixture.write(&format!("results/{index}.json"), run.to_string());
        }
        fixture.write("hipsight.toml", settings);
        fixture.run("check")
    };
    let verbose = "python new/a.py -n 5 --verbose";
    check(verbose, "ci", "").code(2).stdout(contains("seems to continue").and(contains("--name")));
    check("python a.py -n 5", "runner-17", "").code(2).stdout(contains("--machine"));
    check(verbose, "ci", "[[baseline]]\nrun = 'a2'").success();
    check("python c.py -n 5", "ci", "").success();
}

#[test]
fn an_answer_is_held_against_that_of_earlier_runs() {
    let fixture = RunFixture::new();
    let run = |answer: &str, flags: &str| {
        fixture.write("answer", answer);
        fixture.run(&format!(
            "run --no-site --rounds 1 --same '(.+)' --label {answer} {flags} -- cat answer"
        ))
    };
    run("right", "").success();
    run("wrong", "").code(1).stdout(contains("`wrong`, and not `right`"));
    run("wrong", "").code(1);
    let wrong = fixture.bundles().into_iter().filter(|run| run.json["label"] == "wrong");
    let newest = wrong.max_by_key(|run| run.json["started"].to_string()).unwrap();
    fixture.write("hipsight.toml", format!("[[baseline]]\nrun = '{}'", newest.id()));
    run("wrong", "").success();

    run("other", "--results elsewhere").success();
    let other = std::fs::read_dir(fixture.path("elsewhere")).unwrap().flatten();
    let other = other.map(|file| file.path()).find(|path| path.extension().is_some()).unwrap();
    fixture
        .run(&format!("diff right {} --fail-on-regression", other.display()))
        .code(1)
        .stdout(contains("broken"));
}

const BENCHMARKS: &str = r#"
[[benchmark]]
name = "load"
command = ["echo", "t=5"]
metric = 't:ms:lower=t=(\d+)'

[[benchmark]]
name = "train"
command = "echo t=$(cat time)"
metric = ['t:ms:lower=t=(\d+)']

[[benchmark]]
name = "serve"
command = "echo 't=7'"
metric = 't:ms:lower=t=(\d+)'
timeout = 60
"#;

#[test]
fn one_run_measures_every_benchmark_and_one_gate_judges_them_all() {
    let fixture = RunFixture::new();
    repository(&fixture, &[100, 161]);
    fixture.write("hipsight.toml", BENCHMARKS);
    fixture.run("run --no-site --rounds 4 --git HEAD~ --git HEAD").success();
    assert_eq!(fixture.bundles().len(), 6);
    fixture.run("diff latest --fail-on-regression").code(1).stdout(contains("train"));

    fixture
        .run("run --no-site --rounds 1 --results one --name serve")
        .success()
        .stdout(contains("7.00 ms"));
    fixture.run("run --name typo").code(2).stderr(contains("load, train, serve"));
    fixture.run("run --no-site --smoke --built-in").success().stdout(contains("train").not());
    fixture.write("hipsight.toml", BENCHMARKS.replace("lower", "less"));
    fixture.run("run").code(2).stderr(contains("hipsight.toml: [[benchmark]] load"));
}

#[test]
fn a_first_start_that_takes_far_longer_is_a_finding() {
    let fixture = RunFixture::new();
    let run = |id: &str, index: usize, first: f64| {
        let time = json!({"suite": "program", "name": "wall_time", "unit": "s", "better": "lower",
                          "status": "ok", "rounds": [[first], [1.0], [1.1], [0.9], [1.0]]});
        let run = json!({"schema": 1, "id": id, "source": {"kind": "measured"}, "results": [time],
                         "experiment": {"id": "e", "index": index, "variant": id}});
        fixture.write(&format!("results/{id}.json"), run.to_string());
    };
    run("warm", 0, 1.2);
    run("cold", 1, 60.0);
    fixture.run("show warm").stdout(contains("first start").not());
    for line in ["show cold", "diff warm cold"] {
        fixture.run(line).stdout(contains("first start took 60.0 s, 60 times as long"));
    }
}

#[test]
fn long_rounds_end_once_the_verdict_is_sure() {
    let fixture = RunFixture::new();
    let run = fixture.run(&format!("run {TIME} --vary T=100,200 -- sh -c 'sleep 1; echo t=$T'"));
    run.success().stdout(contains("regressed")).stderr(contains("The verdict is sure"));
    assert_eq!(fixture.bundles()[1].named("t")["rounds"].as_array().unwrap().len(), 3);
}

#[test]
fn peak_memory_is_that_of_the_largest_process() {
    let fixture = RunFixture::new();
    let line = "run --no-site --rounds 1 --vary M=1,60,160 -- sh -c 'dd bs=${M}M count=1 </dev/zero >/dev/null; true'";
    fixture.run(line).success();
    let runs = fixture.bundles();
    assert_eq!(runs[0].named("peak_memory")["rounds"], json!([[24.0]]), "the least that is told");
    for (run, size) in runs[1..].iter().zip([60.0, 160.0]) {
        let peak = run.named("peak_memory")["rounds"][0][0].as_f64().unwrap();
        assert!((size..size + 10.0).contains(&peak), "{peak}");
    }
}

/// What the reproducer of the stored runs prints, when `shell` runs it in an empty folder.
fn reproduced(fixture: &RunFixture, shell: &str) -> String {
    let ids = fixture.bundles().iter().map(|run| run.id().to_owned()).collect::<Vec<_>>().join(" ");
    fixture.run(&format!("report {ids} -o r.html --reproducer r.sh")).success();
    let elsewhere = RunFixture::new();
    let mut shell = Command::new(shell);
    shell
        .arg(fixture.path("r.sh"))
        .current_dir(elsewhere.path(""))
        .env("TMPDIR", elsewhere.path(""));
    String::from_utf8(shell.assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn any_list_of_words_survives_the_reproducer() {
    let parts = [
        "a",
        " ",
        "'",
        "\"",
        "\\",
        "~",
        "~/",
        "!x",
        "{000..003}",
        "{a,b}",
        "$HOME",
        "$PORT",
        "$(true)",
        "`",
        "*",
        "?",
        "[a]",
        "#",
        ";",
        "&",
        "|",
        "<",
        ">",
        "(",
        "\n",
        "\t",
        "=",
        ":",
        "-",
        "%s",
        "^",
        "é",
        "\u{a0}",
        "",
    ];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..3 {
        let mut word = || {
            (0..random.random_range(1..5)).map(|_| *parts.choose(&mut random).unwrap()).collect()
        };
        let words: Vec<String> =
            parts.map(String::from).into_iter().chain((0..150).map(|_| word())).collect();
        let fixture = RunFixture::new();
        fixture
            .command(r"run --no-site --rounds 1 -- printf '%s\0'")
            .args(&words)
            .assert()
            .success();
        for shell in ["sh", "bash"] {
            assert_eq!(Vec::from_iter(reproduced(&fixture, shell).split_terminator('\0')), words);
        }
    }
}

#[test]
fn a_reproducer_builds_its_commits() {
    let fixture = RunFixture::new();
    repository(&fixture, &[100, 150]);
    fixture
        .run(&format!("run {TIME} --rounds 3 --git HEAD~ --git HEAD {BUILD} -- sh bench"))
        .success();
    assert_eq!(reproduced(&fixture, "sh"), "t=100\nt=150\n");
}

#[test]
fn a_reproducer_has_the_environments_and_the_script_that_was_included() {
    let fixture = RunFixture::new();
    environment(&fixture, "old", "1.26.4", 100);
    environment(&fixture, "new", "2.1.0", 150);
    fixture.write("work/run.sh", "echo \"it's\"\nbench\n");
    let sides = "--env ../old --env ../new --results ../results";
    let line = format!("run {TIME} --rounds 3 {sides} --include run.sh -- sh run.sh");
    fixture.command(&line).current_dir(fixture.path("work")).assert().success();
    std::fs::remove_dir_all(fixture.path("work")).unwrap();
    assert_eq!(reproduced(&fixture, "sh"), "it's\nt=100\nit's\nt=150\n");
    assert!(fixture.read("r.sh").contains("intel-mkl=2025.3=h1_0"));
}
