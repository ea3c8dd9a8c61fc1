//! One series over time.

use rayon::prelude::*;

use super::events::{self, Event};
use super::steps;
use super::{Record, Track};
use crate::analysis::compare::{Row, Statistic};
use crate::analysis::group::group_by;
use crate::analysis::summary::median;
use crate::bundle::Mode;

/// Fewer runs can hold no step, and say little about their noise.
const RUNS_FOR_STEPS: usize = 6;

pub struct History<'a> {
    /// Oldest first.
    pub runs: Vec<&'a Record>,
    pub tracks: Vec<Track<'a>>,
    /// Oldest first.
    pub events: Vec<Event<'a>>,
}

impl<'a> History<'a> {
    /// `runs` are the runs of one series, oldest first.
    pub fn new(runs: &[&'a Record], smallest_change: f64) -> Self {
        let runs = comparable(runs);
        let readings = runs.iter().enumerate().flat_map(|(position, run)| {
            run.results.iter().map(move |(metric, reading)| (metric, position, reading))
        });
        let track = |(metric, readings): (_, Vec<(_, usize, _)>)| {
            let readings = readings.into_iter().map(|(_, run, reading)| (run, reading)).collect();
            Track::new(metric, readings, smallest_change)
        };
        let mut tracks: Vec<Track> =
            group_by(readings, |&(metric, ..)| metric).into_par_iter().map(track).collect();
        events::gather(&mut tracks, &runs);
        Self { events: events::list(&tracks, &runs), runs, tracks }
    }

    pub fn is_long_enough(&self) -> bool {
        self.runs.len() >= RUNS_FOR_STEPS
    }

    /// Whether a row of the latest run's diff still looks like a change beside the runs before. It
    /// does not if the baseline was the odd one, or if this metric always moves that much.
    pub fn confirms(&self, row: &Row) -> bool {
        let Some(track) = self.tracks.iter().find(|track| track.metric.id == row.id) else {
            return true;
        };
        let earlier = track.values().rev().skip(1).take(RUNS_FOR_STEPS);
        let earlier: Vec<f64> = earlier.map(|(_, value)| value).collect();
        match (row.candidate, median(&earlier)) {
            (Some(value), Some(level))
                if earlier.len() == RUNS_FOR_STEPS && row.change.is_some() =>
            {
                row.statistic == Statistic::P99 || steps::is_wild(value, level, track.noise)
            }
            _ => true,
        }
    }
}

/// The full runs. While those are few and outnumbered, quick, filtered and partial runs join them.
fn comparable<'a>(runs: &[&'a Record]) -> Vec<&'a Record> {
    let those = |wanted: fn(&Record) -> bool| {
        runs.iter().copied().filter(|run| wanted(run)).collect::<Vec<_>>()
    };
    let full = those(|run| run.head.is_full());
    let timed = those(|run| matches!(run.head.run.mode, Mode::Full | Mode::Quick));
    if timed.is_empty() {
        runs.to_vec()
    } else if full.len() >= RUNS_FOR_STEPS.min(timed.len() - full.len()) {
        full
    } else {
        timed
    }
}
