//! `run` and `bisect` take profiles, here from stand-ins for rocprofv3 and for CUPTI.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::files::rocprof_json;
use crate::fixture::{RunFixture, double};
use crate::traces::{assert_says, diff};

/// It takes the flags that the real one does, and writes where that would. The command names its
/// trace in the file `trace`.
const ROCPROF: &str = r#"
[ "$1 $2 $3 $4 $5 $6 $8" = "--hip-runtime-trace --kernel-trace --memory-copy-trace --output-format json --output-directory --" ] || exit 64
folder=$7; shift 8
PROFILED=1 "$@" || exit
mkdir -p "$folder/node" && cp "$(cat trace)" "$folder/node/$$_results.json""#;

/// With `DOUBLE_SLOW=hipGraphLaunch` its step is twice as long. Under the profiler it prints a figure
/// that would turn the verdict round.
const COMMAND: &str = r#"
[ "$DOUBLE_SLOW" = hipGraphLaunch ] && side=slow time=20 || side=fast time=10
echo $side.json >trace; [ -z "$PROFILED" ] || time=$((1000 - time)); echo "step $time""#;

fn with_rocprof(script: Option<&str>) -> RunFixture {
    let fixture = RunFixture::new().with("ROCM_PATH", &double());
    script.map(|script| fixture.script("bin/rocprofv3", script));
    fixture.script("bench", COMMAND);
    fixture.write("fast.json", rocprof_json(100, 5_000));
    fixture.write("slow.json", rocprof_json(100, 20_000));
    fixture
}

fn line(verb: &str, values: &str, flags: &str) -> String {
    let figure = r"--metric 'step:ms:lower=step (\d+)' --filter 'program/step*'";
    format!(
        "{verb} --no-site --backend hip --vary DOUBLE_SLOW={values} {figure} {flags} -- ./bench"
    )
}

fn profile_counts(fixture: &RunFixture) -> Vec<usize> {
    let count = |profiles: &Value| profiles.as_array().map_or(0, Vec::len);
    fixture.bundles().iter().map(|run| count(&run.json["profiles"])).collect()
}

#[test]
fn a_slow_graph_launch_ends_in_the_graph_reproducer() {
    let fixture = with_rocprof(Some(ROCPROF));
    // The small cases keep the double's 10 ms a launch short.
    let ended =
        fixture.run(&line("run", ",hipGraphLaunch", "--smoke --rounds 3 --explain")).success();
    ended
        .stdout(contains("where the time went").and(contains("each is slower: 5.00 µs → 20.0 µs")));
    assert_eq!(profile_counts(&fixture), [3, 3]);

    let diff = diff(&fixture, "latest");
    assert_eq!([&diff["rows"][0]["baseline"], &diff["rows"][0]["candidate"]], [10.0, 20.0]);
    assert!(
        diff["rows"]
            .as_array()
            .unwrap()
            .iter()
            .all(|row| row["id"].as_str().unwrap().starts_with("program/"))
    );
    assert_eq!(
        [&diff["explanation"]["cause"], &diff["explanation"]["sure"]],
        [&json!("calls"), &json!(true)]
    );
    assert_says(&diff, "The built-in case Graph launch");

    fixture.run("report latest -o report.html --reproducer small.hip").success();
    assert!(fixture.read("small.hip").contains("hipGraphLaunch("));
    assert!(fixture.read("report.html").contains("Where the time went"));
    fixture.run("site").success();
    let page = fixture.read(&format!("site/diffs/{}.html", fixture.bundles()[1].id()));
    assert!(page.contains("Where the time went") && page.contains("each is slower"));
}

#[test]
fn a_bisection_and_a_run_of_several_sides_say_why_too() {
    for verb in ["bisect", "run"] {
        let fixture = with_rocprof(Some(ROCPROF));
        let ended =
            fixture.run(&line(verb, ",none,hipGraphLaunch", "--smoke --rounds 4 --explain"));
        ended.success().stdout(contains("hipGraphLaunch takes 20.0 µs"));
        let summary = fixture.run("report latest -o report.html").success();
        summary.stdout(contains("hipGraphLaunch takes 20.0 µs"));
    }
}

#[test]
fn only_a_confirmed_slowdown_is_profiled_unless_a_flag_says_otherwise() {
    let counts = |verb, values, flags| {
        let fixture = with_rocprof(Some(ROCPROF));
        fixture.write("slow.json", rocprof_json(100, 5_000));
        fixture.run(&line(verb, values, flags)).success();
        let mut counts = profile_counts(&fixture);
        counts.sort_unstable();
        counts
    };
    assert_eq!(counts("run", ",hipGraphLaunch,other", ""), [0, 3, 3]);
    assert_eq!(counts("run", ",hipGraphLaunch", "--no-explain"), [0, 0]);
    assert_eq!(counts("run", ",hipGraphLaunch", "--rounds 3"), [0, 0]);
    assert_eq!(counts("run", ",other", "--rounds 3 --explain"), [3, 3]);
    assert_eq!(counts("bisect", ",hipGraphLaunch", ""), [0, 0, 3, 3]);
}

#[test]
fn a_profiler_that_is_missing_or_fails_costs_only_the_explanation() {
    let cut_off = format!("{ROCPROF}; truncate -s 300 $folder/node/*");
    let profilers = [
        (None, "rocprofiler-sdk"),
        (Some("kill -SEGV $$"), "SIGSEGV"),
        (Some(&*cut_off), "cut off"),
    ];
    for (script, reason) in profilers {
        let fixture = with_rocprof(script);
        let ended = fixture.run(&line("run", ",hipGraphLaunch", "--rounds 3 --explain")).success();
        ended
            .stdout(contains("regressed"))
            .stderr(contains("There is no explanation").and(contains(reason)));
        assert_eq!(diff(&fixture, "latest")["explanation"], Value::Null);
        assert!(fixture.bundles()[1].json["notes"].to_string().contains(reason));
    }
}

#[test]
fn the_library_for_cupti_records_every_process_also_one_that_is_killed() {
    let fixture = RunFixture::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/explain/cuda.c");
    for flags in [["-shared", "-o", "libcupti.so.13"], ["-DPROGRAM", "-o", "program"]] {
        let mut compiler = Command::new("cc");
        compiler
            .current_dir(fixture.path(""))
            .args(["-Wall", "-fPIC", source])
            .args(flags)
            .assert()
            .success();
    }
    fixture.script("bench", "./program && ./program killed; true");
    let fixture_path = fixture.path("").display().to_string();
    let fixture = fixture.with("LD_LIBRARY_PATH", &fixture_path);
    fixture
        .run("run --no-site --rounds 3 --explain --vary KERNEL_NS=4000,9000 -- ./bench")
        .success();

    let explanation = &diff(&fixture, "latest")["explanation"];
    assert_eq!([&explanation["cause"], &explanation["sure"]], [&json!("kernels"), &json!(true)]);
    let entry = &explanation["entries"][0];
    assert_eq!(entry["candidate_names"], json!(["saxpy(int, float*)"]));
    assert_eq!(
        [&entry["baseline_us"], &entry["candidate_us"], &entry["candidate_calls"]],
        [8, 18, 2]
    );
    assert_eq!(
        entry["candidate_resources"],
        json!({"registers": 40, "scratch_bytes": 16, "blocks": 6})
    );
    let totals = fixture.bundles()[0].json["profiles"][0]["totals"].clone();
    assert_eq!([&totals[0]["name"], &totals[2]["name"]], ["cudaLaunchKernel", "device to host"]);
}
