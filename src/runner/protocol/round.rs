//! A round of the suites: what a worker is asked to measure, and how each case ends.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::environment::Facts;
use crate::gpu::Properties;
use crate::harness::{Code, KernelSource, Plan, Samples};

#[derive(Serialize, Deserialize)]
pub struct Round {
    pub plan: Plan,
    /// Indices into the plan's cases.
    pub cases: Vec<usize>,
    pub device: usize,
    pub properties: Properties,
    pub code: BTreeMap<KernelSource, Code>,
    /// What is known already, so that no library is hashed twice.
    pub facts: Facts,
    /// Leaves out all readings of the GPU and the process, to keep a round of a few cases cheap.
    pub only_measures: bool,
    /// Puts load on the link after the cases, and reads its speed. Once a run is enough.
    pub reads_link: bool,
    /// The fewest cycles in which this machine is known to run the loop that watches its cores.
    pub best_loop: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Measured(Samples),
    Skipped(String),
    Failed(String),
}
