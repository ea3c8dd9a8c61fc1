//! One module a format. A new one is a `read` function, a line in [`READERS`] and a word in
//! [`NAMES`].

mod babelstream;
mod blas_bench;
mod coherency;
mod google_benchmark;
mod hip_tests;
mod hyperfine;
mod llama_bench;
mod nvbandwidth;
mod nvbench;
mod osu;
mod pcie_probe;
mod plain_csv;
mod pyfr_graph;
mod pytest_benchmark;
mod rccl_tests;
mod rocm_bandwidth_test;
mod rocprof;
mod simulator_csv;
mod transferbench;

use anyhow::Result;
use serde_json::Value;

use super::draft::Draft;
use super::text::Text;

/// Hands over a draft for each run of its tool, even one with no figures, and none for other text.
/// Every reader sees every file, because one log often holds the output of several tools.
type Reader = fn(&Text, Found) -> Result<()>;

/// Takes each draft as it is finished, and fails once the file is over a limit.
type Found<'a> = &'a mut dyn FnMut(Draft) -> Result<()>;

pub const READERS: [Reader; 19] = [
    pcie_probe::read,
    pyfr_graph::read,
    hip_tests::read,
    coherency::read,
    simulator_csv::read,
    rocm_bandwidth_test::read,
    transferbench::read,
    nvbandwidth::read,
    babelstream::read,
    google_benchmark::read,
    rccl_tests::read,
    osu::read,
    llama_bench::read,
    rocprof::read,
    blas_bench::read,
    nvbench::read,
    hyperfine::read,
    pytest_benchmark::read,
    plain_csv::read,
];

pub const NAMES: &str = "rocm-bandwidth-test, TransferBench, nvbandwidth, BabelStream, rccl-tests, \
    nccl-tests, OSU, llama-bench, rocprof's stats, hipblaslt-bench, rocblas-bench, the JSON of Google \
    Benchmark, nvbench, hyperfine and pytest-benchmark, hip-tests' performance lines, pcie_probe, \
    hipGraphPyFRCouette, hc_coherency, rocjitsu's scaling CSV, plain CSV (name, value, unit), and \
    hipsight's bundles and reports";

/// Whether some reader takes this JSON object.
pub fn is_known(json: &Value) -> bool {
    let tests = [
        google_benchmark::is_ours,
        hyperfine::is_ours,
        llama_bench::is_ours,
        nvbandwidth::is_ours,
        nvbench::is_ours,
        pytest_benchmark::is_ours,
    ];
    tests.iter().any(|is_ours| is_ours(json))
}
