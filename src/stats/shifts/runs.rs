//! The rounds of one result in each run, and what they say about its noise.

use std::ops::Range;

use crate::stats::median;
use crate::stats::thresholds::{
    GROSS_SLOWDOWN, MIN_ROUNDS, MIN_SPREAD, MOST_EXCESS, NOISE_OF_ONE_ROUND, OUTLIER_DISTANCE,
    PRIOR_RUNS, RUN_ERROR, RUNS_FOR_NOISE, TRIMMED, USUAL_EXCESS,
};

/// The median distance between two standard normal values.
const MEDIAN_DIFFERENCE: f64 = 0.954;

#[derive(Default)]
pub struct Runs {
    /// Sorted within each run.
    rounds: Vec<f64>,
    /// Where each run's rounds end.
    ends: Vec<usize>,
    /// Each run's median, which is what is shown.
    pub(super) medians: Vec<f64>,
    /// What is tested. The first is the mean of the best third of a run's rounds, which agrees best
    /// from run to run where something makes some rounds slow. The second is their trimmed mean,
    /// which is steadier elsewhere, and also sees a change that spares the best rounds.
    pub(super) figures: [Figure; 2],
    /// See [`excess`].
    pub(super) excess: f64,
    /// The runs that lie apart, alone or in twos, from neighbours which agree with each other.
    pub(super) outliers: Vec<usize>,
    /// All other runs.
    pub(super) kept: Vec<usize>,
}

/// One number for each run.
#[derive(Default)]
pub struct Figure {
    pub values: Vec<f64>,
    /// The variance that the rounds alone give it, if there are enough of them.
    least_variance: Option<f64>,
    /// The variance to expect of it, and for how many runs that counts.
    prior: (f64, f64),
    /// A first estimate of its standard deviation, which steps and outliers hardly touch.
    pub noise: f64,
}

/// How many times as much whole runs vary as their rounds explain, in the typical one of `results`.
/// It is near 1 where rounds are independent, and more where a machine has good and bad hours.
pub fn excess(results: &[Runs]) -> f64 {
    let ratio = |Runs { figures: [_, figure], .. }: &Runs| {
        Some(figure.variance_of_neighbours()? / figure.least_variance?.max(MIN_SPREAD.powi(2)))
    };
    let ratios: Vec<f64> = results.iter().filter_map(ratio).collect();
    let distances: usize = results.iter().map(|runs| runs.len().saturating_sub(1)).sum();
    let seen = median(&ratios).filter(|_| distances >= RUNS_FOR_NOISE);
    seen.map_or(USUAL_EXCESS, |ratio| ratio.clamp(1.0, MOST_EXCESS))
}

impl Runs {
    /// Each run is its median and its rounds, of which there is at least one.
    pub fn new(runs: impl Iterator<Item = (f64, impl Iterator<Item = f64>)>) -> Self {
        let mut all = Self::default();
        let mut variances = [Vec::new(), Vec::new()];
        for (median, rounds) in runs {
            let start = all.rounds.len();
            all.rounds.extend(rounds);
            let rounds = &mut all.rounds[start..];
            rounds.sort_unstable_by(f64::total_cmp);
            let count = rounds.len();
            let parts = [0..count.div_ceil(3), count / TRIMMED..count - count / TRIMMED];
            for (at, part) in parts.into_iter().enumerate() {
                all.figures[at]
                    .values
                    .push(rounds[part.clone()].iter().sum::<f64>() / part.len() as f64);
                variances[at].extend((count >= MIN_ROUNDS).then(|| variance_of_mean(rounds, part)));
            }
            all.medians.push(median);
            all.ends.push(all.rounds.len());
        }
        for (figure, variances) in all.figures.iter_mut().zip(variances) {
            figure.least_variance = median(&variances);
        }
        all
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Two runs of one round each say nothing about their noise.
    pub fn can_show_change(&self) -> bool {
        self.len() >= if self.figures[0].least_variance.is_some() { 2 } else { 3 }
    }

    pub(super) fn rounds(&self, run: usize) -> &[f64] {
        &self.rounds[run.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[run]]
    }

    /// The median of the medians of `runs`, of which there is at least one.
    pub(super) fn level(&self, runs: &[usize]) -> f64 {
        median(&runs.iter().map(|&run| self.medians[run]).collect::<Vec<_>>()).unwrap_or_default()
    }

    /// Whether every round of `run` is worse by `size` than the medians of its neighbours, and worse
    /// than all their rounds.
    pub(super) fn stands_out(&self, run: usize, size: f64) -> bool {
        let best = self.rounds(run)[0];
        let mut neighbours =
            [run.wrapping_sub(1), run + 1].into_iter().filter(|&it| it < self.len());
        neighbours.all(|other| {
            best > self.medians[other] + size.ln_1p()
                && self.rounds(other).iter().all(|&round| round < best)
        })
    }

    /// Estimates the noise, and sets the outliers aside. The slow ones go first: where every second
    /// run is slow, it is not the others that are odd. Among a few runs, only one slow run is an
    /// outlier, and anything else a level.
    pub(super) fn learn_noise(&mut self, excess: f64) {
        self.excess = excess;
        self.figures.iter_mut().for_each(|figure| figure.learn_noise(excess));
        self.kept = (0..self.len()).collect();
        let kinds = [(1.0, 1), (1.0, 2), (-1.0, 1), (-1.0, 2)];
        for &(sign, length) in &kinds[..if self.len() < RUNS_FOR_NOISE { 1 } else { kinds.len() }] {
            let spells = self.kept.windows(length + 2).filter(|runs| self.lies_apart(runs, sign));
            let odd: Vec<usize> = spells.flat_map(|runs| &runs[1..=length]).copied().collect();
            self.kept.retain(|run| odd.binary_search(run).is_err());
            self.outliers.extend(odd);
        }
        self.outliers.sort_unstable();
    }

    /// Whether the first and the last of `runs` agree, and all others lie far off towards `sign`.
    fn lies_apart(&self, runs: &[usize], sign: f64) -> bool {
        let [first, ref inner @ .., last] = *runs else { return false };
        self.figures.iter().any(|figure| {
            let value = |run: usize| sign * figure.values[run];
            let nearest = inner.iter().map(|&run| value(run)).fold(f64::MAX, f64::min);
            let distance = nearest - value(first).max(value(last));
            let far = OUTLIER_DISTANCE * figure.noise;
            (value(first) - value(last)).abs() < far.min(distance / 2.0)
                && (distance > far || (sign > 0.0 && self.stands_out(inner[0], GROSS_SLOWDOWN)))
        })
    }
}

impl Figure {
    /// Its variance from the sum of `squares` about its levels, and the degrees of freedom of that.
    /// The prior counts like a few more runs, so that a short history has a noise too. Runs cannot
    /// agree better than their own rounds allow.
    pub fn variance(&self, squares: f64, freedom: usize) -> (f64, f64) {
        let (expected, weight) = self.prior;
        let freedom = freedom as f64 + weight;
        let variance = (squares.max(0.0) + weight * expected) / freedom;
        (variance.max(self.least_variance.unwrap_or(0.0)), freedom)
    }

    fn variance_of_neighbours(&self) -> Option<f64> {
        let distances: Vec<f64> = self.values.windows(2).map(|it| (it[1] - it[0]).abs()).collect();
        Some((median(&distances)? / MEDIAN_DIFFERENCE).powi(2))
    }

    fn learn_noise(&mut self, excess: f64) {
        self.prior = match self.least_variance {
            Some(least) => (excess * least + RUN_ERROR.powi(2), PRIOR_RUNS),
            None => (NOISE_OF_ONE_ROUND.powi(2), 1.0),
        };
        let distances = self.values.len() - 1;
        let squares = self.variance_of_neighbours().unwrap_or_default() * distances as f64;
        // In a short history, most of the distances may be steps.
        let most = if self.values.len() < RUNS_FOR_NOISE { self.prior.0 } else { f64::MAX };
        self.noise = self.variance(squares, distances).0.min(most).sqrt();
    }
}

/// Tukey and McLaughlin's estimate, for the mean of a `part` of the sorted `rounds`. A part at the
/// start is too short for that, and gets the next round as its limit.
fn variance_of_mean(rounds: &[f64], part: Range<usize>) -> f64 {
    let last = if part.start == 0 { part.end.min(rounds.len() - 1) } else { part.end - 1 };
    let limited = || rounds.iter().map(|round| round.clamp(rounds[part.start], rounds[last]));
    let mean = limited().sum::<f64>() / rounds.len() as f64;
    let count = part.len().max(2);
    limited().map(|round| (round - mean).powi(2)).sum::<f64>() / (count * (count - 1)) as f64
}
