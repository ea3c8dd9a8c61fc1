//! Series that have stopped running, and GPUs that are missing from their hosts.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;

use super::model::{Evidence, Occurrence};
use crate::analysis::history::Series;
use crate::bundle::{Bundle, Device};
use crate::stats::thresholds::{
    DEFAULT_ALLOWANCE, GAPS_ALLOWED, LONGEST_SWEEP, RECENT_GAPS, SHORTEST_ALLOWANCE, SHORTEST_GAP,
};

/// When a series is overdue.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub now: DateTime<Utc>,
    /// Without it, a series is overdue once it has missed several of its usual runs.
    pub max_age: Option<TimeDelta>,
}

/// `host` holds every series of one host.
pub fn find<'a>(host: &[&'a Series<'a>], deadline: Option<Deadline>) -> Vec<Occurrence<'a>> {
    let occurrence = |&series: &&'a Series<'a>| {
        let evidence = missing(series, host, deadline).or_else(|| overdue(series, deadline?))?;
        Some(Occurrence::of_gpu(series, evidence))
    };
    host.iter().filter_map(occurrence).collect()
}

/// The GPUs of a host that are not missing.
pub fn present<'a>(host: &[&Series<'a>], deadline: Option<Deadline>) -> Vec<&'a Device> {
    let gpus = host.iter().filter(|series| series.is_gpu());
    let present = gpus.filter(|gpu| missing(gpu, host, deadline).is_none());
    present.map(|gpu| &gpu.latest.head.device).unique_by(|gpu| &gpu.pci_address).collect()
}

/// Where full runs are the rule, quick ones do not make up for them.
fn overdue<'a>(series: &Series<'a>, deadline: Deadline) -> Option<Evidence<'a>> {
    let regular = series.regular_runs();
    let last = *regular.last()?;
    let times = regular.iter().rev().filter_map(|run| run.head.started);
    let gaps = times.tuple_windows().map(|(later, earlier)| later - earlier);
    let gaps = gaps.filter(|&gap| gap >= SHORTEST_GAP).take(RECENT_GAPS).sorted().collect_vec();
    let allowed = match (deadline.max_age, gaps.get(gaps.len() / 2)) {
        (Some(age), _) => age,
        // A program or a host's own speed is often measured once, with no thought of a schedule.
        _ if gaps.len() < 2 && !series.is_gpu() => return None,
        (None, Some(&usual)) => (usual * GAPS_ALLOWED).max(SHORTEST_ALLOWANCE),
        (None, None) => DEFAULT_ALLOWANCE,
    };
    let age = deadline.now - last.head.started?;
    (age > allowed).then_some(Evidence::Overdue { last, age })
}

fn missing<'a>(
    series: &Series<'a>,
    host: &[&Series<'a>],
    deadline: Option<Deadline>,
) -> Option<Evidence<'a>> {
    let last = &series.newest().head;
    let others = host.iter().filter(|other| series.is_gpu() && other.key.program.is_empty());
    let later = others.filter(|other| other.newest().head.started > last.started);
    let (gpus, bare): (Vec<&Series>, Vec<&Series>) = later.partition(|other| other.is_gpu());
    if bare.iter().any(|series| !series.newest().head.run.filtered) {
        return Some(Evidence::NoGpuFound);
    }
    // Another model in its place is no loss, but the same model with fewer units may be a fault.
    if let Some(successor) = gpus.iter().find(|it| it.key.pci_address == series.key.pci_address) {
        let [old, new] =
            [series, successor].map(|it| (&it.key.device.name, &it.key.device.partition));
        return (old == new).then_some(Evidence::Changed { now: successor.newest() });
    }
    let since = gpus.iter().map(|gpu| &gpu.newest().head);
    let since = since.filter(|run| is_other_command(run, last)).collect_vec();
    let is_overdue = || deadline.is_some_and(|deadline| overdue(series, deadline).is_some());
    let gpus_in_host = host.iter().filter(|series| series.is_gpu()).count();
    let is_missing = !since.is_empty() && (is_sweep(&since, last, gpus_in_host) || is_overdue());
    is_missing.then_some(Evidence::LeftOut)
}

/// Whether the runs `since` were meant to cover all GPUs of a host, and not to try a few again.
/// `last` is the last run of a GPU that is not among them.
fn is_sweep(since: &[&Bundle], last: &Bundle, gpus_in_host: usize) -> bool {
    let is_of_several = since.len() > 1 || since[0].run.invocation.is_some();
    let seen = |run: &Bundle| run.environment.get("gpu.count").cloned();
    let saw_all = seen(last).is_some() && since.iter().all(|run| seen(run) == seen(last));
    let is_of_most = since.len() * 2 >= gpus_in_host;
    if saw_all { is_of_several && is_of_most } else { is_of_several || is_of_most }
}

/// Whether `later` was made by another command than `earlier`.
fn is_other_command(later: &Bundle, earlier: &Bundle) -> bool {
    match (&later.run.invocation, &earlier.run.invocation) {
        (Some(a), Some(b)) => a != b,
        _ => later.started.zip(earlier.started).is_some_and(|(a, b)| a - b > LONGEST_SWEEP),
    }
}

/// All of a host's GPUs are counted, even where only some of its series are `wanted`. A runtime
/// numbers the GPUs that it finds, so the empty slots are known best from a host that is complete.
pub fn too_few_gpus<'a>(
    wanted: &[&'a Series<'a>],
    present: &HashMap<Option<&str>, Vec<&'a Device>>,
    expected: usize,
) -> Vec<Occurrence<'a>> {
    let short = wanted.iter().unique_by(|series| &series.key.host).filter_map(|series| {
        let own = Some(&present[&series.key.host.as_deref()]).filter(|own| own.len() < expected)?;
        let has = |gpus: &[&Device], gpu: &Device| {
            gpus.iter().any(|it| it.pci_address == gpu.pci_address)
        };
        let complete = present
            .iter()
            .filter(|(_, gpus)| gpus.len() == expected && own.iter().all(|it| has(gpus, it)));
        let numbers = own.iter().filter_map(|gpu| Some(gpu.index? as usize)).collect_vec();
        let empty_slots = match complete.min_by_key(|(host, _)| **host) {
            Some((_, gpus)) => {
                let lacking = gpus.iter().filter(|gpu| !has(own, gpu));
                lacking
                    .filter_map(|gpu| Some((gpu.index? as usize, gpu.pci_address.clone())))
                    .sorted()
                    .collect()
            }
            None => {
                let gaps = (0..numbers.iter().copied().max().unwrap_or(0))
                    .filter(|it| !numbers.contains(it));
                gaps.take(expected - own.len()).map(|number| (number, None)).collect()
            }
        };
        Some(Occurrence::of_gpu(
            series,
            Evidence::TooFewGpus { found: own.len(), expected, empty_slots },
        ))
    });
    short.collect()
}
