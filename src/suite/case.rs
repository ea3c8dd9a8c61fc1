//! A case: one result, and how to measure one round of it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::bench::neighbour;
use super::{Bench, Samples, Source};
use crate::bundle::{Better, Measurement, Mode};

/// All that decides which cases exist, so that the runner and its workers list the same ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub mode: Mode,
    /// The user's own copy sizes.
    pub sizes: Vec<usize>,
    pub gpus: usize,
    /// `scaling` varies the simulator's threads instead of the host's.
    pub simulator: bool,
}

impl Plan {
    pub(super) fn pick<T>(&self, full: T, quick: T, smoke: T) -> T {
        match self.mode {
            Mode::Quick => quick,
            Mode::Smoke => smoke,
            _ => full,
        }
    }
}

/// The hardware's limits, as far as they are known.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// GB/s in one direction.
    pub link: Option<f64>,
    /// GB/s, reads and writes together.
    pub memory: Option<f64>,
    /// TFLOP/s.
    pub vector: Option<f64>,
    pub matrix: Option<f64>,
}

pub(super) type Measure = Box<dyn Fn(&Bench) -> Result<Samples>>;
type Ceiling = Box<dyn Fn(Limits) -> Option<f64>>;

/// The GPUs on which a case puts work.
#[derive(Clone, Copy)]
pub(super) enum Gpus {
    UnderTest,
    /// And the next one.
    WithNeighbour,
    Pair(usize, usize),
}

pub struct Case {
    /// Without samples as yet.
    pub result: Measurement,
    /// It sets up all that it needs, so that leaving other cases out does not change its figure.
    pub measure: Measure,
    pub ceiling: Ceiling,
    pub source: Option<Source>,
    pub(super) gpus: Gpus,
}

impl Case {
    pub(super) fn new(
        result: Measurement,
        measure: impl Fn(&Bench) -> Result<Samples> + 'static,
    ) -> Self {
        let (measure, ceiling) = (Box::new(measure), Box::new(|_| None));
        Self { result, measure, ceiling, source: None, gpus: Gpus::UnderTest }
    }

    /// A case that only passes or fails.
    pub(super) fn check(
        result: Measurement,
        check: impl Fn(&Bench) -> Result<()> + 'static,
    ) -> Self {
        Self::new(result, move |bench| check(bench).map(|()| Samples::default()))
    }

    pub(super) fn with_ceiling(self, ceiling: impl Fn(Limits) -> Option<f64> + 'static) -> Self {
        Self { ceiling: Box::new(ceiling), ..self }
    }

    pub(super) fn with_kernels(self, source: Source) -> Self {
        Self { source: Some(source), ..self }
    }

    pub(super) fn on(self, gpus: Gpus) -> Self {
        Self { gpus, ..self }
    }

    /// The numbers of the GPUs that it works on, when `device` of `count` is under test.
    pub fn devices(&self, device: usize, count: usize) -> Vec<usize> {
        match self.gpus {
            Gpus::UnderTest => vec![device],
            Gpus::WithNeighbour => vec![device, neighbour(device, count)],
            Gpus::Pair(from, to) => vec![from, to],
        }
    }

    /// The simulator's thread count, for a case that needs a simulator of its own.
    pub fn simulator_threads(&self) -> Option<usize> {
        Some(self.result.params.get("sim_threads")?.as_number()? as usize)
    }
}

pub(super) fn time(suite: &str, name: &str) -> Measurement {
    Measurement::new(suite, name).with_unit("us", Better::Lower)
}

pub(super) fn bandwidth(suite: &str, name: &str) -> Measurement {
    Measurement::new(suite, name).with_unit("GB/s", Better::Higher)
}
