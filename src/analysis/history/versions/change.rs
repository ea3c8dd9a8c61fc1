//! The changes of each chain that came with a version, and those of all chains as one list.

use indexmap::IndexMap;
use itertools::Itertools;

use super::chain::Chain;
use super::is_setup;
use crate::analysis::changes::{Change, Recovery, Shape, Timeline};
use crate::analysis::compare::{Verdict, worst_first};
use crate::bundle::Status;
use crate::bundle::facts::Difference;
use crate::stats::thresholds::RUNS_TO_LAST;

pub struct VersionChange<'a> {
    /// Its positions are those of the lineage's versions. Its row is that of the worst host.
    pub change: Change,
    /// The position of the chain that the row is from.
    pub chain: usize,
    pub hosts: Vec<Option<&'a str>>,
    /// What else differs between the runs that show it.
    pub other_causes: Vec<Difference>,
    /// The newest version of that chain.
    last_version: usize,
}

/// The changes in the `timeline` of the chain at position `index` that may have come with a version.
/// The others are left to the history of their series.
pub fn at_upgrades<'a>(
    index: usize,
    chain: &Chain<'a>,
    timeline: &Timeline,
) -> Vec<VersionChange<'a>> {
    let version = |run: usize| chain.versions[run];
    let all = chain.upgrades().collect_vec();
    let at_upgrade = |change: &Change| {
        // A case that fails now and then need not do so in a version's very first run.
        let grace = if change.row.verdict == Verdict::Broken { RUNS_TO_LAST - 1 } else { 0 };
        let mut upgrades = all
            .iter()
            .copied()
            .filter(|&at| change.earliest <= at + grace && at <= change.latest)
            .collect_vec();
        let surely_before = upgrades.iter().filter(|&&at| at < change.earliest).count();
        upgrades.drain(..surely_before.min(upgrades.len().saturating_sub(1)));
        let at = version(*upgrades.iter().min_by_key(|at| at.abs_diff(change.at))?);
        let recovery = match change.recovery {
            Recovery::Full { at: end } if version(end) > at => Recovery::Full { at: version(end) },
            Recovery::Full { .. } if change.row.has_value() => return None,
            Recovery::Full { .. } => first_without_failure(chain, change, at),
            Recovery::Partial { at, figure, is_sure } => {
                Recovery::Partial { at: version(at), figure, is_sure }
            }
            Recovery::None => Recovery::None,
        };
        let is_other = |fact: &&Difference| {
            fact.key == "host" || fact.key.starts_with("meta.") || is_setup(&fact.key)
        };
        let facts = upgrades.iter().flat_map(|&at| &timeline.facts[at]).filter(is_other);
        let mut own = change.clone();
        own.baseline = version(upgrades[0] - 1);
        (own.earliest, own.at, own.latest) = (own.baseline + 1, at, version(*upgrades.last()?));
        own.recovery = recovery;
        (change.shape != Shape::Creep || upgrades.len() > 1).then(|| VersionChange {
            change: own,
            chain: index,
            last_version: version(chain.runs.len() - 1),
            hosts: vec![chain.runs[change.at].head.host.as_deref()],
            other_causes: facts.unique_by(|fact| &fact.key).cloned().collect(),
        })
    };
    timeline.changes().filter_map(at_upgrade).collect()
}

fn first_without_failure(chain: &Chain, broken: &Change, after: usize) -> Recovery {
    let sound = chain.by_version().find(|&(version, runs)| {
        let states =
            runs.iter().filter_map(|run| Some(run.find(&broken.row.id)?.1.status)).collect_vec();
        version > after && states.contains(&Status::Ok) && !states.contains(&Status::Failed)
    });
    sound.map_or(Recovery::None, |(at, _)| Recovery::Full { at })
}

/// Joins what several GPUs show of one change. The worst is first.
pub fn merge(mut found: Vec<VersionChange>) -> Vec<VersionChange> {
    found.sort_by(|a, b| worst_first(&a.change.row, &b.change.row));
    let mut by_figure: IndexMap<String, Vec<VersionChange>> = IndexMap::new();
    for found in found {
        let known = by_figure.entry(found.change.row.name()).or_default();
        let is_same = |it: &&mut VersionChange| {
            it.change.row.verdict == found.change.row.verdict && it.change.overlaps(&found.change)
        };
        match known.iter_mut().find(is_same) {
            Some(other) => other.absorb(found),
            None => known.push(found),
        }
    }
    by_figure
        .into_values()
        .flatten()
        .sorted_by(|a, b| worst_first(&a.change.row, &b.change.row))
        .collect()
}

impl VersionChange<'_> {
    /// Each GPU narrows the range of versions, and rules out the causes that it does not share. One
    /// that has run a later version can show that the change is over.
    fn absorb(&mut self, other: Self) {
        let change = &mut self.change;
        change.earliest = change.earliest.max(other.change.earliest);
        change.latest = change.latest.min(other.change.latest);
        change.baseline = change.earliest - 1;
        change.at = change.at.clamp(change.earliest, change.latest);
        if let (Recovery::None, Some(at)) = (change.recovery, other.change.undone_at()) {
            change.recovery =
                if self.last_version < at { Recovery::Full { at } } else { Recovery::None };
        }
        self.other_causes.retain(|own| other.other_causes.iter().any(|it| it.key == own.key));
        if !self.hosts.contains(&other.hosts[0]) {
            self.hosts.extend(other.hosts);
        }
    }
}
