//! Series that have stopped running, and GPUs that are missing from their hosts.

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;

use super::model::{Evidence, Occurrence};
use crate::analysis::history::Series;
use crate::bundle::Bundle;

/// A series is overdue after this many of its usual gaps between runs,
const GAPS_ALLOWED: i32 = 3;
/// but never sooner than this,
const SHORTEST_ALLOWANCE: TimeDelta = TimeDelta::hours(36);
/// and after this if it has no usual gap.
const DEFAULT_ALLOWANCE: TimeDelta = TimeDelta::days(7);
/// The usual gap is the median of this many of the latest gaps.
const RECENT_GAPS: usize = 10;
/// Runs that are closer than this were made in one sitting, and show no schedule.
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(30);
/// One command measures all the GPUs of a host within this time.
const LONGEST_SWEEP: TimeDelta = TimeDelta::hours(6);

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

/// How many GPUs of a host are not missing.
pub fn gpu_count(host: &[&Series], deadline: Option<Deadline>) -> usize {
    let gpus = host.iter().filter(|series| series.is_gpu());
    let present = gpus.filter(|gpu| missing(gpu, host, deadline).is_none());
    present.map(|gpu| &gpu.key.pci_address).unique().count()
}

/// Where full runs are the rule, quick ones do not make up for them.
fn overdue<'a>(series: &Series<'a>, deadline: Deadline) -> Option<Evidence<'a>> {
    let regular = series.history.regular_runs();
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
