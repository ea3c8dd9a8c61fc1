//! Steps that have too few runs on one side for [`super::steps`] to find: in the latest runs, right
//! after the first ones, or anywhere in a short history.
//!
//! Such a step needs two kinds of evidence. The figures of the runs after it must stand clear of
//! those before it, and the verdict rule must find the change in their rounds.

use std::collections::HashMap;

use itertools::Itertools;

use super::pool::Verdicts;
use super::steps::{RUNS_FOR_STEPS, Step, WILD};
use super::track::{Track, Tracks};
use crate::stats::median;
use crate::store::Record;

/// A step is looked for in this many of the latest runs, against as many runs before it.
const RECENT_RUNS: usize = 10;
/// A level of this many runs at the start of a history is too short for the step finder.
const FIRST_RUNS: usize = 2;
/// The runs on each side of a step whose rounds are pooled.
const POOLED_RUNS: usize = 3;
/// The share of runs that may lie on the wrong side of a step.
const STRAYS: f64 = 0.1;

/// Adds the tentative steps to `tracks`, which hold the steps that are certain.
pub fn find(tracks: &mut Tracks, runs: &[&Record], smallest_change: f64) {
    let is_place = |&at: &usize| at <= FIRST_RUNS || at + RECENT_RUNS >= runs.len();
    for at in (1..runs.len()).filter(is_place) {
        // Keyed by the end of the runs before the step, which is earlier where a result was absent.
        let mut verdicts = HashMap::new();
        for track in tracks.values_mut().flatten().filter(|track| track.is_judged()) {
            let Some(step) = propose(track, at, smallest_change.ln_1p()) else { continue };
            let end = track.last_run_before(at) + 1;
            let verdicts = verdicts.entry(end).or_insert_with(|| {
                let before = &runs[end.saturating_sub(POOLED_RUNS)..end];
                let after = &runs[at..runs.len().min(at + POOLED_RUNS)];
                Verdicts::between(before, after, smallest_change)
            });
            if verdicts.confirm(track, track.worsening(&step) > 0.0) {
                insert(track, step);
            }
        }
    }
}

/// A step at the run `at`, if the figures around it stand clear of each other.
fn propose(track: &Track, at: usize, margin: f64) -> Option<Step> {
    track.values.binary_search_by_key(&at, |&(run, _)| run).ok()?;
    let next = track.steps.partition_point(|step| step.at <= at);
    let earlier = track.between(next.checked_sub(1).map_or(0, |last| track.steps[last].at), at);
    let earlier = &earlier[earlier.len().saturating_sub(RECENT_RUNS)..];
    let before = median(earlier)?;
    let later = track.between(at, track.steps.get(next).map_or(usize::MAX, |step| step.at));
    let after = median(&later)?;

    let shift = (after / before).ln();
    let noise = noise(track, at);
    let replicates = earlier.len().min(later.len()).min(4) as f64;
    if shift.abs() <= margin.max(WILD * noise / replicates.sqrt()) {
        return None;
    }
    let boundary = (shift.abs() / 2.0).min(WILD * noise).max(margin);
    let has_moved = |&value: &f64| shift.signum() * (value / before).ln() > boundary;
    let share_moved = |values: &[f64]| {
        values.iter().filter(|value| has_moved(value)).count() as f64 / values.len() as f64
    };
    let holds = has_moved(&later[0]) && share_moved(&later) >= 1.0 - STRAYS;
    // A figure that often visits the new level could stay there for a few runs by chance.
    let is_chance = share_moved(earlier).powi(later.len().min(POOLED_RUNS) as i32) > STRAYS;
    (holds && !is_chance).then(|| Step { at, before, after, is_tentative: true, ..Step::default() })
}

/// In a short history the noise must be guessed from a few differences between runs. One of them
/// may be a second step, so it is never taken to be more than the spread of rounds.
fn noise(track: &Track, at: usize) -> f64 {
    if track.values.len() >= RUNS_FOR_STEPS {
        return track.noise;
    }
    let pairs = track.values.iter().tuple_windows().filter(|(_, (run, _))| *run != at);
    let differences: Vec<f64> = pairs.map(|((_, a), (_, b))| (b / a).ln().abs()).collect();
    median(&differences).unwrap_or(0.0).min(track.round_spread().0)
}

fn insert(track: &mut Track, step: Step) {
    let index = track.steps.partition_point(|other| other.at < step.at);
    // The level after an earlier tentative step was taken over the runs that this one now parts.
    if let Some(earlier) = track.steps[..index].last_mut().filter(|earlier| earlier.is_tentative) {
        earlier.after = step.before;
    }
    track.steps.insert(index, step);
}
