//! The one model of change: runs in order, and where each of their results changed.
//!
//! The nights of a series, the versions of a runtime and the runs of a report all come here, so
//! every command and page says the same of them. `stats::shifts` finds the changes of one result.
//! This module says how much evidence they need, and how much of each remains.

mod change;
mod events;
mod evidence;
mod failures;
mod methods;
mod recovery;
pub mod report;
pub mod single_run;
mod suspects;
#[cfg(test)]
mod tests;
mod track;
mod variants;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

pub use change::{Change, Recovery};
pub use events::Event;
use evidence::Needs;
pub use track::{Point, Track};

use super::compare::Statistic;
use super::group::group_by;
use crate::bundle::facts::{Difference, differences};
use crate::catalog;
pub use crate::stats::shifts::Shape;
use crate::store::series::alternated;
use crate::store::{Definition, Record};

/// Runs whose figures can be compared, in order of time or of version.
pub struct Sequence<'a> {
    pub runs: Vec<&'a Record>,
    /// The position of the baseline that `hipsight.toml` pins.
    pub pinned: Option<usize>,
}

/// A sequence and its changes.
pub struct Timeline<'a> {
    pub runs: Vec<&'a Record>,
    /// By id.
    pub results: IndexMap<&'a str, ResultHistory<'a>>,
    /// For each run, the facts in which it differs from the run before.
    pub facts: Vec<Vec<Difference>>,
}

pub struct ResultHistory<'a> {
    /// One for each method by which it has been measured, the oldest first. Each is followed by
    /// that of its p99, if it has one.
    pub tracks: Vec<Track<'a>>,
    /// In the order of the runs.
    pub changes: Vec<Change>,
}

/// A timeline for each of `sequences`. They are judged together: the more there are, the more
/// evidence a change needs, and a change that several of them show needs less in each.
pub fn find<'a>(sequences: Vec<Sequence<'a>>, smallest_change: f64) -> Vec<Timeline<'a>> {
    let watched = sequences.iter().filter(|sequence| sequence.runs.len() > 1).count();
    let first_look = |Sequence { runs, pinned }| {
        let mut timeline = Timeline::new(runs);
        let mut needs = Needs::new(&timeline, pinned, watched, smallest_change);
        if !timeline.took_turns() {
            needs.look(&mut timeline);
        }
        (timeline, needs)
    };
    let (mut timelines, needs): (Vec<_>, Vec<_>) =
        sequences.into_par_iter().map(first_look).unzip();
    let support = evidence::support(&timelines);
    (&mut timelines, needs, support).into_par_iter().for_each(|(timeline, needs, support)| {
        if !timeline.took_turns() {
            needs.look_again(timeline, &support);
            suspects::mark(timeline, smallest_change.ln_1p());
        }
        timeline.list_changes(smallest_change);
    });
    timelines
}

impl<'a> Timeline<'a> {
    fn new(runs: Vec<&'a Record>) -> Self {
        let pairs = runs.iter().tuple_windows().map(|(a, b)| differences(&a.head, &b.head));
        let results = track::of_each_result(&runs).into_iter();
        Self {
            facts: [Vec::new()].into_iter().chain(pairs).collect(),
            results: results
                .map(|(id, tracks)| (id, ResultHistory { tracks, changes: Vec::new() }))
                .collect(),
            runs,
        }
    }

    /// Whether its runs are the variants of one experiment.
    fn took_turns(&self) -> bool {
        self.runs.iter().all(|run| alternated(&self.runs[0].head, &run.head))
    }

    /// Whether it is the control, and has other results to be the control of.
    fn control(&self) -> impl Fn(&Definition) -> bool + use<> {
        let is_control = |definition: &Definition| catalog::is_control(&definition.about.suite);
        let has_others = !self.tracks().all(|track| is_control(track.definition));
        move |definition| has_others && is_control(definition)
    }

    fn list_changes(&mut self, smallest_change: f64) {
        let is_control = self.control();
        let paired = self.took_turns().then(|| variants::in_order(&self.runs, smallest_change));
        let mut paired =
            paired.map(|all| all.into_iter().into_group_map_by(|it| it.row.id.clone()));
        for (id, ResultHistory { tracks, changes }) in &mut self.results {
            *changes = match &mut paired {
                Some(paired) => paired.remove(*id).unwrap_or_default(),
                None => {
                    tracks.iter().flat_map(Track::changes).chain(failures::find(tracks)).collect()
                }
            };
            changes.sort_by_key(|change| change.at);
            recovery::mark(changes, smallest_change);
            recovery::drop_repeated_p99s(changes, tracks);
            // A slower control is no regression, but a reason to doubt the other results.
            if is_control(tracks[0].definition) {
                changes.retain(|change| !change.row.has_value() || change.is_open());
                changes.iter_mut().filter(|it| it.row.has_value()).for_each(Change::make_unsure);
            }
        }
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Track<'a>> {
        self.results.values().flat_map(|result| &result.tracks)
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.results.values().flat_map(|result| &result.changes)
    }

    /// The sure changes of the figure of `track`.
    pub fn steps(&self, track: &Track) -> impl Iterator<Item = &Change> + Clone {
        let [first, last] = [track.values.first(), track.values.last()].map(|it| it.map(|it| it.0));
        self.results[&*track.definition.id].changes.iter().filter(move |change| {
            (change.row.statistic, change.is_sure()) == (track.statistic, true)
                && change.row.change.is_some()
                && (first..=last).contains(&Some(change.at))
        })
    }

    /// The track of the medians that were measured as `definition` says.
    pub fn track(&self, definition: &Definition) -> Option<&Track<'a>> {
        let tracks = &self.results.get(&*definition.id)?.tracks;
        tracks.iter().find(|track| track.definition.factor_to(definition).is_some())
    }

    /// Whether a regression could have been found in any figure.
    pub fn can_show_change(&self) -> bool {
        self.tracks().any(|track| track.is_judged() && track.runs().can_show_change())
    }

    /// Whether the host control became slower at about the same run as `change`.
    pub fn control_slowed_with(&self, change: &Change) -> bool {
        let mut slowdowns = self.changes().filter(|it| it.row.is_control() && it.row.suspect);
        !change.row.is_control() && slowdowns.any(|control| control.overlaps(change))
    }

    /// Each run that first measured some results by a new method, and their tracks from then on.
    pub fn method_changes(&self) -> Vec<(usize, Vec<&Track<'a>>)> {
        let later_methods = self.results.values().flat_map(|result| {
            let medians = result.tracks.iter().filter(|it| it.statistic == Statistic::Median);
            medians.filter(|track| !track.values.is_empty()).skip(1)
        });
        let mut changes = group_by(later_methods, |track| track.values[0].0);
        changes.sort_by_key(|&(run, _)| run);
        changes
    }
}
