//! All that a comparison needs of a result: a few numbers in place of its samples.

use serde::{Deserialize, Serialize};

use crate::bundle::{Better, Bundle, Measurement, Status};
use crate::stats::{median, percentile};
use crate::units;

/// A round's p99 rests on its ten slowest samples at this count, and on too few below it.
const SAMPLES_FOR_P99: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    pub id: String,
    /// Absent on a pass-or-fail check.
    pub unit: Option<String>,
    pub better: Option<Better>,
    pub status: Status,
    pub reason: Option<String>,
    /// One a round.
    pub medians: Vec<f64>,
    /// One a round for a time with enough samples in every round; else empty.
    pub p99s: Vec<f64>,
    /// The same two for the rounds that were taken to confirm a suspect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirming_medians: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirming_p99s: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<Box<Cores>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
}

/// What the processor did in the rounds of a result that it bounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cores {
    /// In GHz, one a round.
    pub clocks: Vec<f64>,
    pub confirming_clocks: Vec<f64>,
    /// The positions of the first rounds in which another thread shared the core.
    pub disturbed: Vec<usize>,
}

impl Cores {
    /// `None` unless every round has samples and a clock.
    fn of(result: &Measurement) -> Option<Self> {
        let agree = |rounds: &[Vec<f64>], clocks: &[f64]| {
            rounds.len() == clocks.len()
                && rounds.iter().zip(clocks).all(|(round, &clock)| !round.is_empty() && clock > 0.0)
        };
        let is_whole = !result.clocks.is_empty()
            && agree(&result.rounds, &result.clocks)
            && agree(&result.confirming_rounds, &result.confirming_clocks);
        is_whole.then(|| Self {
            clocks: result.clocks.clone(),
            confirming_clocks: result.confirming_clocks.clone(),
            disturbed: result.disturbed_rounds(),
        })
    }
}

impl Summary {
    pub fn of(measurement: &Measurement) -> Self {
        let is_time = measurement.unit.as_deref().is_some_and(units::is_time);
        let medians =
            |rounds: &[Vec<f64>]| rounds.iter().filter_map(|round| median(round)).collect();
        let p99s = |rounds: &[Vec<f64>]| {
            let has_tail = is_time && rounds.iter().all(|round| round.len() >= SAMPLES_FOR_P99);
            rounds.iter().filter(|_| has_tail).filter_map(|round| percentile(round, 99)).collect()
        };
        Self {
            id: measurement.id(),
            unit: measurement.unit.clone(),
            better: measurement.better,
            status: measurement.status,
            reason: measurement.reason.clone(),
            medians: medians(&measurement.rounds),
            p99s: p99s(&measurement.rounds),
            confirming_medians: medians(&measurement.confirming_rounds),
            confirming_p99s: p99s(&measurement.confirming_rounds),
            cores: Cores::of(measurement).map(Box::new),
            revision: measurement.revision,
        }
    }

    /// 1 where a rise is a change for the worse, else -1.
    pub fn sign(&self) -> f64 {
        if self.better == Some(Better::Higher) { -1.0 } else { 1.0 }
    }

    /// The same with every round multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        let mut scaled = self.clone();
        let Self { medians, p99s, confirming_medians, confirming_p99s, .. } = &mut scaled;
        for value in [medians, p99s, confirming_medians, confirming_p99s].into_iter().flatten() {
            *value *= factor;
        }
        scaled
    }

    pub fn all(bundle: &Bundle) -> Vec<Self> {
        bundle.results.iter().map(Self::of).collect()
    }
}

pub fn suite_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(suite, _)| suite)
}

/// An id without its params. Results that share this are called related.
pub fn metric_of(id: &str) -> &str {
    id.split_once('[').map_or(id, |(metric, _)| metric)
}

/// Each round's median. The round, not the sample, is the unit of replication.
pub fn round_medians(measurement: &Measurement) -> Vec<f64> {
    measurement.rounds.iter().filter_map(|round| median(round)).collect()
}

/// The figure that stands for a result: the median of its rounds' medians.
pub fn value(measurement: &Measurement) -> Option<f64> {
    median(&round_medians(measurement))
}

/// The suite, name and params that an id spells.
pub fn result_of(id: &str) -> Measurement {
    let decode = |part: &str| {
        let codes = [("%5B", "["), ("%5D", "]"), ("%2C", ","), ("%3D", "="), ("%25", "%")];
        codes.iter().fold(part.to_owned(), |text, (code, character)| text.replace(code, character))
    };
    let metric = metric_of(id);
    let (suite, name) = metric.split_once('/').unwrap_or(("", metric));
    let params = id[metric.len()..]
        .trim_matches(['[', ']'])
        .split(',')
        .filter_map(|param| param.split_once('='));
    params.fold(Measurement::new(&decode(suite), &decode(name)), |result, (key, value)| {
        result.with_param(&decode(key), decode(value))
    })
}
