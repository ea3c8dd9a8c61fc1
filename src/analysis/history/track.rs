//! One figure over the runs of a series.

use indexmap::IndexMap;

use super::steps::{self, Step};
use crate::analysis::compare::Statistic;
use crate::stats::{median, standard_deviation};
use crate::store::{Definition, Reading};

/// The spread of rounds is taken from at most this many runs, evenly spaced.
const RUNS_FOR_SPREAD: usize = 15;

/// The tracks of each result, by its id. A result has a track for each method by which it has been
/// measured, the oldest first, and each is followed by that of its p99 if it has one.
pub type Tracks<'a> = IndexMap<&'a str, Vec<Track<'a>>>;

pub struct Track<'a> {
    pub metric: &'a Definition,
    pub statistic: Statistic,
    /// Each with the position of its run in the history.
    pub readings: Vec<(usize, &'a Reading)>,
    /// The figure of each reading that has one, with the position of its run.
    pub values: Vec<(usize, f64)>,
    /// In order of time, and placed by the positions of runs.
    pub steps: Vec<Step>,
    /// The standard deviation of the logarithm of a run's figure.
    pub noise: f64,
}

impl<'a> Track<'a> {
    pub fn new(
        metric: &'a Definition,
        statistic: Statistic,
        readings: Vec<(usize, &'a Reading)>,
        smallest_change: f64,
    ) -> Self {
        let values = readings.iter().filter_map(|&(run, r)| Some((run, r.figure(statistic)?)));
        let values = values.collect();
        let mut track = Self { metric, statistic, readings, values, steps: Vec::new(), noise: 0.0 };
        if track.is_judged() {
            track.find_steps(smallest_change);
        }
        track
    }

    /// A figure without a direction has no steps, since nobody could say which are regressions.
    pub fn is_judged(&self) -> bool {
        self.metric.about.better.is_some() && self.values.len() > 1
    }

    /// The figures of the runs from position `from` up to, but not including, position `to`.
    pub fn between(&self, from: usize, to: usize) -> Vec<f64> {
        let index = |position| self.values.partition_point(|&(run, _)| run < position);
        self.values[index(from)..index(to)].iter().map(|&(_, value)| value).collect()
    }

    /// The position of the last run with a figure before the step at `at`.
    pub fn last_run_before(&self, at: usize) -> usize {
        self.values[self.values.partition_point(|&(run, _)| run < at).saturating_sub(1)].0
    }

    /// The last `most` figures since the last step.
    pub fn recent(&self, most: usize) -> Vec<f64> {
        let mut values = self.between(self.steps.last().map_or(0, |step| step.at), usize::MAX);
        values.split_off(values.len().saturating_sub(most))
    }

    /// How much worse `step` made the figure, as a logarithm. It is negative for an improvement.
    pub fn worsening(&self, step: &Step) -> f64 {
        self.metric.worsening(step.before, step.after)
    }

    /// The standard deviation of a round's logarithm in a typical run, and that run's rounds.
    pub fn round_spread(&self) -> (f64, usize) {
        let stride = self.readings.len().div_ceil(RUNS_FOR_SPREAD).max(1);
        let spread = |(_, reading): &(usize, &Reading)| {
            let rounds = reading.rounds(self.statistic);
            let logs: Vec<f64> = rounds.iter().map(|round| round.ln()).collect();
            Some((
                standard_deviation(&logs).filter(|spread| spread.is_finite())?,
                logs.len() as f64,
            ))
        };
        let (spreads, counts): (Vec<f64>, Vec<f64>) =
            self.readings.iter().step_by(stride).filter_map(spread).unzip();
        (median(&spreads).unwrap_or(0.0), median(&counts).unwrap_or(1.0) as usize)
    }

    fn find_steps(&mut self, smallest_change: f64) {
        let values: Vec<f64> = self.values.iter().map(|&(_, value)| value).collect();
        // Runs cannot truly agree better than their own rounds allow.
        let (spread, rounds) = self.round_spread();
        let levels = steps::find(&values, spread / (rounds as f64).sqrt(), smallest_change);
        self.noise = levels.noise;
        self.steps = levels.steps;
        for step in &mut self.steps {
            for place in step.alternatives.iter_mut().chain([&mut step.at]) {
                *place = self.values[*place].0;
            }
        }
    }
}
