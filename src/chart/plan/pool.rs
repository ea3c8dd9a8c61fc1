//! The results that are to be charted, each gathered across the runs.

use indexmap::IndexMap;

use crate::bundle::{Better, Measurement, Status, summary};
use crate::chart::{Chart, Limit, Palette, Spread};

/// A run to draw. Of two, the first is the baseline.
#[derive(Clone)]
pub struct Overlay<'a> {
    pub label: String,
    pub results: &'a [Measurement],
}

pub struct Planned {
    pub chart: Chart,
    /// The results that it shows.
    pub ids: Vec<String>,
    /// Shown only when one of its results has changed.
    pub minor: bool,
}

/// The colour of a run among `count` overlaid. A baseline is grey, so that the candidate stands out.
pub fn run_colour(index: usize, count: usize) -> Palette {
    match (index, count) {
        (0, 2) => Palette::Muted,
        (1, 2) => Palette::Series(0),
        _ => Palette::Series(index),
    }
}

/// The line that a result is compared with: its target, or else its physical limit.
pub fn limit(result: &Measurement) -> Option<Limit> {
    let physical = if result.better == Some(Better::Lower) { "floor" } else { "ceiling" };
    let target = result.target.map(|value| Limit::new("target", value));
    target.or_else(|| Some(Limit::new(physical, result.ceiling?)))
}

/// A result's figure, between its lowest and its highest round.
pub fn spread(result: &Measurement) -> Option<Spread> {
    let rounds = summary::round_medians(result);
    let value = crate::stats::median(&rounds).filter(|_| result.status == Status::Ok)?;
    Some(Spread::among(value, &rounds))
}

/// The measured results of a suite that no chart has taken yet.
pub struct Pool<'a> {
    pub runs: &'a [Overlay<'a>],
    pub(super) entries: Vec<Entry<'a>>,
}

/// One result, across the runs.
#[derive(Clone)]
pub struct Entry<'a> {
    pub(super) id: String,
    /// The last run's, for its name, params and limits.
    pub result: &'a Measurement,
    pub(super) by_run: Vec<Option<(&'a Measurement, Spread)>>,
}

impl<'a> Pool<'a> {
    pub fn of(suite: &str, runs: &'a [Overlay<'a>]) -> Self {
        let mut entries = IndexMap::new();
        for (index, run) in runs.iter().enumerate() {
            for result in run.results.iter().filter(|result| result.suite == suite) {
                let Some(spread) = spread(result) else { continue };
                let new = |(id, _): &(String, _)| Entry {
                    id: id.clone(),
                    result,
                    by_run: vec![None; runs.len()],
                };
                let entry = entries.entry((result.id(), &result.unit)).or_insert_with_key(new);
                entry.result = result;
                entry.by_run[index] = Some((result, spread));
            }
        }
        Self { runs, entries: entries.into_values().collect() }
    }

    pub fn take(&mut self, wanted: impl Fn(&Measurement) -> bool) -> Vec<Entry<'a>> {
        self.entries.extract_if(.., |entry| wanted(entry.result)).collect()
    }
}

impl Entry<'_> {
    pub fn spread(&self, run: usize) -> Option<Spread> {
        self.by_run[run].map(|(_, spread)| spread)
    }

    pub fn text(&self, key: &str) -> &str {
        self.result.params.get(key).map_or("", |param| param.as_str())
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.result.params.get(key)?.as_number()
    }

    /// The same entry with each time turned into `work(run) / time`: a rate or a speed-up.
    pub fn inverted(&self, work: impl Fn(usize) -> Option<f64>) -> Self {
        let invert = |(run, measured): (usize, &Option<(_, Spread)>)| {
            let (result, time) = measured.filter(|(_, time)| time.low > 0.0)?;
            let work = work(run)?;
            Some((
                result,
                Spread { value: work / time.value, low: work / time.high, high: work / time.low },
            ))
        };
        Self { by_run: self.by_run.iter().enumerate().map(invert).collect(), ..self.clone() }
    }
}
