//! Places and tests one step between two levels.
//!
//! A step needs three kinds of evidence. The runs' figures must move by more than their noise
//! explains. And since a result often has two speeds, neither the rounds nor the figures of one
//! side may be what the other side shows now and then anyway.

use super::propose::Sums;
use super::runs::Figure;
use super::{Demands, Runs, Shape, Shift};
use crate::stats::median;
use crate::stats::thresholds::{
    CLEAR_GAP, OUTLIER_DISTANCE, PLACE_LEEWAY, RANKED_RUNS, RUNS_SHARE,
};

/// Its positions are among the kept runs.
pub struct Split {
    pub at: usize,
    /// The first and the last place that fit nearly as well.
    range: [usize; 2],
    levels: [f64; 2],
    errors: [f64; 2],
    /// How much better the figures fit with it than without, in units of their variance.
    pub gain: f64,
    /// The evidence of the figures' means alone.
    pub score: f64,
    /// The weakest of the three kinds, as far as they were worth working out.
    evidence: f64,
    pub needed: f64,
    /// The medians move the same way as the figures, and by a change that matters.
    pub matters: bool,
}

impl Split {
    /// By the figure that shows it best.
    pub fn test(runs: &Runs, demands: &Demands, bounds: [usize; 3]) -> Self {
        let [a, b] = runs.figures.each_ref().map(|figure| Self::of(runs, figure, demands, bounds));
        if (a.is_sure(), a.gain - a.needed) >= (b.is_sure(), b.gain - b.needed) { a } else { b }
    }

    /// Moves `at` to its best place between `from` and `to`.
    pub fn of(runs: &Runs, figure: &Figure, demands: &Demands, [from, at, to]: [usize; 3]) -> Self {
        let kept = &runs.kept[from..to];
        let count = kept.len();
        let (values, sign) = limited(figure, &kept[..at - from], &kept[at - from..]);
        let sums = Sums::new(values.iter().copied());
        let total: f64 = values.iter().map(|it| (it - sums.mean(0, count)).powi(2)).sum();
        let gain = |at: usize| (sign * sums.gain(0, at, count)).max(0.0);
        let most = (1..count).map(gain).fold(0.0, f64::max);
        let (variance, freedom) = figure.variance(total - most, count - 2);

        // An outlier just before the place may be where a fact changed.
        let needed = |at: usize| {
            demands.evidence[kept[at - 1] + 1..=kept[at]].iter().copied().fold(f64::MAX, f64::min)
        };
        let merit = |at: usize| gain(at) / variance - needed(at);
        let at = (1..count).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(1);
        let fits = |&other: &usize| merit(at) - merit(other) <= PLACE_LEEWAY;
        let range = [(1..at).find(fits), (at..count).rfind(fits)].map(|it| from + it.unwrap_or(at));

        let sides = [&kept[..at], &kept[at..]];
        let levels = sides.map(|side| runs.level(side));
        let (variance, _) = figure.variance(total - gain(at), count - 2);
        let mut split = Self {
            at: from + at,
            range,
            levels,
            errors: sides.map(|side| (variance / side.len() as f64).sqrt()),
            gain: gain(at) / variance,
            score: normal_score(gain(at) / variance, freedom),
            evidence: 0.0,
            needed: needed(at),
            matters: sign * (levels[1] - levels[0]) > demands.least_step,
        };
        split.evidence = split.score;
        if split.matters && split.score >= split.needed {
            // The outliers count here, since they show how often a level is visited.
            let first = kept[0].max(kept[at].saturating_sub(RANKED_RUNS));
            let last = kept[count - 1].min(kept[at] + RANKED_RUNS - 1);
            let sides = [(first..kept[at]).collect(), (kept[at]..=last).collect()];
            split.evidence = split.score.min(separation(runs, figure, &sides, sign));
        }
        split
    }

    pub fn is_sure(&self) -> bool {
        self.matters && self.evidence >= self.needed
    }

    pub fn as_shift(&self, runs: &Runs, is_sure: bool) -> Shift {
        Shift {
            shape: Shape::Step,
            at: runs.kept[self.at],
            range: runs.kept[self.range[0] - 1] + 1..=runs.kept[self.range[1]],
            levels: self.levels,
            errors: self.errors,
            evidence: self.evidence,
            is_sure,
        }
    }
}

/// A `spell` of outliers, if it is surely worse than the runs before it at its level.
pub fn blip(runs: &Runs, demands: &Demands, bounds: &[usize], spell: &[usize]) -> Option<Shift> {
    let run = spell[0];
    let [_, figure] = &runs.figures;
    let position = runs.kept.partition_point(|&kept| kept < run);
    let level = bounds.partition_point(|&bound| bound < position) - 1;
    let from = bounds[level].max(position.saturating_sub(RANKED_RUNS));
    let usual = &runs.kept[from..bounds[level + 1].min(position + RANKED_RUNS)];
    let (values, _) = limited(figure, usual, spell);
    let sums = Sums::new(values.iter().copied());
    let count = usual.len();
    let squares = values[..count].iter().map(|it| (it - sums.mean(0, count)).powi(2)).sum();
    let (variance, freedom) = figure.variance(squares, count - 1);
    let score = normal_score(sums.gain(0, count, values.len()).max(0.0) / variance, freedom);
    let levels = [runs.level(usual), runs.level(spell)];
    let needed = demands.evidence[run];
    let sides = || [(usual[0]..run).collect(), spell.to_vec()];
    let is_sure = levels[1] - levels[0] > demands.least_step
        && score >= needed
        && separation(runs, figure, &sides(), 1.0) >= needed;
    is_sure.then_some(Shift {
        shape: Shape::Blip(spell.len()),
        at: run,
        range: run..=run,
        levels,
        errors: [variance / count as f64, variance].map(f64::sqrt),
        evidence: score,
        is_sure,
    })
}

/// The figures of both sides in order, and 1 if the second is worse, else -1. None counts as lying
/// far beyond both levels, so that a few wild runs can neither hide a step nor make one.
fn limited(figure: &Figure, before: &[usize], after: &[usize]) -> (Vec<f64>, f64) {
    let mut values: Vec<f64> = before.iter().chain(after).map(|&run| figure.values[run]).collect();
    let (a, b) = values.split_at(before.len());
    let [a, b] = [a, b].map(|side| median(side).unwrap_or_default());
    let reach = OUTLIER_DISTANCE * figure.noise;
    values.iter_mut().for_each(|it| *it = it.clamp(a.min(b) - reach, a.max(b) + reach) - a);
    (values, if b >= a { 1.0 } else { -1.0 })
}

/// Wallace's approximation of the squared normal score that is as rare as Student's `t_squared`.
pub fn normal_score(t_squared: f64, freedom: f64) -> f64 {
    (freedom - 0.5) * (t_squared / freedom).ln_1p()
}

/// The evidence of the order alone, of the rounds and of the figures, that the second of `sides`
/// lies in the direction of `sign`. Rounds count for less where those of a run move together.
pub fn separation(runs: &Runs, figure: &Figure, sides: &[Vec<usize>; 2], sign: f64) -> f64 {
    let rounds = sides.each_ref().map(|side| {
        side.iter().flat_map(|&run| runs.rounds(run)).map(|round| sign * round).collect()
    });
    let figures =
        sides.each_ref().map(|side| side.iter().map(|&run| sign * figure.values[run]).collect());
    (likelihood_ratio(rounds) / runs.excess).min(likelihood_ratio(figures) / RUNS_SHARE)
}

/// The G statistic of the threshold that best parts two samples, of which the second is higher.
/// Samples with a clear gap between them have shown all that their order can, however small they are.
fn likelihood_ratio([low, high]: [Vec<f64>; 2]) -> f64 {
    let gap = high.iter().copied().fold(f64::MAX, f64::min)
        - low.iter().copied().fold(f64::MIN, f64::max);
    let distance = median(&high).unwrap_or_default() - median(&low).unwrap_or_default();
    if gap > CLEAR_GAP * distance.max(0.0) {
        return f64::INFINITY;
    }
    let sizes = [low.len(), high.len()].map(|size| size as f64);
    let tagged = |values: Vec<f64>, side: usize| values.into_iter().map(move |it| (it, side));
    let mut all: Vec<(f64, usize)> = tagged(high, 1).chain(tagged(low, 0)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let x_ln_x = |count: f64| if count > 0.0 { count * count.ln() } else { 0.0 };
    let entropy = |a: f64, b: f64| x_ln_x(a + b) - x_ln_x(a) - x_ln_x(b);
    let mut below = [0.0; 2];
    let mut best = 0.0;
    for (_, side) in all {
        below[side] += 1.0;

        if side == 0 && below[0] / sizes[0] > below[1] / sizes[1] {
            let parted =
                entropy(below[0], below[1]) + entropy(sizes[0] - below[0], sizes[1] - below[1]);
            best = f64::max(best, 2.0 * (entropy(sizes[0], sizes[1]) - parted));
        }
    }
    best
}
