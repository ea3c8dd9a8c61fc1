//! Finds where one result changes its level over runs in order. `docs/statistics.md` explains it.
//!
//! All figures are logarithms, signed so that positive is worse. Evidence is the square of a normal
//! score, and the caller says how much of it a change needs at each place.
//!
//! 1. [`Runs`] reduces each run to two figures, and sets lone outliers aside.
//! 2. [`propose`] splits the rest wherever the mean moves.
//! 3. [`split`] tests each split, and the weakest is dropped until all that are left are sure.
//! 4. [`ramp`] replaces steps by a slope where that fits better.
//! 5. The last level is searched for a slowdown that is not sure yet, and the outliers for blips.

mod propose;
mod ramp;
mod runs;
mod split;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use runs::Figure;
pub use runs::{Runs, excess};
use split::Split;

use super::thresholds::{
    BASE_EVIDENCE, BLIPS_THAT_RECUR, FEWEST_RESULTS, GROSS_SLOWDOWN, RECENT_RUNS, UNEXPLAINED_COST,
    WATCHED_BLIP, WATCHED_DISCOUNT, WEAKEST_EVIDENCE,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Step,
    /// A little in each of several runs.
    Creep,
    /// This many runs, one or two, are worse than those on both sides.
    Blip(usize),
    /// Blips keep coming: this many in the last [`RECENT_RUNS`] runs.
    Recurring(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    pub shape: Shape,
    /// The likeliest first run that shows it.
    pub at: usize,
    /// The runs that may be the first. For creep, those over which it grows.
    pub range: RangeInclusive<usize>,
    /// The median of the runs' medians on each side.
    pub levels: [f64; 2],
    /// The standard error of each level.
    pub errors: [f64; 2],
    pub evidence: f64,
    pub is_sure: bool,
}

/// What a change must show to count.
pub struct Demands<'a> {
    /// The smallest change that matters, as a logarithm.
    pub least_step: f64,
    pub least_creep: f64,
    /// For each run, the evidence that a change needs if it begins there.
    pub evidence: &'a [f64],
    /// The [`excess`] of all results of these runs.
    pub excess: f64,
}

impl Shift {
    pub fn size(&self) -> f64 {
        self.levels[1] - self.levels[0]
    }
}

/// The evidence that a change needs at one of so many `places`, in one of so many `results`.
/// `is_known` says that a change was to be expected at those places.
pub fn needed_evidence(results: f64, places: usize, is_known: bool) -> f64 {
    let cost = if is_known { 0.0 } else { UNEXPLAINED_COST };
    BASE_EVIDENCE + cost + 2.0 * (results.max(FEWEST_RESULTS) * places as f64).ln()
}

/// In the order of the runs.
pub fn find(mut runs: Runs, demands: &Demands) -> Vec<Shift> {
    if !runs.can_show_change() {
        return Vec::new();
    }
    runs.learn_noise(demands.excess);
    let runs = &runs;
    let splits = sure_splits(runs, demands);
    let bounds: Vec<usize> =
        [0].into_iter().chain(splits.iter().map(|it| it.at)).chain([runs.kept.len()]).collect();
    let steps = splits.iter().map(|split| split.as_shift(runs, true)).collect();
    let mut shifts = ramp::replace_steps(runs, demands, &bounds, steps);

    let last_level = bounds[bounds.len() - 2]..runs.kept.len();
    let recurring = |size| recurring(runs, runs.kept[last_level.start], size);
    let ends_in_creep = shifts.last().is_some_and(|last| last.shape == Shape::Creep);
    if let Some(recurring) = recurring(GROSS_SLOWDOWN) {
        // The latest run may be one more of them.
        shifts.retain(|shift| shift.at < recurring.at);
        shifts.push(recurring);
    } else if !ends_in_creep {
        let found = runs
            .figures
            .iter()
            .filter_map(|figure| watched(runs, figure, demands, last_level.start));
        shifts.extend(found.max_by(|a, b| a.evidence.total_cmp(&b.evidence)));
    }
    let until = shifts.last().filter(|it| matches!(it.shape, Shape::Recurring(_))).map(|it| it.at);
    let spells = runs.outliers.chunk_by(|a, b| a + 1 == *b);
    let spells = spells.filter(|spell| until.is_none_or(|first| spell[0] < first));
    shifts.extend(spells.filter_map(|spell| split::blip(runs, demands, &bounds, spell)));
    let is_news = |lesser: &Shift| {
        shifts.iter().all(|it| matches!(it.shape, Shape::Blip(_)) || it.at < lesser.at)
    };
    let lesser = recurring(WATCHED_BLIP).filter(|it| until.is_none() && is_news(it));
    shifts.extend(lesser.map(|shift| Shift { is_sure: false, ..shift }));
    shifts.sort_by_key(|shift| shift.at);
    shifts
}

fn sure_splits(runs: &Runs, demands: &Demands) -> Vec<Split> {
    let [a, b] = runs.figures.each_ref().map(|figure| propose::bounds(runs, figure));
    let mut bounds: Vec<usize> = a.union(&b).copied().collect();
    let test = |bounds: &mut [usize], index: usize| {
        let split =
            Split::test(runs, demands, [bounds[index - 1], bounds[index], bounds[index + 1]]);
        bounds[index] = split.at;
        split
    };
    let mut splits: Vec<Split> = (1..bounds.len() - 1).map(|it| test(&mut bounds, it)).collect();
    // A split that moves changes the levels of its neighbours, so all are tested once more at the end.
    let mut is_final = false;
    loop {
        let failing = splits.iter().enumerate().filter(|(_, split)| !split.is_sure());
        match failing.min_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) {
            Some((weakest, _)) => {
                splits.remove(weakest);
                bounds.remove(weakest + 1);
                for index in weakest.saturating_sub(1)..splits.len().min(weakest + 1) {
                    splits[index] = test(&mut bounds, index + 1);
                }
                is_final = false;
            }
            None if is_final => return splits,
            None => {
                splits = (1..bounds.len() - 1).map(|it| test(&mut bounds, it)).collect();
                is_final = true;
            }
        }
    }
}

/// The likeliest slowdown since the kept run `from`, if it has much of the evidence that it needs.
fn watched(runs: &Runs, figure: &Figure, demands: &Demands, from: usize) -> Option<Shift> {
    let to = runs.kept.len();
    let at = propose::worst_split(runs, figure, from..to)?;
    let split = Split::of(runs, figure, demands, [from, at, to]);
    let needed = (split.needed - WATCHED_DISCOUNT).max(WEAKEST_EVIDENCE);
    let shift = split.as_shift(runs, split.is_sure());
    (split.matters && shift.size() > 0.0 && split.score >= needed).then_some(shift)
}

/// Blips of at least this `size` that keep coming. The last level begins at the run `from`.
fn recurring(runs: &Runs, from: usize, size: f64) -> Option<Shift> {
    let count = runs.len();
    let is_blip = |&run: &usize| runs.stands_out(run, size);
    let recent = (count.saturating_sub(RECENT_RUNS)..count).filter(is_blip).count();
    let mut latest_first = (0..count).rev().filter(is_blip);
    let mut blips = vec![latest_first.next().filter(|_| recent >= BLIPS_THAT_RECUR)?];
    for run in latest_first {
        if blips[blips.len() - 1] - run > RECENT_RUNS {
            break;
        }
        blips.push(run);
    }
    // A step since then is a new level, at which blips have yet to show.
    let first = blips[blips.len() - 1].max(1);
    if from > blips[0] {
        return None;
    }
    let others: Vec<usize> = (first - 1..count).filter(|run| !blips.contains(run)).collect();
    Some(Shift {
        shape: Shape::Recurring(recent),
        at: first,
        range: first..=first,
        levels: [runs.level(&others), runs.level(&blips)],
        errors: [0.0; 2],
        evidence: f64::MAX,
        is_sure: true,
    })
}
