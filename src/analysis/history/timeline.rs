//! One series over time: the track of each figure, and the events in them.

use rayon::prelude::*;

use super::events::{self, Event};
use super::steps::RUNS_FOR_STEPS;
use super::track::{Track, Tracks};
use super::{recovery, tentative};
use crate::analysis::compare::Statistic;
use crate::analysis::group::group_by;
use crate::bundle::Mode;
use crate::store::{Definition, Reading, Record};

/// One quick run says little beside full ones, but this many in a row must not go unjudged.
const LESSER_RUNS_TO_COUNT: usize = 3;

pub struct History<'a> {
    /// The runs whose figures can be compared, oldest first.
    pub runs: Vec<&'a Record>,
    pub tracks: Tracks<'a>,
    /// Oldest first.
    pub events: Vec<Event<'a>>,
}

impl<'a> History<'a> {
    /// `runs` are the runs of one series, oldest first.
    pub fn new(runs: &[&'a Record], smallest_change: f64) -> Self {
        let runs = comparable(runs);
        let mut tracks = tracks(&runs, smallest_change);
        events::gather(&mut tracks, &runs);
        tentative::find(&mut tracks, &runs, smallest_change);
        for tracks in tracks.values_mut() {
            recovery::mark(tracks, smallest_change);
        }
        Self { events: events::list(&tracks, &runs), runs, tracks }
    }

    /// Whether a regression could have been found: some figure has been measured in two runs with
    /// the rounds for a verdict, or in enough runs for a step.
    pub fn can_show_change(&self) -> bool {
        let has_rounds = |track: &Track| {
            track.readings.iter().filter(|(_, reading)| reading.medians.len() > 2).count() > 1
        };
        let mut judged = self.tracks.values().flatten().filter(|track| track.is_judged());
        judged.any(|track| track.values.len() >= RUNS_FOR_STEPS || has_rounds(track))
    }

    /// The runs that are expected to go on: the standard ones, where there are enough for a history.
    pub fn regular_runs(&self) -> Vec<&'a Record> {
        let standard: Vec<_> = self.runs.iter().copied().filter(|run| is_standard(run)).collect();
        if standard.len() >= RUNS_FOR_STEPS { standard } else { self.runs.clone() }
    }

    /// How many results have just been measured by a new method, and so with nothing to compare.
    pub fn newly_revised(&self) -> usize {
        let latest = self.runs.last().copied();
        let changes = self.method_changes().into_iter();
        changes
            .filter(|(run, _)| latest.is_some_and(|it| std::ptr::eq(it, *run)))
            .map(|(_, it)| it.len())
            .sum()
    }

    /// The track of the medians of exactly this metric.
    pub fn track(&self, metric: &Definition) -> Option<&Track<'a>> {
        self.tracks.get(&*metric.id)?.iter().find(|track| track.metric == metric)
    }

    pub fn event_at(&self, run: &Record) -> Option<&Event<'a>> {
        self.events.iter().find(|event| std::ptr::eq(event.run, run))
    }

    /// Each run that first measured some results by a new method, and their metrics.
    pub fn method_changes(&self) -> Vec<(&'a Record, Vec<&'a Definition>)> {
        let later_methods = self.tracks.values().flat_map(|tracks| {
            let medians = tracks.iter().filter(|track| track.statistic == Statistic::Median);
            medians.filter_map(|track| Some((track.values.first()?.0, track.metric))).skip(1)
        });
        let mut changes = group_by(later_methods, |&(run, _)| run);
        changes.sort_by_key(|&(run, _)| run);
        let metrics = |changes: Vec<(usize, _)>| changes.into_iter().map(|(_, m)| m).collect();
        changes.into_iter().map(|(run, changes)| (self.runs[run], metrics(changes))).collect()
    }
}

fn tracks<'a>(runs: &[&'a Record], smallest_change: f64) -> Tracks<'a> {
    let readings = runs.iter().enumerate().flat_map(|(position, run)| {
        run.results.iter().map(move |(metric, reading)| (metric, (position, reading)))
    });
    let of_metric = |(metric, readings): (&'a Definition, Vec<(_, (usize, &'a Reading))>)| {
        let readings: Vec<_> = readings.into_iter().map(|(_, reading)| reading).collect();
        let has_tail = readings.iter().any(|(_, r)| !r.rounds(Statistic::P99).is_empty());
        let tail =
            has_tail.then(|| Track::new(metric, Statistic::P99, readings.clone(), smallest_change));
        [Some(Track::new(metric, Statistic::Median, readings, smallest_change)), tail]
    };
    let by_metric = group_by(readings, |&(metric, _)| metric);
    let all: Vec<Track> = by_metric.into_par_iter().flat_map(of_metric).flatten().collect();
    group_by(all, |track| -> &'a str { &track.metric.id }).into_iter().collect()
}

/// A full run of the installed runtime.
fn is_standard(run: &Record) -> bool {
    run.head.is_full() && !run.head.runtime.local_build
}

/// The standard runs. Quick, filtered and partial runs and those of a local build join them while
/// they are few and outnumbered, and where several such runs have come since the last of them.
fn comparable<'a>(runs: &[&'a Record]) -> Vec<&'a Record> {
    let is_timed = |run: &&Record| matches!(run.head.run.mode, Mode::Full | Mode::Quick);
    let timed: Vec<&Record> = runs.iter().copied().filter(is_timed).collect();
    let mut standard: Vec<&Record> = timed.iter().copied().filter(|run| is_standard(run)).collect();
    if timed.is_empty() {
        return runs.to_vec();
    }
    if standard.len() < RUNS_FOR_STEPS.min(timed.len() - standard.len()) {
        return timed;
    }
    let since = timed.rsplit(|run| is_standard(run)).next().unwrap_or_default();
    if since.len() >= LESSER_RUNS_TO_COUNT {
        standard.extend(since);
    }
    standard
}
