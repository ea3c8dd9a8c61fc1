//! The figures by which the GPUs of a fleet are compared.

use std::collections::HashSet;

use itertools::Itertools;

use crate::analysis::group::group_by;
use crate::stats::median;
use crate::stats::thresholds::{
    CERTAIN_SHORTFALL, DEVIATIONS, FALSE_FLEETS, GAP_BETWEEN_GROUPS, HEADLINE_SHORTFALL,
    INDEPENDENT_ROUNDS, OTHER_SHORTFALL, SMALLEST_FLEET,
};
use crate::store::{Definition, Reading, Record};

/// The standard deviation of normal values, over their median absolute deviation.
const DEVIATION_PER_MAD: f64 = 1.4826;
const MOST_FIGURES: usize = 100;

pub struct FleetFigure<'a> {
    pub metric: &'a Definition,
    pub is_headline: bool,
    /// That of all GPUs, or of the better group where half or more have fallen far behind.
    pub median: f64,
    /// The median of the GPUs' physical limits.
    pub ceiling: Option<f64>,
    /// How much worse than the median a GPU may be, as a logarithm.
    tolerance: f64,
    /// The rounds of the GPUs that lie within it, signed so that more is worse, and sorted.
    sound_rounds: Vec<f64>,
    /// How many GPUs and figures are looked at.
    looks: usize,
}

impl<'a> FleetFigure<'a> {
    /// Of the figures that most `runs` have: the headline ones, and then the last of each family
    /// without a headline, which is the largest of a sweep.
    pub(super) fn choose(runs: &[&'a Record]) -> Vec<Self> {
        let headline: HashSet<&Definition> =
            runs.iter().flat_map(|run| run.headline()).map(|(metric, _)| metric).collect();
        let results = runs.iter().flat_map(|run| &run.results);
        let measured = results.filter(|(_, reading)| reading.value.is_some());
        let mut common = group_by(measured, |(metric, _)| metric);
        common.retain(|(_, results)| results.len() * 2 > runs.len());

        let mut figures = Vec::new();
        for (_, family) in group_by(common, |(metric, _)| (&metric.about.suite, &metric.about.name))
        {
            let mut chosen: Vec<_> =
                family.iter().filter(|(metric, _)| headline.contains(metric)).collect();
            if chosen.is_empty() {
                chosen.extend(family.last());
            }
            for (metric, results) in chosen {
                let readings: Vec<&Reading> = results.iter().map(|(_, reading)| reading).collect();
                figures.extend(Self::new(metric, &readings, headline.contains(metric)));
            }
        }
        figures.sort_by_key(|figure| !figure.is_headline);
        figures.truncate(MOST_FIGURES);
        let looks = figures.len() * runs.len();
        figures.iter_mut().for_each(|figure| figure.looks = looks);
        figures
    }

    fn new(metric: &'a Definition, readings: &[&Reading], is_headline: bool) -> Option<Self> {
        metric.about.better?;
        let values: Vec<f64> = readings.iter().filter_map(|reading| reading.value).collect();
        let ceilings: Vec<f64> = readings.iter().filter_map(|reading| reading.ceiling).collect();
        let values = sound_values(metric, values);
        let middle = median(&values)?;
        let distances: Vec<f64> = values.iter().map(|value| (value / middle).ln().abs()).collect();
        let least = if is_headline { HEADLINE_SHORTFALL } else { OTHER_SHORTFALL };
        let spread = DEVIATIONS * DEVIATION_PER_MAD * median(&distances)?;
        let most = if readings.len() < SMALLEST_FLEET { f64::MAX } else { CERTAIN_SHORTFALL };
        let tolerance = spread.clamp(least.ln_1p(), most.ln_1p());
        let ceiling = median(&ceilings);
        let mut figure = Self {
            metric,
            is_headline,
            median: middle,
            ceiling,
            tolerance,
            sound_rounds: Vec::new(),
            looks: 1,
        };
        let sound = readings.iter().filter(|reading| !figure.is_beyond_tolerance(reading));
        let rounds = sound.flat_map(|reading| &reading.medians).map(|round| metric.sign() * round);
        figure.sound_rounds = rounds.sorted_by(f64::total_cmp).collect();
        Some(figure)
    }

    /// Whether every round of `reading` is too much worse than the fleet, at a speed that sound GPUs
    /// do not also show now and then.
    pub fn is_missed_by(&self, reading: &Reading) -> bool {
        let sign = self.metric.sign();
        let best = reading.medians.iter().map(|round| sign * round).fold(f64::MAX, f64::min);
        // A round is at that speed from half way towards it.
        let threshold = sign * (best.abs() * self.median).sqrt();
        let as_slow =
            self.sound_rounds.len() - self.sound_rounds.partition_point(|&round| round < threshold);
        let share = as_slow as f64 / self.sound_rounds.len().max(1) as f64;
        let chance = share.powi(reading.medians.len().min(INDEPENDENT_ROUNDS) as i32);
        self.is_beyond_tolerance(reading) && chance * (self.looks as f64) < FALSE_FLEETS
    }

    fn is_beyond_tolerance(&self, reading: &Reading) -> bool {
        let is_short = |&round: &f64| self.metric.worsening(self.median, round) > self.tolerance;
        reading.value.is_some() && reading.medians.iter().all(is_short)
    }
}

/// All of `values`, unless half or more lie far behind a better group. That must hold two GPUs and
/// an eighth of the fleet, so that one lucky card does not condemn the rest.
fn sound_values(metric: &Definition, mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(|a, b| (metric.sign() * a).total_cmp(&(metric.sign() * b)));
    let is_gap = |&size: &usize| {
        metric.worsening(values[size - 1], values[size]) > GAP_BETWEEN_GROUPS.ln_1p()
    };
    let better_group = ((values.len() / 8).max(2)..=values.len() / 2).find(is_gap);
    values.truncate(better_group.unwrap_or(values.len()));
    values
}
