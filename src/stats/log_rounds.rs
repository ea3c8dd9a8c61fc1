//! The rounds of one result in several runs, and the score by which it is a suspect.

use super::thresholds::{CONFIRMED_FACTOR, MAX_SLOPE, RUN_ERROR};
use super::{mean, standard_deviation, winsorized_logs_in_order};

/// The logarithms of one result's rounds in several runs, one run after the other. They are signed
/// so that positive is worse, and their mean is zero.
#[derive(Clone)]
pub struct LogRounds {
    values: Vec<f64>,
    /// The rounds of each run.
    lengths: Vec<usize>,
}

impl LogRounds {
    /// `None` unless every run has rounds, and all are positive.
    pub fn new<'a>(runs: impl IntoIterator<Item = &'a [f64]>, sign: f64) -> Option<Self> {
        let logs = runs
            .into_iter()
            .map(|rounds| winsorized_logs_in_order(rounds).filter(|logs| !logs.is_empty()));
        let logs: Vec<Vec<f64>> = logs.collect::<Option<_>>()?;
        let all = logs.concat();
        let centre = mean(&all)?;
        Some(Self {
            values: all.iter().map(|log| sign * (log - centre)).collect(),
            lengths: logs.iter().map(Vec::len).collect(),
        })
    }

    /// Reduces results of equal lengths round by round.
    pub fn combine(results: &[&Self], reduce: fn(&[f64]) -> Option<f64>) -> Self {
        let round = |index: usize| {
            let values: Vec<f64> = results.iter().map(|result| result.values[index]).collect();
            reduce(&values).unwrap_or_default()
        };
        Self {
            values: (0..results[0].values.len()).map(round).collect(),
            lengths: results[0].lengths.clone(),
        }
    }

    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    fn runs(&self) -> impl Iterator<Item = &[f64]> {
        self.lengths.iter().scan(&self.values[..], |rest, &length| rest.split_off(..length))
    }

    /// What is left once the part that follows `common` within each run is taken out.
    pub fn without(&self, common: &Self) -> Self {
        let own = self.deviations();
        let shared = common.deviations();
        let product: f64 = own.iter().zip(&shared).map(|(a, b)| a * b).sum();
        let squares: f64 = shared.iter().map(|b| b * b).sum();
        let slope = if squares > 1e-12 { (product / squares).clamp(0.0, MAX_SLOPE) } else { 0.0 };
        let values = self.values.iter().zip(&common.values).map(|(a, b)| a - slope * b);
        Self { values: values.collect(), lengths: self.lengths.clone() }
    }

    /// Each round's distance from the mean of its run.
    fn deviations(&self) -> Vec<f64> {
        let centred = |run: &[f64]| {
            let centre = mean(run).unwrap_or_default();
            run.iter().map(|value| value - centre).collect::<Vec<_>>()
        };
        self.runs().flat_map(centred).collect()
    }

    /// By how many standard errors the runs from `at` on are more than `margin` worse than those before.
    pub fn excess(&self, at: usize, margin: f64) -> f64 {
        let (a, b) = self.values.split_at(self.lengths[..at].iter().sum());
        let spread = [a, b].into_iter().filter_map(standard_deviation).fold(0.0, f64::max);
        let error = spread * (1.0 / a.len() as f64 + 1.0 / b.len() as f64).sqrt();
        let shift = mean(b).unwrap_or_default() - mean(a).unwrap_or_default();
        score(shift, error, margin)
    }
}

fn score(shift: f64, error: f64, margin: f64) -> f64 {
    (shift - margin) / error.hypot(RUN_ERROR)
}

/// The score of one result from its confirming rounds.
pub fn confirmed_score(shift: f64, error: f64, margin: f64) -> f64 {
    CONFIRMED_FACTOR * score(shift, error, margin)
}
