//! One device across the versions of its runtime, and the versions at which each metric changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Metric, Reading, Record};
use crate::analysis::compare::{Digest, Row, differences, judge, worst_first};
use crate::analysis::group::group_by;
use crate::analysis::order;
use crate::analysis::series::{DeviceIdentity, alternated};
use crate::bundle::{Bundle, Status};

/// From this many runs up, the run and not the round is the unit of replication.
const RUNS_TO_REPLICATE: usize = 5;

/// The versions of one runtime on one model of device. Simulated, imported and measured runs are
/// never in one lineage.
pub struct Lineage<'a> {
    /// Oldest first.
    pub versions: Vec<Version<'a>>,
    /// Runs with a locally built library, which stand for no version.
    pub local_builds: usize,
    /// Some figure had the rounds for a verdict in two versions.
    pub is_judged: bool,
}

/// A metric over all of a version's runs.
pub type Pooled<'a> = (&'a Metric, Digest);

pub struct Version<'a> {
    pub name: &'a str,
    /// The runs that are pooled, all from one host. Oldest first.
    pub runs: Vec<&'a Record>,
    pub results: Vec<Pooled<'a>>,
    /// The results that differ from the version at which they last changed, or else from the first
    /// that has them. Worst first.
    pub changes: Vec<Row>,
}

impl<'a> Version<'a> {
    pub fn newest(&self) -> &'a Record {
        self.runs[self.runs.len() - 1]
    }
}

/// `runs` are oldest first.
pub fn lineages<'a>(runs: &[&'a Record], smallest_change: f64) -> Vec<Lineage<'a>> {
    // Variants that share a version differ in a variable or a wrapper, so only the first counts.
    let variant = |run: &Record| {
        let Bundle { experiment, runtime, .. } = &run.head;
        (!runtime.local_build).then_some((experiment.as_ref()?.id.clone(), runtime.version.clone()))
    };
    let (mut seen, mut varied) = (HashSet::new(), HashSet::new());
    let mut versioned = runs.to_vec();
    versioned.retain(|run| {
        let repeat = variant(run).and_then(|variant| seen.replace(variant));
        varied.extend(repeat.clone());
        run.head.runtime.version.is_some() && repeat.is_none()
    });
    let is_varied = |run: &Record| variant(run).is_some_and(|variant| varied.contains(&variant));
    let mut groups = group_by(versioned, |run| {
        (run.head.source.kind, DeviceIdentity::of(&run.head.device), &run.head.runtime.platform)
    });
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    let lineages =
        groups.into_iter().map(|(_, runs)| Lineage::new(runs, &is_varied, smallest_change));
    lineages.filter(|lineage| !lineage.versions.is_empty()).collect()
}

impl<'a> Lineage<'a> {
    fn new(
        runs: Vec<&'a Record>,
        is_varied: &dyn Fn(&Record) -> bool,
        smallest_change: f64,
    ) -> Self {
        let (local, stock): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| run.head.runtime.local_build);
        let mut groups =
            group_by(stock, |run| run.head.runtime.version.as_deref().unwrap_or_default());
        groups.sort_by(|a, b| order::natural(a.0, b.0));

        let mut coverage: BTreeMap<&Option<String>, usize> = BTreeMap::new();
        for (_, runs) in &mut groups {
            // A variant may have been slowed on purpose, so it stands in only for want of others.
            let rank = |run: &Record| (run.head.is_full(), !is_varied(run));
            let best = runs.iter().map(|run| rank(run)).max();
            runs.retain(|run| Some(rank(run)) == best);
            for host in runs.iter().map(|run| &run.head.host).collect::<HashSet<_>>() {
                *coverage.entry(host).or_default() += 1;
            }
        }
        // Hosts differ by more than versions do, so each version is taken on the host that has most.
        let version = |(name, mut runs): (&'a str, Vec<&'a Record>)| {
            let host =
                runs.iter().map(|run| &run.head.host).max_by_key(|host| (coverage[host], *host));
            runs.retain(|run| Some(&run.head.host) == host);
            Version { name, results: pool(&runs), runs, changes: Vec::new() }
        };
        let mut lineage = Self {
            versions: groups.into_iter().map(version).collect(),
            local_builds: local.len(),
            is_judged: false,
        };
        lineage.compare(smallest_change);
        lineage
    }

    /// A result keeps its reference until it changes, so that small changes add up to one.
    fn compare(&mut self, smallest_change: f64) {
        let Some(first) = self.versions.first().map(|version| version.runs[0]) else { return };
        let mut references: BTreeMap<String, Digest> = BTreeMap::new();
        let mut took_turns = true;
        for version in &mut self.versions {
            took_turns &= matches!(version.runs[..], [run] if alternated(&first.head, &run.head));
            let before: Vec<Digest> = references.values().cloned().collect();
            let digests: Vec<Digest> =
                version.results.iter().map(|(_, digest)| digest.clone()).collect();
            let mut rows = judge(&before, &digests, smallest_change, took_turns).rows;
            self.is_judged |= rows.iter().any(|row| row.interval.is_some());
            rows.retain(|row| row.verdict.is_change());
            rows.sort_by(worst_first);
            rows.iter().for_each(|row| drop(references.remove(&row.id)));
            for digest in digests.into_iter().filter(|digest| digest.status != Status::Skipped) {
                references.entry(digest.id.clone()).or_insert(digest);
            }
            version.changes = rows;
        }
    }

    /// The facts that change between two versions and are no part of a runtime.
    pub fn other_differences(&self) -> Vec<String> {
        const OTHERS: [&str; 6] = ["env.", "os.", "cpu.", "driver.", "link.", "gpu."];

        let pairs = self.versions.windows(2);
        let facts =
            pairs.flat_map(|pair| differences(&pair[0].newest().head, &pair[1].newest().head));
        let keys: BTreeSet<String> = facts.map(|fact| fact.key).collect();
        keys.into_iter().filter(|key| OTHERS.iter().any(|start| key.starts_with(start))).collect()
    }

    /// The newest run of the newest version, to name the device and the platform by.
    pub fn latest(&self) -> &'a Record {
        self.versions[self.versions.len() - 1].newest()
    }

    pub fn hosts_differ(&self) -> bool {
        self.versions.iter().any(|version| version.runs[0].head.host != self.latest().head.host)
    }
}

/// A digest for each metric over all of `runs`. It works if it did in most runs that tried it.
fn pool<'a>(runs: &[&'a Record]) -> Vec<Pooled<'a>> {
    let pooled = |(_, results): (_, Vec<&'a (Metric, Reading)>)| {
        let mut counts = HashMap::new();
        for (_, reading) in results.iter().filter(|(_, reading)| reading.status != Status::Skipped)
        {
            *counts.entry(reading.status == Status::Ok).or_insert(0) += 1;
        }
        let works = counts.get(&true) > counts.get(&false);
        let status = if works {
            Status::Ok
        } else if counts.is_empty() {
            Status::Skipped
        } else {
            Status::Failed
        };
        let (metric, newest) = results.iter().rfind(|(_, reading)| reading.status == status)?;
        let alike =
            results.iter().filter(|(other, reading)| other == metric && reading.status == status);
        let medians = if alike.clone().count() >= RUNS_TO_REPLICATE {
            alike.filter_map(|(_, reading)| reading.value).collect()
        } else {
            alike.flat_map(|(_, reading)| &reading.medians).copied().collect()
        };
        Some((metric, Digest { medians, p99s: Vec::new(), ..newest.digest(metric) }))
    };
    let results = runs.iter().flat_map(|run| &run.results);
    group_by(results, |(metric, _)| metric.id.as_str()).into_iter().filter_map(pooled).collect()
}
