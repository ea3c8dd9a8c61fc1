//! Reads the shape of a graph from a dump of `hipGraphDebugDotPrint` or `cudaGraphDebugDotPrint`.

mod dot;
mod label;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use itertools::Itertools;

use self::dot::Dot;
use self::label::Meaning;
use super::limits::ensure_within_limits;
use crate::topology::{Replaced, Topology, Work};

const MAX_NESTING: usize = 64;

/// The nodes keep the order of their creation as far as their edges allow, because a runtime schedules by it.
/// A child graph's nodes take the place of the node that launches it.
pub fn parse(text: &str) -> Result<Topology> {
    // With the flags for kernel parameters or attributes, HIP leaves the style of a kernel unclosed.
    let text = text.replace("\r\n", "\n").replace("style=\"bold\nshape=", "style=\"bold\" shape=");
    let dot = dot::parse(&text)?;
    ensure!(!dot.nodes.is_empty(), "the graph has no nodes");
    let dump = Dump::new(&dot)?;
    ensure!(dump.graphs.contains_key(&None), "its child graphs launch each other in a cycle");
    let mut builder = Builder { dump: &dump, topology: Topology::default(), edges: 0 };
    builder.add_graph(&mut vec![None], &[])?;
    Ok(builder.topology)
}

/// The name of a child graph or of a conditional node's body. `None` is the top graph.
type GraphName<'a> = Option<&'a str>;

/// Its nodes have the indices that they have in the [`Dot`].
struct Dump<'a> {
    meanings: Vec<Meaning>,
    predecessors: Vec<Vec<usize>>,
    /// The nodes of each graph, each after those that it waits for.
    graphs: HashMap<GraphName<'a>, Vec<usize>>,
}

impl<'a> Dump<'a> {
    fn new(dot: &Dot<'a>) -> Result<Self> {
        let meanings: Vec<Meaning> =
            dot.nodes.iter().map(|(name, &node)| label::meaning(name, node)).collect();
        let inner_graphs: HashSet<&str> = meanings
            .iter()
            .flat_map(|meaning| match meaning {
                Meaning::Work(_) => &[],
                Meaning::Child(name) => std::slice::from_ref(name),
                Meaning::Conditional(names) => names,
            })
            .map(String::as_str)
            .collect();
        let mut graph_of = Vec::new();
        for (name, attributes) in &dot.nodes {
            let graph = label::graph_of(name);
            ensure!(
                !attributes.label.is_empty() || graph.is_none(),
                "an edge names the node {}, which the dump does not describe",
                quoted(name)
            );
            graph_of.push(graph.filter(|graph| inner_graphs.contains(graph)));
        }
        let mut predecessors = vec![Vec::new(); dot.nodes.len()];
        for &(from, to) in &dot.edges {
            ensure!(
                graph_of[from] == graph_of[to],
                "the edge {} joins two different graphs",
                path(dot, &[from, to])
            );
            predecessors[to].push(from);
        }
        let graphs = sorted(dot, &predecessors)?.into_iter().into_group_map_by(|&n| graph_of[n]);
        Ok(Self { meanings, predecessors, graphs })
    }
}

/// Kahn's topological sort, which takes the earliest node that is ready. A runtime numbers its nodes
/// as they are created, and may list them in another order.
fn sorted(dot: &Dot, predecessors: &[Vec<usize>]) -> Result<Vec<usize>> {
    let successors = dot.edges.iter().copied().into_group_map();
    let mut waits: Vec<usize> = predecessors.iter().map(Vec::len).collect();
    let numbers: Vec<_> = dot.nodes.keys().map(|name| label::number_of(name)).collect();
    let earliest_first = |node: usize| Reverse((numbers[node], node));
    let mut ready: BinaryHeap<_> =
        waits.iter().positions(|&count| count == 0).map(earliest_first).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for &next in successors.get(&node).into_iter().flatten() {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then_some(earliest_first(next)));
        }
    }
    match waits.iter().position(|&count| count > 0) {
        None => Ok(order),
        Some(node) => {
            bail!("the graph has a cycle: {}", path(dot, &cycle(node, predecessors, &waits)))
        }
    }
}

/// A node that still waits has a predecessor that does too, so a walk back from it ends in a cycle.
fn cycle(mut node: usize, predecessors: &[Vec<usize>], waits: &[usize]) -> Vec<usize> {
    let mut walk = IndexSet::new();
    while walk.insert(node) {
        node = predecessors[node].iter().copied().find(|&other| waits[other] > 0).unwrap_or(node);
    }
    let mut cycle: Vec<usize> = walk.into_iter().skip_while(|&other| other != node).collect();
    cycle.push(node);
    cycle.reverse();
    cycle
}

/// `"a" -> "b"`, cut short if it is long.
fn path(dot: &Dot, nodes: &[usize]) -> String {
    const SHOWN: usize = 6;
    let names = nodes.iter().take(SHOWN).filter_map(|&node| dot.nodes.get_index(node));
    let rest = (nodes.len() > SHOWN).then(|| "...".into());
    names.map(|(name, _)| quoted(name)).chain(rest).join(" -> ")
}

fn quoted(name: &str) -> String {
    format!("{:?}", name.chars().take(60).collect::<String>())
}

struct Builder<'a> {
    dump: &'a Dump<'a>,
    topology: Topology,
    edges: usize,
}

impl<'a> Builder<'a> {
    /// Adds the last graph of `nesting`, whose first nodes wait for `entry`. Returns the nodes that
    /// end it.
    fn add_graph(
        &mut self,
        nesting: &mut Vec<GraphName<'a>>,
        entry: &[usize],
    ) -> Result<Vec<usize>> {
        let Dump { meanings, predecessors, graphs } = self.dump;
        let Some(nodes) = nesting.last().and_then(|name| graphs.get(name)) else {
            return Ok(entry.to_vec());
        };
        let mut added = HashMap::new();
        for &node in nodes {
            let mut after: Vec<usize> =
                predecessors[node].iter().map(|n| added[n]).sorted().collect();
            if after.is_empty() {
                after = entry.to_vec();
            }
            let work = match &meanings[node] {
                Meaning::Work(work) => *work,
                Meaning::Conditional(_) => Work::Replaced(Replaced::Conditional),
                Meaning::Child(name) => {
                    after = self.add_child(nesting, name, &after)?;
                    Work::Replaced(Replaced::ChildGraph)
                }
            };
            self.edges += after.len();
            added.insert(node, self.topology.add(work, &after));
            ensure_within_limits(self.topology.0.len(), self.edges)?;
        }
        let awaited: HashSet<&usize> = nodes.iter().flat_map(|&node| &predecessors[node]).collect();
        Ok(nodes.iter().filter(|node| !awaited.contains(node)).map(|node| added[node]).collect())
    }

    fn add_child(
        &mut self,
        nesting: &mut Vec<GraphName<'a>>,
        name: &'a str,
        entry: &[usize],
    ) -> Result<Vec<usize>> {
        ensure!(
            !nesting.contains(&Some(name)),
            "the child graph {name} launches itself in a cycle"
        );
        ensure!(nesting.len() <= MAX_NESTING, "its child graphs are over {MAX_NESTING} deep");
        nesting.push(Some(name));
        let ends = self.add_graph(nesting, entry);
        nesting.pop();
        ends
    }
}
