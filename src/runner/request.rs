//! What a run is asked to measure, and how.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::process::{DEFAULT_TIMEOUT, Launcher};
use super::program::Program;
use super::selection::Selection;
use super::simulator::Simulator;
use super::variant::Variant;
use crate::bundle::{Mode, RunInfo, Settings, command};
use crate::gpu::Backend;
use crate::harness::Plan;

/// The variables that make a runtime write its log and dump its graphs.
const TRACING: [(&str, &str); 3] =
    [("AMD_LOG_LEVEL", "5"), ("DEBUG_HIP_GRAPH_DOT_PRINT", "1"), ("CUDA_LOG_FILE", "stderr")];

#[derive(Clone)]
pub struct Request {
    /// What the flags asked for. `plan`, `selection` and `rounds` follow from it.
    pub settings: Settings,
    pub plan: Plan,
    pub selection: Selection,
    /// What is measured in place of the suites.
    pub program: Option<Program>,
    /// The run stops with the `Doubt` if a command is seen to load another runtime than its variant's.
    pub needs_chosen_runtime: bool,
    pub backend: Option<Backend>,
    pub variants: Vec<Variant>,
    pub simulator: Option<Rc<Simulator>>,
    /// The rounds that every case gets.
    pub rounds: usize,
    pub timeout: Option<Duration>,
    pub label: Option<String>,
    /// The user's own entries for the environment.
    pub meta: BTreeMap<String, String>,
    /// Replaces the host's own name.
    pub host: Option<String>,
    /// Ties together the bundles of several GPUs or nodes.
    pub invocation: Option<String>,
}

impl Request {
    pub(super) fn launcher(&self, variant: &Variant, simulator_threads: usize) -> Result<Launcher> {
        let mut launcher = variant.launcher.clone();
        if self.plan.mode == Mode::Trace {
            let value = |name, default: &str| std::env::var(name).unwrap_or(default.into());
            let is_varied = |name| launcher.variables.iter().any(|(varied, _)| varied == name);
            let tracing: Vec<_> = (TRACING.into_iter().filter(|&(name, _)| !is_varied(name)))
                .map(|(name, default)| (name.into(), Some(value(name, default))))
                .collect();
            launcher.variables.extend(tracing);
        }
        match &self.simulator {
            Some(simulator) => simulator.around(&launcher, simulator_threads),
            None => Ok(launcher),
        }
    }

    /// How long a worker may be silent.
    pub(super) fn timeout(&self, is_simulated: bool) -> Duration {
        self.timeout.unwrap_or(if is_simulated { 5 * DEFAULT_TIMEOUT } else { DEFAULT_TIMEOUT })
    }

    /// The settings that repeat the run on this device.
    pub(super) fn settings_on(&self, device: usize) -> Settings {
        let is_confined = self.program.as_ref().is_some_and(|program| program.is_confined);
        let has_more_than_smoke =
            self.plan.mode == Mode::Smoke && !self.plan.simulator && self.rounds > 1;
        Settings {
            filters: self.selection.filters(),
            rounds: self.settings.rounds.or(has_more_than_smoke.then_some(self.rounds)),
            device: (device > 0 || is_confined).then_some(device),
            ..self.settings.clone()
        }
    }

    /// The words of the command that repeats the run.
    pub fn command(&self, device: usize) -> Vec<String> {
        let run = RunInfo {
            mode: self.plan.mode,
            program: self.program_words().to_vec(),
            settings: self.settings_on(device),
            ..RunInfo::default()
        };
        command::words(&run, &Vec::from_iter(self.variants.iter().map(Variant::side)))
    }

    /// None for a run of the suites.
    pub fn program_words(&self) -> &[String] {
        self.program.as_ref().map_or(&[], |program| &program.words)
    }
}
