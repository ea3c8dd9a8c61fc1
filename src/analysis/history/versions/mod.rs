//! One model of device across the versions of its runtime, and the versions at which results changed.

mod chain;
mod change;

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

pub use super::pool::Pooled;
use super::pool::pool;
use crate::analysis::group::group_by;
use crate::analysis::order;
use crate::bundle::{Bundle, Runtime};
use crate::store::Record;
use crate::store::series::DeviceIdentity;
pub use chain::{CARD_NAMES, Chain, Sample};
pub use change::VersionChange;

/// The versions of one runtime on one model of device. Simulated, imported and measured runs are
/// never in one lineage, and nor are those of different programs.
pub struct Lineage<'a> {
    /// Oldest first.
    pub versions: Vec<Version<'a>>,
    /// The runs that were compared.
    pub chains: Vec<Chain<'a>>,
    /// Those that have a verdict, the worst first.
    pub changes: Vec<VersionChange<'a>>,
    /// The largest change that looks like a slowdown, but has no verdict.
    pub suspect: Option<VersionChange<'a>>,
    /// Runs with a locally built library, which stand for no version.
    pub local_builds: usize,
}

pub struct Version<'a> {
    /// That of its build, where its runs name one.
    pub name: &'a str,
    /// Those whose figures stand for it, on every host. Oldest first.
    pub runs: Vec<&'a Record>,
    /// Over all its runs, quick and partial ones too. Empty where it is the only version.
    pub results: Vec<Pooled<'a>>,
    /// The facts of the setup that changed on some host while it ran this version.
    pub unsteady_facts: BTreeSet<String>,
}

impl<'a> Version<'a> {
    pub fn newest(&self) -> &'a Record {
        self.runs[self.runs.len() - 1]
    }

    /// How many cases fail in any of its runs.
    pub fn failing_cases(&self) -> usize {
        self.results.iter().filter(|result| result.failed_runs > 0).count()
    }

    pub fn hosts(&self) -> Vec<&'a str> {
        let hosts = self.runs.iter().filter_map(|run| run.head.host.as_deref());
        hosts.unique().sorted_by(|a, b| order::natural(a, b)).collect()
    }
}

/// `runs` are oldest first.
pub fn lineages<'a>(runs: &[&'a Record], smallest_change: f64) -> Vec<Lineage<'a>> {
    // Variants that share a build differ in a variable or a wrapper, so only the first counts.
    let variant = |run: &'a Record| {
        let Bundle { experiment, runtime, .. } = &run.head;
        (!runtime.local_build).then_some((&experiment.as_ref()?.id, build(runtime)))
    };
    let mut seen = HashSet::new();
    let mut varied = HashSet::new();
    let mut versioned = runs.to_vec();
    versioned.retain(|run| {
        let repeat = variant(run).and_then(|variant| seen.replace(variant));
        varied.extend(repeat);
        run.head.runtime.version.is_some() && repeat.is_none()
    });
    let is_varied = |run| variant(run).is_some_and(|variant| varied.contains(&variant));
    let mut groups = group_by(versioned, |run| {
        let Bundle { source, device, runtime, run, .. } = &run.head;
        (source.kind, DeviceIdentity::of(device), &runtime.platform, &run.program)
    });
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    groups
        .into_iter()
        .filter_map(|(_, runs)| Lineage::new(runs, is_varied, smallest_change))
        .collect()
}

/// The version, and the name of the build or else the version again.
fn build(runtime: &Runtime) -> (&str, &str) {
    let version = runtime.version.as_deref().unwrap_or_default();
    (version, runtime.build.as_deref().unwrap_or(version))
}

/// A release comes after the nightlies and candidates whose names start with its own, such as
/// `7.15.0a20260716` and `7.15.0rc1`.
fn in_order((version, a): (&str, &str), (other, b): (&str, &str)) -> std::cmp::Ordering {
    let release = (a == version).cmp(&(b == other));
    order::natural(version, other).then(release).then_with(|| order::natural(a, b))
}

impl<'a> Lineage<'a> {
    fn new(
        runs: Vec<&'a Record>,
        is_varied: impl Fn(&'a Record) -> bool,
        smallest_change: f64,
    ) -> Option<Self> {
        let (local, stock): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| run.head.runtime.local_build);
        let mut groups = group_by(stock, |run| build(&run.head.runtime));
        groups.sort_by(|a, b| in_order(a.0, b.0));
        let is_compared = groups.len() > 1;

        let mut samples = Vec::new();
        let mut versions = Vec::new();
        for (position, ((_, name), all)) in groups.into_iter().enumerate() {
            // A variant may have been slowed on purpose, so it stands in only for want of others.
            let merit = |run: &'a Record| (run.head.is_full(), !is_varied(run));
            let best = all
                .iter()
                .copied()
                .into_grouping_map_by(|run| &run.head.host)
                .max_by_key(|_, run| merit(run));
            let is_best = |run: &&'a Record| merit(run) == merit(best[&run.head.host]);
            let runs = all.iter().copied().filter(is_best).collect_vec();
            samples.push(if is_compared { Sample::all(position, &runs) } else { Vec::new() });
            versions.push(Version {
                name,
                results: if is_compared { pool(&all) } else { Vec::new() },
                unsteady_facts: unsteady_facts(&samples[position]),
                runs,
            });
        }
        versions.first()?;

        let chains = chain::chains(&samples);
        let found = chains.par_iter().enumerate();
        let found = found.flat_map(|(index, chain)| change::find(index, chain, smallest_change));
        let (suspects, changes): (Vec<_>, Vec<_>) =
            change::merge(found.collect()).into_iter().partition(|change| change.step.row.suspect);
        let suspect = suspects.into_iter().next();
        Some(Self { versions, chains, changes, suspect, local_builds: local.len() })
    }

    /// The newest run of the newest version, to name the device and the platform by.
    pub fn latest(&self) -> &'a Record {
        self.versions[self.versions.len() - 1].newest()
    }

    /// Whether some figure had the rounds for a verdict in two versions that were compared.
    pub fn is_judged(&self) -> bool {
        let has_rounds = |sample: &Sample, id: &str| {
            let readings = sample.runs.iter().filter_map(|run| run.find(id));
            readings.map(|(_, reading)| reading.medians.len()).sum::<usize>() > 2
        };
        self.chains.iter().flat_map(|chain| chain.iter().tuple_windows()).any(|(a, b)| {
            let mut ids = b.runs[0].results.iter().map(|(metric, _)| &metric.id);
            ids.any(|id| has_rounds(a, id) && has_rounds(b, id))
        })
    }

    /// Whether some versions could only be compared across hosts.
    pub fn hosts_differ(&self) -> bool {
        self.chains.iter().any(|chain| !chain.iter().map(Sample::host).all_equal())
    }

    /// The facts of the setup that differ between two versions that were compared on one host.
    pub fn other_differences(&self) -> BTreeSet<String> {
        let pairs = self.chains.iter().flat_map(|chain| chain.iter().tuple_windows());
        pairs
            .filter(|(a, b)| a.host() == b.host())
            .flat_map(|(a, b)| differing_keys(a, b))
            .collect()
    }

    /// The number of results whose method is not the same in all versions.
    pub fn method_changes(&self) -> usize {
        let results = self.versions.iter().flat_map(|version| &version.results);
        let metrics =
            results.filter(|it| !it.summary.medians.is_empty()).map(|it| it.metric).unique();
        metrics.map(|metric| &metric.id).duplicates().count()
    }
}

fn unsteady_facts(samples: &[Sample]) -> BTreeSet<String> {
    let by_host = samples.iter().into_group_map_by(|sample| sample.host());
    let pairs = by_host.values().flat_map(|samples| samples.iter().tuple_windows());
    pairs.flat_map(|(a, b)| differing_keys(a, b)).collect()
}

fn differing_keys(a: &Sample, b: &Sample) -> Vec<String> {
    let keys = a.setup.keys().chain(b.setup.keys());
    keys.filter(|&key| a.setup.get(key) != b.setup.get(key)).cloned().collect()
}
