//! The changes among runs that are judged two at a time, by the verdict that `diff` gives.
//!
//! Variants of one experiment took their rounds in pairs, so they need no history to learn their
//! noise from. And variants that have no order have no history at all.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::Change;
use crate::analysis::compare::{Row, Statistic, judge};
use crate::bundle::facts::differences;
use crate::stats::thresholds::INTERVAL_ERRORS;
use crate::store::Record;
use crate::store::series::alternated;

/// The rows that changed or are suspects, by id and statistic.
type News = HashMap<(String, Statistic), Row>;

fn news(baseline: &Record, candidate: &Record, smallest_change: f64) -> News {
    let took_turns = alternated(&baseline.head, &candidate.head);
    let rows =
        judge(&baseline.summaries(), &candidate.summaries(), smallest_change, took_turns).rows;
    let news = rows.into_iter().filter(|row| row.verdict.is_change() || row.suspect);
    news.map(|row| ((row.id.clone(), row.statistic), row)).collect()
}

fn change(runs: &[&Record], row: &Row, baseline: usize, at: usize) -> Option<Change> {
    let mut change = Change::new(&runs[at].find(&row.id)?.0, row.clone(), baseline, at);
    let width = row.interval.map_or(0.0, |[low, high]| high.ln_1p() - low.ln_1p());
    change.errors = [width / INTERVAL_ERRORS / 2f64.sqrt(); 2];
    Some(change)
}

/// Holds each variant against the one before it. What does not show there may show against the
/// first variant of its level, where it has crept or the one before lacks it.
pub fn in_order(runs: &[&Record], smallest_change: f64) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    let mut level_starts: HashMap<(String, Statistic), usize> = HashMap::new();
    for at in 1..runs.len() {
        let starts: BTreeSet<usize> = level_starts.values().copied().chain([0, at - 1]).collect();
        for baseline in starts.into_iter().rev() {
            let found = news(runs[baseline], runs[at], smallest_change).into_iter();
            for (key, row) in found.sorted_by(|a, b| a.0.cmp(&b.0)) {
                let start = level_starts.get(&key).copied().unwrap_or(0);
                let is_suspected = |it: &Change| {
                    !it.is_sure()
                        && it.at > start
                        && (&it.row.id, it.row.statistic) == (&key.0, key.1)
                };
                let is_new = !row.suspect || !changes.iter().any(is_suspected);
                if start == at || (baseline != start && baseline != at - 1) || !is_new {
                    continue;
                }
                if !row.suspect {
                    changes.retain(|it| !is_suspected(it));
                    level_starts.insert(key, at);
                }
                changes.extend(change(runs, &row, baseline, at).map(|change| placed(runs, change)));
            }
        }
    }
    changes
}

/// Narrows the range of `change` by how far the runs inside it have moved.
fn placed(runs: &[&Record], mut change: Change) -> Change {
    let row = &change.row;
    let moved = |run: usize| {
        let figure = runs[run].reading(&change.definition)?.figure(row.statistic)?;
        Some((figure / row.baseline?).ln() / row.change?.ln_1p())
    };
    let first = |beyond: f64, if_absent: bool| {
        let mut inside = change.earliest..change.latest;
        inside
            .find(|&run| moved(run).map_or(if_absent, |share| share > beyond))
            .unwrap_or(change.latest)
    };
    (change.earliest, change.at, change.latest) =
        (first(0.25, true), first(0.5, false), first(0.75, false));
    change.baseline = change.earliest - 1;
    change
}

/// Holds each variant against the first. A change that a variant with only some of its settings shows
/// too is left to that one, so that a setting which does nothing is not blamed.
pub fn against_first(runs: &[&Record], smallest_change: f64) -> Vec<Change> {
    let factors = |run: &&Record| -> BTreeSet<_> {
        differences(&runs[0].head, &run.head).into_iter().map(|it| (it.key, it.candidate)).collect()
    };
    let factors = runs.iter().map(factors).collect_vec();
    let news = runs.iter().map(|run| news(runs[0], run, smallest_change)).collect_vec();
    let mut changes = Vec::new();
    for at in 1..runs.len() {
        let is_simpler = |&other: &usize| {
            (1..factors[at].len()).contains(&factors[other].len())
                && factors[other].is_subset(&factors[at])
        };
        let simpler = (1..runs.len()).filter(is_simpler).collect_vec();
        for (key, row) in news[at].iter().sorted_by_key(|(key, _)| *key) {
            let explains = |other: &Row| {
                other.is_worse() == row.is_worse() && 2.0 * other.magnitude() >= row.magnitude()
            };
            let explaining =
                simpler.iter().filter_map(|&other| news[other].get(key)).filter(|it| explains(it));
            if explaining.into_iter().all(|other| other.suspect && !row.suspect) {
                changes.extend(
                    change(runs, row, 0, at).map(|change| Change { earliest: at, ..change }),
                );
            }
        }
    }
    changes
}
