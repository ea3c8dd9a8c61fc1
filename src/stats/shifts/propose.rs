//! Proposes the places at which the mean of the kept runs moves.
//!
//! This is seeded binary segmentation (Kovács, Bühlmann, Li and Munk, Biometrika 110, 2023), which
//! also finds a short excursion in a long history.

use std::collections::BTreeSet;
use std::ops::Range;

use super::runs::{Figure, Runs};
use crate::stats::thresholds::WEAKEST_EVIDENCE;

/// Running totals, from which the mean of any stretch follows at once.
pub struct Sums(Vec<f64>);

impl Sums {
    pub fn new(values: impl Iterator<Item = f64>) -> Self {
        let totals = values.scan(0.0, |total, value| {
            *total += value;
            Some(*total)
        });
        Self([0.0].into_iter().chain(totals).collect())
    }

    pub fn sum(&self, from: usize, to: usize) -> f64 {
        self.0[to] - self.0[from]
    }

    pub fn mean(&self, from: usize, to: usize) -> f64 {
        self.sum(from, to) / (to - from) as f64
    }

    /// By how much a split at `at` lowers the sum of squared residuals. It is negative where the
    /// values fall.
    pub fn gain(&self, from: usize, at: usize, to: usize) -> f64 {
        let shift = self.mean(at, to) - self.mean(from, at);
        ((at - from) * (to - at)) as f64 / (to - from) as f64 * shift * shift.abs()
    }
}

fn sums(runs: &Runs, figure: &Figure) -> Sums {
    Sums::new(runs.kept.iter().map(|&run| figure.values[run] - figure.values[0]))
}

/// Positions among the kept runs, with 0 and their count.
pub fn bounds(runs: &Runs, figure: &Figure) -> BTreeSet<usize> {
    let count = runs.kept.len();
    let sums = sums(runs, figure);
    let least_gain = WEAKEST_EVIDENCE * figure.noise.powi(2);
    let lengths = std::iter::successors(Some(count), |length| Some(length / 2));
    let stretches = lengths.take_while(|&length| length >= 2).flat_map(|length| {
        let last = count - length;
        (0..last).step_by(length / 2).chain([last]).map(move |from| from..from + length)
    });
    let best_split = |Range { start, end }| {
        let gains = (start + 1..end).map(|at| (sums.gain(start, at, end).abs(), at, start..end));
        gains.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > least_gain)
    };
    let mut splits: Vec<_> = stretches.filter_map(best_split).collect();
    splits.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut bounds = BTreeSet::from([0, count]);
    for (_, at, stretch) in splits {
        if bounds.range(stretch.start + 1..stretch.end).next().is_none() {
            bounds.insert(at);
        }
    }
    // The stretches that were tried need not begin and end where a level does.
    let mut open: Vec<_> = bounds.iter().zip(bounds.iter().skip(1)).map(|(&a, &b)| a..b).collect();
    while let Some(level) = open.pop() {
        if let Some((_, at, level)) = best_split(level) {
            bounds.insert(at);
            open.extend([level.start..at, at..level.end]);
        }
    }
    bounds
}

/// Where the kept runs of `stretch` most clearly get worse, if they do anywhere.
pub fn worst_split(
    runs: &Runs,
    figure: &Figure,
    Range { start, end }: Range<usize>,
) -> Option<usize> {
    let sums = sums(runs, figure);
    let gains = (start + 1..end).map(|at| (sums.gain(start, at, end), at));
    gains.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(gain, _)| gain > 0.0).map(|(_, at)| at)
}
