//! The built-in graphs.

use crate::topology::{Topology, Work};

/// The graphs that PyFR launches in each stage of a step of its Couette flow (ROCM-25757).
pub const PYFR: [&str; 3] = ["graph_3", "graph_5", "graph_7"];
/// How long PyFR's kernels take.
pub const KERNEL_MICROS: f64 = 4.0;
/// Plain shapes, each of any number of nodes.
pub const SHAPES: [&str; 3] = ["chain", "independent", "fan_out"];

/// One of [`PYFR`].
pub fn pyfr(name: &str) -> Option<Topology> {
    let mut graph = Topology::default();
    match name {
        "graph_3" => {
            let tails = [(); 2].map(|()| graph.chain(&[Work::Kernel; 3]));
            let middle = [(); 6].map(|()| graph.add(Work::Kernel, &tails));
            let joins = [&middle[..3], &middle[3..]].map(|half| graph.add(Work::Empty, half));
            graph.fan_out(3, &joins);
        }
        "graph_5" => {
            graph.chain(&[Work::Kernel; 2]);
            graph.chain(&[Work::Kernel; 2]);
        }
        "graph_7" => {
            let tails =
                [18_432, 24_576].map(|n| graph.chain(&[Work::Kernel, Work::PitchedCopy(n)]));
            graph.fan_out(3, &tails);
        }
        _ => return None,
    }
    Some(graph)
}

/// One of [`SHAPES`], of at least one kernel.
pub fn shape(name: &str, nodes: usize) -> Option<Topology> {
    let mut graph = Topology::default();
    match name {
        "chain" => drop(graph.chain(&vec![Work::Kernel; nodes])),
        "independent" => graph.fan_out(nodes, &[]),
        "fan_out" => {
            let root = graph.add(Work::Kernel, &[]);
            graph.fan_out(nodes - 1, &[root]);
        }
        _ => return None,
    }
    Some(graph)
}
