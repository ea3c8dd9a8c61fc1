//! Where each result changes along a row of runs, such as one run a version.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::place::{Place, places};
use crate::analysis::compare::{Row, judge};
use crate::bundle::Status;
use crate::bundle::summary::Summary;

/// How many runs on each side of a step are taken together.
const POOLED: usize = 3;

/// A change of one row. The numbers are positions among the runs.
#[derive(Clone, Debug)]
pub struct Step {
    /// It has a verdict of change, or else is a suspect.
    pub row: Row,
    /// The last run that is known not to have the change.
    pub baseline: usize,
    /// The likeliest first run that has it.
    pub at: usize,
    /// The first run that has it may be any from `earliest` to `latest`.
    pub earliest: usize,
    pub latest: usize,
}

impl Step {
    fn new(row: Row, at: usize, range: RangeInclusive<usize>) -> Self {
        Self {
            row,
            at,
            baseline: range.start() - 1,
            earliest: *range.start(),
            latest: *range.end(),
        }
    }

    /// The first later step that takes back most of this one.
    pub fn undone_by<'a>(&self, steps: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        let undoes = |other: &&Self| {
            other.at > self.at
                && (&other.row.id, other.row.statistic) == (&self.row.id, self.row.statistic)
                && other.row.is_worse() != self.row.is_worse()
                && other.row.verdict.is_change()
                && other.row.has_value() == self.row.has_value()
                && other.row.magnitude() >= 0.7 * self.row.magnitude()
        };
        steps.into_iter().filter(undoes).min_by_key(|other| other.at)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.row.is_worse() == other.row.is_worse()
            && self.earliest <= other.latest
            && other.earliest <= self.latest
    }
}

/// Every step, in the order of the runs. A result may have several.
///
/// Three kinds of comparison find them. The runs on both sides of a place, pooled, find a small
/// step. Two neighbours find one that the next run undoes. The first run against each later one
/// finds a slow creep.
pub fn steps(runs: &[Vec<Summary>], smallest_change: f64, alternated: bool) -> Vec<Step> {
    let mut found: HashMap<String, Vec<Step>> = HashMap::new();
    let changes = |a: &[Summary], b: &[Summary]| {
        let mut rows = judge(a, b, smallest_change, alternated).rows;
        rows.retain(|row| row.verdict.is_change() || row.suspect);
        rows
    };
    let mut pooled_steps = Vec::new();
    for at in 1..runs.len() {
        let span = at.saturating_sub(POOLED)..=(at + POOLED).min(runs.len()) - 1;
        let before = pool(runs[*span.start()..at].iter().rev());
        let after = pool(runs[at..=*span.end()].iter());
        let steps = placed(runs, span, changes(&before, &after));
        pooled_steps.extend(steps.into_iter().map(|step| (step.at != at, step)));
    }
    // A step's figures are best where the runs were divided at its own place.
    let pooled_steps = pooled_steps.into_iter().sorted_by_key(|(is_elsewhere, _)| *is_elsewhere);
    pooled_steps.for_each(|(_, step)| add(&mut found, step, false));
    for at in 1..runs.len() {
        let rows = changes(&runs[at - 1], &runs[at]).into_iter().filter(|row| !row.suspect);
        rows.for_each(|row| add(&mut found, Step::new(row, at, at..=at), true));
    }
    for last in 2..runs.len() {
        let is_known = |row: &Row| {
            let mut known = found.get(&row.name()).into_iter().flatten();
            known.any(|step| {
                !step.row.suspect && step.earliest <= last && step.row.is_worse() == row.is_worse()
            })
        };
        let rows =
            changes(&runs[0], &runs[last]).into_iter().filter(|row| !row.suspect && !is_known(row));
        placed(runs, 0..=last, rows.collect())
            .into_iter()
            .for_each(|step| add(&mut found, step, false));
    }
    found
        .into_values()
        .flatten()
        .sorted_by_cached_key(|step| (step.at, step.row.name(), step.row.verdict))
        .collect()
}

fn placed(runs: &[Vec<Summary>], span: RangeInclusive<usize>, rows: Vec<Row>) -> Vec<Step> {
    let first = *span.start();
    let step = |(row, Place { at, range })| {
        Step::new(row, first + at, first + range.start()..=first + range.end())
    };
    places(&runs[span], &rows).into_iter().map(step).collect()
}

/// Of two sightings of one step, a verdict replaces a suspicion. One between two neighbours replaces
/// any other, since pooled runs may lie on both sides of a second step.
fn add(found: &mut HashMap<String, Vec<Step>>, step: Step, is_of_neighbours: bool) {
    let known = found.entry(step.row.name()).or_default();
    match known.iter_mut().find(|other| other.is_same_as(&step)) {
        None => known.push(step),
        Some(other) if !step.row.suspect && (other.row.suspect || is_of_neighbours) => {
            *other = step
        }
        Some(_) => {}
    }
}

/// The results of the first of `runs`, each with the rounds of the next runs too, as far as those
/// measured it alike.
fn pool<'a>(mut runs: impl Iterator<Item = &'a Vec<Summary>>) -> Vec<Summary> {
    let mut pooled = runs.next().cloned().unwrap_or_default();
    for run in runs {
        let by_id: HashMap<&str, &Summary> =
            run.iter().map(|result| (&*result.id, result)).collect();
        for result in pooled.iter_mut().filter(|result| result.status == Status::Ok) {
            if let Some(other) = by_id.get(&*result.id).filter(|other| other.is_like(result)) {
                result.medians.extend(&other.medians);
                result.p99s.extend(&other.p99s);
            }
        }
        // Confirming rounds are pairs of two single runs.
        for result in &mut pooled {
            result.confirming_medians.clear();
            result.confirming_p99s.clear();
        }
    }
    pooled
}
