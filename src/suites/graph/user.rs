//! A user's own graph: how it is read and named, and what stands in for its work.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::limits::MAX_DUMP_BYTES;
use super::shapes::KERNEL_MICROS;
use super::{dump, notation};
use crate::bundle::{Measurement, decode};
use crate::topology::{NamedGraph, Replaced, Topology, Work};
use crate::units::{KIB, MIB, size};
use crate::wording::label;

/// For a copy or a memset whose size the dump does not give.
const ASSUMED_BYTES: usize = 4 * KIB;
/// Each copy and memset has buffers of its own, so they are cut to fit these two limits.
const MAX_NODE_BYTES: usize = 4 * MIB;
const MAX_GRAPH_BYTES: usize = 256 * MIB;

/// The graphs of these dumps, each once.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<NamedGraph>> {
    let graphs = paths.iter().map(|path| {
        read(path).with_context(|| format!("cannot measure the graph of {}", path.display()))
    });
    graphs.process_results(|graphs| graphs.unique_by(|graph| graph.name.clone()).collect())
}

fn read(path: &Path) -> Result<NamedGraph> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_DUMP_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_DUMP_BYTES,
        "it is over the limit of {}",
        size(MAX_DUMP_BYTES as f64)
    );
    let topology = dump::parse(&decode(&bytes))?;
    Ok(NamedGraph { name: name(path, &topology), topology })
}

/// `decode-3fa2c1d09b7e`: the file's name, and a hash that sets different shapes apart.
fn name(path: &Path, topology: &Topology) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '-';
    let stem: String = stem.chars().take(32).map(|c| if is_plain(c) { c } else { '_' }).collect();
    let hash = Sha256::digest(notation::write(topology));
    format!("{stem}-{:02x}", hash[..6].iter().format(""))
}

/// The user's graph that a result was measured on.
pub fn stored(result: &Measurement) -> Option<NamedGraph> {
    let topology = notation::read(result.shape.as_deref()?).ok()?;
    Some(NamedGraph { name: result.params.get("graph")?.to_string(), topology })
}

/// Each graph of the user that one of these results was measured on.
pub fn all_stored(results: &[Measurement]) -> Vec<NamedGraph> {
    let shaped = results.iter().filter(|result| result.shape.is_some());
    shaped.unique_by(|result| result.params.get("graph")).filter_map(stored).collect()
}

/// The graphs as words of a command line, for a Slurm node that may not see the files.
pub fn to_arguments(graphs: &[NamedGraph]) -> Vec<String> {
    // Linux allows an argument 128 KiB.
    const PART: usize = 64 * KIB;
    let entry =
        |graph: &NamedGraph| format!("{}={};", graph.name, notation::write(&graph.topology));
    let text: String = graphs.iter().map(entry).collect();
    text.chars().chunks(PART).into_iter().map(String::from_iter).collect()
}

pub fn from_arguments(parts: &[String]) -> Result<Vec<NamedGraph>> {
    let graph = |entry: &str| {
        let (name, shape) = entry.split_once('=').context("a graph came without its name")?;
        Ok(NamedGraph { name: name.into(), topology: notation::read(shape)? })
    };
    parts.concat().split_terminator(';').map(graph).collect()
}

/// The graph as it is launched, in which every copy and memset has a size that can be allocated.
pub fn launchable(topology: &Topology) -> Topology {
    let limit = byte_limit(topology);
    let mut launchable = topology.clone();
    for bytes in launchable.0.iter_mut().filter_map(|node| node.work.bytes_mut()) {
        *bytes = if *bytes == 0 { ASSUMED_BYTES } else { limit.min(*bytes) };
    }
    launchable
}

fn byte_limit(topology: &Topology) -> usize {
    let sized_nodes = topology.0.iter().filter_map(|node| node.work.bytes()).count();
    (MAX_GRAPH_BYTES / sized_nodes.next_power_of_two()).min(MAX_NODE_BYTES)
}

/// Sentences on the graph's size, and on all that is launched in place of the application's work.
pub fn description(NamedGraph { name, topology }: &NamedGraph) -> String {
    let edges = topology.0.iter().map(|node| node.after.len()).sum();
    let text = format!(
        "The graph {name} has {} and {}.",
        label::count(topology.0.len(), "node"),
        label::count(edges, "edge")
    );
    match stand_ins(topology).join("; ") {
        stand_ins if stand_ins.is_empty() => text,
        stand_ins => format!("{text} Stand-ins: {stand_ins}."),
    }
}

fn stand_ins(topology: &Topology) -> Vec<String> {
    let counted = |noun: &str, is_wanted: &dyn Fn(Work) -> bool| {
        let count = topology.0.iter().filter(|node| is_wanted(node.work)).count();
        (count > 0).then(|| label::count(count, noun))
    };
    let limit = byte_limit(topology);
    let kernels = counted("kernel", &|work| work == Work::Kernel)
        .map(|kernels| format!("a spin of {KERNEL_MICROS} µs for {kernels}"));
    let assumed = counted("size", &|work| work.bytes() == Some(0)).map(|sizes| {
        format!("{} for {sizes} that the dump does not give", size(ASSUMED_BYTES as f64))
    });
    let cut = counted("larger size", &|work| work.bytes() > Some(limit))
        .map(|sizes| format!("{} for {sizes}", size(limit as f64)));
    let replaced = REPLACEMENTS.map(|(replaced, noun, stand_in)| {
        let nodes = counted(noun, &|work| work == Work::Replaced(replaced))?;
        Some(format!("{stand_in} for {nodes}"))
    });
    [kernels, assumed, cut].into_iter().chain(replaced).flatten().collect()
}

/// Each type of node that is not launched as it is: what it is called, and what takes its place.
const REPLACEMENTS: [(Replaced, &str, &str); 7] = [
    (Replaced::Host, "host node", "an empty node"),
    (Replaced::Event, "event node", "an empty node"),
    (Replaced::Allocation, "allocation or free node", "an empty node"),
    (Replaced::Disabled, "disabled node", "an empty node"),
    (Replaced::ChildGraph, "child graph", "the inner nodes and an empty node"),
    (Replaced::Conditional, "conditional node", "an empty node with no body"),
    (Replaced::Other, "other node", "an empty node"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_graph_reaches_a_node_in_arguments_that_linux_allows() {
        let mut topology = Topology::default();
        topology.fan_out(5, &[]);
        for _ in 5..10_000 {
            topology.add(Work::Download(123_456_789), &[0, 1, 2, 3, 4]);
        }
        let graphs =
            vec![NamedGraph { name: name(Path::new("a=b;c.dot"), &topology), topology }; 2];
        let parts = to_arguments(&graphs);
        assert!(parts.iter().all(|part| part.len() < 128 * KIB));
        assert_eq!(from_arguments(&parts).unwrap(), graphs);
    }

    #[test]
    fn the_buffers_of_any_graph_fit_the_limit() {
        let mut topology = Topology::default();
        topology.chain(&[Work::Copy(usize::MAX); 10_000]);
        let sizes = launchable(&topology).0.into_iter().filter_map(|node| node.work.bytes());
        assert_eq!(sizes.sum::<usize>(), 10_000 * 16 * KIB);
    }
}
