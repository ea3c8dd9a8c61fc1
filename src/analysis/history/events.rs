//! All that changed at one run of a series, as one event.

use std::collections::{BTreeMap, HashMap};

use super::{Record, Track};
use crate::analysis::compare::{Difference, Row, Verdict, differences, worst_first};
use crate::bundle::Status;

/// A run draws in a doubtful step once it has this many times the steps of the step's own.
const MAJORITY: usize = 3;

#[derive(Clone)]
pub struct Event<'a> {
    /// The first run after the change.
    pub run: &'a Record,
    pub previous: &'a Record,
    /// Steps, and results that broke or were fixed. Worst first.
    pub rows: Vec<Row>,
    pub environment: Vec<Difference>,
}

impl<'a> Event<'a> {
    pub fn new(previous: &'a Record, run: &'a Record, mut rows: Vec<Row>) -> Self {
        rows.sort_by(worst_first);
        Self { run, previous, rows, environment: differences(&previous.head, &run.head) }
    }
}

/// Noise scatters the steps that one cause makes over neighbouring runs. A step that fits almost as
/// well at a run where the environment changed, or where far more steps lie, is moved there.
pub(super) fn gather(tracks: &mut [Track], runs: &[&Record]) {
    let mut votes = vec![0; runs.len()];
    for step in tracks.iter().flat_map(|track| &track.steps) {
        votes[step.at] += 1;
    }
    let mut causes = HashMap::new();
    let mut has_cause = |run: usize| {
        *causes
            .entry(run)
            .or_insert_with(|| !differences(&runs[run - 1].head, &runs[run].head).is_empty())
    };
    for step in tracks.iter_mut().flat_map(|track| &mut track.steps) {
        let own_cause = has_cause(step.at);
        let places = step.alternatives.iter().map(|&run| (has_cause(run), votes[run], run));
        let better = places.filter(|&(cause, count, _)| {
            (cause && !own_cause) || (cause == own_cause && count >= MAJORITY * votes[step.at])
        });
        step.at = better.max().map_or(step.at, |(.., run)| run);
    }
}

pub(super) fn list<'a>(tracks: &[Track], runs: &[&'a Record]) -> Vec<Event<'a>> {
    let mut rows: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
    for track in tracks {
        for step in &track.steps {
            let worse = track.metric.sign() * step.change() > 0.0;
            rows.entry(step.at).or_default().push(Row {
                baseline: Some(step.before),
                candidate: Some(step.after),
                change: Some(step.change()),
                ..row(track, if worse { Verdict::Regressed } else { Verdict::Improved })
            });
        }
    }
    for (run, row) in breakages(tracks) {
        rows.entry(run).or_default().push(row);
    }
    rows.into_iter().map(|(run, rows)| Event::new(runs[run - 1], runs[run], rows)).collect()
}

/// Where a result began or ceased to fail. A skipped run tells neither.
fn breakages(tracks: &[Track]) -> Vec<(usize, Row)> {
    // A failed result may have lost its unit, and with that be another metric of the same id.
    let mut states: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for track in
        tracks.iter().filter(|track| track.readings.iter().any(|(_, r)| r.status == Status::Failed))
    {
        states.insert(&track.metric.id, Vec::new());
    }
    for track in tracks {
        let Some(states) = states.get_mut(&*track.metric.id) else { continue };
        let tried = track.readings.iter().filter(|(_, reading)| reading.status != Status::Skipped);
        states.extend(tried.map(|&(run, reading)| (run, reading, track)));
    }
    let mut breakages = Vec::new();
    for mut states in states.into_values() {
        states.sort_by_key(|&(run, ..)| run);
        for pair in states.windows(2) {
            let ((earlier, was, _), (run, is, track)) = (pair[0], pair[1]);
            let verdict =
                if is.status == Status::Failed { Verdict::Broken } else { Verdict::Fixed };
            if was.status != is.status && earlier < run {
                breakages.push((run, Row { reason: is.reason.clone(), ..row(track, verdict) }));
            }
        }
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
