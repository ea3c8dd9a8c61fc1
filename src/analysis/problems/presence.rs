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
pub enum Deadline {
    /// When it has missed several of its usual runs, as of this time.
    Usual(DateTime<Utc>),
    /// When its newest run is older than `age`.
    Fixed { now: DateTime<Utc>, age: TimeDelta },
}

/// `host` holds every series of one host.
pub fn find<'a>(host: &[&'a Series<'a>], deadline: Option<Deadline>) -> Vec<Occurrence<'a>> {
    let gpus = gpus(host);
    let occurrence = |&series: &&'a Series<'a>| {
        let overdue = deadline.and_then(|deadline| overdue(series, deadline));
        let evidence = match is_missing(series, &gpus, overdue.is_some()) {
            true => Evidence::LeftOut,
            false => overdue?,
        };
        Some(Occurrence::of_gpu(series, evidence))
    };
    host.iter().filter_map(occurrence).collect()
}

/// How many GPUs the latest measurement of a host found.
pub fn gpu_count(host: &[&Series]) -> usize {
    let gpus = gpus(host);
    let current = gpus.iter().filter(|gpu| measured_since(gpu, &gpus).next().is_none());
    current.map(|gpu| &gpu.key.pci_address).unique().count()
}

fn gpus<'a>(host: &[&'a Series<'a>]) -> Vec<&'a Series<'a>> {
    host.iter().copied().filter(|series| series.is_gpu()).collect()
}

fn overdue<'a>(series: &Series, deadline: Deadline) -> Option<Evidence<'a>> {
    let newest = series.newest().head.started?;
    let now = match deadline {
        Deadline::Usual(now) => now,
        Deadline::Fixed { now, age } => {
            let evidence = Evidence::Overdue { age: now - newest, has_other_runs: false };
            return (now - newest > age).then_some(evidence);
        }
    };
    let times = series.history.runs.iter().rev().filter_map(|run| run.head.started);
    let gaps = times.clone().tuple_windows().map(|(later, earlier)| later - earlier);
    let gaps = gaps.filter(|&gap| gap >= SHORTEST_GAP).take(RECENT_GAPS).sorted().collect_vec();
    // A program or a host's own speed is often measured once, with no thought of a schedule.
    if gaps.len() < 2 && !series.is_gpu() {
        return None;
    }
    let usual = gaps.get(gaps.len() / 2);
    let allowed =
        usual.map_or(DEFAULT_ALLOWANCE, |&gap| (gap * GAPS_ALLOWED).max(SHORTEST_ALLOWANCE));
    let last = times.into_iter().next()?;
    (now - last > allowed)
        .then_some(Evidence::Overdue { age: now - last, has_other_runs: newest > last })
}

/// A run of one GPU by itself says nothing of the others, so most of them must have been measured.
fn is_missing(series: &Series, gpus: &[&Series], is_overdue: bool) -> bool {
    let others = measured_since(series, gpus).collect_vec();
    let is_replaced = others.iter().any(|other| other.key.pci_address == series.key.pci_address);
    if !series.is_gpu() || others.is_empty() || is_replaced {
        return false;
    }
    let is_sweep = others.len() > 1 || others[0].newest().head.run.invocation.is_some();
    is_overdue || (is_sweep && others.len() * 2 >= gpus.len())
}

/// Those of `gpus` that a later command has measured than the last one that measured `series`.
fn measured_since<'a>(
    series: &Series,
    gpus: &[&'a Series<'a>],
) -> impl Iterator<Item = &'a Series<'a>> {
    let last = &series.newest().head;
    gpus.iter().copied().filter(move |other| is_later_command(&other.newest().head, last))
}

fn is_later_command(run: &Bundle, than: &Bundle) -> bool {
    let Some((later, earlier)) = run.started.zip(than.started) else { return false };
    match (&run.run.invocation, &than.run.invocation) {
        (Some(a), Some(b)) => a != b && later > earlier,
        _ => later - earlier > LONGEST_SWEEP,
    }
}
