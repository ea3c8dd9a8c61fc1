//! A case: one result, and how to measure one round of it.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::bench::neighbour;
use super::{Bench, KernelSource, Samples};
use crate::bundle::{Measurement, Mode};
use crate::topology::NamedGraph;

/// All that decides which cases exist, so that the runner and its workers list the same ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub mode: Mode,
    /// The user's own copy sizes.
    pub sizes: Vec<usize>,
    /// The user's own graphs, which are measured in place of the built-in ones.
    pub graphs: Vec<NamedGraph>,
    pub gpus: usize,
    /// Cases vary the simulator's threads instead of the host's.
    pub simulator: bool,
}

impl Plan {
    pub fn pick<T>(&self, full: T, quick: T, smoke: T) -> T {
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

impl Limits {
    /// The microseconds that the link needs for `bytes`.
    pub fn link_time(self, bytes: usize) -> Option<f64> {
        Some(bytes as f64 / self.link? / 1e3)
    }
}

pub type Measure = Box<dyn Fn(&Bench) -> Result<Samples>>;
type Ceiling = Box<dyn Fn(Limits) -> Option<f64>>;

/// The GPUs on which a case puts work.
#[derive(Clone, Copy)]
pub enum Gpus {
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
    /// The kernel sources that it may use.
    pub sources: Vec<KernelSource>,
    pub gpus: Gpus,
    /// Its samples are taken only while no other thread shares the processor's core.
    pub is_host_bound: bool,
    /// It waits longer for that. See [`crate::catalog::key_results`].
    pub is_key: bool,
}

impl Case {
    pub fn new(result: Measurement, measure: impl Fn(&Bench) -> Result<Samples> + 'static) -> Self {
        Self {
            result,
            measure: Box::new(measure),
            ceiling: Box::new(|_| None),
            sources: Vec::new(),
            gpus: Gpus::UnderTest,
            is_host_bound: false,
            is_key: false,
        }
    }

    /// Two cases that one piece of work measures, such as allocating and freeing. Whichever runs first
    /// does the work, and leaves the other its samples.
    pub fn pair(
        results: [Measurement; 2],
        measure: impl Fn(&Bench) -> Result<[Samples; 2]> + 'static,
    ) -> [Self; 2] {
        let measure = Rc::new(measure);
        let unclaimed = Rc::new([Cell::new(None), Cell::new(None)]);
        let case = |side: usize, result| {
            let measure = Rc::clone(&measure);
            let unclaimed = Rc::clone(&unclaimed);
            Self::new(result, move |bench| {
                if let Some(samples) = unclaimed[side].take() {
                    return Ok(samples);
                }
                let mut both = measure(bench)?;
                both.swap(0, side);
                let [own, other] = both;
                unclaimed[1 - side].set(Some(other));
                Ok(own)
            })
        };
        let [first, second] = results;
        [case(0, first), case(1, second)]
    }

    /// A case that only passes or fails.
    pub fn check(result: Measurement, check: impl Fn(&Bench) -> Result<()> + 'static) -> Self {
        Self::new(result, move |bench| check(bench).map(|()| Samples::default()))
    }

    pub fn with_ceiling(self, ceiling: impl Fn(Limits) -> Option<f64> + 'static) -> Self {
        Self { ceiling: Box::new(ceiling), ..self }
    }

    pub fn with_kernels(mut self, source: KernelSource) -> Self {
        self.sources.push(source);
        self
    }

    pub fn on(self, gpus: Gpus) -> Self {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_does_its_work_once_in_either_order() {
        for order in [[0, 1], [1, 0]] {
            let runs = Cell::new(0.0);
            let cases =
                Case::pair([(); 2].map(|()| Measurement::new("suite", "name")), move |_| {
                    runs.set(runs.get() + 1.0);
                    Ok([Samples::one(runs.get()), Samples::one(10.0 * runs.get())])
                });
            for side in order {
                let samples = (cases[side].measure)(&Bench::new(None, Mode::Full)).unwrap();
                assert_eq!(samples.values, [[1.0], [10.0]][side]);
            }
        }
    }
}
