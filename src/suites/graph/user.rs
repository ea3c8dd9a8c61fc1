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
use crate::analysis::label;
use crate::bundle::Measurement;
use crate::topology::{NamedGraph, Replaced, Topology, Work};
use crate::units::{KIB, MIB, size};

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
    let topology = dump::parse(&encoding_rs::UTF_8.decode(&bytes).0)?;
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
    let count =
        |wanted: &dyn Fn(Work) -> bool| topology.0.iter().filter(|n| wanted(n.work)).count();
    let limit = byte_limit(topology);
    let mut stand_ins = vec![
        (
            count(&|work| work == Work::Kernel),
            "kernel",
            format!("a kernel that spins for {KERNEL_MICROS} µs"),
        ),
        (
            count(&|work| work.bytes() == Some(0)),
            "node",
            format!("{} where the dump gives no size,", size(ASSUMED_BYTES as f64)),
        ),
        (
            count(&|work| work.bytes().is_some_and(|bytes| bytes > limit)),
            "node",
            format!("{} in place of a larger size,", size(limit as f64)),
        ),
    ];
    for (replaced, noun, stand_in) in REPLACEMENTS {
        stand_ins.push((count(&|work| work == Work::Replaced(replaced)), noun, stand_in.into()));
    }
    let stand_ins = (stand_ins.into_iter().filter(|&(count, ..)| count > 0))
        .map(|(count, noun, stand_in)| format!("{stand_in} for {}", label::count(count, noun)))
        .join("; ");

    let edges = topology.0.iter().map(|node| node.after.len()).sum();
    let mut text = format!(
        "The graph {name} has {} and {}.",
        label::count(topology.0.len(), "node"),
        label::count(edges, "edge")
    );
    if !stand_ins.is_empty() {
        text += &format!(" Stand-ins: {stand_ins}.");
    }
    if count(&|work| work.bytes().is_some()) > 0 {
        text += " Each copy and memset has buffers of its own, pinned if they are on the host.";
    }
    text
}

/// Each type of node that is not launched as it is: what it is called, and what takes its place.
const REPLACEMENTS: [(Replaced, &str, &str); 7] = [
    (Replaced::Host, "host node", "an empty node"),
    (Replaced::Event, "event node", "an empty node"),
    (Replaced::Allocation, "allocation or free node", "an empty node"),
    (Replaced::Disabled, "disabled node", "an empty node"),
    (Replaced::ChildGraph, "child graph", "the nodes inside and then an empty node"),
    (Replaced::Conditional, "conditional node", "an empty node with no body"),
    (Replaced::Other, "other node", "an empty node"),
];
