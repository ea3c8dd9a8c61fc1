//! The `api` suite on the double: each call has a result that times it, and each effect is verified.

use predicates::str::contains;

use crate::fixture::{Run, RunFixture, double, double_without};

/// Each function, and a case of a quick run that must time it.
const CALLS: &str = include_str!("api_calls.txt");

fn with_fault(fault: &str, code: i32) -> Run {
    let fixture = RunFixture::new().with("DOUBLE_FAULT", fault);
    fixture.smoke("--suite api").code(code);
    fixture.bundle()
}

fn quick(filter: &str) -> String {
    format!("run --quick --rounds 1 --no-site --rocm '{}' --filter '{filter}'", double())
}

/// The delay is a lower bound however busy the machine is. A sample can hold it only if the call lies
/// between the two readings of the clock. `benches/slow_calls.py` checks the verdicts.
#[test]
fn every_call_is_within_the_time_of_a_quick_case() {
    let listed = RunFixture::new().run("list --cases --quick").success();
    let listed = String::from_utf8_lossy(&listed.get_output().stdout).into_owned();
    for (function, id) in CALLS.lines().filter_map(|line| line.split_once(' ')) {
        assert!(listed.lines().any(|line| line == id), "{id}");
        let name = id.split('[').next().unwrap();
        let fixture = RunFixture::new().with("DOUBLE_SLOW", function);
        fixture.smoke(&format!("--filter '{name}' --filter '{name}[*'")).success();
        let run = fixture.bundle();
        assert!(!run.results.is_empty());
        for (id, result) in &run.results {
            let sample = result["rounds"][0][0].as_f64().unwrap();
            let micros = match result["unit"].as_str() {
                Some("GB/s") => result["params"]["bytes"].as_f64().unwrap() / sample / 1e3,
                _ => sample,
            };
            assert!(micros > 9_900.0, "{id} does not time {function}: {micros} µs");
        }
    }
}

#[test]
fn a_call_without_its_effect_fails_its_own_cases() {
    let faults: [(&str, &str, &[&str]); 5] = [
        ("drop_wait", "counted 1 instead of 2", &["/stream_wait"]),
        ("drop_update", "counted 2 instead of 6", &["/graph_update"]),
        ("early_query", "counted 0 instead of 1", &["_query"]),
        ("early_event", "counted 0 instead of 1", &["/event_record", "blocking_event"]),
        ("drop_free", "still holds the memory", &["malloc[", "/free[", "/host_free", "_managed["]),
    ];
    for (fault, reason, names) in faults {
        let is_affected = |id: &str| names.iter().any(|name| id.contains(name));
        with_fault(fault, 1).assert_only("failed", reason, is_affected);
    }
}

#[test]
fn a_corrupt_upload_is_seen() {
    let uploads = ["/first_upload", "_overlap", "memory=device"];
    let is_affected = |id: &str| uploads.iter().any(|name| id.contains(name));
    with_fault("corrupt_upload", 1).assert_only("failed", "bytes are wrong", is_affected);
}

#[test]
fn what_a_gpu_lacks_is_skipped() {
    let is_affected = |id: &str| id.contains("_async") || id.contains("/prefetch");
    with_fault("plain_memory", 0).assert_only("skipped", "this GPU has no", is_affected);
}

#[test]
fn a_prefetch_that_moves_nothing_has_no_bandwidth() {
    let is_affected = |id: &str| id.contains("/prefetch");
    with_fault("pages_stay", 0).assert_only("skipped", "mapped on the host", is_affected);
}

#[test]
fn lost_atomics_fail_unless_the_link_has_none() {
    let is_affected = |id: &str| id.contains("access=atomic") && id.contains("memory=managed");
    with_fault("drop_atomics", 1).assert_only("failed", "bytes are wrong", is_affected);
    with_fault("no_link_atomics", 0).assert_only("skipped", "no PCIe atomics", is_affected);
}

#[test]
fn what_a_runtime_lacks_is_skipped() {
    let rocm = double_without(&["hipMallocAsync", "hipGraphExecUpdate", "hipHostRegister"]);
    let fixture = RunFixture::new();
    fixture.run(&format!("run --smoke --suite api --no-site --rocm '{rocm}'")).success();
    let is_affected =
        |id: &str| ["_async", "/graph_update", "register"].iter().any(|name| id.contains(name));
    fixture.bundle().assert_only("skipped", "this runtime has no hip", is_affected);
}

#[test]
fn a_quadratic_update_is_named() {
    let fixture = RunFixture::new().with("DOUBLE_FAULT", "quadratic_update");
    let finding = contains("Updating a graph grows faster than linearly");
    fixture.run(&quick("api/graph_update*")).success().stdout(finding);
}

/// How much of a core the spinning thread gets depends on the machine's load.
#[test]
fn a_thread_that_spins_is_counted() {
    let fixture = RunFixture::new().with("DOUBLE_FAULT", "idle_spin");
    fixture.run(&quick("api/idle_cpu").replace("--rounds 1", "--rounds 3")).success();
    let rounds = fixture.bundle().results["api/idle_cpu"]["rounds"].clone();
    let rounds: Vec<Vec<f64>> = serde_json::from_value(rounds).unwrap();
    assert!(rounds.concat().iter().any(|&percent| percent > 5.0), "{rounds:?}");
}
