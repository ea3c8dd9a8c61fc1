//! Creep: a level, a steady slope over several runs, and another level.

use std::ops::Range;

use super::propose::Sums;
use super::runs::Figure;
use super::split::{normal_score, separation};
use super::{Demands, Runs, Shape, Shift};
use crate::stats::thresholds::{RAMP_COST, RANKED_RUNS, SHORTEST_RAMP, STEP_COST};

/// Replaces as many neighbouring `steps` of one direction as a ramp fits better, and looks for a
/// ramp in each level that is left. `bounds` are the ends of the levels, among the kept runs.
pub fn replace_steps(
    runs: &Runs,
    demands: &Demands,
    bounds: &[usize],
    steps: Vec<Shift>,
) -> Vec<Shift> {
    let mut shifts: Vec<Shift> = Vec::new();
    let mut level = 0;
    while level <= steps.len() {
        let is_worse = |step: &Shift| step.size() > 0.0;
        let alike = steps[level..].iter().take_while(|it| is_worse(it) == is_worse(&steps[level]));
        let ramp = (0..=alike.count()).rev().find_map(|replaced| {
            let bounds = &bounds[level..level + replaced + 2];
            Some((
                replaced,
                runs.figures.iter().find_map(|figure| fit(runs, figure, demands, bounds))?,
            ))
        });
        let mut next_level = None;
        if let Some((replaced, ramp)) = ramp {
            shifts.last_mut().into_iter().for_each(|before| before.levels[1] = ramp.levels[0]);
            next_level = Some(ramp.levels[1]);
            shifts.push(ramp);
            level += replaced;
        }
        shifts.extend(steps.get(level).cloned().map(|mut step| {
            step.levels[0] = next_level.unwrap_or(step.levels[0]);
            step
        }));
        level += 1;
    }
    shifts
}

/// Least squares for ramps over one stretch of values.
struct Stretch {
    values: Vec<f64>,
    sums: Sums,
    /// Of each value times its position.
    moments: Sums,
}

impl Stretch {
    fn new(values: Vec<f64>) -> Self {
        let sums = Sums::new(values.iter().map(|value| value - values[0]));
        let moments = values.iter().zip(0..).map(|(value, at)| (value - values[0]) * f64::from(at));
        Self { sums, moments: Sums::new(moments), values }
    }

    /// The two levels of the ramp from `start` to `end`, and by how much it lowers the sum of squares.
    fn ramp(&self, [start, end]: [usize; 2]) -> ([f64; 2], f64) {
        let count = self.values.len();
        let (length, after) = ((end - start) as f64, (count - end) as f64);
        // The ramp's own height is 0 up to its start and 1 from its end on.
        let heights = (length - 1.0) / 2.0 + after;
        let squares = (length - 1.0) * (2.0 * length - 1.0) / (6.0 * length) + after;
        let on_slope = self.moments.sum(start, end) - start as f64 * self.sums.sum(start, end);
        let mean = self.sums.mean(0, count);
        let product = on_slope / length + self.sums.sum(end, count) - heights * mean;
        let size = product / (squares - heights * heights / count as f64);
        let first = self.values[0] + mean - size * heights / count as f64;
        ([first, first + size], size * product)
    }

    /// Moves each end in turn to its best place.
    fn best_ends(&self) -> Option<[usize; 2]> {
        let last = self.values.len() - 1;
        let by_gain = |a: &[usize; 2], b: &[usize; 2]| self.ramp(*a).1.total_cmp(&self.ramp(*b).1);
        (0..4).try_fold([0, last], |[_, end], _| {
            let starts = 0..=end.checked_sub(SHORTEST_RAMP)?;
            let [start, _] = starts.map(|start| [start, end]).max_by(by_gain)?;
            (start + SHORTEST_RAMP..=last).map(|end| [start, end]).max_by(by_gain)
        })
    }

    fn squares(&self, Range { start, end }: Range<usize>) -> f64 {
        let mean = self.values[0] + self.sums.mean(start, end);
        self.values[start..end].iter().map(|value| (value - mean).powi(2)).sum()
    }
}

/// The ramp over the levels that `bounds` enclose, if it is sure and fits better than they do.
fn fit(runs: &Runs, figure: &Figure, demands: &Demands, bounds: &[usize]) -> Option<Shift> {
    let from = bounds[0];
    let kept = &runs.kept[from..bounds[bounds.len() - 1]];
    let (count, steps) = (kept.len(), bounds.len() - 2);
    let of = |values: &[f64]| Stretch::new(kept.iter().map(|&run| values[run]).collect());
    let figures = of(&figure.values);
    let total = figures.squares(0..count);
    // Most levels are flat, which one straight line is enough to show.
    let has_slope = || figures.ramp([0, count - 1]).1 > RAMP_COST * figure.noise.powi(2);
    if count <= SHORTEST_RAMP || (steps == 0 && !has_slope()) {
        return None;
    }
    let ends @ [start, end] = figures.best_ends()?;
    let ([first, last], gain) = figures.ramp(ends);
    let left = (total - gain).max(0.0);
    let (variance, freedom) = figure.variance(left, count - 4);
    let by_steps: f64 =
        bounds.windows(2).map(|it| figures.squares(it[0] - from..it[1] - from)).sum();
    let fits_better = (by_steps - left) / variance > RAMP_COST - STEP_COST * (steps as f64 - 1.0);
    // Where each run makes a sure step of its own, each may have its own cause.
    if !fits_better || steps >= end - start {
        return None;
    }

    let sign = (last - first).signum();
    let (levels, _) = of(&runs.medians).ramp(ends);
    let size = sign * (levels[1] - levels[0]);
    let third = (end - start) / 3;
    let [early, late] = [kept[start + third], kept[end - third]];
    let sides = || {
        let before = kept[0].max(early.saturating_sub(RANKED_RUNS))..=early;
        [before.collect(), (late..=kept[count - 1].min(late + RANKED_RUNS)).collect()]
    };
    let evidence = normal_score(gain / variance, freedom);
    let needed = demands.evidence.iter().copied().fold(0.0, f64::max);
    let is_sure = || evidence >= needed && separation(runs, figure, &sides(), sign) >= needed;
    // Where it replaces steps, those were sure already.
    if size <= demands.least_step || (steps == 0 && (size <= demands.least_creep || !is_sure())) {
        return None;
    }
    // It dates from the run at which it has grown to a change that matters.
    let runs_to_matter = (demands.least_step / size * (end - start) as f64) as usize + 1;
    Some(Shift {
        shape: Shape::Creep,
        at: kept[start + runs_to_matter],
        range: kept[start + 1]..=kept[end],
        levels,
        errors: [start + 1, count - end].map(|runs| (variance / (runs + third) as f64).sqrt()),
        evidence,
        is_sure: true,
    })
}
