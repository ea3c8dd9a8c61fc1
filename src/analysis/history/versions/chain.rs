//! Which runs are compared across versions, so that as little as possible differs but the version.

use itertools::Itertools;

use crate::analysis::group::group_by;
use crate::store::Record;

/// Runs of two versions or more, in order of version and then of time.
#[derive(Default)]
pub struct Chain<'a> {
    pub runs: Vec<&'a Record>,
    /// For each run, a position among the lineage's versions.
    pub versions: Vec<usize>,
}

impl<'a> Chain<'a> {
    /// Each of its versions, with the runs of that.
    pub fn by_version(&self) -> impl Iterator<Item = (usize, &[&'a Record])> {
        let lengths = self.versions.iter().dedup_with_count();
        lengths.scan(&self.runs[..], |rest, (count, &version)| {
            Some((version, rest.split_off(..count)?))
        })
    }

    /// The positions of the runs that are the first of a later version.
    pub fn upgrades(&self) -> impl Iterator<Item = usize> + Clone {
        (1..self.runs.len()).filter(|&at| self.versions[at] != self.versions[at - 1])
    }

    pub fn hosts(&self) -> impl Iterator<Item = Option<&'a str>> {
        self.runs.iter().map(|run| run.head.host.as_deref())
    }
}

/// GPUs differ by more than versions do, so each is compared with itself, and so is an experiment
/// whose variants are versions. Only neighbouring versions that nothing connects are compared
/// across GPUs. `versions` holds the runs of each version, oldest first.
pub fn chains<'a>(versions: &[&[&'a Record]]) -> Vec<Chain<'a>> {
    let all = versions
        .iter()
        .enumerate()
        .flat_map(|(version, runs)| runs.iter().map(move |&it| (version, it)));
    let experiment = |run: &'a Record| Some(&run.head.experiment.as_ref()?.id);
    let variants = all.clone().filter_map(|(_, run)| experiment(run)).counts();
    let source = |run: &'a Record| {
        (
            &run.head.host,
            &run.head.device.pci_address,
            experiment(run).filter(|id| variants[id] > 1),
        )
    };
    let groups = group_by(all, |&(_, run)| source(run)).into_iter();
    let chains = groups.map(|(_, runs)| {
        let (versions, runs) = runs.into_iter().unzip();
        Chain { runs, versions }
    });
    let mut chains = chains.filter(|chain| chain.upgrades().next().is_some()).collect_vec();

    let is_compared = |version| chains.iter().any(|chain| chain.versions.contains(&version));
    let is_spanned = |later| {
        chains.iter().any(|it| it.versions[0] < later && later <= it.versions[it.runs.len() - 1])
    };
    let is_gap =
        |&later: &usize| !(is_compared(later - 1) && is_compared(later) && is_spanned(later));
    let gaps = (1..versions.len()).filter(is_gap).collect_vec();
    for gaps in gaps.chunk_by(|a, b| a + 1 == *b) {
        let mut bridge = Chain::default();
        for (version, runs) in versions.iter().enumerate().skip(gaps[0] - 1).take(gaps.len() + 1) {
            let own = runs.iter().filter(|run| source(run) == source(runs[runs.len() - 1]));
            bridge.runs.extend(own);
            bridge.versions.resize(bridge.runs.len(), version);
        }
        chains.push(bridge);
    }
    chains
}
