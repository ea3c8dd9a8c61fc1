//! One metric over the runs of a series.

use super::steps::{self, Step};
use super::{Metric, Reading};

pub struct Track<'a> {
    pub metric: &'a Metric,
    /// Each with the position of its run in [`History::runs`].
    pub readings: Vec<(usize, &'a Reading)>,
    /// Placed by the positions of runs.
    pub steps: Vec<Step>,
    pub noise: f64,
}

impl<'a> Track<'a> {
    pub fn new(
        metric: &'a Metric,
        readings: Vec<(usize, &'a Reading)>,
        smallest_change: f64,
    ) -> Self {
        let mut track = Self { metric, readings, steps: Vec::new(), noise: 0.0 };
        // Nobody could say whether its step is a regression.
        if metric.about.better.is_none() {
            return track;
        }
        let (runs, values): (Vec<usize>, Vec<f64>) = track.values().unzip();
        let steps::Levels { mut steps, noise } = steps::find(&values, smallest_change);
        for place in
            steps.iter_mut().flat_map(|step| step.alternatives.iter_mut().chain([&mut step.at]))
        {
            *place = runs[*place];
        }
        (track.steps, track.noise) = (steps, noise);
        track
    }

    /// Each value, after the position of its run.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        self.readings.iter().filter_map(|&(run, reading)| Some((run, reading.value?)))
    }
}
