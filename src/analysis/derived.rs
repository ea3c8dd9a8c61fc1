//! Figures that follow from the stored ones. They are shown, and never gate.

use std::collections::HashMap;

use super::figure::Figure;
use super::summary::{mean, percentile};
use crate::bundle::{Bundle, Measurement};

/// The params that count the threads among which a piece of work is shared.
pub const THREAD_PARAMS: [&str; 2] = ["threads", "sim_threads"];

/// All samples of all rounds, reduced as the reference programs do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distribution {
    pub mean: f64,
    pub p50: f64,
    pub p99: f64,
}

impl Distribution {
    pub fn of(result: &Measurement) -> Option<Self> {
        let samples = result.rounds.concat();
        let (p50, p99) = (percentile(&samples, 50)?, percentile(&samples, 99)?);
        Some(Self { mean: mean(&samples)?, p50, p99 })
    }
}

/// The GB/s of a time in µs for `copies` copies of `bytes` each.
pub fn bandwidth(figure: &Figure) -> Option<f64> {
    let bytes = figure.number("bytes")? * figure.number("copies")?;
    (figure.result.unit.as_deref() == Some("us")).then(|| bytes / figure.value / 1e3)
}

/// A run's figures by id, for relating each to its siblings.
pub struct Derived<'a> {
    figures: HashMap<String, Figure<'a>>,
}

impl<'a> Derived<'a> {
    pub fn of(run: &'a Bundle) -> Self {
        let figures = run.results.iter().filter_map(Figure::of);
        Self { figures: figures.map(|figure| (figure.result.id(), figure)).collect() }
    }

    /// The same measurement with another value for one of its params.
    pub fn sibling(&self, figure: &Figure, param: &str, value: &str) -> Option<Figure<'a>> {
        let Measurement { suite, name, params, .. } = figure.result;
        params.get(param)?;
        let sibling = Measurement { params: params.clone(), ..Measurement::new(suite, name) };
        self.figures.get(&sibling.with_param(param, value).id()).copied()
    }

    /// How many times as fast as the plain loop a batch or gather copy is.
    pub fn ratio(&self, figure: &Figure) -> Option<f64> {
        let plain =
            self.sibling(figure, "method", "loop").filter(|_| !figure.is("method", "loop"))?;
        Some(plain.value / figure.value)
    }

    /// How many times as fast as on one thread.
    pub fn speed_up(&self, figure: &Figure) -> Option<f64> {
        let alone = THREAD_PARAMS.iter().find_map(|param| self.sibling(figure, param, "1"))?;
        Some(alone.value / figure.value)
    }

    /// The speed-up for each thread: 1 is ideal.
    pub fn efficiency(&self, figure: &Figure) -> Option<f64> {
        let threads = THREAD_PARAMS.iter().find_map(|param| figure.number(param))?;
        Some(self.speed_up(figure)? / threads).filter(|efficiency| efficiency.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};

    #[test]
    fn a_batch_copy_has_a_bandwidth_and_a_ratio_to_the_loop() {
        let run = run([
            time("batch/copy bytes=4000 copies=1000 method=loop", 1000.0),
            time("batch/copy bytes=4000 copies=1000 method=batch", 250.0),
        ]);
        let copies = Figure::named(&run, "batch", "copy");
        assert_eq!(bandwidth(&copies[1]), Some(16.0));
        assert_eq!([0, 1].map(|i| Derived::of(&run).ratio(&copies[i])), [None, Some(4.0)]);
    }

    #[test]
    fn speed_up_is_against_one_thread_on_the_same_work() {
        let run = run([
            time("scaling/add n=8 threads=1", 1.0),
            time("scaling/add n=64 threads=1", 90.0),
            time("scaling/add n=64 threads=4", 30.0),
        ]);
        let (derived, four) = (Derived::of(&run), Figure::named(&run, "scaling", "add")[2]);
        assert_eq!((derived.speed_up(&four), derived.efficiency(&four)), (Some(3.0), Some(0.75)));
    }
}
