//! The figures by which the GPUs of a fleet are compared.

use std::collections::HashSet;

use crate::analysis::group::group_by;
use crate::stats::median;
use crate::store::{Definition, Reading, Record};

/// An outlier is this much worse than the fleet in every round of a headline figure,
const HEADLINE_SHORTFALL: f64 = 0.1;
/// or this much in every round of another,
const OTHER_SHORTFALL: f64 = 0.25;
/// and lies this many of the fleet's standard deviations from the fleet's median.
const DEVIATIONS: f64 = 5.0;
/// However widely a fleet scatters, this much worse in every round is too much.
const CERTAIN_SHORTFALL: f64 = 0.5;
/// A fleet is two groups if the best of one is this much worse than the worst of the other.
const GAP_BETWEEN_GROUPS: f64 = 0.3;
/// Of two GPUs that differ, nobody can say which is the odd one.
pub const SMALLEST_FLEET: usize = 3;
/// The standard deviation of normal values, over their median absolute deviation.
const DEVIATION_PER_MAD: f64 = 1.4826;
const MOST_YARDSTICKS: usize = 100;

pub struct Yardstick<'a> {
    pub metric: &'a Definition,
    pub is_headline: bool,
    /// That of all GPUs, or of the better group where half or more have fallen far behind.
    pub median: f64,
    /// The median of the GPUs' physical limits.
    pub ceiling: Option<f64>,
    /// How much worse than the median a GPU may be, as a logarithm.
    tolerance: f64,
}

impl<'a> Yardstick<'a> {
    /// Of the figures that most `runs` have: the headline ones, and then the last of each family
    /// without a headline, which is the largest of a sweep.
    pub(super) fn choose(runs: &[&'a Record]) -> Vec<Self> {
        let headline: HashSet<&Definition> =
            runs.iter().flat_map(|run| run.headline()).map(|(metric, _)| metric).collect();
        let results = runs.iter().flat_map(|run| &run.results);
        let measured = results.filter(|(_, reading)| reading.value.is_some());
        let mut common = group_by(measured, |(metric, _)| metric);
        common.retain(|(_, results)| results.len() * 2 > runs.len());

        let mut yardsticks = Vec::new();
        for (_, family) in group_by(common, |(metric, _)| (&metric.about.suite, &metric.about.name))
        {
            let mut chosen: Vec<_> =
                family.iter().filter(|(metric, _)| headline.contains(metric)).collect();
            if chosen.is_empty() {
                chosen.extend(family.last());
            }
            for (metric, results) in chosen {
                let readings: Vec<&Reading> = results.iter().map(|(_, reading)| reading).collect();
                yardsticks.extend(Self::new(metric, &readings, headline.contains(metric)));
            }
        }
        yardsticks.sort_by_key(|yardstick| !yardstick.is_headline);
        yardsticks.truncate(MOST_YARDSTICKS);
        yardsticks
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
        Some(Self { metric, is_headline, median: middle, ceiling: median(&ceilings), tolerance })
    }

    /// Whether every round of `reading` is too much worse than the fleet.
    pub fn is_missed_by(&self, reading: &Reading) -> bool {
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
