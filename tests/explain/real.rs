//! Real profiles whose causes are known. `tests/data/profiles/README.md` says what they are.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::traces::{assert_says, diff_of_files, diff_of_rounds, total};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/profiles").join(name)
}

fn against_base(setting: &str) -> Value {
    let starts = |setting| {
        let read =
            |start| fs::read_to_string(file(&format!("totals/{setting}.{start}.csv"))).unwrap();
        (1..=3).map(read).collect()
    };
    diff_of_rounds([starts("base"), starts(setting)])["explanation"].clone()
}

fn milliseconds(value: &Value) -> f64 {
    (value.as_f64().unwrap() / 1e3).round()
}

#[test]
fn three_kernels_replace_one_without_tf32() {
    let explanation = against_base("other-kernels");
    assert_eq!([&explanation["cause"], &explanation["sure"]], [&json!("kernels"), &json!(true)]);
    let entry = &explanation["entries"][0];
    assert_eq!([&entry["baseline_us"], &entry["candidate_us"]].map(milliseconds), [77.0, 484.0]);
    assert_eq!([&entry["baseline_calls"], &entry["candidate_calls"]], [768, 768]);
    assert!(entry["baseline_names"][0].as_str().unwrap().starts_with("sm90_xmma_gemm_f32f32_tf32"));
    assert_eq!(entry["candidate_names"].as_array().unwrap().len(), 3);
    assert!(
        explanation["entries"].as_array().unwrap().iter().all(|entry| entry["kind"] == "kernel")
    );
}

#[test]
fn calls_are_more_without_the_allocator_s_cache_and_slower_when_they_block() {
    let leading = |setting, count| {
        let explanation = against_base(setting);
        assert_eq!([&explanation["cause"], &explanation["sure"]], [&json!("calls"), &json!(true)]);
        let entries = explanation["entries"].as_array().unwrap()[..count].iter();
        entries.map(|it| json!([it["candidate_names"][0], it["change"]])).collect::<Value>()
    };
    assert_eq!(
        leading("no-allocator-cache", 2),
        json!([["cudaFree", "more_calls"], ["cudaMalloc", "more_calls"]])
    );
    assert_eq!(leading("blocking-launches", 1), json!([["cudaLaunchKernel", "slower"]]));
}

#[test]
fn no_kernel_or_call_is_blamed_for_the_same_program_or_for_a_stall_of_the_host() {
    for setting in ["base-again", "host-stall"] {
        let explanation = against_base(setting);
        assert_eq!(
            [&explanation["cause"], &explanation["entries"]],
            [&json!("none"), &json!([])],
            "{setting}"
        );
    }
}

#[test]
fn pytorch_s_traces_pair_kernels_by_their_operator() {
    let diff = diff_of_files([&file("torch-base.json.gz"), &file("torch-other-kernels.json.gz")]);
    let explanation = &diff["explanation"];
    let kernels = &explanation["totals"]["kernels"];
    assert_eq!(
        ["baseline_us", "candidate_us"].map(|key| kernels[key].as_f64().unwrap().round()),
        [18860.0, 44529.0]
    );
    assert_eq!(
        [&explanation["cause"], &explanation["entries"][0]["operator"]],
        ["kernels", "aten::addmm"]
    );
    assert_says(&diff, "replaced sm90_xmma_gemm_f32f32_tf32f32");
}

#[test]
fn one_trace_a_side_does_not_blame_the_host_for_its_noise() {
    let [base, again] = ["torch-base.json.gz", "torch-base-again.json.gz"].map(file);
    for files in [[&*base, &again], [&again, &base]] {
        let explanation = &diff_of_files(files)["explanation"];
        assert_eq!([&explanation["cause"], &explanation["sure"]], [&json!("none"), &json!(false)]);
    }
}

#[test]
fn pytorch_s_tables_give_the_same_cause() {
    let [base, other] = ["torch-base.table.txt", "torch-other-kernels.table.txt"].map(file);
    assert_eq!(total(&base, "kernels").1.round(), 18898.0);
    assert_eq!(diff_of_files([&file("torch-base.json.gz"), &base])["explanation"], Value::Null);
    let diff = diff_of_files([&base, &other]);
    assert_eq!(diff["explanation"]["cause"], "kernels");
    assert_says(&diff, "replaced sm90_xmma_gemm_f32f32_tf32f32");
}

#[test]
fn the_runs_of_all_five_settings_get_their_known_causes() {
    let run = |id: &str| {
        let mut files = fs::read_dir(file("decode")).unwrap().map(|it| it.unwrap().path());
        files.find(|path| path.to_str().unwrap().contains(id)).unwrap()
    };
    let settings = [
        (["bd7b4e", "e396da"], "none", "no kernel, copy or call that adds time"),
        (["31682f", "54b213"], "kernels", "and 2 others replaced sm90_xmma_gemm_f32f32_tf32"),
        (["31682f", "c91074"], "calls", "cudaMalloc is called 35,655 times"),
        (["31682f", "ee17e9"], "calls", "cudaLaunchKernel takes 25.2 µs instead of 8.69 µs"),
        (["bd7b4e", "40ccc7"], "host", "The host spends 120 ms more"),
    ];
    for (ids, cause, words) in settings {
        let [baseline, candidate] = ids.map(run);
        let diff = diff_of_files([&baseline, &candidate]);
        let explanation = &diff["explanation"];
        assert_eq!([&explanation["cause"], &explanation["sure"]], [&json!(cause), &json!(true)]);
        assert_says(&diff, words);
    }
}
