//! What a report has to tell of one run, two or a series, whatever it is written in.

use std::collections::{HashMap, HashSet};

use super::compare::{Comparison, Row, compare};
use super::findings::Finding;
use super::onset::{Onset, onsets};
use super::{label, reproduce};
use crate::bundle::{Bundle, Measurement};

pub struct Outline<'a> {
    /// At least one. The first is the baseline.
    pub runs: &'a [Bundle],
    /// Of the first run and the last, if they are two.
    pub comparison: Option<Comparison>,
    /// Of three or more runs; else empty.
    pub onsets: Vec<Onset<'a>>,
    /// Gives the findings of one run.
    findings: fn(&Bundle) -> Vec<Finding>,
}

impl<'a> Outline<'a> {
    pub fn new(
        runs: &'a [Bundle],
        smallest_change: f64,
        findings: fn(&Bundle) -> Vec<Finding>,
    ) -> Self {
        let comparison = match runs {
            [first, .., last] => Some(compare(first, last, smallest_change)),
            _ => None,
        };
        let onsets = if runs.len() > 2 { onsets(runs, smallest_change) } else { Vec::new() };
        Self { runs, comparison, onsets, findings }
    }

    /// Keeps to what `parts` hold: the same runs, with fewer results. The verdicts stay those of
    /// the whole runs, so that no choice of filter can make or unmake one.
    pub fn about(mut self, parts: &'a [Bundle]) -> Self {
        self.runs = parts;
        let (shown, first, last) = (self.results(), self.first(), self.last());
        let is_shown = |row: &Row| shown.contains_key(&row.id);
        self.onsets.iter_mut().for_each(|onset| onset.rows.retain(is_shown));
        if let Some(comparison) = &mut self.comparison {
            comparison.rows.retain(is_shown);
            comparison.conclude(first, last);
        }
        self
    }

    pub fn first(&self) -> &'a Bundle {
        &self.runs[0]
    }

    pub fn last(&self) -> &'a Bundle {
        &self.runs[self.runs.len() - 1]
    }

    /// The finding, in a sentence or two.
    pub fn answer(&self) -> String {
        let Some(comparison) = &self.comparison else {
            let weightiest =
                (self.findings)(self.first()).into_iter().min_by_key(|found| !found.is_concern);
            return weightiest
                .map_or_else(|| label::outcome(self.first()) + ".", |found| found.text);
        };
        let mut changed = self.onsets.iter().filter(|onset| !onset.rows.is_empty());
        let addition = match comparison.changes().first() {
            Some(worst) => changed
                .find(|onset| onset.rows.iter().any(|row| row.identity() == worst.identity()))
                .map(|onset| format!(" The change first shows at {}.", onset.name)),
            None => changed.next().map(|onset| format!(" In between, {}", onset.sentence())),
        };
        comparison.headline.clone() + &addition.unwrap_or_default()
    }

    /// Every row that changed at some point, the worst between the first run and the last on top.
    pub fn changes(&self) -> Vec<&Row> {
        let overall = self.comparison.iter().flat_map(Comparison::changes);
        let mut seen = HashSet::new();
        let passing = self.onsets.iter().flat_map(|onset| &onset.rows);
        overall.chain(passing).filter(|row| seen.insert(row.name())).collect()
    }

    /// Each result by id, from the last run that has it.
    pub fn results(&self) -> HashMap<String, &'a Measurement> {
        self.runs.iter().flat_map(|run| &run.results).map(|result| (result.id(), result)).collect()
    }

    /// The programs that measure what changed, or all of the last run where nothing did.
    pub fn references(&self) -> Vec<String> {
        let (changes, results) = (self.changes(), self.results());
        if changes.is_empty() {
            return reproduce::references(&self.last().results);
        }
        reproduce::references(changes.iter().filter_map(|row| results.get(&row.id).copied()))
    }
}
