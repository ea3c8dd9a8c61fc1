//! Looks up the results of a run that succeeded, each with its summary value.

use super::{Mode, SourceKind, summary};
use crate::bundle::{Better, Bundle, Measurement, Status};
use crate::catalog::{self, Headline};
use crate::units;

/// Timers and clock rates are not exact, so a result may pass its ceiling by this much.
const CEILING_TOLERANCE: f64 = 0.02;

/// A result that worked and has a positive value.
#[derive(Clone, Copy, Debug)]
pub struct Figure<'a> {
    pub result: &'a Measurement,
    pub value: f64,
}

impl<'a> Figure<'a> {
    pub fn of(result: &'a Measurement) -> Option<Self> {
        let value = summary::value(result).filter(|value| value.is_normal() && *value > 0.0)?;
        (result.status == Status::Ok).then_some(Self { result, value })
    }

    /// The figures of one suite and name, in the run's order.
    pub fn named(run: &'a Bundle, suite: &str, name: &str) -> Vec<Self> {
        let named =
            run.results.iter().filter(|result| result.suite == suite && result.name == name);
        named.filter_map(Self::of).collect()
    }

    pub fn text(&self, param: &str) -> Option<&'a str> {
        Some(self.result.params.get(param)?.as_str())
    }

    pub fn number(&self, param: &str) -> Option<f64> {
        self.result.params.get(param)?.as_number()
    }

    pub fn is(&self, param: &str, value: &str) -> bool {
        self.text(param) == Some(value)
    }

    /// `8.20 µs`.
    pub fn quantity(&self) -> String {
        self.in_unit(self.value)
    }

    /// Another value, such as the ceiling, with this figure's unit.
    pub fn in_unit(&self, value: f64) -> String {
        units::quantity(value, self.result.unit.as_deref().unwrap_or_default())
    }

    /// How much of what physics allows it reaches: 1 at the ceiling, for a rate as for a time.
    pub fn share_of_ceiling(&self) -> Option<f64> {
        let ceiling = self.result.ceiling.filter(|ceiling| *ceiling > 0.0)?;
        Some(match self.result.better? {
            Better::Higher => self.value / ceiling,
            Better::Lower => ceiling / self.value,
        })
    }

    /// Whether it is better than physics allows, so that it or its ceiling must be wrong.
    pub fn is_impossible(&self) -> bool {
        self.share_of_ceiling().is_some_and(|share| share > 1.0 + CEILING_TOLERANCE)
    }

    pub fn meets_target(&self) -> Option<bool> {
        Some(match self.result.better? {
            Better::Higher => self.value >= self.result.target?,
            Better::Lower => self.value <= self.result.target?,
        })
    }
}

pub fn first_named<'a>(figures: &[&Figure<'a>], name: &str) -> Option<Figure<'a>> {
    figures.iter().find(|figure| figure.result.name == name).map(|&&figure| figure)
}

/// The figure with the largest `key`.
pub fn most<'a>(
    figures: impl IntoIterator<Item = Figure<'a>>,
    key: impl Fn(&Figure) -> Option<f64>,
) -> Option<Figure<'a>> {
    let keyed = figures.into_iter().filter_map(|figure| Some((key(&figure)?, figure)));
    keyed.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, figure)| figure)
}

/// The figures that the catalog marks as headlines. A run that has none gives its first figures.
pub fn headline_figures(run: &Bundle) -> Vec<Figure<'_>> {
    const FALLBACK_COUNT: usize = 12;
    let metrics = catalog::suites().flat_map(|suite| suite.metrics);
    let picks = metrics.flat_map(|metric| metric.headlines.iter().map(move |pick| (metric, pick)));
    let known: Vec<Figure> = picks
        .filter_map(|(metric, pick)| picked(&Figure::named(run, metric.suite, metric.name), pick))
        .collect();
    if known.is_empty() {
        run.results.iter().filter_map(Figure::of).take(FALLBACK_COUNT).collect()
    } else {
        known
    }
}

fn picked<'a>(figures: &[Figure<'a>], headline: &Headline) -> Option<Figure<'a>> {
    let mut all = figures.iter().copied();
    match headline {
        Headline::Largest(param) => most(all, |figure| figure.number(param)),
        Headline::With(params) => {
            all.find(|figure| params.iter().all(|(key, value)| figure.is(key, value)))
        }
        Headline::FirstOf(picks) => picks.iter().find_map(|pick| picked(figures, pick)),
    }
}

/// A smoke run is too small to be timed, and a traced run is slowed by its log.
pub fn is_timed(run: &Bundle) -> bool {
    !matches!(run.run.mode, Mode::Smoke | Mode::Trace)
}

/// Whether the run's times say anything about a GPU, which those of a simulator do not.
pub fn is_gpu_timed(run: &Bundle) -> bool {
    is_timed(run) && run.source.kind != SourceKind::Simulated
}
