//! Chooses the processors that a worker runs on.
//!
//! Linux allocates memory on the NUMA node of the thread that touches it, and a buffer on the far
//! socket can cost a third of the link's bandwidth. A runtime thread that is scheduled on the
//! processor that serves the GPU's interrupt tends to stay there, and can take twice as long.

use std::collections::BTreeSet;

use rustix::thread::{CpuSet, sched_setaffinity};

use super::{Card, Facts, System, known};

type Cpus = BTreeSet<usize>;

/// The most threads that a case runs. Each should have a processor.
const THREADS: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Placement {
    /// There is one node, or the GPU's is unknown.
    Anywhere,
    /// The process is free to move, so it goes to these processors of the GPU's node.
    Move(Cpus),
    /// The user has pinned it, and it stays.
    Pinned { is_far: bool },
}

/// Reads a list such as `0-15,64-79`.
fn parse_cpu_list(list: &str) -> Cpus {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}

fn allowed(system: &System) -> Option<String> {
    system.field("proc/self/status", "Cpus_allowed_list")
}

fn processors(system: &System, file: &str) -> Option<Cpus> {
    system.read(&format!("sys/devices/system/{file}")).map(|list| parse_cpu_list(&list))
}

pub fn placement(system: &System, node: Option<u32>) -> Placement {
    let read = |file: &str| processors(system, file);
    let (Some(allowed), Some(online)) =
        (allowed(system).map(|l| parse_cpu_list(&l)), read("cpu/online"))
    else {
        return Placement::Anywhere;
    };
    let near = node.and_then(|node| read(&format!("node/node{node}/cpulist")));
    if !allowed.is_superset(&online) {
        return Placement::Pinned { is_far: near.is_some_and(|near| near.is_disjoint(&allowed)) };
    }
    near.filter(|near| !near.is_superset(&online)).map_or(Placement::Anywhere, Placement::Move)
}

/// Calls `move_to` if the worker has to move, and describes the resulting placement.
pub(super) fn place(
    system: &System,
    card: Option<&Card>,
    mut move_to: impl FnMut(&Cpus) -> bool,
) -> Option<String> {
    let started_on = allowed(system)?;
    let node = card.and_then(Card::numa_node);
    let mut now = parse_cpu_list(&started_on);
    let mut description = Vec::new();
    match placement(system, node) {
        Placement::Pinned { is_far } => {
            let far = if is_far { ", far from the GPU" } else { "" };
            description.push(format!("{started_on}, as started{far}"));
        }
        Placement::Move(near) if move_to(&near) => {
            now = near;
            description.push(format!("node {}, the GPU's", node?));
        }
        // The mask of an unpinned process also lists processors that are not online.
        _ => now = processors(system, "cpu/online").unwrap_or(now),
    }
    if let Some(interrupted) = card.and_then(|card| interrupt_cpus(system, card)) {
        let quiet = &now - &interrupted;
        let is_off = quiet == now || quiet.len() >= THREADS && move_to(&quiet);
        description
            .push(format!("{} the GPU's interrupt", if is_off { "off" } else { "exposed to" }));
    }
    (!description.is_empty()).then(|| description.join("; "))
}

/// The processors to which the kernel really sends the GPU's interrupt.
fn interrupt_cpus(system: &System, card: &Card) -> Option<Cpus> {
    let list = system.read(&format!("proc/irq/{}/effective_affinity_list", card.interrupt()?))?;
    Some(parse_cpu_list(&list))
}

/// Sets the affinity of this thread, which later threads inherit, and returns it as facts. The list
/// of processors is a `reading.` fact, because the interrupt may move after each boot.
pub fn settle(system: &System, card: Option<&Card>) -> Facts {
    let placed = place(system, card, |chosen| {
        let mut set = CpuSet::new();
        chosen.iter().filter(|&&cpu| cpu < CpuSet::MAX_CPU).for_each(|&cpu| set.set(cpu));
        sched_setaffinity(None, &set).is_ok()
    });
    known([("cpu.affinity", placed), ("reading.processors", allowed(system))])
}
