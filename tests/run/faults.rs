//! Each fault of a runtime is caught and reported, and costs only the cases that it touches.

use predicates::str::contains;

use crate::fixture::{Run, RunFixture, double_without};

fn run_with(variable: &str, value: &str, flags: &str, code: i32) -> Run {
    let fixture = RunFixture::new().with(variable, value);
    fixture.smoke(flags).code(code);
    fixture.bundle()
}

fn needs_kernels(id: &str) -> bool {
    let api_without = [
        "library_load",
        "init",
        "first_touch",
        "memset",
        "first_upload",
        "peer_",
        "beside=nothing",
        "malloc",
        "free",
        "register",
    ];
    match id.strip_prefix("api/") {
        Some(name) => !api_without.iter().any(|part| name.contains(part)),
        None => ["graph/", "coherency/", "scaling/", "gather"].iter().any(|part| id.contains(part)),
    }
}

#[test]
fn a_corrupt_byte_fails_every_copy_that_it_reaches() {
    let run = run_with("DOUBLE_FAULT", "corrupt_upload", "--suite pcie", 1);
    run.assert_only("failed", "bytes are wrong", |id| !id.contains("d2h_before_h2d"));
    let reason = run.with_status("failed")["pcie/h2d_async[bytes=4096]"];
    assert!(reason.starts_with("1 of 4096 bytes are wrong; the first, at offset 2048"), "{reason}");
}

#[test]
fn a_large_copy_is_verified_with_or_without_a_kernel() {
    let flags = "--size 16MiB --filter pcie/h2d_async[bytes=16777216]";
    let run = run_with("DOUBLE_FAULT", "corrupt_upload", flags, 1);
    run.assert_only("failed", "1 of 16777216 bytes are wrong", |_| true);
    run_with("DOUBLE_FAULT", "none", flags, 0);
    run_with("DOUBLE_CRASH", "hiprtcCompileProgram", flags, 0);
}

#[test]
fn a_misplaced_copy_of_a_batch_is_seen() {
    let run = run_with("DOUBLE_FAULT", "misplace_batch", "--suite batch", 1);
    run.assert_only("failed", "bytes are wrong", |id| id.contains("method=batch,pattern=base"));
}

#[test]
fn one_wrong_element_fails_each_kernel() {
    let run = run_with("DOUBLE_FAULT", "wrong_kernel", "--suite scaling,host", 1);
    run.assert_only("failed", "wrong", |id| id.starts_with("scaling/"));
}

#[test]
fn a_dropped_wait_fails_the_checks_that_rely_on_it() {
    let run = run_with("DOUBLE_FAULT", "drop_wait", "--suite coherency", 1);
    let reason = "1000 of 1000 values are wrong; the first from the end, at index 999, is -1";
    run.assert_only("failed", reason, |id| id.contains("cross_stream") || id.contains("peer_"));
}

#[test]
fn negative_times_are_rejected_and_counted() {
    let id = "pcie/h2d_async[bytes=4096]";
    let once = run_with("DOUBLE_FAULT", "negative_time_once", &format!("--filter {id}"), 0);
    assert_eq!(once.results[id]["flags"][0]["kind"], "rejected_samples");
    assert_eq!(once.results[id]["rounds"][0][0], 4.096);

    let always = run_with("DOUBLE_FAULT", "negative_time", "--suite pcie", 1);
    let uses_events = |id: &str| !id.contains("latency") && !id.contains("bidirectional");
    always.assert_only("failed", "negative", uses_events);
}

#[test]
fn a_clock_rate_of_zero_is_measured_instead() {
    let run = run_with("DOUBLE_FAULT", "zero_clock_rate", "--suite graph", 0);
    assert_eq!(run.rounds("graph/rk4_launch[method=graph]"), 1);
}

#[test]
fn a_missing_function_skips_its_cases_with_the_reason() {
    let (fixture, old) = (
        RunFixture::new(),
        double_without(&["hipMemcpyBatchAsync", "hipGetDevicePropertiesR0600"]),
    );
    fixture.run(&format!("run --smoke --no-site --rocm '{old}'")).success();
    let run = fixture.bundle();
    run.assert_only("skipped", "has no hipMemcpyBatchAsync", |id| id.contains("method=batch"));
    assert_eq!(run.json["device"]["arch"], "gfx942");
    fixture
        .run(&format!("doctor --rocm '{old}'"))
        .success()
        .stdout(contains("lacks hipMemcpyBatchAsync\n"));
}

#[test]
fn one_gpu_skips_the_cases_that_need_two() {
    let run = run_with("DOUBLE_DEVICES", "1", "", 0);
    run.assert_only("skipped", "two GPUs", |id| id.contains("peer") || id.contains("p2p"));
}

#[test]
fn a_size_that_does_not_fit_is_skipped() {
    let run = run_with("DOUBLE_MEMORY", "1000000", "--suite pcie --size 2MiB", 0);
    run.assert_only("skipped", "2 MiB of device memory does not fit", |id| id.contains("2097152"));
}

#[test]
fn a_chip_without_matrix_cores_skips_their_kernel() {
    let run = run_with("DOUBLE_ARCH", "gfx1030", "--suite scaling", 0);
    run.assert_only("skipped", "gfx1030", |id| id.contains("matmul_matrix"));
    assert!(run.with_status("skipped")["scaling/matmul_matrix_full[n=256]"].contains("no MFMA"));
}

#[test]
fn an_error_names_the_call() {
    let run = run_with("DOUBLE_FAIL", "hipMemcpyBatchAsync", "--suite batch", 1);
    run.assert_only("failed", "hipMemcpyBatchAsync returned", |id| id.contains("method=batch"));
}

#[test]
fn a_crash_costs_one_case_and_keeps_its_last_words() {
    let run = run_with("DOUBLE_CRASH", "hipStreamWaitEvent", "--rounds 2", 1);
    let waits = |id: &str| {
        ["cross_stream", "coherency/peer_", "api/stream_wait"].iter().any(|part| id.contains(part))
    };
    run.assert_only("failed", "crashes in hipStreamWaitEvent", waits);
    assert_eq!(run.rounds("scaling/vector_add_full[n=4096]"), 2);
}

#[test]
fn a_hang_costs_one_case() {
    let flags = "--timeout 5s --filter 'coherency/*_stream*' --filter '*zero_copy*'";
    let run = run_with("DOUBLE_HANG", "hipStreamWaitEvent", flags, 1);
    run.assert_only("failed", "it hung, and was stopped after 5 s", |id| {
        id.contains("cross_stream")
    });
}

#[test]
fn a_compiler_that_crashes_costs_only_the_cases_with_kernels() {
    let run = run_with("DOUBLE_CRASH", "hiprtcCompileProgram", "", 1);
    run.assert_only("failed", "compiling", needs_kernels);
}

#[test]
fn a_runtime_without_a_compiler_skips_them() {
    let (fixture, rocm) = (RunFixture::new(), double_without(&["hiprtcCompileProgram"]));
    fixture.run(&format!("run --smoke --no-site --rocm '{rocm}'")).success();
    fixture.bundle().assert_only("skipped", "hiprtc", needs_kernels);
}

#[test]
fn a_crash_in_the_properties_call_is_survived() {
    let run = run_with("DOUBLE_CRASH", "hipGetDevicePropertiesR0600", "", 0);
    run.assert_only("skipped", "unknown", needs_kernels);
}

#[test]
fn a_gpu_without_a_name_goes_by_its_architecture() {
    for fault in ["no_name", "stock_name"] {
        let fixture = RunFixture::new().with("DOUBLE_FAULT", fault);
        fixture.smoke("--filter 'pcie/d2d*'").success().stderr(contains("on GPU 0, AMD gfx942."));
        assert_eq!(fixture.bundle().json["device"]["name"], "AMD gfx942");
    }
}
