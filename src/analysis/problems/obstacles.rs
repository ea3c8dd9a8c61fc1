//! Why finding no problem in a series would not mean that it is sound.

use std::path::Path;

use chrono::{DateTime, Utc};
use itertools::Itertools;

use crate::analysis::history::{Archive, Series};
use crate::bundle::figure::is_timed;
use crate::bundle::{Bundle, Status};
use crate::catalog;
use crate::stats::thresholds::{CLOCK_SKEW, RUNS_TO_LAST, UNLIKELY_GAP};
use crate::store::{Definition, continuation};

#[derive(Clone)]
pub enum Obstacle<'a> {
    /// The message of a file that may hold a run.
    Unreadable(String),
    /// This folder holds no series, or none that matches the query.
    NoSeries(&'a Path, Option<&'a str>),
    Undated(&'a Bundle),
    InTheFuture(&'a Bundle),
    YearsLater(&'a Bundle),
    InDoubt(&'a Bundle),
    AllSkipped(&'a Series<'a>),
    AllInterrupted(&'a Series<'a>),
    /// It has only smoke runs, where others of its model are timed.
    NotTimed(&'a Series<'a>),
    SlowByNewMethod(&'a Series<'a>, &'a Definition),
    /// It seems to continue the series that ended with this run.
    Continues(&'a Series<'a>, &'a Bundle),
}

/// The obstacle of each of the archive's series, by the series' position.
/// `now` is given only if the clock may be read.
pub fn find<'a>(archive: &'a Archive<'a>, now: Option<DateTime<Utc>>) -> Vec<Option<Obstacle<'a>>> {
    let runs = archive.series.iter().flat_map(|series| &series.runs);
    let latest_first = runs.filter_map(|run| run.head.started).sorted().rev();
    let mut gaps = latest_first.tuple_windows().take(2);
    let before_gap =
        gaps.find_map(|(later, earlier)| (later - earlier > UNLIKELY_GAP).then_some(earlier));
    let has_figures = |series: &Series| series.runs.iter().any(|run| is_timed(&run.head));
    let timed_models =
        archive.series.iter().filter(|it| has_figures(it)).counts_by(|it| &it.key.device);

    let obstacle = |series: &'a Series<'a>| {
        let newest = &series.newest().head;
        Some(match (now, newest.started) {
            (Some(_), None) => Obstacle::Undated(newest),
            (Some(now), Some(started)) if started - now > CLOCK_SKEW => {
                Obstacle::InTheFuture(newest)
            }
            (None, started) if before_gap.is_some_and(|last| started > Some(last)) => {
                Obstacle::YearsLater(newest)
            }
            _ if !series.latest.head.doubts.is_empty() => Obstacle::InDoubt(&series.latest.head),
            _ if !has_tried(series) => Obstacle::AllSkipped(series),
            _ if series.runs.iter().all(|run| run.head.run.partial) => {
                Obstacle::AllInterrupted(series)
            }
            _ if !has_figures(series) && timed_models.contains_key(&series.key.device) => {
                Obstacle::NotTimed(series)
            }
            _ => match continued(series, archive) {
                Some(last) => Obstacle::Continues(series, last),
                None => Obstacle::SlowByNewMethod(series, slow_by_new_method(series)?),
            },
        })
    };
    archive.series.iter().map(obstacle).collect()
}

/// The last run of the series that this one seems to continue. A pinned baseline says that it does not.
fn continued<'a>(series: &Series, archive: &'a Archive<'a>) -> Option<&'a Bundle> {
    let first = &series.runs.first().filter(|_| series.pinned.is_none())?.head;
    let is_command = |it: &&Series| !it.key.program.is_empty() && !series.key.program.is_empty();
    let ended = archive
        .series
        .iter()
        .filter(is_command)
        .filter(|it| it.newest().head.started < first.started);
    let is_continued = |old: &&Series| {
        continuation::continues(first, &old.runs.iter().map(|run| &run.head).collect_vec())
    };
    ended.filter(is_continued).map(|old| &old.newest().head).max_by_key(|last| last.started)
}

/// The control does not count in a series that has other cases.
fn has_tried(series: &Series) -> bool {
    let results = || series.runs.iter().rev().flat_map(|run| &run.results);
    let has_others = results().any(|(metric, _)| !catalog::is_control(&metric.about.suite));
    results().any(|(metric, reading)| {
        reading.status != Status::Skipped
            && !(has_others && catalog::is_control(&metric.about.suite))
    })
}

/// A result whose method has just changed, and that is grossly worse than by the old one.
fn slow_by_new_method<'a>(series: &Series<'a>) -> Option<&'a Definition> {
    let mut slowdowns = series.history.slowdowns_by_new_methods().into_iter();
    Some(slowdowns.find(|(_, it)| it.at + RUNS_TO_LAST > series.history.runs.len())?.0)
}
