//! Published output of the real tools, and the bundles that were imported from it.

use std::path::PathBuf;
use std::{env, fs};

use predicates::str::contains;
use regex::Regex;

use crate::folder::{Bundle, Folder, import, in_project};
use crate::saving::{TEXT, assert_same_however_saved};

/// The result that each file's `spot` in `SOURCES.tsv` means, by the start of the file's path, and
/// the factor from the unit that it is quoted in. The first match counts.
const SPOTS: &str = "\
babelstream/ | 1e-3 | babelstream/triad[
google-benchmark/2018_commscope_cuda_pinned_h2d_numa0_gpu0 | 1e-9 | google-benchmark/NUMA_Memcpy_PinnedToGPU/33/0/0/manual_time/bytes_per_second
google-benchmark/2018_commscope_cuda_pinned_h2d_numa0_gpu2 | 1e-9 | google-benchmark/NUMA_Memcpy_PinnedToGPU/33/0/2/manual_time/bytes_per_second
google-benchmark/2023 | 1e6 | google-benchmark/ViewDeepCopy_Rank1<Kokkos::LayoutLeft, Kokkos::LayoutLeft>/N:10/manual_time
google-benchmark/202 | 1 | google-benchmark/ReductionCheapScalarResult<double>/10000/iterations:10
nvbandwidth/ | 1 | nvbandwidth/host_to_device_memcpy_ce[from=cpu0,to=gpu0]
rocm-bandwidth-test/2018 | 1 | rocm-bandwidth-test/unidirectional_sweep[bytes=134217728,path=cpu0-gpu2]
rocm-bandwidth-test/v2.6.0_2x_mi100 | 1 | rocm-bandwidth-test/unidirectional[from=3,to=0]
rocm-bandwidth-test/v2.6.0_6x_mi25 | 1 | rocm-bandwidth-test/bidirectional[from=0,to=1]
rocm-bandwidth-test/v2.6.0_bidir_8gpu | 1 | rocm-bandwidth-test/bidirectional[from=0,to=2]
rocm-bandwidth-test/v2.6.0_mi50 | 1 | rocm-bandwidth-test/bidirectional_sweep[bytes=536870912,
rocm-bandwidth-test/v2.6.0_strix | 1 | rocm-bandwidth-test/unidirectional[from=0,to=1]
rocm-bandwidth-test/v2.6.0_sweep | 1 | rocm-bandwidth-test/unidirectional_sweep[bytes=536870912,
transferbench/2023 | 1 | transferbench/transfer[bytes=67108864,path=G0->G0:4->G1,test=1,transfer=0]
transferbench/docs1.71 | 1 | transferbench/p2p_unidirectional[bytes=268435456,executor=gfx,from=cpu0,to=gpu0]
transferbench/mi300x_a2a | 1 | transferbench/a2a_total[timer=gpu]
transferbench/mi300x_example | 1 | transferbench/transfer[bytes=67108864,path=G0->D0:1->G1,test=2,transfer=0]
transferbench/mi300x_p2p | 1 | transferbench/p2p_unidirectional[bytes=67108864,executor=gfx,from=cpu0,to=gpu0]
transferbench/v1.50 | 1 | transferbench/p2p_unidirectional[bytes=4194304,executor=gfx,from=cpu0,to=gpu0]
transferbench/v1.60 | 1 | transferbench/a2a_total[bytes=67108864,timer=gpu]
transferbench/v1.62 | 1 | transferbench/transfer[bytes=268435456,path=G0->D0:1->G1,test=2,transfer=0]";

/// For each file of `more-outputs/`, by the start of its path: the factor from the unit that its value
/// in `SOURCES.tsv` is quoted in, and the start of the result's id.
const MORE_SPOTS: &str = "\
babelstream/ | 1e-3 | babelstream/copy[bytes=8891900000,device=1,precision=double]
transferbench/v1.67 | 1 | transferbench/healthcheck_bandwidth[gpu=gpu0,test=bidirectional_host_device_copies]
transferbench/v1.68 | 1 | transferbench/hbm[bytes=1073741824,gpu=0,node=0]
rccl-tests/nccl_2021_alltoall | 1 | rccl-tests/collective[bytes=8589934592,place=out,ranks=8,type=float]
rccl-tests/ | 1 | rccl-tests/all_reduce[bytes=8589934592,op=sum,place=out,ranks=8,type=float]
llama-bench/b9187 | 1 | llama-bench/pp512[fa=1,mmap=0,model=llama 7B Q4_0]
llama-bench/b4450 | 1 | llama-bench/tg128[model=qwen2 14B Q4_K - Medium]
hyperfine/1brc | 1e6 | hyperfine/cargo run --release --bin 1brc
hyperfine/sleep | 1e6 | hyperfine/sleep 0.1
hyperfine/old | 1e6 | hyperfine/'/tmp/delta
nvbench/2021 | 1e6 | nvbench/throughput_bench[device=0]
nvbench/2022 | 1e6 | nvbench/simple[device=0]
rocprof-stats/v3_jacobi_hip | 1e-3 | rocprof/hipLaunchKernel
rocprof-stats/v3_jacobi_kernel | 1e-3 | rocprof/JacobiIterationKernel(
rocprof-stats/v3_sdk | 1e-3 | rocprof/hipHostMalloc
rocprof-stats/v1_blog | 1e-3 | rocprof/hipMemcpyWithStream
rocprof-stats/v1_user | 1e-3 | rocprof/hipMemcpy
osu/v7.0 | 1e-3 | osu/bandwidth[buffers=device-device,bytes=16777216]
osu/v5.9 | 1e-3 | osu/bandwidth[buffers=device-device,bytes=4194304]
osu/v5.8 | 1 | osu/latency[buffers=host-device,bytes=1024]
blas-bench/hipblaslt | 1e-3 | hipblaslt-bench/gemm[
blas-bench/rocblas | 1e-3 | rocblas-bench/gemm[
pytest-benchmark/ | 1e6 | pytest-benchmark/bench.py::test_fib_10";

const REFUSALS: [(&str, &str); 4] = [
    ("babelstream/v3.4_sycl_mi50_gpu_fault", "Memory access fault"),
    ("babelstream/v5.0_error", "invalid array size"),
    ("pcie-link/", "PCIe link"),
    ("rocm-bandwidth-test/v2.6.0_enumerate", "listing of devices"),
];

fn shared(path: &str) -> PathBuf {
    let folder = env::var_os("HIPSIGHT_SHARED").map_or(in_project("../shared"), PathBuf::from);
    folder.join(path)
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn every_sample_gives_its_listed_value_or_the_right_refusal() {
    let sources = fs::read_to_string(shared("outputs/SOURCES.tsv")).unwrap();
    let rows: Vec<Vec<_>> = sources.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 40);
    for row in rows {
        let file = row[0];
        let spot = row[6];
        let contents = fs::read(shared("outputs").join(file)).unwrap();
        if let Some((_, reason)) = REFUSALS.iter().find(|(start, _)| file.starts_with(start)) {
            let folder = Folder::new();
            folder.write("file", contents).import(&["file"]).code(2).stderr(contains(*reason));
            assert_eq!(folder.bundles(), []);
            continue;
        }
        let bundle = import(contents);
        assert!(
            !bundle.is_partial() && !bundle.notes().contains("left out"),
            "{file}: {}",
            bundle.notes()
        );
        match file {
            _ if file.contains("error_row") => check_error_row(&bundle),
            _ if file.contains("aggregates_cv") => check_cv_row(&bundle, listed_value(spot)),
            _ if file.contains("nan_inf") => check_odd_rows(&bundle),
            _ => check_spot(&bundle, file, spot),
        }
    }
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn every_further_sample_gives_its_listed_value() {
    let sources = fs::read_to_string(shared("more-outputs/SOURCES.tsv")).unwrap();
    let rows: Vec<Vec<_>> = sources.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 25);
    let quantity = Regex::new(r"([\d.e-]+) (MB/s|GB/s|t/s|Gflops|ns|us|s)\b").unwrap();
    for row in rows {
        let file = row[0];
        let bundle = import(fs::read(shared("more-outputs").join(file)).unwrap());
        assert!(
            !bundle.is_partial() && !bundle.notes().contains("left out"),
            "{file}: {}",
            bundle.notes()
        );
        let mut spots = MORE_SPOTS.lines().map(|line| line.split(" | ").collect::<Vec<_>>());
        let spot = spots.find(|spot| file.starts_with(spot[0])).expect(file);
        let listed: Vec<f64> =
            quantity.captures_iter(row[3]).map(|found| found[1].parse().unwrap()).collect();
        assert_value(&bundle, spot[2], listed[0] * spot[1].parse::<f64>().unwrap());
        if let Some(time) = listed.get(1) {
            assert_value(&bundle, &spot[2].replace('[', "_time["), *time);
        }
        if row[3].ends_with("FAIL") {
            let check = "transferbench/healthcheck[test=bidirectional_host_device_copies]";
            assert_eq!(bundle.result(check)["status"], "failed");
        }
    }
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn every_further_sample_survives_every_way_of_saving() {
    let sources = fs::read_to_string(shared("more-outputs/SOURCES.tsv")).unwrap();
    for file in sources.lines().skip(1).filter_map(|row| row.split('\t').next()) {
        let text = fs::read_to_string(shared("more-outputs").join(file)).unwrap();
        // The two largest have the layout of a smaller one.
        if text.len() < 100_000 {
            let is_text = file.ends_with(".txt") && !file.starts_with("blas-bench");
            let text = text.trim_end().to_owned() + "\n";
            assert_same_however_saved(file, &text, if is_text { &TEXT } else { &[] });
        }
    }
}

/// Of the first result whose id starts so. Some values are listed with only six digits.
#[track_caller]
fn assert_value(bundle: &Bundle, start: &str, expected: f64) {
    let id = bundle.results.keys().find(|id| id.starts_with(start));
    let samples = bundle.rounds(id.map_or(start, String::as_str)).concat();
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    assert!((mean / expected - 1.0).abs() < 5e-6, "{start}: {mean}, not {expected}");
}

#[test]
#[ignore = "needs the edited samples, at $HIPSIGHT_SHARED or ../shared"]
fn logs_of_several_commands_are_read_whole() {
    let read = |name: &str| import(fs::read(shared("faults").join(name)).unwrap());
    let sizes = read("nvbandwidth_four_sizes.EDITED.txt");
    for (mib, rate) in [(512u64, 25.13), (1024, 25.13), (10240, 18.05), (20480, 16.5)] {
        let id =
            format!("nvbandwidth/host_to_device_memcpy_sm[bytes={},from=cpu0,to=gpu0]", mib << 20);
        assert_eq!(sizes.rounds(&id), [[rate]]);
    }
    let both = read("transferbench_then_rccl.EDITED.txt");
    assert_value(&both, "transferbench/total[", 0.534);
    assert_value(&both, "rccl-tests/all_reduce[bytes=2147483648,nodes=2,op=sum,place=out,", 314.17);
    assert_eq!(both.json.get("notes"), None);
}

fn listed_value(spot: &str) -> f64 {
    spot.split_once(" = ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn check_spot(bundle: &Bundle, file: &str, spot: &str) {
    let mut spots = SPOTS.lines().map(|line| line.split(" | ").collect::<Vec<_>>());
    let known = spots.find(|known| file.starts_with(known[0])).expect(file);
    let id = bundle.results.keys().find(|id| id.starts_with(known[2])).expect(file);
    let samples = bundle.rounds(id).concat();
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    let found = if spot.contains("_mean") { mean } else { samples[0] };
    let expected = listed_value(spot) * known[1].parse::<f64>().unwrap();
    assert!((found / expected - 1.0).abs() < 1e-12, "{file}: {found}, not {expected}");
}

fn with_status(bundle: &Bundle, status: &str) -> Vec<String> {
    let results = bundle.results.values().filter(|result| result["status"] == status);
    results.map(|result| result["name"].as_str().unwrap().into()).collect()
}

fn check_error_row(bundle: &Bundle) {
    let name = "UM_Prefetch_GPUToGPU/8/0/1/min_time:0.100/manual_time";
    assert_eq!(with_status(bundle, "failed"), [name]);
    assert_eq!(bundle.result(&format!("google-benchmark/{name}")).get("rounds"), None);
}

/// The listed value is a coefficient of variation: it must follow from the samples and not be one.
fn check_cv_row(bundle: &Bundle, listed: f64) {
    let id = "google-benchmark/Int8RowMajorTensorConversionFixture<Int32Type>/ConvertToSparseCOOTensorInt32";
    let times = bundle.rounds(id).concat();
    let mean = times.iter().sum::<f64>() / 3.0;
    let deviation = (times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
    assert!(times.len() == 3 && (deviation / mean / listed - 1.0).abs() < 1e-6);
    assert!(!bundle.results.keys().any(|id| id.contains("_cv")));
}

fn check_odd_rows(bundle: &Bundle) {
    assert_eq!(with_status(bundle, "failed"), ["Err", "ZeroTime/iterations:10/manual_time"]);
    assert_eq!(with_status(bundle, "skipped"), ["Skip"]);
    assert_eq!(with_status(bundle, "ok").len(), 5);
}

#[test]
#[ignore = "needs the reference programs' logs, at $HIPSIGHT_SHARED or ../shared"]
fn the_reference_programs_logs_give_their_figures() {
    let batch = "batch/copy[bytes=4096,copies=4096,direction=d2d,method=batch,pattern=base]";
    let h2d = "nvbandwidth/host_to_device_memcpy_ce[from=cpu0,to=gpu0]";
    for (file, count, id, value) in [
        ("pcie_probe.1.txt", 28, "pcie/h2d_async[bytes=2459136]", 38.57),
        ("hipGraphPyFRCouette.1.txt", 31, "graph/launch_call[graph=graph_3]", 7.4),
        ("hipMemcpyBatchAsync.1.txt", 50, batch, 18894.9),
        ("nvbandwidth.txt", 18, h2d, 38.95),
        ("nvbandwidth.json", 6, h2d, 38.8599),
    ] {
        let bundle = import(fs::read(shared("reference/measured/h100").join(file)).unwrap());
        assert_eq!((bundle.results.len(), bundle.rounds(id)), (count, vec![vec![value]]), "{file}");
    }
}

/// The sample behind each bundle in `results/imported`, by its label.
const IMPORTED: [(&str, &str); 9] = [
    ("mi50-babelstream", "babelstream/v3.4_ocl_mi50.txt"),
    ("mi50-sweep", "rocm-bandwidth-test/v2.6.0_mi50_bidir_sweep_host_local_numa.txt"),
    ("mi100-two-sockets", "rocm-bandwidth-test/v2.6.0_2x_mi100_2socket.txt"),
    ("mi300a-babelstream", "babelstream/v5.0_hip_mi300a_rocm6.2.txt"),
    ("mi300a-cpx-babelstream", "babelstream/v5.0_hip_mi300a_cpx_rocm6.3.txt"),
    ("mi300x-a2a", "transferbench/mi300x_a2a_summary_collapsed_ws.txt"),
    ("mi300x-babelstream", "babelstream/v5.0_hip_mi300x_8rank_interleaved.txt"),
    ("mi300x-p2p", "transferbench/mi300x_p2p_collapsed_ws.txt"),
    ("mi350x-p2p", "transferbench/docs1.71_mi350x_p2p_unidir.txt"),
];

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn the_imported_results_are_what_their_sources_give() {
    let stored = Bundle::all_in(&in_project("results/imported"));
    assert_eq!(stored.len(), IMPORTED.len());
    for Bundle { json, .. } in stored {
        let (label, sample) = IMPORTED.iter().find(|(label, _)| json["label"] == *label).unwrap();
        let mut args = vec!["file", "--label", label];
        for (option, fact) in [
            ("--source", &json["source"]["url"]),
            ("--device-name", &json["device"]["name"]),
            ("--partition", &json["device"]["partition"]),
        ] {
            args.extend(fact.as_str().into_iter().flat_map(|fact| [option, fact]));
        }
        let folder = Folder::new();
        folder.write("file", fs::read(shared("outputs").join(sample)).unwrap());
        folder.import(&args).success();
        assert_eq!(folder.bundle().json, json, "{label}");
    }
}

#[test]
fn the_imported_results_link_to_their_sources() {
    let bundles = Bundle::all_in(&in_project("results/imported"));
    assert!(bundles.len() >= 5);
    for Bundle { json, .. } in bundles {
        assert_eq!(json["source"]["kind"], "imported");
        assert!(json["source"]["url"].as_str().unwrap().starts_with("https://"), "{}", json["id"]);
        assert!(json["device"]["name"].is_string(), "{}", json["id"]);
    }
}

/// For each file of `pasted/`, by the start of its name: the factor from the unit that its value in
/// `SOURCES.tsv` is quoted in, and the start of the result's id.
const PASTED_SPOTS: [(&str, f64, &str); 7] = [
    ("llama-bench_rocm", 1.0, "llama-bench/pp512["),
    ("llama-bench_ubatch", 1.0, "llama-bench/pp2048[fa=1,mmap=0,"),
    ("llama-cli", 1.0, "llama-cli/eval"),
    ("llama-batched", 1.0, "llama-batched-bench/prompt[batch=1,"),
    ("vllm_serve", 1.0, "vllm/output_throughput"),
    ("vllm_throughput", 1.0, "vllm/offline_total_throughput"),
    ("miopendriver", 1e3, "miopen/forward_conv["),
];

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn every_pasted_sample_gives_its_listed_value_however_it_is_saved() {
    let sources = fs::read_to_string(shared("pasted/SOURCES.tsv")).unwrap();
    let rows: Vec<Vec<_>> = sources.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 10);
    for row in rows {
        let file = row[0];
        let text = fs::read_to_string(shared("pasted").join(file)).unwrap();
        let bundle = import(&text);
        assert!(bundle.json["notes"].is_null(), "{file}: {}", bundle.notes());
        let (_, factor, id) = PASTED_SPOTS.iter().find(|spot| file.starts_with(spot.0)).unwrap();
        let listed: f64 = row[2].rsplit(' ').nth(1).unwrap().parse().unwrap();
        let (_, result) = bundle.results.iter().find(|(found, _)| found.starts_with(id)).unwrap();
        let found = result["rounds"][0][0].as_f64().unwrap() / factor;
        assert!((found - listed).abs() < 0.005, "{file}: {found}");
        assert_same_however_saved(file, &text, if file.ends_with(".txt") { &TEXT } else { &[] });
    }
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn the_pasted_logs_of_one_reporter_are_paired() {
    let pairs = [
        (
            "rocm-6.4.4.txt",
            "rocm-7-nightlies.txt",
            "from 1,780 tokens/s in llama-bench_rocm-6.4.4.txt to 817 tokens/s",
        ),
        ("rocm-6.4.4.txt", "rocm-7.2.txt", "to 548 tokens/s"),
        ("ubatch-512.jsonl", "ubatch-1024.jsonl", "n_ubatch differs, 512 to 1024"),
    ];
    for (baseline, candidate, words) in pairs {
        let files = [baseline, candidate].map(|name| shared(&format!("pasted/llama-bench_{name}")));
        let folder = Folder::new();
        let mut diff = folder.hipsight("diff");
        diff.args(files).args(["--format", "json"]).assert().success().stdout(contains(words));
    }
}
