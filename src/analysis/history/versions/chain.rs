//! Which runs are compared across versions, so that as little as possible differs but the version.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::analysis::group::group_by;
use crate::bundle::facts::compared_facts;
use crate::store::Record;

/// The starts of the facts that could change a figure and are no part of a runtime.
const SETUP: [&str; 7] = ["env.", "os.", "cpu.", "driver.", "link.", "gpu.", "run."];
/// Facts that only say which card of a model this is.
pub const CARD_NAMES: [&str; 2] = ["gpu.serial", "gpu.uuid"];

/// The runs of one version on one host, with the same kernel, driver, variables and so on.
#[derive(Clone)]
pub struct Sample<'a> {
    /// A position among the lineage's versions.
    pub version: usize,
    /// Oldest first.
    pub runs: Vec<&'a Record>,
    pub setup: BTreeMap<String, String>,
}

/// Samples of two versions or more, the oldest version first.
pub type Chain<'a> = Vec<Sample<'a>>;

pub fn is_setup(key: &str) -> bool {
    SETUP.iter().any(|start| key.starts_with(start)) && !CARD_NAMES.contains(&key)
}

impl<'a> Sample<'a> {
    /// The samples of one version, in the order of their first runs.
    pub fn all(version: usize, runs: &[&'a Record]) -> Vec<Self> {
        let key = |run: &&'a Record| {
            let mut setup = compared_facts(&run.head);
            setup.retain(|key, _| is_setup(key));
            (&run.head.host, setup)
        };
        let groups = group_by(runs.iter().copied(), key).into_iter();
        groups.map(|((_, setup), runs)| Self { version, runs, setup }).collect()
    }

    pub fn host(&self) -> Option<&'a str> {
        self.runs[0].head.host.as_deref()
    }

    fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.runs[0], other.runs[0])
    }
}

/// Hosts differ by more than versions do, so each host is compared with itself. Only neighbouring
/// versions that no host connects are compared across hosts.
///
/// `versions` holds the samples of each version.
pub fn chains<'a>(versions: &[Vec<Sample<'a>>]) -> Vec<Chain<'a>> {
    let mut chains = Vec::new();
    for (_, samples) in group_by(versions.iter().flatten(), |sample| sample.host()) {
        let by_version = samples.chunk_by(|a, b| a.version == b.version);
        chains.extend(join(by_version.tuple_windows()));
    }
    let is_compared = |version| chains.iter().flatten().any(|sample| sample.version == version);
    let is_spanned = |later| {
        chains
            .iter()
            .any(|chain| chain[0].version < later && later <= chain[chain.len() - 1].version)
    };
    let is_gap =
        |&later: &usize| !(is_compared(later - 1) && is_compared(later) && is_spanned(later));
    let samples = versions.iter().map(|samples| samples.iter().collect_vec()).collect_vec();
    let gaps = (1..versions.len()).filter(is_gap);
    let bridges = join(gaps.map(|later| (&samples[later - 1][..], &samples[later][..])));
    chains.extend(bridges);
    chains
}

/// Links each pair of versions by a setup that both have, or else by the last setup of the earlier
/// and the first of the later. A chain goes on for as long as the links share their ends.
fn join<'a: 'b, 'b>(
    pairs: impl Iterator<Item = (&'b [&'b Sample<'a>], &'b [&'b Sample<'a>])>,
) -> Vec<Chain<'a>> {
    let mut chains: Vec<Chain> = Vec::new();
    for (earlier, later) in pairs {
        let continues = |sample: &Sample| {
            chains.last().and_then(|chain| chain.last()).is_some_and(|end| end.is(sample))
        };
        let links =
            earlier.iter().filter_map(|a| Some((a, later.iter().find(|b| a.setup == b.setup)?)));
        let link = links.max_by_key(|(a, _)| continues(a));
        let (&from, &to) = link.unwrap_or((&earlier[earlier.len() - 1], &later[0]));
        match (continues(from), chains.last_mut()) {
            (true, Some(chain)) => chain.push(to.clone()),
            _ => chains.push(vec![from.clone(), to.clone()]),
        }
    }
    chains
}
