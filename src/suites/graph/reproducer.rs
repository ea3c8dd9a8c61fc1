//! Fills in `reproducer.hip`.

use itertools::Itertools;

use super::limits::MAX_NODES;
use super::measure::{self, BURSTS, NEW_GRAPHS, ROUND_TRIPS, STAGES, STEP_WARM_UPS, WARM_UPS};
use super::shapes::{self, KERNEL_MICROS, PYFR};
use super::user;
use super::workload::{FILL_BYTE, Method};
use crate::bundle::Measurement;
use crate::harness::kernels::BASIC;
use crate::suites::reproducer::{Reproducer, number, text, wrapped};
use crate::topology::{Topology, Work};

pub fn reproducer(result: &Measurement) -> Option<Reproducer> {
    let reproducer = Reproducer::new(include_str!("reproducer.hip"))
        .with_kernels(BASIC)
        .with("warm_ups", WARM_UPS);
    let topologies: Vec<Topology> = match result.name.as_str() {
        "empty_kernels" => {
            let samples = measure::stream_samples(number(result, "streams")?);
            return Some(reproducer.with("launches", samples));
        }
        "rk4_launch" => PYFR.into_iter().filter_map(shapes::pyfr).collect(),
        "process_first_launch" => vec![shapes::pyfr(PYFR[0])?],
        "shape" => {
            let nodes = number(result, "nodes").filter(|&nodes| nodes <= MAX_NODES)?;
            vec![shapes::shape(text(result, "shape")?, nodes)?]
        }
        "instantiate" | "first_launch" | "warm_first_launch" | "launch_call" | "device_time"
        | "round_trip" | "traced_launch" => match user::stored(result) {
            Some(graph) => vec![user::launchable(&graph.topology)],
            None => vec![shapes::pyfr(text(result, "graph")?)?],
        },
        _ => return None,
    };
    let method_name = text(result, "method").unwrap_or(Method::Graph.name());
    let method = Method::BOTH.into_iter().find(|method| method.name() == method_name)?;
    let launches = measure::launches(&topologies[0]);
    let reproducer = with_shapes(reproducer, &topologies)
        .with_flag("is_plain", method == Method::Stream)
        .with_flag("is_spinning", result.name != "shape")
        .with("kernel_micros", KERNEL_MICROS)
        .with("fill_byte", FILL_BYTE)
        .with("launches", launches)
        .with("new_graphs", NEW_GRAPHS.end())
        .with("burst", launches / BURSTS)
        .with("bursts", BURSTS)
        .with("round_trips", ROUND_TRIPS)
        .with("stages", STAGES)
        .with("step_warm_ups", STEP_WARM_UPS)
        .with("steps", measure::steps(method));
    Some(reproducer)
}

/// A table for each graph, and a flag for each type of node in them.
fn with_shapes(reproducer: Reproducer, topologies: &[Topology]) -> Reproducer {
    let works = || topologies.iter().flat_map(|topology| &topology.0).map(|node| node.work);
    let names = || works().map(work_name).unique();
    let table = |(index, topology): (usize, &Topology)| {
        let nodes = topology.0.iter().map(|node| {
            let bytes = node.work.bytes().map(|bytes| format!(", {bytes}")).unwrap_or_default();
            format!("{{{}, \"{}\"{bytes}}}", work_name(node.work), node.after.iter().join(" "))
        });
        format!("const Node shape_{index}[] = {{\n    {}\n}};", wrapped(nodes, 4))
    };
    let workloads = (0..topologies.len()).map(|index| format!("prepare(shape_{index})"));
    names()
        .fold(reproducer, |reproducer, name| reproducer.with_flag(name, true))
        .with_flag("has_buffers", works().any(|work| work.bytes().is_some()))
        .with("works", names().join(", "))
        .with("shapes", topologies.iter().enumerate().map(table).join("\n"))
        .with("workloads", workloads.format(", "))
}

fn work_name(work: Work) -> &'static str {
    match work {
        Work::Kernel => "Kernel",
        Work::Copy(_) => "Copy",
        Work::PitchedCopy(_) => "Copy3D",
        Work::Upload(_) => "Upload",
        Work::Download(_) => "Download",
        Work::Fill(_) => "Memset",
        Work::Empty | Work::Replaced(_) => "Empty",
    }
}
