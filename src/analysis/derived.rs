//! Figures computed from the stored ones. They are shown, but get no verdict.

use std::collections::HashMap;

use crate::bundle::figure::Figure;
use crate::bundle::{Bundle, Measurement};
use crate::stats::{mean, percentile};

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
        Some(Self {
            mean: mean(&samples)?,
            p50: percentile(&samples, 50)?,
            p99: percentile(&samples, 99)?,
        })
    }
}

/// A run's figures by id, for finding those that differ in one param.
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
}
