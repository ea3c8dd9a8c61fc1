//! One module a format. A new one is a `read` function, a line in [`READERS`] and a word in
//! [`NAMES`].

mod babelstream;
mod coherency;
mod google_benchmark;
mod hip_tests;
mod nvbandwidth;
mod pcie_probe;
mod plain_csv;
mod pyfr_graph;
mod rocm_bandwidth_test;
mod simulator_csv;
mod transferbench;

use anyhow::Result;

use super::draft::Draft;
use super::text::Text;

/// Hands over a draft for each run of its tool, even one with no figures, and none for other text.
/// Every reader sees every file, because one log often holds the output of several tools.
type Reader = fn(&Text, Found) -> Result<()>;

/// Takes each draft as it is finished, and fails once the file is over a limit.
type Found<'a> = &'a mut dyn FnMut(Draft) -> Result<()>;

pub const READERS: [Reader; 11] = [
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
    plain_csv::read,
];

pub const NAMES: &str = "rocm-bandwidth-test, TransferBench, nvbandwidth (text and JSON), \
    BabelStream (text and CSV), Google Benchmark JSON, hip-tests' performance lines, pcie_probe, \
    hipGraphPyFRCouette, hc_coherency, rocjitsu's scaling CSV, plain CSV (name, value, unit), and \
    hipsight's bundles and reports";
