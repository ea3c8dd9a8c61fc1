//! The changes that have no size: a case that breaks or is fixed, and a figure that reaches zero or
//! leaves it.

use itertools::Itertools;

use super::change::{Change, row};
use super::{Point, Track};
use crate::analysis::compare::{Reason, Row, Statistic, Verdict};
use crate::bundle::{Better, Status};
use crate::stats::median;
use crate::stats::thresholds::RUNS_TO_LAST;

/// `tracks` are those of one result. A run that skipped it shows nothing.
pub fn find(tracks: &[Track]) -> Vec<Change> {
    // A failed result may have lost its unit, and so be in a track of its own.
    let medians = tracks.iter().filter(|track| track.statistic == Statistic::Median);
    let points = medians.clone().flat_map(|track| track.points.iter().map(move |it| (it, track)));
    let tried = points.filter(|(point, _)| point.reading.status != Status::Skipped);
    let pairs = tried.sorted_by_key(|(point, _)| point.run).tuple_windows();
    let turns = pairs.filter(|((was, _), (is, _))| was.reading.status != is.reading.status);
    let change = |((was, _), (is, track)): ((&Point, _), (&Point, &Track))| {
        let verdict =
            if is.reading.status == Status::Failed { Verdict::Broken } else { Verdict::Fixed };
        let reason = is.reading.reason.clone().map(Reason::Stated);
        Change::new(
            track.definition,
            Row { reason, ..row(track.definition, verdict) },
            was.run,
            is.run,
        )
    };
    turns.map(change).chain(medians.filter_map(through_zero)).collect()
}

/// A count that was zero and no longer is, or a rate that has become zero.
fn through_zero(track: &Track) -> Option<Change> {
    let is_zero_bad = track.definition.about.better? == Better::Higher;
    let has_only = |point: &Point, zeros: bool| {
        point.reading.medians.iter().all(|&round| if zeros { round == 0.0 } else { round > 0.0 })
    };
    let is_measured =
        |it: &&Point| it.reading.status == Status::Ok && !it.reading.medians.is_empty();
    // Most results have never been zero.
    track.points.iter().find(|point| point.reading.value.is_none() && is_measured(point))?;
    let mut latest_first = track.points.iter().rev().filter(is_measured).peekable();
    let bad = latest_first.peeking_take_while(|point| has_only(point, is_zero_bad)).collect_vec();
    let earlier = latest_first.take(RUNS_TO_LAST).collect_vec();
    let first = bad.last().filter(|_| earlier.iter().all(|point| has_only(point, !is_zero_bad)))?;
    let figure = |point: &Point| Some(median(&point.reading.medians)? * point.scale);
    let row = Row {
        baseline: figure(earlier.first()?),
        candidate: figure(bad[0]),
        change: is_zero_bad.then_some(-1.0),
        ..row(track.definition, Verdict::Regressed)
    };
    Some(Change::new(track.definition, row, earlier[0].run, first.run))
}
