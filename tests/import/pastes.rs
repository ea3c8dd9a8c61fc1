//! Logs as people paste them into a ticket: under headings, and of two builds of a tool.

use std::fs;

use predicates::prelude::PredicateBooleanExt;
use predicates::str::contains;
use serde_json::Value;

use crate::folder::{Folder, fixture, import, in_project};

fn paste(name: &str) -> String {
    fs::read_to_string(in_project(&format!("tests/import/pastes/{name}.txt"))).unwrap()
}

/// A table of llama-bench with one figure.
fn table(rate: u32) -> String {
    paste("llama_column_hidden_new").replace("310", &rate.to_string())
}

/// The label of each run in `text`, with the rounds of its llama-bench result.
fn runs(text: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("paste", text).import(&["paste"]).success();
    let line = |bundle: &crate::folder::Bundle| {
        let label = bundle.json["label"].as_str().unwrap_or("-");
        format!("{label} {:?}", bundle.rounds("llama-bench/pp512[model=toy 1B Q4_0]").concat())
    };
    let mut runs: Vec<String> = folder.bundles().iter().map(line).collect();
    runs.sort();
    runs
}

/// The comparison of two pastes, as JSON.
fn diff(baseline: &str, candidate: &str) -> Value {
    let folder = Folder::new();
    folder.write("old.log", baseline).write("new.log", candidate);
    let mut command = folder.hipsight("diff");
    let output = command.args(["old.log", "new.log", "--format", "json"]).assert().success();
    serde_json::from_slice(&output.get_output().stdout).unwrap()
}

/// The values of a fact that differs.
#[track_caller]
fn difference<'a>(diff: &'a Value, key: &str) -> [Option<&'a str>; 2] {
    let all = diff["environment"].as_array().unwrap();
    let found = all.iter().find(|fact| fact["key"].as_str().unwrap().starts_with(key));
    let found = found.unwrap_or_else(|| panic!("no {key} in {all:#?}"));
    ["baseline", "candidate"].map(|side| found[side].as_str())
}

#[test]
fn two_versions_under_their_headings_are_two_runs() {
    let text = paste("llama_two_rocm_headings");
    assert_eq!(runs(&text), ["ROCm 6.4.4 [1000.0]", "ROCm 7.2.0 [400.0]"]);
    let alone = import(format!("## ROCm 7.2.0\n{}", table(400)));
    assert_eq!(alone.json["runtime"]["version"], "7.2.0");
}

#[test]
fn a_label_does_not_cost_the_heading() {
    let folder = Folder::new();
    folder.write("paste", format!("**Before**\n{}", table(5)));
    folder.import(&["paste", "--label", "ticket"]).success();
    let json = folder.bundle().json;
    assert_eq!([&json["label"], &json["environment"]["meta.heading"]], ["ticket", "Before"]);
}

#[test]
fn a_heading_is_found_in_any_markup() {
    let forms = [
        "## @\n%",
        "**@**\n%",
        "**@:**\n\n```\n%```\n",
        "h3. @\n{code}\n%{code}\n",
        "*@*\n%",
        "@:\n```text\n%```\n",
        "<details><summary>@</summary>\n\n```\n%```\n</details>\n",
        "> ### @\n%",
    ];
    for form in forms {
        let part = |name, rate| form.replace('@', name).replace('%', &table(rate));
        assert_eq!(
            runs(&(part("master", 9) + &part("my PR", 7))),
            ["master [9.0]", "my PR [7.0]"],
            "{form}"
        );
    }
    for form in ["@\n%", "@:\n%", "# @\n%", "=== @ ===\n%"] {
        let part = |name, rate| form.replace('@', name).replace('%', &table(rate));
        assert_eq!(
            runs(&(part("Before", 9) + &part("After", 7))),
            ["After [7.0]", "Before [9.0]"],
            "{form}"
        );
    }
}

#[test]
fn a_sentence_above_each_table_is_its_heading() {
    let paste =
        |first: &str, second: &str| format!("{first}\n\n{}\n{second}\n\n{}", table(9), table(7));
    assert_eq!(
        runs(&paste("At commit 4f2a:", "One later:")),
        ["At commit 4f2a [9.0]", "One later [7.0]"]
    );
    let logged = paste("Performance before:\nloading", "Performance after:\nloading");
    assert_eq!(runs(&logged), ["Performance after [7.0]", "Performance before [9.0]"]);
    let listed = import(format!("- with rocm 7.9  (same with rocm 6.4.4)\n{}", table(9)));
    assert_eq!(listed.json["runtime"]["version"], "7.9");
}

#[test]
fn a_device_that_is_named_above_the_headings_is_that_of_each_run() {
    let banner = paste("llama_build_old").lines().take(2).collect::<Vec<_>>().join("\n");
    let folder = Folder::new();
    folder.write("paste", format!("{banner}\n\n{}", paste("llama_two_rocm_headings")));
    folder.import(&["paste"]).success();
    let devices = folder.bundles().into_iter().map(|bundle| bundle.json["device"]["name"].clone());
    assert_eq!(Vec::from_iter(devices), ["Toy GPU"; 2]);
}

#[test]
fn repeats_and_further_benchmarks_stay_in_their_run() {
    let side = |name: &str, rate: u32| {
        let other = fixture("ollama.txt");
        format!(
            "## {name}\n### Run 1\n{}### Run 2\n{}### ollama\n{other}",
            table(rate),
            table(rate + 1)
        )
    };
    let text = side("ROCm 6.4", 20) + &side("ROCm 7.2", 10);
    assert_eq!(runs(&text), ["ROCm 6.4 [20.0, 21.0]", "ROCm 7.2 [10.0, 11.0]"]);
    assert_eq!(
        runs(&format!("## Tokens\n{}## Chat\n{}", table(5), fixture("ollama.txt"))),
        ["- [5.0]"]
    );
}

#[test]
fn a_heading_inside_a_table_loses_no_row() {
    let bundle = import("name,value,unit\na,1,us\n## the slow ones\nb,2,us\n");
    assert_eq!(bundle.results.len(), 2);
}

#[test]
fn a_sentence_that_compares_versions_names_no_runtime() {
    let bundle = import(format!("After going from ROCm 6.4 to 7.2 I get:\n```\n{}```\n", table(5)));
    assert!(bundle.json["runtime"]["version"].is_null());
}

#[test]
fn two_builds_are_not_rounds_of_one_run() {
    let [old, new] = ["llama_build_old", "llama_build_new"].map(paste);
    assert_eq!(
        difference(&diff(&old, &new), "version.llama.cpp"),
        [Some("abc1234"), Some("def5678")]
    );
    assert_eq!(runs(&(old.clone() + &new)), ["- [1000.0]", "- [600.0]"]);
    let folder = Folder::new();
    folder.write("a", old).write("b", new);
    folder.import(&["--merge", "a", "b"]).code(2).stderr(contains("b100").and(contains("b200")));
}

#[test]
fn every_version_that_a_log_prints_is_kept() {
    let nccl = diff(&paste("nccl_library_old"), &paste("nccl_library_new"));
    assert_eq!(difference(&nccl, "collectives.library"), [Some("22907"), Some("23005")]);
    let log = |torch: &str, rate| {
        format!("PyTorch version: {torch}\nROCm version : 7.2.0-43\n{}", table(rate))
    };
    let bundle = import(log("2.9.1+rocm7.2", 5));
    assert_eq!(bundle.json["environment"]["version.pytorch"], "2.9.1+rocm7.2");
    assert_eq!(bundle.json["runtime"]["version"], "7.2.0");
    assert_eq!(runs(&(log("2.8.0", 5) + &log("2.9.1", 4))), ["- [4.0]", "- [5.0]"]);
}

#[test]
fn another_solution_of_hipblaslt_is_a_difference() {
    let diff = diff(&paste("hipblaslt_solution_old"), &paste("hipblaslt_solution_new"));
    let solutions = [Some("11 (Cijk_MT128x128x32)"), Some("77 (Cijk_MT8x8x8)")];
    assert_eq!(difference(&diff, "solution.gemm["), solutions);
    assert!(diff["headline"].as_str().unwrap().contains("chose another kernel: 11 (Cijk_MT128"));
}

#[test]
fn what_hipblaslt_measures_is_in_no_id() {
    let [a, b] =
        ["hipblaslt_efficiency_a", "hipblaslt_efficiency_b"].map(|name| import(paste(name)));
    assert!(a.results.keys().eq(b.results.keys()));
    a.result("hipblaslt-bench/gemm[compute_type=f32_r,k=4096,m=4096,n=4096,transa=T,transb=N,type=f16_r]");
}

#[test]
fn a_product_that_fails_its_check_is_a_failed_case() {
    let bundle = import(paste("hipblaslt_failed_verify"));
    assert_eq!(bundle.results.len(), 3);
    for result in bundle.results.values() {
        assert_eq!(result["status"], "failed");
        assert!(result["reason"].as_str().unwrap().contains("0.93"));
    }
}

#[test]
fn a_table_of_one_placement_is_read_as_that_one() {
    let text = paste("rccl_out_of_place_only");
    let id = |place| {
        format!("rccl-tests/all_reduce[bytes=1048576,op=sum,place={place},ranks=2,type=float]")
    };
    let bundle = import(&text);
    assert_eq!(bundle.rounds(&id("out")), [[10.49]]);
    assert!(bundle.json["source"]["tool"].as_str().unwrap().starts_with("rccl-tests 2.17.9"));
    assert_eq!(import(text.replace("out-of-place", "in-place")).rounds(&id("in")), [[10.49]]);
}

#[test]
fn the_newer_spelling_of_a_load_mode_gives_the_same_id() {
    let [old, new] = ["llama_load_mode_old", "llama_load_mode_new"].map(|name| import(paste(name)));
    let id = "llama-bench/pp512[mmap=0,model=toy 1B Q4_0]";
    assert_eq!([old.rounds(id), new.rounds(id)], [[[1000.0]], [[500.0]]]);
}

#[test]
fn a_name_is_one_however_its_accent_is_composed() {
    let bundle = import("name,value,unit\ncaf\u{e9},1,us\ncafe\u{301},2,us\n");
    assert_eq!(bundle.rounds("custom/caf\u{e9}"), [[1.0, 2.0]]);
}

/// What `diff` says first of two pastes.
fn finding(baseline: &str, candidate: &str) -> String {
    diff(baseline, candidate)["headline"].as_str().unwrap().into()
}

#[test]
fn two_logs_are_answered_with_their_figures_and_then_with_how_to_be_sure() {
    let finding = finding(&table(1000), &table(310));
    let expected = "llama-bench pp512 (toy 1B Q4_0) falls by 69%, from 1,000 tokens/s in old.log to 310 \
                    tokens/s in new.log. That is one run each, which is too few for a verdict. To be sure, ";
    assert!(finding.starts_with(expected), "{finding}");
    assert!(!finding.contains("Nothing else"), "{finding}");
}

#[test]
fn the_sides_of_one_paste_are_named_by_their_headings() {
    let folder = Folder::new();
    folder.write("paste", paste("llama_two_rocm_headings"));
    let mut report = folder.hipsight("report");
    let sides = "from 1,000 tokens/s on ROCm 6.4.4 to 400 tokens/s on ROCm 7.2.0";
    report.args(["paste", "-o", "r.html"]).assert().success().stdout(contains(sides));
    assert!(folder.read("r.html").contains(sides));
    let mut again = folder.hipsight("diff");
    again.args(["r.html", "--format", "json"]).assert().success().stdout(contains(sides));
}

#[test]
fn the_builds_of_two_logs_are_named() {
    let finding = finding(&paste("llama_build_old"), &paste("llama_build_new"));
    assert!(
        finding.contains("The build differs: llama-bench b100, then llama-bench b200."),
        "{finding}"
    );
}

#[test]
fn results_are_paired_where_only_one_log_prints_a_setting() {
    let diff = diff(&paste("llama_load_mode_old"), &paste("llama_column_hidden_new"));
    let [row] = &diff["rows"].as_array().unwrap()[..] else { panic!("{diff:#}") };
    assert_eq!([&row["baseline"], &row["candidate"]], [1000.0, 310.0]);
    assert_eq!(difference(&diff, "param.mmap"), [Some("0"), None]);
    assert!(diff["headline"].as_str().unwrap().contains("only the baseline prints mmap, as 0"));
}

#[test]
fn results_are_paired_across_one_setting_but_not_two_and_not_across_other_work() {
    let log = |settings: &str, rate: u32| {
        format!("name,threads,block,bytes,value,unit\nhalo,{settings},{rate},us\n")
    };
    let rows =
        |settings| diff(&log("4,64,8", 10), &log(settings, 20))["rows"].as_array().unwrap().len();
    assert_eq!(["8,64,8", "8,32,8", "4,64,16"].map(rows), [1, 2, 2]);
    let finding = finding(&log("4,64,8", 10), &log("8,64,8", 20));
    assert!(finding.contains("paired although threads differs, 4 to 8."), "{finding}");
}

#[test]
fn a_param_that_a_log_varies_is_never_set_aside() {
    let swept = "name,threads,value,unit\nhalo,1,10,us\nhalo,2,6,us\n";
    let diff = diff(swept, "name,threads,value,unit\nhalo,4,5,us\n");
    assert_eq!(diff["rows"].as_array().unwrap().len(), 3);
}

const STEP: &str = "step:ms:lower=step took ([0-9.,]+) ms";

#[test]
fn a_pattern_takes_figures_from_any_text_and_a_refusal_says_so() {
    let folder = Folder::new();
    folder
        .write("old.log", "step took 10 ms\nstep took 12 ms\n")
        .write("new.log", "step took 33 ms\n");
    folder.import(&["old.log"]).code(2).stderr(contains("--metric"));
    let sides = "from 11.0 ms in old.log to 33.0 ms in new.log";
    for (command, flags) in [("diff", ["--format", "json"]), ("report", ["-o", "r.html"])] {
        let mut command = folder.hipsight(command);
        command.args(["old.log", "new.log", "--metric", STEP]).args(flags);
        command.assert().success().stdout(contains(sides));
    }
    folder.import(&["old.log", "--metric", STEP]).success();
    assert_eq!(folder.bundle().rounds("program/step"), [[10.0, 12.0]]);
    folder
        .import(&["new.log", "--metric", "rate:it/s:higher=rate (\\d+)"])
        .code(2)
        .stderr(contains("rate: "));
}

#[test]
fn a_pattern_is_read_under_each_heading_in_one_notation() {
    let folder = Folder::new();
    let text = "My logs.\n**Before**\nstep took 0,950 ms\n\n**After**\nstep took 1,050 ms\n";
    folder.write("paste", text).import(&["paste", "--metric", STEP]).success();
    let figure = |bundle: &crate::folder::Bundle| {
        format!("{} {:?}", bundle.json["label"], bundle.rounds("program/step"))
    };
    let mut figures: Vec<String> = folder.bundles().iter().map(figure).collect();
    figures.sort();
    assert_eq!(figures, [r#""After" [[1.05]]"#, r#""Before" [[0.95]]"#]);
}

/// What `command` prints for one file with a table under each heading.
fn said_of(command: &str, parts: &[(&str, u32)]) -> assert_cmd::assert::Assert {
    let folder = Folder::new();
    let part = |&(heading, rate): &(&str, u32)| format!("{heading}\n{}", table(rate));
    folder.write("paste", parts.iter().map(part).collect::<String>());
    let output: &[&str] = if command == "report" { &["-o", "report.html"] } else { &[] };
    folder.hipsight(command).arg("paste").args(output).assert()
}

#[test]
fn a_drop_between_the_first_log_and_the_last_is_named() {
    said_of("report", &[("ROCm 6.4", 900), ("ROCm 7.2", 300), ("ROCm 7.9", 900)])
        .stdout(contains("falls by 67%, from 900 tokens/s on ROCm 6.4 to 300 tokens/s on ROCm 7.2"))
        .stdout(contains("to 900 tokens/s on ROCm 7.9").and(contains("one run each")));
}

#[test]
fn before_is_the_baseline_wherever_it_stands() {
    said_of("diff", &[("After:", 300), ("Before:", 900)]).stdout(contains("falls by 67%"));
}

#[test]
fn two_logs_without_headings_are_told_to_have_some() {
    said_of("diff", &[("", 900), ("", 300)]).code(2).stderr(contains("put a heading above each"));
}
