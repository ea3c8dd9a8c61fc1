//! The changes among the three or more runs of a report or an experiment.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Change, Sequence, find, recovery, variants};
use crate::analysis::compare::{Row, compare, worst_first};
use crate::bundle::facts::{Difference, differences};
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, SourceKind};
use crate::stats::thresholds::RUNS_FOR_NOISE;
use crate::store::series::alternated;
use crate::store::{Catalogue, Record};

#[derive(Default)]
pub struct Changes {
    /// In the order in which a reader should hear of them: what is still wrong, then what was wrong
    /// for a while, then the suspects, then the gains. Among equals, the metric that moved most in all.
    pub all: Vec<Change>,
    /// Otherwise each run was held against the first.
    pub is_ordered: bool,
    /// Some figure had the rounds or the runs to show a change.
    pub is_judged: bool,
    pub smallest_change: f64,
}

impl Changes {
    pub fn among(runs: &[&Bundle], smallest_change: f64) -> Self {
        let catalogue = Catalogue::default();
        let records = runs.iter().map(|&run| Record::new(run.clone(), &catalogue)).collect_vec();
        let is_ordered = is_ordered(runs);
        let (bundles, runs) = (runs, records.iter().collect_vec());
        let (mut all, mut is_judged): (Vec<Change>, _) = if is_ordered {
            let timeline =
                find(vec![Sequence { runs: runs.clone(), pinned: None }], smallest_change)
                    .remove(0);
            (timeline.changes().cloned().collect(), timeline.can_show_change())
        } else {
            let mut all = variants::against_first(&runs, smallest_change);
            all = all
                .into_iter()
                .into_group_map_by(|it| (it.at, it.row.id.clone()))
                .into_values()
                .flat_map(|mut own| {
                    recovery::drop_repeated_p99s(&mut own, &[]);
                    own
                })
                .collect();
            (all, runs[1..].iter().any(|run| run.compare_to(runs[0], smallest_change).is_judged()))
        };
        if all.is_empty() && runs.len() < RUNS_FOR_NOISE {
            for at in 1..runs.len() {
                let baseline = if is_ordered { at - 1 } else { 0 };
                let shown = drops_in_logs(bundles[baseline], bundles[at], smallest_change);
                all.extend(shown.into_iter().filter_map(|row| {
                    // Its id lacks any param that was set aside to pair the two.
                    let mut results = runs[at].results.iter().map(|(it, _)| it);
                    let alike = results.find(|it| metric_of(&it.id) == metric_of(&row.id))?;
                    let own = runs[at].find(&row.id).map_or(alike, |(it, _)| it);
                    Some(Change::new(own, row, baseline, at))
                }));
            }
            is_judged &= all.is_empty();
        }
        Self { all: ranked(all), is_ordered, is_judged, smallest_change }
    }

    /// Those that are likeliest at the run `at`.
    pub fn at(&self, at: usize) -> impl Iterator<Item = &Change> {
        self.all.iter().filter(move |change| change.at == at)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().map(|change| &change.row)
    }
}

/// What is worse in the second of two logs that have too few rounds for a verdict, as suspects.
fn drops_in_logs(before: &Bundle, after: &Bundle, smallest_change: f64) -> Vec<Row> {
    if [before, after].iter().all(|run| run.source.kind != SourceKind::Imported) {
        return Vec::new();
    }
    let comparison = compare(before, after, smallest_change);
    let drops = comparison.shown_by_logs().into_iter().filter(|row| comparison.looks_worse(row));
    drops.map(|row| Row { suspect: true, ..row.clone() }).collect()
}

fn ranked(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|a, b| {
        (a.at, &a.row.id, a.row.statistic).cmp(&(b.at, &b.row.id, b.row.statistic))
    });
    let mut totals: HashMap<(String, usize), f64> = HashMap::new();
    let key = |change: &Change| (metric_of(&change.row.id).to_owned(), change.at);
    for change in &changes {
        *totals.entry(key(change)).or_default() += change.row.magnitude();
    }
    changes.sort_by(|a, b| worst_first(&a.row, &b.row));
    changes.sort_by_cached_key(|change @ Change { row, .. }| {
        let size = std::cmp::Reverse(totals[&key(change)].to_bits());
        (
            row.is_control(),
            !row.is_worse(),
            row.suspect,
            !change.is_open(),
            row.verdict,
            row.statistic,
            size,
        )
    });
    changes
}

/// Variants are in order if each is another version. Separate runs are in the order given, unless a
/// setting goes back to an earlier value just as something else changes, as in a grid of settings.
fn is_ordered(runs: &[&Bundle]) -> bool {
    let is_setting = |fact: &Difference| fact.key.starts_with("env.") || fact.key == "run.wrap";
    let is_version = |fact: &Difference| {
        ["runtime.", "lib.", "git.", "image.", "package.", "program."]
            .iter()
            .any(|it| fact.key.starts_with(it))
    };
    let steps = runs.iter().tuple_windows().map(|(a, b)| differences(a, b)).collect_vec();
    if runs.iter().all(|run| alternated(runs[0], run)) {
        let against_first = runs[1..].iter().map(|run| differences(runs[0], run)).collect_vec();
        return steps.iter().chain(&against_first).all(|facts| facts.iter().any(is_version));
    }
    let is_grid = steps.iter().enumerate().any(|(at, facts)| {
        let goes_back = |fact: &Difference| {
            steps[..at]
                .iter()
                .flatten()
                .any(|it| it.key == fact.key && it.baseline == fact.candidate)
        };
        facts.len() > 1 && facts.iter().any(|fact| is_setting(fact) && goes_back(fact))
    });
    let days = runs.iter().filter_map(|run| Some(run.started?.date_naive()));
    !is_grid || days.dedup().count() > runs.len() / 2
}
