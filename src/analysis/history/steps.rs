//! Finds where a series of values changes its level.
//!
//! All work is on logarithms, so that a step is a ratio.
//!
//! 1. Lone wild runs are set aside, so that one busy night makes no step.
//! 2. Splits are proposed by seeded binary segmentation (Kovács, Bühlmann, Li and Munk, Biometrika
//!    110, 2023), which also finds a short excursion in a long history.
//! 3. Each split is moved to its best place between its neighbours, and the weakest is dropped
//!    until all that are left are certain, large enough to matter, and to a level that the series
//!    does not visit anyway.

use std::ops::Range;

use crate::stats::median;

/// A history of fewer runs can hold no step, and says little about its noise.
pub const RUNS_FOR_STEPS: usize = 6;
/// A new level must hold for this many runs, or one fewer at either end of the series.
const RUNS_TO_HOLD: usize = 4;
/// The runs that a lone one is held against.
const NEIGHBOURHOOD: usize = 11;
/// How many standard deviations from its level a run may lie.
pub const WILD: f64 = 4.0;
/// Runs that agree better than this show a coarse timer, not a perfect machine.
const LEAST_NOISE: f64 = 0.001;
/// The score, in standard errors, from which a split is looked at more closely.
const PROPOSE: f64 = 3.0;
/// The squared normal score that a split needs where there is one place for it: p = 0.0005.
const CERTAIN: f64 = 12.0;
/// How often in a whole series the runs of a new level may have fallen together by chance.
const COINCIDENCE: f64 = 0.01;
/// A step may be said to lie this many runs from its best place,
const LEEWAY_RUNS: usize = 2;
/// if that lowers the log-likelihood by less than this.
const LEEWAY_LIKELIHOOD: f64 = 2.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// The position of the first value at the new level.
    pub at: usize,
    /// Positions nearby that fit almost as well.
    pub alternatives: Vec<usize>,
    pub before: f64,
    pub after: f64,
    /// It has too few runs on one side to be found here, and rests on their rounds.
    pub is_tentative: bool,
    /// How much of a step for the worse has not been undone, as a logarithm.
    pub remaining: f64,
    /// The position of the run that undid it.
    pub undone_at: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Levels {
    pub steps: Vec<Step>,
    /// The standard deviation of a run's logarithm.
    pub noise: f64,
}

impl Step {
    pub fn change(&self) -> f64 {
        self.after / self.before - 1.0
    }
}

/// `values` are positive, and their logarithms have a standard deviation of at least `least_noise`.
/// Steps smaller than the fraction `smallest_change` are not reported.
pub fn find(values: &[f64], least_noise: f64, smallest_change: f64) -> Levels {
    let logs: Vec<f64> = values.iter().map(|value| value.ln()).collect();
    let least_noise = least_noise.max(LEAST_NOISE);
    let noise = noise(&logs).max(least_noise);
    let kept = without_wild_runs(&logs, noise);
    let sums = Sums::new(kept.iter().map(|&index| logs[index] - logs[0]));

    let mut bounds = vec![0, kept.len()];
    sums.propose(0..kept.len(), (PROPOSE * noise).powi(2), &mut bounds);
    bounds.sort_unstable();
    let is_chance = |[from, at, to]: [usize; 3]| {
        let side = |from: usize, to: usize| {
            (&logs[kept[from]..=kept[to - 1]], logs[0] + sums.mean(from, to))
        };
        let mut sides = [side(from, at), side(at, to)];
        sides.sort_by_key(|(runs, _)| runs.len());
        let [(few, level), (many, usual)] = sides;
        // A run is at the level from half way towards it, to as far beyond it as noise allows.
        let way = (level - usual).signum();
        let shift = (level - usual).abs();
        let band = -shift / 2.0..shift.max(WILD * noise);
        let chance = coincidence(few, many, |log| band.contains(&(way * (log - level))));
        chance * logs.len() as f64 > COINCIDENCE
    };
    let settled = sums.settle(&mut bounds, least_noise, smallest_change.ln_1p(), is_chance);
    let noise = settled.unwrap_or(noise);

    let level = |from: usize, to: usize| {
        median(&kept[from..to].iter().map(|&index| values[index]).collect::<Vec<_>>())
    };
    let step = |window: &[usize]| {
        let [from, at, to] = *window else { return None };
        let fits = |&other: &usize| {
            let loss = sums.gain(from, at, to) - sums.gain(from, other, to);
            other != at && loss < 2.0 * LEEWAY_LIKELIHOOD * noise * noise
        };
        let nearby = at.saturating_sub(LEEWAY_RUNS).max(from + 1)..(at + LEEWAY_RUNS + 1).min(to);
        let alternatives = nearby.filter(fits).map(|other| kept[other]).collect();
        Some(Step {
            at: kept[at],
            alternatives,
            before: level(from, at)?,
            after: level(at, to)?,
            ..Step::default()
        })
    };
    Levels { steps: bounds.windows(3).filter_map(step).collect(), noise }
}

/// The chance that so many of the `few` runs lie at a level, if they do so as often as the `many`.
///
/// A GPU's figures often have two modes, and a few nights in the rarer one are no step. Wild runs
/// count here, since they show how often that mode comes. This is Chernoff's bound.
fn coincidence(few: &[f64], many: &[f64], is_there: impl Fn(f64) -> bool) -> f64 {
    let share =
        |logs: &[f64]| logs.iter().filter(|&&log| is_there(log)).count() as f64 / logs.len() as f64;
    let [seen, usual] = [few, many].map(share);
    let each = (usual / seen).powf(seen) * ((1.0 - usual) / (1.0 - seen)).powf(1.0 - seen);
    if seen > usual { each.powf(few.len() as f64) } else { 1.0 }
}

/// Estimates the noise from the differences between neighbours, which steps and wild runs hardly touch.
fn noise(logs: &[f64]) -> f64 {
    const MEDIAN_DIFFERENCE: f64 = 0.954; // of two standard normal values
    let differences: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    median(&differences).unwrap_or(0.0) / MEDIAN_DIFFERENCE
}

/// The positions of the runs that agree with their neighbourhood, or hold a level of their own.
fn without_wild_runs(logs: &[f64], noise: f64) -> Vec<usize> {
    let count = logs.len();
    let agrees = |index: usize| {
        let from = index.saturating_sub(NEIGHBOURHOOD / 2).min(count.saturating_sub(NEIGHBOURHOOD));
        let around = &logs[from..count.min(from + NEIGHBOURHOOD)];
        let near = around.iter().filter(|log| (*log - logs[index]).abs() <= WILD * noise);
        near.count() * 2 > around.len()
    };
    let is_level = |stretch: Range<usize>| {
        let Some(logs) = logs.get(stretch) else { return false };
        logs.iter().all(|a| logs.iter().all(|b| a - b <= 1.5 * WILD * noise))
    };
    let at_end = RUNS_TO_HOLD - 1;
    let holds = |index: usize| {
        (index.saturating_sub(at_end)..=index).any(|from| is_level(from..from + RUNS_TO_HOLD))
            || (index < at_end && is_level(0..at_end))
            || (index + at_end >= count && is_level(count.saturating_sub(at_end)..count))
    };
    (0..count).filter(|&index| agrees(index) || holds(index)).collect()
}

/// Running totals, from which any stretch's mean and variance follow at once.
struct Sums {
    values: Vec<f64>,
    squares: f64,
}

impl Sums {
    const SHORTEST: usize = RUNS_TO_HOLD - 1;

    fn new(logs: impl Iterator<Item = f64>) -> Self {
        let mut sums = Self { values: vec![0.0], squares: 0.0 };
        for log in logs {
            sums.values.push(sums.values[sums.values.len() - 1] + log);
            sums.squares += log * log;
        }
        sums
    }

    fn mean(&self, from: usize, to: usize) -> f64 {
        (self.values[to] - self.values[from]) / (to - from) as f64
    }

    /// By how much a split at `at` lowers the sum of squared residuals.
    fn gain(&self, from: usize, at: usize, to: usize) -> f64 {
        let weight = ((at - from) * (to - at)) as f64 / (to - from) as f64;
        weight * (self.mean(at, to) - self.mean(from, at)).powi(2)
    }

    fn best_split(&self, Range { start, end }: Range<usize>) -> Option<(f64, usize)> {
        let places = start + Self::SHORTEST..=end.checked_sub(Self::SHORTEST)?;
        places.map(|at| (self.gain(start, at, end), at)).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Splits `whole` at the best place in any of its halves, quarters and so on, then each part.
    fn propose(&self, whole: Range<usize>, least_gain: f64, bounds: &mut Vec<usize>) {
        let lengths = std::iter::successors(Some(whole.len()), |length| Some(length / 2));
        let stretches =
            lengths.take_while(|&length| length >= 2 * Self::SHORTEST).flat_map(|length| {
                (whole.start..=whole.end - length)
                    .step_by(length / 2)
                    .map(move |from| from..from + length)
            });
        let best = stretches
            .filter_map(|stretch| self.best_split(stretch))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, at)) = best.filter(|&(gain, _)| gain > least_gain) {
            bounds.push(at);
            self.propose(whole.start..at, least_gain, bounds);
            self.propose(at..whole.end, least_gain, bounds);
        }
    }

    /// Leaves in `bounds` the splits that stand, and returns the noise about their levels.
    fn settle(
        &self,
        bounds: &mut Vec<usize>,
        least_noise: f64,
        least_shift: f64,
        is_chance: impl Fn([usize; 3]) -> bool,
    ) -> Option<f64> {
        let count = *bounds.last().filter(|&&count| count >= 2 * Self::SHORTEST)?;
        loop {
            for index in 1..bounds.len() - 1 {
                bounds[index] = self.best_split(bounds[index - 1]..bounds[index + 1])?.1;
            }
            let explained =
                bounds.windows(2).map(|b| self.mean(b[0], b[1]).powi(2) * (b[1] - b[0]) as f64);
            let freedom = (count + 1 - bounds.len()) as f64;
            let variance =
                ((self.squares - explained.sum::<f64>()) / freedom).max(least_noise.powi(2));

            // Allows for the places that were tried, then for the noise being only an estimate.
            let normal = CERTAIN + 2.0 * ((count + 1 - 2 * Self::SHORTEST) as f64).ln();
            let least_gain = variance * freedom * (normal / (freedom - 0.5)).exp_m1();
            let least_shift = least_shift.max(variance.sqrt());
            let splits = bounds.windows(3).zip(1..).map(|(b, index)| {
                let shift = self.mean(b[1], b[2]) - self.mean(b[0], b[1]);
                (self.gain(b[0], b[1], b[2]), shift.abs(), index)
            });
            let failing = splits.filter(|&(gain, shift, index)| {
                gain < least_gain
                    || shift < least_shift
                    || is_chance([bounds[index - 1], bounds[index], bounds[index + 1]])
            });
            match failing.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((.., weakest)) => bounds.remove(weakest),
                None => return Some(variance.sqrt()),
            };
        }
    }
}

#[cfg(test)]
mod tests;
