//! Each format gives its figures the right ids, units and facts.

use serde_json::json;

use crate::folder::{Bundle, fixture, import};

/// Imports a whole fixture, which must give `count` results and these single figures among them.
#[track_caller]
pub fn check(name: &str, count: usize, figures: &[(&str, f64)]) -> Bundle {
    let bundle = import(fixture(name));
    for (id, value) in figures {
        assert_eq!(bundle.rounds(id), [[*value]], "{id}");
    }
    assert_eq!(bundle.results.len(), count, "{:#?}", bundle.results.keys());
    assert_eq!(bundle.json["source"]["kind"], "imported");
    assert!(!bundle.is_partial() && !bundle.notes().contains("left out"), "{}", bundle.notes());
    bundle
}

#[test]
fn the_pcie_probe_has_our_ids_and_no_ceiling() {
    let figures = [
        ("pcie/h2d_sync[bytes=2459136]", 21.1),
        ("pcie/h2d_async[bytes=3145728]", 23.25),
        ("pcie/h2d_single[bytes=16777216]", 720.5),
        ("pcie/h2d_pageable[bytes=2147483648]", 18.75),
    ];
    let bundle = check("pcie_probe.txt", 28, &figures);
    assert!(bundle.results.values().all(|result| result.get("ceiling").is_none()));
    for unknown in ["device", "runtime", "started", "host"] {
        assert_eq!(bundle.json.get(unknown), None);
    }
}

#[test]
fn the_graph_program_keeps_its_single_iteration_apart() {
    let figures = [
        ("graph/first_instantiate[graph=graph_3]", 12345.6),
        ("graph/warm_first_launch[graph=graph_3]", 31.5),
        ("graph/launch_call[graph=graph_3]", 29.8),
        ("graph/launch_call_mean[graph=graph_3]", 30.2),
        ("graph/launch_call_p99[graph=graph_3]", 44.4),
        ("graph/device_time[graph=graph_7]", 31.7),
        ("graph/rk4_launch[method=graph]", 81.5),
        ("graph/single_launch_call[graph=graph_3]", 33.3),
    ];
    let bundle = check("graph.txt", 31, &figures);
    assert_eq!(bundle.result("graph/launch_call[graph=graph_5]")["aggregate"], "median");
    assert_eq!(bundle.result("graph/rk4_launch[method=graph]")["target"], 75.0);
}

#[test]
fn hip_tests_lines_are_read_in_both_layouts() {
    let batch = "batch/copy[bytes=4096,copies=4096,direction=h2d_pinned,method=batch,pattern=base]";
    let other = "hip-tests/Performance_hipMemset/device malloc/4 KB";
    check("hip_tests.txt", 11, &[(batch, 1193.1), (other, 12.5)]);

    let short = "Performance_hipMemcpyBatchAsync_H2D_Pinned/base pointers/4 KB/4096 copies   \
                 1.1931 ms    14.06 GB/s Ratio 1.13x\n";
    let bundle = import(short);
    assert_eq!(bundle.rounds(batch), [[1193.1]]);
    assert!(bundle.notes().contains("1 of its 10 h2d_pinned cases"));
}

#[test]
fn a_coherency_failure_names_its_element() {
    let bundle = check("coherency.txt", 3, &[]);
    assert_eq!(bundle.result("coherency/cross_stream[elements=20000000]")["status"], "ok");
    let failed = bundle.result("coherency/zero_copy[elements=20000000]");
    assert_eq!(failed["status"], "failed");
    assert_eq!(failed["reason"], "element 19999999 is -42, not 42");
}

#[test]
fn a_simulation_without_a_time_is_a_failed_case() {
    let figures = [
        ("scaling/vector_add[n=16384,sim_threads=1]", 801_500.0),
        ("scaling/matmul_tiled[n=128,sim_threads=5]", 1_800_250.0),
        ("scaling/matmul_matrix[n=64,sim_threads=8]", 50_437.5),
    ];
    let bundle = check("simulator.csv", 24, &figures);
    for threads in [6, 7] {
        let id = format!("scaling/matmul_matrix[n=64,sim_threads={threads}]");
        assert_eq!(bundle.result(&id)["status"], "failed");
    }
}

#[test]
fn a_bandwidth_matrix_runs_from_row_to_column() {
    let figures = [
        ("rocm-bandwidth-test/unidirectional[from=0,to=2]", 6.375),
        ("rocm-bandwidth-test/unidirectional[from=2,to=0]", 6.625),
        ("rocm-bandwidth-test/bidirectional[from=1,to=2]", 80.625),
    ];
    let bundle = check("rocm_bandwidth_test_matrix.txt", 14, &figures);
    assert_eq!(bundle.json["device"]["name"], "Example GPU");
    assert_eq!(bundle.result(figures[0].0)["aggregate"], "peak");
}

#[test]
fn a_card_without_a_name_stays_unknown_and_a_bold_cell_is_read() {
    let text = fixture("rocm_bandwidth_test_matrix.txt");
    assert_eq!(import(text.replace("Example GPU", "")).json.get("device"), None);
    assert_eq!(import(text.replace("27.625", "**27.625**")), import(text));
}

#[test]
fn a_row_that_lost_a_cell_is_left_out_and_not_shifted() {
    let bundle = import(fixture("rocm_bandwidth_test_matrix.txt").replace("27.625", ""));
    assert!(!bundle.results.keys().any(|id| id.contains("unidirectional[from=1")));
    assert!(bundle.is_partial() && bundle.notes().contains("no row for device 1"));
}

#[test]
fn a_matrix_without_its_title_is_left_out_with_a_note() {
    let bundle = import(fixture("rocm_bandwidth_test_matrix.txt").replace("Unidirectional", ""));
    assert_eq!(bundle.results.len(), 6);
    assert!(bundle.notes().contains("no title"));
}

#[test]
fn sweeps_and_early_layouts_are_read() {
    let sweep = [
        ("rocm-bandwidth-test/unidirectional_latency[bytes=1,path=cpu0-gpu2]", 4.875),
        ("rocm-bandwidth-test/unidirectional_sweep[bytes=524288,path=cpu0-gpu2]", 21.845),
        ("rocm-bandwidth-test/unidirectional_sweep_mean[bytes=4096,path=cpu0-gpu2]", 0.683),
    ];
    check("rocm_bandwidth_test_sweep.txt", 6, &sweep);
    let early = [
        ("rocm-bandwidth-test/bidirectional[from=1,to=0]", 15.654321),
        ("rocm-bandwidth-test/bidirectional_sweep[bytes=67108864,path=cpu0-gpu1]", 15.080644),
    ];
    let bundle = check("rocm_bandwidth_test_early.txt", 4, &early);
    assert_eq!(bundle.json["device"]["name"], "Device 67df");
}

#[test]
fn transferbench_spells_a_path_one_way_in_every_version() {
    let tests = [
        ("transferbench/executor[bytes=67108864,executor=gpu0,test=1]", 40.125),
        ("transferbench/transfer[bytes=67108864,path=G0->G0:16->G0G1,test=1,transfer=0]", 40.375),
        ("transferbench/transfer[bytes=67108864,path=G0->D0:1->G1,test=2,transfer=0]", 45.125),
        ("transferbench/transfer[bytes=1048576,path=C0->G1:4->G1,test=3,transfer=0]", 20.125),
        ("transferbench/total[bytes=1048576,test=3]", 15.125),
    ];
    let bundle = check("transferbench_tests.txt", 7, &tests);
    assert_eq!(
        bundle.json["environment"],
        json!({"env.GFX_UNROLL": "4", "transferbench.first_test": "G0->G0:16->G0G1"})
    );
    let csv = "transferbench/transfer[bytes=67108864,path=G0->G0:4->G1,test=1,transfer=0]";
    check("transferbench.csv", 2, &[(csv, 33.125)]);
}

#[test]
fn transferbench_presets_are_matrices() {
    let figures = [
        ("transferbench/p2p_unidirectional[bytes=4194304,executor=dma,from=cpu0,to=gpu0]", 20.75),
        ("transferbench/p2p_bidirectional[bytes=4194304,executor=dma,from=gpu0,to=cpu0]", 41.75),
        (
            "transferbench/p2p_bidirectional_back[bytes=4194304,executor=dma,from=cpu0,to=gpu0]",
            22.5,
        ),
        ("transferbench/a2a[from=gpu1,to=gpu0]", 12.375),
        ("transferbench/a2a_total[timer=gpu]", 59.5),
        ("transferbench/scaling[bytes=67108864,cus=2,path=gpu0-cpu0]", 13.25),
    ];
    let bundle = check("transferbench_presets.txt", 18, &figures);
    let with_commas = fixture("transferbench_presets.txt").replace("5   ", "5,  ");
    assert_eq!(import(with_commas), bundle);
}

#[test]
fn transferbench_keeps_its_kinds_of_all_to_all_apart() {
    let figures = [
        ("transferbench/a2a[bytes=1048576,executor=dma,from=gpu1,to=gpu0]", 42.5),
        ("transferbench/a2a[bytes=1048576,executor=nic,from=gpu1,to=gpu0]", 7.125),
        ("transferbench/a2a_total[bytes=1048576,executor=nic,timer=tx_thread]", 26.5),
        ("transferbench/a2a_rank_mean[bytes=1048576,from=gpu0,to=gpu1]", 47.25),
        ("transferbench/schmoo_remote_write[bytes=1048576,cus=1,path=gpu0-gpu1]", 30.125),
    ];
    check("transferbench_newer_presets.txt", 20, &figures);
    let quoted = import("Aggregate bandwidth (GPU Timed): 59.500 GB/s\n");
    assert_eq!(quoted.rounds("transferbench/a2a_total[timer=gpu]"), [[59.5]]);
}

#[test]
fn transferbench_tests_without_titles_are_not_rounds() {
    let test = |rate: f64, to: u32| {
        format!(
            "  Transfer 0  ,{rate:8.3} GB/s , 1.000 ms , 4096 bytes , G0 -> G0:4 -> G{to},\n\
             Aggregate (CPU) ,{rate:8.3} GB/s , 1.000 ms , 4096 bytes , Overhead 0.010 ms,\n"
        )
    };
    let setting = "GFX_UNROLL          ,           4,Using GFX unroll factor of 4\n";
    let bundle = import(format!("{setting}{}{}", test(1234.5, 0), test(45.5, 1)));
    assert_eq!(bundle.rounds("transferbench/total[bytes=4096,test=1]"), [[1234.5]]);
    assert_eq!(bundle.rounds("transferbench/total[bytes=4096,test=2]"), [[45.5]]);
    assert_eq!(bundle.json["environment"]["env.GFX_UNROLL"], "4");
    assert!(!bundle.is_partial());
}

#[test]
fn a_test_that_nvbandwidth_waives_after_starting_is_skipped() {
    let waived = "Running device_local_copy_tma.\nWaived: no such buffer\n";
    let bundle = import(fixture("nvbandwidth.txt") + waived);
    assert_eq!(bundle.result("nvbandwidth/device_local_copy_tma")["reason"], "no such buffer");
    assert!(!bundle.is_partial());
}

#[test]
fn nvbandwidth_gives_the_same_bundle_as_text_and_as_json() {
    let two_way = "nvbandwidth/device_to_device_bidirectional_memcpy_read_ce";
    let figures = [
        ("nvbandwidth/device_to_host_memcpy_ce[from=gpu1,to=cpu0]", 12.75),
        (&format!("{two_way}[from=gpu1,part=second,to=gpu0]"), 103.25),
        ("nvbandwidth/host_device_latency_sm[from=cpu0,to=gpu0]", 0.65025),
    ];
    let bundle = check("nvbandwidth.txt", 11, &figures);
    assert_eq!(bundle.json["runtime"], json!({"platform": "cuda", "version": "12.4"}));
    assert_eq!(bundle.json["host"], "node7");
    assert_eq!(bundle.result("nvbandwidth/all_to_one_write_ce")["status"], "skipped");
    assert_eq!(import(fixture("nvbandwidth.json")), bundle);
}

const TRIAD: &str = "babelstream/triad[bytes=268435456,precision=double]";

#[test]
fn babelstream_gives_the_same_ids_as_text_and_as_csv() {
    let dot = ("babelstream/dot[bytes=268435456,precision=double]", 15000.000125);
    let text = check("babelstream.txt", 5, &[(TRIAD, 1400.000125), dot]);
    assert_eq!(text.json["runtime"], json!({"platform": "rocm", "version": "6.3.42134"}));
    let csv = check("babelstream.csv", 5, &[(TRIAD, 1468.0064)]);
    assert_eq!(csv.json["runtime"], json!({"platform": "cuda", "version": "12.4"}));
}

#[test]
fn runs_in_turn_are_rounds_and_ranks_at_once_are_not() {
    let first = fixture("babelstream.txt");
    let second = first.replace("1400000", "1500000");
    assert_eq!(import(first.clone() + &second).rounds(TRIAD), [[1400.000125], [1500.000125]]);
    assert_eq!(import(first.repeat(2)).rounds(TRIAD), [[1400.000125]]);

    let header = &first[..first.find("Function").unwrap()];
    let at_once = format!("{header}{first}{}", &second[header.len()..]);
    assert_eq!(import(at_once).rounds(TRIAD), [[1400.000125, 1500.000125]]);

    let pairs = first.lines().zip(second.lines());
    let labelled: Vec<_> = pairs.map(|(a, b)| format!("0: {a}\n1: {b}\n")).collect();
    let id = TRIAD.replace(']', ",rank=1]");
    assert_eq!(import(labelled.concat()).rounds(&id), [[1500.000125]]);
}

#[test]
fn google_benchmark_takes_no_aggregate_or_error_for_a_sample() {
    let figures = [
        ("google-benchmark/fill", 2500.0),
        ("google-benchmark/summary", 7.25),
        ("google-benchmark/early", 41.5),
        ("google-benchmark/running_mean", 3.5),
    ];
    let bundle = check("google_benchmark.json", 8, &figures);
    assert_eq!(bundle.rounds("google-benchmark/copy/8"), [[1.2345, 1.3345]]);
    assert_eq!(bundle.rounds("google-benchmark/copy/8/bytes_per_second"), [[6.5, 6.25]]);
    assert_eq!(bundle.result("google-benchmark/summary")["aggregate"], "median");
    assert_eq!(bundle.result("google-benchmark/broken")["reason"], "no device");
    assert_eq!(bundle.result("google-benchmark/peer")["status"], "skipped");
    assert_eq!(bundle.json["started"], "2026-03-01T10:15:00Z");
}

#[test]
fn two_benchmarks_of_one_name_are_not_pooled() {
    let bundle = import(
        r#"{"benchmarks": [{"name": "a", "family_index": 0, "real_time": 1, "time_unit": "us"},
                           {"name": "a", "family_index": 1, "real_time": 9, "time_unit": "us"}]}"#,
    );
    assert_eq!(bundle.rounds("google-benchmark/a"), [[1.0]]);
    assert_eq!(bundle.rounds("google-benchmark/a[instance=2]"), [[9.0]]);
}

#[test]
fn a_plain_csv_has_rounds_params_and_units() {
    let bundle = check("plain.csv", 3, &[("custom/stream", 0.5373952), ("custom/solver", 87.5)]);
    assert_eq!(bundle.rounds("custom/halo[bytes=4096]"), [vec![1250.0, 1350.0], vec![1450.5]]);
    let solver = bundle.result("custom/solver");
    assert_eq!([&solver["unit"], &solver["better"]], ["steps/s", "higher"]);
}

#[test]
fn one_log_can_hold_several_tools() {
    let log = ["pcie_probe.txt", "graph.txt", "hip_tests.txt", "simulator.csv"].map(fixture);
    assert_eq!(import(log.concat()).results.len(), 28 + 31 + 11 + 24);
}
