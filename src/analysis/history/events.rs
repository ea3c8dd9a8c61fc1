//! All that changed at one run of a series, as one event.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::steps::Step;
use super::track::{Track, Tracks};
use crate::analysis::compare::{Reason, Row, Statistic, Verdict, worst_first};
use crate::bundle::Status;
use crate::bundle::facts::{Difference, differences};
use crate::store::Record;

/// A step of doubtful place moves to a run that has this many times the steps of its own run.
const MAJORITY: usize = 3;

pub struct Event<'a> {
    /// The first run after the change.
    pub run: &'a Record,
    /// Worst first, and never empty.
    pub changes: Vec<Change<'a>>,
    /// How the environment differs from that of the run before.
    pub environment: Vec<Difference>,
    /// The other runs at which the worst change may have begun, where the environment changed too.
    pub rivals: Vec<(&'a Record, Vec<Difference>)>,
}

/// A step, or a result that broke or was fixed.
pub struct Change<'a> {
    pub row: Row,
    pub is_tentative: bool,
    /// The first run in which a change for the worse was undone.
    pub undone_by: Option<&'a Record>,
    /// The positions of the other runs at which it may have begun.
    alternatives: BTreeSet<usize>,
}

impl<'a> Event<'a> {
    /// The worst change that still holds, or else the worst of all.
    pub fn lead(&self) -> &Change<'a> {
        self.changes.iter().find(|change| change.still_holds()).unwrap_or(&self.changes[0])
    }
}

impl Change<'_> {
    /// It is for the worse, and has not been undone.
    pub fn still_holds(&self) -> bool {
        self.row.verdict.is_regression() && self.undone_by.is_none()
    }
}

/// Noise scatters the steps that one cause makes over neighbouring runs. A step that fits almost as
/// well at a run where the environment changed, or where far more steps lie, is moved there.
pub(super) fn gather(tracks: &mut Tracks, runs: &[&Record]) {
    let mut votes = vec![0; runs.len()];
    for step in tracks.values().flatten().flat_map(|track| &track.steps) {
        votes[step.at] += 1;
    }
    let mut causes = HashMap::new();
    let mut has_cause =
        |run: usize| *causes.entry(run).or_insert_with(|| !changed_at(runs, run).is_empty());
    for track in tracks.values_mut().flatten() {
        for step in &mut track.steps {
            let own_cause = has_cause(step.at);
            let places = step.alternatives.iter().map(|&run| (has_cause(run), votes[run], run));
            let better = places.filter(|&(cause, count, _)| {
                (cause && !own_cause) || (cause == own_cause && count >= MAJORITY * votes[step.at])
            });
            if let Some((.., run)) = better.max() {
                step.alternatives.retain(|&other| other != run);
                step.alternatives.push(std::mem::replace(&mut step.at, run));
            }
        }
        track.steps.sort_by_key(|step| step.at);
    }
}

pub(super) fn list<'a>(tracks: &Tracks, runs: &[&'a Record]) -> Vec<Event<'a>> {
    let mut by_run: BTreeMap<usize, Vec<Change>> = BTreeMap::new();
    for tracks in tracks.values() {
        for (run, change) in stepped(tracks, runs).into_iter().chain(breakages(tracks, runs)) {
            by_run.entry(run).or_default().push(change);
        }
    }
    let event = |(at, mut changes): (usize, Vec<Change<'a>>)| {
        changes.sort_by(|a, b| worst_first(&a.row, &b.row));
        let others = changes[0].alternatives.iter().map(|&at| (runs[at], changed_at(runs, at)));
        let rivals = others.filter(|(_, differences)| !differences.is_empty()).collect();
        Event { run: runs[at], changes, environment: changed_at(runs, at), rivals }
    };
    by_run.into_iter().map(event).collect()
}

fn changed_at(runs: &[&Record], at: usize) -> Vec<Difference> {
    differences(&runs[at - 1].head, &runs[at].head)
}

/// The steps of one result. A step of its p99 beside a step of its median adds nothing.
fn stepped<'a>(tracks: &[Track], runs: &[&'a Record]) -> Vec<(usize, Change<'a>)> {
    let steps = tracks.iter().flat_map(|track| track.steps.iter().map(move |step| (track, step)));
    let change = |(track, step): (&Track, &Step)| {
        let is_worse = track.worsening(step) > 0.0;
        let row = Row {
            statistic: track.statistic,
            baseline: Some(step.before),
            candidate: Some(step.after),
            change: Some(step.change()),
            ..row(track, if is_worse { Verdict::Regressed } else { Verdict::Improved })
        };
        let runs_without_figure = track.last_run_before(step.at) + 1..step.at;
        let change = Change {
            row,
            is_tentative: step.is_tentative,
            undone_by: step.undone_at.map(|at| runs[at]),
            alternatives: step.alternatives.iter().copied().chain(runs_without_figure).collect(),
        };
        (step.at, change)
    };
    steps.map(change).unique_by(|(at, change)| (*at, change.row.verdict)).collect()
}

/// Where one result began or ceased to fail. A run that skipped it shows neither.
fn breakages<'a>(tracks: &[Track], runs: &[&'a Record]) -> Vec<(usize, Change<'a>)> {
    // A failed result may have lost its unit, and so be in a track of its own.
    let medians = tracks.iter().filter(|track| track.statistic == Statistic::Median);
    let readings =
        medians.flat_map(|track| track.readings.iter().map(move |&(run, r)| (run, r, track)));
    let tried = readings.filter(|(_, reading, _)| reading.status != Status::Skipped);
    let mut breakages: Vec<(usize, Change)> = Vec::new();
    for ((last, was, _), (run, is, track)) in tried.sorted_by_key(|state| state.0).tuple_windows() {
        if was.status == is.status {
            continue;
        }
        let verdict = if is.status == Status::Failed { Verdict::Broken } else { Verdict::Fixed };
        if let Some((_, broken)) = breakages.last_mut().filter(|_| verdict == Verdict::Fixed) {
            broken.undone_by = Some(runs[run]);
        }
        let row = Row { reason: is.reason.clone().map(Reason::Stated), ..row(track, verdict) };
        let alternatives = (last + 1..run).collect();
        breakages.push((run, Change { row, is_tentative: false, undone_by: None, alternatives }));
    }
    breakages
}

fn row(track: &Track, verdict: Verdict) -> Row {
    Row {
        unit: track.metric.about.unit.clone(),
        better: track.metric.about.better,
        ..Row::new(&track.metric.id, verdict)
    }
}
