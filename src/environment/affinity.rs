//! Chooses the processors that a worker runs on.
//!
//! Linux allocates memory on the NUMA node of the thread that touches it, and a buffer on the far
//! socket can cost a third of the link's bandwidth. A runtime thread that is scheduled on the
//! processor that serves the GPU's interrupt tends to stay there, and can take twice as long.

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::system::{entries, name};
use super::{Card, Facts, System, Vendor, known};

type Cpus = BTreeSet<usize>;

/// The most threads that a case runs. Each should have a processor.
const THREADS: usize = 8;

const LIST_KEY: &str = "reading.processors";
const COUNT_KEY: &str = "reading.processor_count";

#[derive(Debug, PartialEq)]
pub enum Placement {
    /// There is one node, or the GPU's is unknown.
    Anywhere,
    /// The process is free to move, so it goes to these processors of the GPU's node.
    Move(Cpus),
    /// The user has pinned it, and it stays.
    Pinned { is_far: bool },
}

/// Reads a list such as `0-15,64-79`. Processors that an affinity mask cannot hold are left out.
fn parse_cpu_list(list: &str) -> Cpus {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<usize>().ok()?..=last.parse::<usize>().ok()?.min(CpuSet::MAX_CPU - 1))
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
        let is_off = if quiet.len() >= THREADS {
            quiet == now || move_to(&quiet)
        } else {
            // With so few processors, `confine_threads` leaves ROCr's threads free to run anywhere.
            quiet == now && card.is_some_and(|card| card.vendor != Vendor::Amd)
        };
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
pub fn apply(system: &System, card: Option<&Card>) -> Facts {
    let placed = place(system, card, |chosen| {
        let mut set = CpuSet::new();
        chosen.iter().for_each(|&cpu| set.set(cpu));
        sched_setaffinity(None, &set).is_ok()
    });
    let count = thread::available_parallelism().ok().map(|count| count.to_string());
    known([("cpu.affinity", placed), (LIST_KEY, allowed(system)), (COUNT_KEY, count)])
}

/// Gives every thread of the process this thread's affinity. ROCr, the runtime below HIP, lets its
/// helper threads run on all processors. It does so that they do not compete with a process that is
/// pinned to a few, so they are left alone in that case.
pub fn confine_threads() {
    if let Some(own) = sched_getaffinity(None).ok().filter(|own| own.count() as usize >= THREADS) {
        set_affinity_of_all_threads(&own);
    }
}

fn set_affinity_of_all_threads(cpus: &CpuSet) {
    let tasks = entries(Path::new("/proc/self/task"));
    for thread in tasks.iter().filter_map(|task| Pid::from_raw(name(task).parse().ok()?)) {
        // The thread may have ended since it was listed.
        let _ = sched_setaffinity(Some(thread), cpus);
    }
}

/// Moves the calling thread from one of its processors to the next.
pub struct Rotation {
    allowed: Option<CpuSet>,
    cpus: Vec<usize>,
}

impl Rotation {
    /// Of a chip with cores of two kinds, it visits only the fast ones, if it may use any.
    pub fn new() -> Self {
        let allowed = sched_getaffinity(None).ok();
        let is_allowed = |cpu: &usize| allowed.is_some_and(|allowed| allowed.is_set(*cpu));
        let cpus: Cpus = (0..CpuSet::MAX_CPU).filter(is_allowed).collect();
        Self { allowed, cpus: of_fastest_kind(&System::current(), cpus).into_iter().collect() }
    }

    pub fn count(&self) -> usize {
        self.cpus.len().max(1)
    }

    /// The thread gets its whole affinity back at once, for the threads that it starts. Linux leaves a
    /// running thread where it is.
    pub fn move_on(&self) -> bool {
        let here = sched_getcpu();
        let next = self.cpus.iter().find(|&&cpu| cpu > here).or(self.cpus.first());
        let Some((&next, allowed)) = next.filter(|&&next| next != here).zip(self.allowed) else {
            return false;
        };
        let mut only = CpuSet::new();
        only.set(next);
        sched_setaffinity(None, &only).is_ok() && sched_setaffinity(None, &allowed).is_ok()
    }
}

/// Linux lists the performance cores of Intel's hybrid chips.
pub(super) fn of_fastest_kind(system: &System, cpus: Cpus) -> Cpus {
    let fast = system.read("sys/devices/cpu_core/cpus").map(|list| &parse_cpu_list(&list) & &cpus);
    fast.filter(|fast| !fast.is_empty()).unwrap_or(cpus)
}

/// How many processors the workers of a stored run could use. A bundle without the count, which
/// also respects a container's quota, has only the list.
pub fn recorded_processor_count(facts: &Facts) -> Option<usize> {
    match facts.get(COUNT_KEY) {
        Some(count) => count.parse().ok(),
        None => Some(parse_cpu_list(facts.get(LIST_KEY)?).len()).filter(|&count| count > 0),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_thread_that_chose_its_own_processors_is_brought_back() {
        let own = sched_getaffinity(None).unwrap();
        let mut one = CpuSet::new();
        one.set((0..CpuSet::MAX_CPU).find(|&cpu| own.is_set(cpu)).unwrap());
        let barrier = Barrier::new(2);
        thread::scope(|scope| {
            let helper = scope.spawn(|| {
                sched_setaffinity(None, &one).unwrap();
                barrier.wait();
                barrier.wait();
                sched_getaffinity(None).unwrap()
            });
            barrier.wait();
            set_affinity_of_all_threads(&own);
            barrier.wait();
            assert_eq!(helper.join().unwrap(), own);
        });
    }

    #[test]
    fn a_stored_list_cannot_claim_billions_of_processors() {
        let facts = Facts::from([(LIST_KEY.into(), "0-99999999999".into())]);
        assert_eq!(recorded_processor_count(&facts), Some(CpuSet::MAX_CPU));
    }
}
