//! The changes that a chain of versions shows, and those of all chains as one list.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::chain::{Chain, Sample, is_setup};
use crate::analysis::compare::{Row, Statistic, Verdict, worst_first};
use crate::analysis::history::pool::pool;
use crate::analysis::onset::{self, Step};
use crate::bundle::Status;
use crate::bundle::facts::{Difference, differences};
use crate::bundle::summary::Summary;
use crate::stats::median;
use crate::store::Record;
use crate::store::series::alternated;

/// This many runs on each side of an upgrade must show a change that is put down to it.
const RUNS_AT_AN_UPGRADE: usize = 3;

pub struct VersionChange<'a> {
    /// Its positions are those of the lineage's versions. Its row is that of the worst host.
    pub step: Step,
    /// The position of the chain that the row is from.
    pub chain: usize,
    pub hosts: Vec<Option<&'a str>>,
    /// What else differs between the runs that show it.
    pub other_causes: Vec<Difference>,
    /// The version that undid it.
    pub fixed_at: Option<usize>,
}

/// The changes along one chain, which has the position `index`.
pub fn find<'a>(index: usize, chain: &Chain<'a>, smallest_change: f64) -> Vec<VersionChange<'a>> {
    let summaries = |sample: &Sample| -> Vec<Summary> {
        pool(&sample.runs).into_iter().map(|pooled| pooled.summary).collect()
    };
    let first = &chain[0].runs[0].head;
    let took_turns =
        chain.iter().all(|sample| matches!(sample.runs[..], [run] if alternated(first, &run.head)));
    let sides = chain.iter().map(summaries).collect_vec();
    let mut steps = onset::steps(&sides, smallest_change, took_turns);
    steps.retain(|step| shows_at_upgrade(&step.row, &chain[step.baseline], &chain[step.latest]));

    let mut causes = IndexMap::new();
    let change = |step: Step| {
        let span = &chain[step.baseline..=step.latest];
        let causes =
            causes.entry((step.baseline, step.latest)).or_insert_with(|| other_causes(span));
        VersionChange {
            chain: index,
            hosts: vec![chain[step.at].host()],
            other_causes: causes.clone(),
            fixed_at: None,
            step: Step {
                baseline: span[0].version,
                at: chain[step.at].version,
                earliest: span[0].version + 1,
                latest: chain[step.latest].version,
                row: step.row,
            },
        }
    };
    steps.into_iter().map(change).collect()
}

/// Joins what several hosts show of one change, and finds which were fixed. The worst is first.
pub fn merge(mut found: Vec<VersionChange>) -> Vec<VersionChange> {
    found.sort_by(|a, b| worst_first(&a.step.row, &b.step.row));
    // A change of a p99 beside the same change of its median adds nothing.
    let is_median = |it: &&VersionChange| it.step.row.statistic == Statistic::Median;
    let key = |it: &VersionChange| (it.step.row.id.clone(), it.step.row.verdict, it.step.at);
    let medians: HashSet<_> = found.iter().filter(is_median).map(key).collect();
    found.retain(|it| is_median(&it) || !medians.contains(&key(it)));

    let mut by_figure: IndexMap<String, Vec<VersionChange>> = IndexMap::new();
    for change in found {
        let known = by_figure.entry(change.step.row.name()).or_default();
        match known.iter_mut().find(|other| other.is_same_as(&change)) {
            Some(other) => other.absorb(change),
            None => known.push(change),
        }
    }
    for changes in by_figure.values_mut() {
        for index in 0..changes.len() {
            changes[index].fixed_at = changes[index].fixed_among(changes);
        }
    }
    let mut changes = by_figure.into_values().flatten().collect_vec();
    changes.sort_by(|a, b| worst_first(&a.step.row, &b.step.row));
    changes
}

impl VersionChange<'_> {
    fn is_same_as(&self, other: &Self) -> bool {
        self.step.row.verdict == other.step.row.verdict
            && self.step.earliest <= other.step.latest
            && other.step.earliest <= self.step.latest
    }

    /// Each host narrows the range of versions, and rules out the causes that it does not share.
    fn absorb(&mut self, other: Self) {
        let step = &mut self.step;
        step.earliest = step.earliest.max(other.step.earliest);
        step.latest = step.latest.min(other.step.latest);
        step.baseline = step.earliest - 1;
        step.at = step.at.clamp(step.earliest, step.latest);
        self.other_causes.retain(|own| other.other_causes.iter().any(|it| it.key == own.key));
        if !self.hosts.contains(&other.hosts[0]) {
            self.hosts.extend(other.hosts);
        }
    }

    /// Only a host that has the change can show that it was fixed.
    fn fixed_among(&self, changes: &[Self]) -> Option<usize> {
        let shares_host = |other: &&Self| other.hosts.iter().any(|host| self.hosts.contains(host));
        let later = changes.iter().filter(shares_host).map(|other| &other.step);
        Some(self.step.undone_by(later).filter(|_| self.step.row.is_worse())?.latest)
    }
}

/// A change that came in the middle of a version's runs is not the version's.
fn shows_at_upgrade(row: &Row, before: &Sample, after: &Sample) -> bool {
    let level = |runs: &[&Record]| {
        let figures = runs.iter().filter_map(|run| run.find(&row.id)?.1.figure(row.statistic));
        median(&figures.collect_vec())
    };
    let last = &before.runs[before.runs.len().saturating_sub(RUNS_AT_AN_UPGRADE)..];
    let first = &after.runs[..after.runs.len().min(RUNS_AT_AN_UPGRADE)];
    let has_other_runs = last.len() < before.runs.len() || first.len() < after.runs.len();
    let fails_in = |runs: &[&Record]| {
        runs.iter().filter_map(|run| run.find(&row.id)).any(|(_, it)| it.status == Status::Failed)
    };
    match (level(last), level(first), row.change) {
        _ if row.verdict == Verdict::Broken => fails_in(first),
        _ if row.verdict == Verdict::Fixed => fails_in(last),
        (Some(last), Some(first), Some(change)) if has_other_runs => {
            (first / last).ln() / change.ln_1p() > 0.5
        }
        _ => true,
    }
}

/// The host, the setup and the user's own `meta.` facts, wherever they differ along `span`.
fn other_causes(span: &[Sample]) -> Vec<Difference> {
    let pairs = span.iter().tuple_windows();
    let all = pairs.flat_map(|(a, b)| differences(&a.runs[a.runs.len() - 1].head, &b.runs[0].head));
    let is_other = |key: &str| key == "host" || key.starts_with("meta.") || is_setup(key);
    all.filter(|fact| is_other(&fact.key)).unique_by(|fact| fact.key.clone()).collect()
}
