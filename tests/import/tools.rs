//! The tools that people run beside the GPU probes: collectives, models, profilers and timers.

use predicates::str::contains;
use serde_json::json;

use crate::folder::{Folder, fixture, import};
use crate::formats::check;

#[test]
fn a_collective_has_a_time_when_small_and_a_bus_bandwidth_when_large() {
    let id = |name: &str, bytes: u32, place: &str| {
        format!("rccl-tests/{name}[bytes={bytes},nodes=2,place={place},ranks=2,type=float]")
    };
    let small = id("all_gather_latency", 1024, "in");
    let large = id("all_gather", 2_097_152, "out");
    let bundle = check("rccl_tests.txt", 7, &[(&small, 19.25), (&large, 13.06)]);
    assert_eq!(
        bundle.result(&id("all_gather", 4_194_304, "out"))["reason"],
        "12 elements are wrong"
    );
    assert_eq!(
        bundle.result("rccl-tests/all_gather_validation[nodes=2,ranks=2]")["status"],
        "failed"
    );
    assert_eq!(bundle.json["runtime"], json!({"platform": "rocm", "version": "7.2.0"}));
    assert_eq!(bundle.json["device"]["name"], "Example GPU");
}

#[test]
fn a_collective_is_named_by_its_figures_or_its_command_and_never_guessed() {
    let id = "rccl-tests/all_reduce[bytes=16777216,op=sum,place=out,type=half]";
    check("nccl_tests_early.txt", 4, &[(id, 146.43)]);

    let other =
        fixture("nccl_tests_early.txt").replace("146.43", "73.22").replace("145.71", "72.85");
    let named = import(format!("$ mpirun -np 8 build/reduce_scatter_perf -b 8\n{other}"));
    assert_eq!(named.rounds(&id.replace("all_reduce", "reduce_scatter")), [[73.22]]);
    let unnamed = import(other.clone() + &other.replace("73.22", "70.25"));
    let second = "rccl-tests/collective[bytes=16777216,op=sum,place=out,table=2,type=half]";
    assert_eq!(unnamed.rounds(second), [[70.25]]);
    assert!(unnamed.notes().contains("does not name its collective"));
}

#[test]
fn osu_gives_the_first_figure_of_each_row() {
    let figures = [
        ("osu/bandwidth[buffers=device-host,bytes=1048576]", 21.50025),
        ("osu/allreduce_latency[bytes=8,type=float]", 3.5),
        ("osu/barrier_latency", 1.75),
    ];
    check("osu.txt", 5, &figures);
    let validated = "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 2 ] [ window size: 64 ]\n\
        # Size MB/s Messages/s Validation\n1 2.50 2500000.00 Pass\n2 5.00 2500000.00 Fail\n";
    let bundle = import(validated);
    assert_eq!(bundle.rounds("osu/multiple_bandwidth_message_rate[bytes=1,pairs=2]"), [[0.0025]]);
    assert_eq!(
        bundle.result("osu/multiple_bandwidth_message_rate[bytes=2,pairs=2]")["status"],
        "failed"
    );
}

#[test]
fn llama_bench_gives_the_same_ids_in_every_format() {
    let figures = [
        ("llama-bench/pp512[fa=1,model=llama 7B Q4_0]", 2500.25),
        ("llama-bench/tg128[depth=4096,fa=1,model=llama 7B Q4_0]", 95.75),
        ("llama-bench/pp512+tg128[model=llama 7B Q4_0,ngl=20]", 310.5),
    ];
    for name in ["llama_bench.txt", "llama_bench.json", "llama_bench.csv"] {
        let bundle = check(name, 3, &figures);
        assert_eq!(bundle.json["device"]["name"], "Example GPU");
        assert_eq!(bundle.json["source"]["tool"], "llama-bench b9000");
    }
    let lines = fixture("llama_bench.json").replace("},\n", "}\n");
    let lines = lines.trim_matches(['[', ']', '\n']).to_owned() + "\n";
    let twice = import(lines.clone() + &lines.replace("2500.25", "2400.25"));
    assert_eq!(twice.rounds(figures[0].0), [[2500.25], [2400.25]]);
}

#[test]
fn a_sweep_of_threads_is_not_pooled() {
    let row = |threads, rate| {
        format!("| m 1B | 1.00 GiB | 1.00 B | CPU | {threads} | tg 16 | {rate} ± 0.01 |\n")
    };
    let header = "| model | size | params | backend | threads | test | t/s |\n";
    let bundle = import(format!("{header}{}{}", row(1, 4.25), row(2, 7.75)));
    assert_eq!(bundle.rounds("llama-bench/tg16[model=m 1B,threads=2]"), [[7.75]]);
}

#[test]
fn rocprof_gives_the_mean_and_the_total_as_csv_and_as_text() {
    check("rocprof.csv", 4, &[("rocprof/saxpy(int)", 12.5005), ("rocprof/hipMemcpy/total", 12.3)]);
    let early = fixture("rocprof.csv").replace("(int)", "(int) [clone .kd]");
    assert_eq!(import(early), import(fixture("rocprof.csv")));
    let figures = [("rocprof/saxpy(int, float*)", 12.5005), ("rocprof/hipMemcpy/total", 12.3)];
    check("rocprof_summary.txt", 4, &figures);
}

#[test]
fn a_blas_problem_is_named_by_what_is_not_at_its_default() {
    let id = |name: &str, solution: &str| {
        format!("hipblaslt-bench/{name}[k=128,m=512,n=256,{solution}transa=T,transb=N,type=f16_r]")
    };
    let figures = [
        (id("gemm", ""), 4.2005),
        (id("gemm_time", ""), 7.75),
        (id("gemm", "solution=1,"), 5.1005),
        (id("gemm", "solution=best,"), 5.1005),
    ];
    let bundle =
        check("hipblaslt_bench.log", 6, &figures.each_ref().map(|(id, x)| (id.as_str(), *x)));
    assert_eq!(bundle.json["device"], json!({"name": "Example GPU", "arch": "gfx942"}));
    let time = "rocblas-bench/gemm_time[beta=0.5,k=1000,lda=1024,m=1000,n=1000,transa=N,transb=T]";
    check("rocblas_bench.csv", 2, &[(time, 24.75)]);
}

#[test]
fn blas_columns_in_another_order_are_refused_and_not_pooled() {
    let folder = Folder::new();
    folder.write("a.csv", "rocblas-Gflops,us,M,N,K\n800,2.5,100,100,100\n900,17.8,200,200,200\n");
    let cause = contains("a.csv: line 1: the column m stands after rocblas-gflops");
    folder.import(&["a.csv"]).code(2).stderr(cause);
}

#[test]
fn a_blas_time_without_a_line_end_is_read_if_it_fits_the_rate() {
    let pasted = "transA,transB,M,N,K,rocblas-Gflops,us\nN,N,1000,1000,1000,80808.1,24.75";
    assert_eq!(import(pasted), import(format!("{pasted}\n")));
    let cut = import(pasted.trim_end_matches('5'));
    assert!(cut.is_partial() && cut.results.len() == 1);
}

#[test]
fn each_run_of_hyperfine_is_a_round() {
    let id = "hyperfine/./solve --max-tokens 64";
    let bundle = check("hyperfine.json", 3, &[(&format!("{id}[instance=2]"), 2.5e6)]);
    assert_eq!(bundle.rounds(id), [[1.25e6], [1.5e6], [1.75e6]]);
    let failed = bundle.result("hyperfine/HF_TOKEN=redacted ./solve");
    assert_eq!(failed["reason"], "the command exited with 3");
}

#[test]
fn pytest_benchmark_gives_each_mean() {
    let id = "pytest-benchmark/tests/model.py::test_step";
    let bundle = check("pytest_benchmark.json", 2, &[(id, 1250.0)]);
    assert_eq!(
        [&bundle.json["host"], &bundle.json["started"]],
        ["node7", "2026-03-01T10:15:00.000001Z"]
    );
}

#[test]
fn nvbench_gives_the_same_ids_in_both_layouts() {
    let id = "nvbench/copy[Share=0.3,device=0]";
    let bundle =
        check("nvbench.json", 3, &[(id, 250.0), (&id.replace("copy", "copy/batch"), 225.0)]);
    assert_eq!(bundle.result("nvbench/copy[Share=1,device=0]")["reason"], "too large");
    check("nvbench_early.json", 1, &[(id, 500.0)]);
}

#[test]
fn transferbench_gives_its_memory_test_and_its_health_check() {
    let slow =
        "transferbench/healthcheck_bandwidth[gpu=gpu3,test=unidirectional_host_to_device_copy]";
    let link = "transferbench/healthcheck_bandwidth[from=gpu0,test=all_to_all_xgmi_copies,to=gpu1]";
    let figures =
        [("transferbench/hbm[bytes=1048576,gpu=1,node=0]", 4100.25), (slow, 40.25), (link, 45.75)];
    let bundle = check("transferbench_health.txt", 8, &figures);
    assert_eq!(bundle.result(slow)["target"], 47.5);
    let status =
        |test| &bundle.result(&format!("transferbench/healthcheck[test={test}]"))["status"];
    let tests =
        ["hbm_performance_read", "unidirectional_host_to_device_copy", "all_to_all_xgmi_copies"];
    assert_eq!(tests.map(status), ["ok", "failed", "ok"]);
}
