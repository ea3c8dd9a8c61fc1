use super::findings;
use crate::analysis::findings::Finding;
use crate::analysis::testing::{check, rate, run, stopped, time};
use crate::bundle::{Bundle, Flag, FlagKind, Measurement, SourceKind, Status};

/// The findings as lines, with `!` before each concern.
fn said(run: &Bundle) -> String {
    let line = |f: &Finding| format!("{}{}\n", if f.is_concern { "! " } else { "" }, f.text);
    findings(run).iter().map(line).collect()
}

#[track_caller]
fn assert_says(results: impl IntoIterator<Item = Measurement>, expected: &str) {
    let said = said(&run(results));
    assert!(said.contains(expected), "{said}");
}

fn link(values: [f64; 4]) -> Vec<Measurement> {
    let at = |(bytes, value)| Measurement {
        ceiling: Some(63.0),
        ..rate(&format!("pcie/h2d_async bytes={bytes}"), value)
    };
    [4096, 2_459_136, 16 << 20, 1 << 30].into_iter().zip(values).map(at).collect()
}

#[test]
fn the_wall_is_the_link_the_size_or_the_read_path() {
    assert_says(
        link([1.0, 50.3, 53.0, 53.3]),
        "The link is not the wall: pinned copies of 2.35 MiB reach 50.3 GB/s, 80% of the link's 63.0 GB/s.",
    );
    assert_says(
        link([1.0, 10.0, 11.0, 11.0]),
        "! The link is the wall: no pinned copy passes 11.0",
    );
    assert_says(link([1.0, 20.0, 50.0, 53.0]), "The size of a read is the wall");
    assert_says([rate("pcie/h2d_sync bytes=2459136", 30.0)], "The link's ceiling is unknown");
}

#[test]
fn the_link_is_full_from_the_first_size_near_its_peak() {
    assert_says(link([1.0, 40.0, 50.0, 53.0]), "The link is full from 16 MiB");
    assert_says(link([1.0, 20.0, 30.0, 53.0]), "Bandwidth is still rising at 1 GiB");
}

#[test]
fn pinning_is_judged_at_the_largest_size_that_has_both() {
    let copies = |pageable| {
        [
            rate("pcie/h2d_sync bytes=1024", 40.0),
            rate("pcie/h2d_sync bytes=2048", 50.0),
            rate("pcie/h2d_pageable bytes=1024", pageable),
            stopped("pcie/h2d_pageable bytes=2048", Status::Skipped, "no memory"),
        ]
    };
    assert_says(copies(10.0), "Pinning matters: at 1 KiB, pinned memory is 4.0 times as fast");
    assert_says(copies(39.0), "Pinning gains little");
}

#[test]
fn a_download_that_slows_after_an_upload_is_a_concern() {
    let downloads =
        |after| [rate("pcie/d2h_before_h2d bytes=8", 56.0), rate("pcie/d2h_async bytes=8", after)];
    assert_says(downloads(48.0), "! Device-to-host bandwidth falls from 56.0 GB/s to 48.0 GB/s");
    assert_eq!(said(&run(downloads(55.0))), "");
}

#[test]
fn rk4_is_held_against_its_target_and_against_plain_launches() {
    let rk4 = |graph| {
        let graph =
            Measurement { target: Some(75.0), ..time("graph/rk4_launch method=graph", graph) };
        [graph, time("graph/rk4_launch method=stream", 60.0)]
    };
    assert_says(
        rk4(20.0),
        "takes 20.0 µs a launch, under its target of 75.0 µs.\nGraphs beat plain",
    );
    assert_says(rk4(61.0), "Graphs and plain launches are level");
    assert_says(rk4(90.0), "over its target of 75.0 µs.\n! Plain launches beat graphs");
}

fn copy(bytes: u32, method: &str, value: f64) -> Measurement {
    time(&format!("batch/copy bytes={bytes} copies=16 direction=d2d method={method}"), value)
}

#[test]
fn the_batch_call_is_held_against_the_loop_and_the_kernel_against_both() {
    let loops = || [1024, 2048, 4096].map(|bytes| copy(bytes, "loop", 100.0)).into_iter();
    let batches =
        [copy(1024, "batch", 25.0), copy(2048, "batch", 50.0), copy(4096, "batch", 154.0)];
    assert_eq!(
        said(&run(loops().chain(batches).chain([copy(1024, "gather", 1.0)]))),
        "The batch call pays in 2 of 3 cases (copies up to 2 KiB), and most for 1 KiB × 16 d2d: \
         4.0 times as fast as a loop. It loses in 1, and most for 4 KiB × 16 d2d: 0.65 times as fast.\n\
         One gather kernel is up to 25 times as fast as the batch call (1 KiB × 16 d2d in 1.00 µs).\n"
    );
    let uploads = ["loop", "batch"].map(|m| copy(1024, m, 100.0).with_param("direction", "h2d"));
    let wins = [1024, 4096].map(|bytes| copy(bytes, "batch", 50.0));
    assert_says(loops().chain(wins).chain(uploads), "pays in 2 of 3 cases (d2d), and");
    assert_says(loops().chain([copy(1024, "batch", 99.0)]), "pays in none of 1 case");
    let missing = stopped("batch/copy method=batch", Status::Skipped, "no such call");
    assert_says(loops().chain([missing]), "The batch call was not measured: no such call.");
}

#[test]
fn a_failed_check_is_named() {
    let skipped = stopped("coherency/peer_copy", Status::Skipped, "one GPU");
    assert_says([check("coherency/same_stream"), skipped], "1 check passed. Skipped: peer_copy.");
    let failed = stopped("coherency/zero_copy", Status::Failed, "index 3");
    assert_says([check("coherency/same_stream"), failed], "! 1 of 2 checks failed: zero_copy.");
}

fn curve(name: &str, param: &str, times: [f64; 4]) -> [Measurement; 4] {
    std::array::from_fn(|i| time(&format!("scaling/{name} {param}={}", 1 << i), times[i]))
}

#[test]
fn scaling_stops_where_more_threads_gain_little() {
    let curves = [
        curve("vector_add", "threads", [80.0, 82.0, 79.0, 90.0]),
        curve("matmul_tiled", "threads", [80.0, 40.0, 25.0, 24.0]),
        curve("matmul_matrix", "threads", [80.0, 40.0, 20.0, 10.0]),
    ];
    assert_says(
        curves.concat(),
        "vector add gains nothing, tiled matmul stops gaining at 4 (3.2 times as fast) and \
         matrix-core matmul still gains at 8 (8.0 times as fast).",
    );
}

#[test]
fn a_simulated_run_answers_only_for_the_simulator() {
    let scaling = curve("vector_add", "sim_threads", [8.0, 4.0, 4.0, 4.0]);
    let mut simulated = run(link([1.0, 2.0, 2.0, 2.0]).into_iter().chain(scaling));
    simulated.source.kind = SourceKind::Simulated;
    assert_eq!(
        said(&simulated),
        "With more simulator threads, vector add stops gaining at 2 (2.0 times as fast).\n"
    );
}

#[test]
fn a_result_beyond_its_ceiling_is_a_concern_in_any_suite() {
    let fill = Measurement { ceiling: Some(5300.0), ..rate("mine/memset", 76_000.0) };
    assert_says([fill], "! mine/memset is 76,000 GB/s, beyond its physical ceiling of 5,300 GB/s.");
    let timed = |value| Measurement { ceiling: Some(16.0), ..time("graph/device_time", value) };
    assert_says([timed(9.0)], "beyond its physical ceiling");
    assert_eq!(said(&run([timed(17.0)])), "");
}

#[test]
fn flagged_rounds_are_listed() {
    let flag = |round| Flag { round, kind: FlagKind::Throttled, detail: "power cap".into() };
    let result = Measurement { flags: vec![flag(4), flag(0)], ..time("a/b", 1.0) };
    assert_says([result], "! The GPU throttled in rounds 1 and 5 (power cap).");
}

#[test]
fn the_weakest_link_is_named_and_held_against_its_own_kind() {
    let matrix = |weak: f64| {
        let pairs = (0..3).flat_map(|from| (0..3).map(move |to| (from, to)));
        let gpus = pairs.map(move |(from, to)| {
            let value = match (from, to) {
                (2, 0) => weak,
                _ if from == to => 900.0,
                _ => 48.0,
            };
            rate(&format!("fabric/copy from=gpu{from} to=gpu{to}"), value)
        });
        gpus.chain([rate("fabric/copy from=cpu0 to=gpu0", 12.0)])
    };
    assert_eq!(said(&run(matrix(47.0))), "");
    assert_eq!(
        said(&run(matrix(21.0))),
        "! The link from gpu2 to gpu0 is the weakest: copy gives 21.0 GB/s, against 48.0 GB/s for \
         most of its kind.\n"
    );
}
