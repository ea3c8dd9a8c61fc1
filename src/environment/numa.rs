//! Which processors a worker runs on. Memory follows them, and a buffer on the far socket can cost
//! a third of the link's bandwidth.

use std::collections::BTreeSet;

use rustix::thread::{CpuSet, sched_setaffinity};

use super::System;

type Cpus = BTreeSet<usize>;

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
fn cpus(list: &str) -> Cpus {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}

fn allowed(system: &System) -> Option<String> {
    system.field("proc/self/status", "Cpus_allowed_list")
}

pub fn placement(system: &System, node: Option<u32>) -> Placement {
    let read = |file: &str| system.read(&format!("sys/devices/system/{file}")).map(|l| cpus(&l));
    let (Some(allowed), Some(online)) = (allowed(system).map(|l| cpus(&l)), read("cpu/online"))
    else {
        return Placement::Anywhere;
    };
    let near = node.and_then(|node| read(&format!("node/node{node}/cpulist")));
    if !allowed.is_superset(&online) {
        return Placement::Pinned { is_far: near.is_some_and(|near| near.is_disjoint(&allowed)) };
    }
    near.filter(|near| !near.is_superset(&online)).map_or(Placement::Anywhere, Placement::Move)
}

/// Moves this thread, and those that it starts later, next to the GPU. Says where it now runs.
pub fn settle(system: &System, node: Option<u32>) -> Option<String> {
    match placement(system, node) {
        Placement::Anywhere => None,
        Placement::Pinned { is_far } => {
            let far = if is_far { ", far from the GPU" } else { "" };
            Some(format!("{}, as started{far}", allowed(system)?))
        }
        Placement::Move(near) => {
            let mut set = CpuSet::new();
            near.into_iter().filter(|&cpu| cpu < CpuSet::MAX_CPU).for_each(|cpu| set.set(cpu));
            sched_setaffinity(None, &set).ok()?;
            Some(format!("node {}, the GPU's", node?))
        }
    }
}
