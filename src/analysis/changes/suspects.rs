//! What is watched in a history that is too short to show each result's noise.
//!
//! There the related results and the rest of the suite must show it, as they do for the suspects of
//! two runs.

use itertools::Itertools;

use super::{Timeline, Track};
use crate::analysis::compare::{Statistic, suspects};
use crate::stats::log_rounds::LogRounds;
use crate::stats::median;
use crate::stats::shifts::{Shape, Shift};
use crate::stats::thresholds::{MIN_ROUNDS, PLACE_LEEWAY, RUNS_FOR_NOISE, SUSPECT_THRESHOLD};

/// Gives a shift that is not sure to each suspect that has no sure one.
pub fn mark(timeline: &mut Timeline, margin: f64) {
    let count = timeline.runs.len();
    if count >= RUNS_FOR_NOISE {
        return;
    }
    let is_control = timeline.control();
    let is_scored = |track: &Track| {
        (track.statistic, track.values.len()) == (Statistic::Median, count)
            && track.is_judged()
            && !is_control(track.definition)
            && track
                .points
                .iter()
                .all(|it| it.scale == 1.0 && it.reading.medians.len() >= MIN_ROUNDS)
    };
    let rounds = timeline.tracks().filter(|track| is_scored(track)).filter_map(|track| {
        let runs = track.points.iter().map(|point| &point.reading.medians[..]);
        Some((track.definition.id.as_str(), LogRounds::new(runs, track.definition.sign())?))
    });
    let rounds = rounds.collect_vec();
    let scores = (1..count).map(|at| suspects::scores(&rounds, at, margin)).collect_vec();
    for track in timeline.results.values_mut().flat_map(|result| &mut result.tracks) {
        if is_scored(track) && !track.shifts.iter().any(|shift| shift.is_sure) {
            let own = scores.iter().filter_map(|all| all.get(&*track.definition.id).copied());
            if let Some(shift) = suspect(track, &own.collect_vec(), margin) {
                track.shifts = vec![shift];
            }
        }
    }
}

/// `scores` has one for each run but the first.
fn suspect(track: &Track, scores: &[f64], margin: f64) -> Option<Shift> {
    let best = scores.iter().copied().position_max_by(f64::total_cmp)?;
    let fits = |score: &f64| *score > 0.0 && scores[best].powi(2) - score.powi(2) <= PLACE_LEEWAY;
    let logs =
        track.values.iter().map(|(_, value)| track.definition.sign() * value.ln()).collect_vec();
    let (before, after) = logs.split_at(best + 1);
    let levels = [median(before)?, median(after)?];
    // Fresh rounds that are as fast as before clear it.
    let fresh = median(track.points.last()?.reading.confirming_rounds(Statistic::Median));
    let last = fresh.map_or(*after.last()?, |it| track.definition.sign() * it.ln());
    let is_suspect = scores[best] >= SUSPECT_THRESHOLD && levels[1].min(last) - levels[0] > margin;
    is_suspect.then_some(Shift {
        shape: Shape::Step,
        at: best + 1,
        range: scores.iter().position(fits)? + 1..=scores.iter().rposition(fits)? + 1,
        levels,
        errors: [0.0; 2],
        evidence: scores[best].powi(2),
        is_sure: false,
    })
}
