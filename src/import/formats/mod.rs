//! One module a format. A new one is a `read` function, a line in [`READERS`] and a word in
//! [`NAMES`].

mod babelstream;
mod blas_bench;
mod coherency;
mod google_benchmark;
mod gromacs;
mod hip_tests;
mod hyperfine;
mod lammps;
mod llama_batched_bench;
mod llama_bench;
mod llama_cli;
mod llm_serving;
mod miopen_driver;
mod nsys_stats;
mod nvbandwidth;
mod nvbench;
mod ollama;
mod osu;
mod pcie_probe;
mod plain_csv;
mod profile_sums;
mod pyfr_graph;
mod pytest_benchmark;
mod rccl_tests;
mod rocm_bandwidth_test;
mod rocprof;
mod simulator_csv;
mod torch_table;
mod tqdm;
mod transferbench;

use anyhow::Result;
use serde_json::Value;

use super::draft::Draft;
use super::line::Line;
use super::text::Text;

/// Hands over a draft for each run of its tool, even one with no figures, and none for other text.
/// Every reader sees every file, because one log often holds the output of several tools.
pub type Reader = fn(&Text, Found) -> Result<()>;

/// Takes each draft as it is finished, and fails once the file is over a limit.
pub type Found<'a> = &'a mut dyn FnMut(Draft) -> Result<()>;

pub const READERS: [Reader; 29] = [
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
    llama_batched_bench::read,
    llama_cli::read,
    ollama::read,
    llm_serving::read,
    gromacs::read,
    lammps::read,
    miopen_driver::read,
    rocprof::read,
    nsys_stats::read,
    torch_table::read,
    profile_sums::read,
    blas_bench::read,
    nvbench::read,
    hyperfine::read,
    pytest_benchmark::read,
    plain_csv::read,
];

/// For a log in which no other reader finds its tool.
pub const LAST_RESORTS: [Reader; 1] = [tqdm::read];

pub const NAMES: &str = "rocm-bandwidth-test, TransferBench, nvbandwidth, BabelStream, rccl-tests, \
    nccl-tests, OSU, llama-bench, llama-batched-bench, llama-cli, ollama, the benchmarks of vLLM and \
    SGLang, GROMACS, LAMMPS, tqdm's bars, MIOpenDriver, the profiles of rocprof, nsys and PyTorch, hipblaslt-bench, rocblas-bench, \
    the JSON of Google Benchmark, nvbench, hyperfine and pytest-benchmark, hip-tests' performance \
    lines, pcie_probe, hipGraphPyFRCouette, hc_coherency, rocjitsu's scaling CSV, plain CSV (name, \
    value, unit), and hipsight's bundles and reports";

/// Whether some reader takes this JSON object.
pub fn is_known(json: &Value) -> bool {
    let tests = [
        google_benchmark::is_ours,
        hyperfine::is_ours,
        llama_batched_bench::is_ours,
        llama_bench::is_ours,
        llm_serving::is_ours,
        ollama::is_ours,
        nvbandwidth::is_ours,
        nvbench::is_ours,
        pytest_benchmark::is_ours,
    ];
    tests.iter().any(|is_ours| is_ours(json))
}

/// Whether the line is of a simulation's log, whose tables hold its physics and not its speed.
pub fn is_of_simulation(line: &Line) -> bool {
    gromacs::is_header(line) || lammps::is_summary(line)
}
