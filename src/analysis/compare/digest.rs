//! All that a comparison needs of a result: a few numbers in place of its samples.

use serde::Serialize;

use crate::analysis::summary::{percentile, round_medians};
use crate::bundle::{Better, Bundle, Measurement, Status};
use crate::units;

/// A round's p99 rests on its ten slowest samples at this count, and on too few below it.
const SAMPLES_FOR_P99: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Digest {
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
}

impl Digest {
    pub fn of(measurement: &Measurement) -> Self {
        let rounds = &measurement.rounds;
        let has_tail = measurement.unit.as_deref().is_some_and(units::is_time)
            && rounds.iter().all(|round| round.len() >= SAMPLES_FOR_P99);
        let tailed = if has_tail { rounds.as_slice() } else { &[] };
        Self {
            id: measurement.id(),
            unit: measurement.unit.clone(),
            better: measurement.better,
            status: measurement.status,
            reason: measurement.reason.clone(),
            medians: round_medians(measurement),
            p99s: tailed.iter().filter_map(|round| percentile(round, 99)).collect(),
        }
    }

    pub fn all(bundle: &Bundle) -> Vec<Self> {
        bundle.results.iter().map(Self::of).collect()
    }
}
