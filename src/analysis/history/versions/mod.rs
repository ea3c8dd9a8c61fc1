//! One model of device across the versions of its runtime, and the versions at which results changed.

mod chain;
mod change;
mod pool;

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::Archive;
use crate::analysis::changes::{self, Sequence, Timeline};
use crate::analysis::group::group_by;
use crate::analysis::order;
use crate::bundle::facts::differences;
use crate::bundle::{Bundle, Runtime};
use crate::store::Record;
use crate::store::series::DeviceIdentity;

pub use chain::Chain;
pub use change::VersionChange;
pub use pool::Pooled;

/// The starts of the facts that could change a figure and are no part of a runtime.
const SETUP: [&str; 7] = ["env.", "os.", "cpu.", "driver.", "link.", "gpu.", "run."];
/// Facts that only say which card of a model this is.
pub const CARD_NAMES: [&str; 2] = ["gpu.serial", "gpu.uuid"];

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
    /// Some figure had the rounds or the runs to show a change.
    pub is_judged: bool,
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

pub fn lineages<'a>(archive: &Archive<'a>) -> Vec<Lineage<'a>> {
    // Variants that share a build differ in a variable or a wrapper, so only the first counts.
    let variant = |run: &'a Record| {
        let Bundle { experiment, runtime, .. } = &run.head;
        (!runtime.local_build).then_some((&experiment.as_ref()?.id, build(runtime)))
    };
    let mut seen = HashSet::new();
    let mut varied = HashSet::new();
    let mut versioned = archive.records();
    versioned.retain(|run| {
        let repeat = variant(run).and_then(|variant| seen.replace(variant));
        varied.extend(repeat);
        run.head.runtime.version.is_some() && repeat.is_none()
    });
    let is_varied = |run| variant(run).is_some_and(|variant| varied.contains(&variant));
    let mut groups = group_by(versioned, |run| {
        let Bundle { source, device, runtime, run, .. } = &run.head;
        (source.kind, DeviceIdentity::of(device), &runtime.platform, run.identity())
    });
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    groups.into_iter().filter_map(|(_, runs)| Lineage::new(archive, runs, is_varied)).collect()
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
        archive: &Archive<'a>,
        runs: Vec<&'a Record>,
        is_varied: impl Fn(&'a Record) -> bool,
    ) -> Option<Self> {
        let (local, stock): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| run.head.runtime.local_build);
        let mut groups = group_by(stock, |run| build(&run.head.runtime));
        groups.sort_by(|a, b| in_order(a.0, b.0));
        let is_compared = groups.len() > 1;

        let mut versions = Vec::new();
        for ((_, name), all) in groups {
            // A variant may have been slowed on purpose, so it stands in only for want of others.
            let merit = |run: &'a Record| (run.head.is_full(), !is_varied(run));
            let best = all
                .iter()
                .copied()
                .into_grouping_map_by(|run| &run.head.host)
                .max_by_key(|_, run| merit(run));
            let is_best = |run: &&'a Record| merit(run) == merit(best[&run.head.host]);
            let runs = all.iter().copied().filter(is_best).collect_vec();

            versions.push(Version {
                name,
                results: if is_compared { pool::pool(&all) } else { Vec::new() },
                unsteady_facts: if is_compared { unsteady_facts(&runs) } else { BTreeSet::new() },
                runs,
            });
        }
        versions.first()?;

        let chains = chain::chains(&versions.iter().map(|version| &version.runs[..]).collect_vec());
        // Where a GPU met the versions in order, its chain is its history, which has been judged.
        let history = |chain: &Chain<'a>| {
            let history = &archive.series_of(chain.runs[0])?.history;
            let addresses = |runs: &[&Record]| {
                runs.iter().map(|&run| std::ptr::from_ref(run).addr()).collect_vec()
            };
            (addresses(&history.runs) == addresses(&chain.runs)).then_some(history)
        };
        let others = chains.iter().filter(|chain| history(chain).is_none());
        let others =
            others.map(|chain| Sequence { runs: chain.runs.clone(), pinned: None }).collect();
        let others = changes::find(others, archive.config.smallest_change());
        let mut others = others.iter();
        let timelines: Vec<&Timeline> =
            chains.iter().filter_map(|chain| history(chain).or_else(|| others.next())).collect();
        let is_judged = timelines.iter().any(|timeline| timeline.can_show_change());
        let found = chains.iter().zip(timelines).enumerate();
        let found = found
            .flat_map(|(index, (chain, timeline))| change::at_upgrades(index, chain, timeline));
        let (suspects, changes): (Vec<_>, Vec<_>) =
            change::merge(found.collect()).into_iter().partition(|it| !it.change.is_sure());
        let suspect = suspects.into_iter().find(|it| !it.change.row.is_control());
        Some(Self { versions, chains, changes, suspect, local_builds: local.len(), is_judged })
    }

    /// The newest run of the newest version, to name the device and the platform by.
    pub fn latest(&self) -> &'a Record {
        self.versions[self.versions.len() - 1].newest()
    }

    /// Whether some versions could only be compared across hosts.
    pub fn hosts_differ(&self) -> bool {
        self.chains.iter().any(|chain| !chain.hosts().all_equal())
    }

    /// The facts of the setup that differ between two versions that were compared on one host.
    pub fn other_differences(&self) -> BTreeSet<String> {
        let pairs = self
            .chains
            .iter()
            .flat_map(|chain| chain.upgrades().map(|at| [chain.runs[at - 1], chain.runs[at]]));
        pairs.filter(|[a, b]| a.head.host == b.head.host).flat_map(setup_changes).collect()
    }

    /// The number of results whose method is not the same in all versions.
    pub fn method_changes(&self) -> usize {
        let results = self.versions.iter().flat_map(|version| &version.results);
        let by_id = results
            .filter(|it| !it.figures.is_empty())
            .map(|it| it.metric)
            .into_group_map_by(|it| &it.id);
        by_id.values().filter(|all| all.iter().any(|it| it.factor_to(all[0]).is_none())).count()
    }
}

fn unsteady_facts(runs: &[&Record]) -> BTreeSet<String> {
    let by_gpu =
        runs.iter().into_group_map_by(|run| (&run.head.host, &run.head.device.pci_address));
    by_gpu
        .values()
        .flat_map(|runs| runs.windows(2))
        .flat_map(|it| setup_changes([it[0], it[1]]))
        .collect()
}

fn setup_changes([a, b]: [&Record; 2]) -> impl Iterator<Item = String> + use<> {
    differences(&a.head, &b.head).into_iter().map(|fact| fact.key).filter(|key| is_setup(key))
}

fn is_setup(key: &str) -> bool {
    SETUP.iter().any(|start| key.starts_with(start)) && !CARD_NAMES.contains(&key)
}
