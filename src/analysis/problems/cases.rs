//! Cases that fail, have stopped running or are over their budget.
//!
//! Every run of a series counts here, quick and partial ones too.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::model::{Evidence, Occurrence};
use crate::analysis::findings::is_timed;
use crate::analysis::history::{Metric, Reading, Record, Series};
use crate::bundle::Status;
use crate::config::Config;

/// A result in one run, with the position of that run in its series.
type Entry<'a> = (usize, &'a Metric, &'a Reading);

pub fn find<'a>(series: &'a Series<'a>, config: &Config) -> Vec<Occurrence<'a>> {
    let mut occurrences = Vec::new();
    for entries in by_id(&series.runs).into_values() {
        let stopped = broken(series, &entries).or_else(|| vanished(series, &entries));
        occurrences.extend(stopped.or_else(|| over_budget(series, &entries, config)));
    }
    occurrences
}

fn by_id<'a>(runs: &[&'a Record]) -> IndexMap<&'a str, Vec<Entry<'a>>> {
    let mut cases: IndexMap<&str, Vec<Entry>> = IndexMap::new();
    // A metric is hashed far faster than its id.
    let mut positions: HashMap<&Metric, usize> = HashMap::new();
    for (run, record) in runs.iter().enumerate() {
        for (metric, reading) in &record.results {
            let position = *positions.entry(metric).or_insert_with(|| {
                let case = cases.entry(&metric.id);
                let position = case.index();
                case.or_default();
                position
            });
            cases[position].push((run, metric, reading));
        }
    }
    cases
}

/// A case is broken until it passes. Skipping or dropping it mends nothing.
fn broken<'a>(series: &'a Series<'a>, entries: &[Entry<'a>]) -> Option<Occurrence<'a>> {
    let since_last_pass = entries.iter().rev().take_while(|(.., r)| r.status != Status::Ok);
    let mut failures = since_last_pass.filter(|(.., reading)| reading.status == Status::Failed);
    let latest = failures.next()?;
    let &(first, ..) = failures.last().unwrap_or(latest);
    let evidence = Evidence::Failed { reason: latest.2.reason.as_deref() };
    Some(Occurrence::of_result(series, latest.1, series.runs[first], evidence))
}

/// A case has vanished if a later run that should have run it skipped it or lacks it.
fn vanished<'a>(series: &'a Series<'a>, entries: &[Entry<'a>]) -> Option<Occurrence<'a>> {
    let last_pass = entries.iter().rposition(|(.., reading)| reading.status == Status::Ok)?;
    let (passes, skips) = entries.split_at(last_pass + 1);
    let (last_run, metric, _) = passes[last_pass];
    let earlier = || passes.iter().rev().filter(|(.., r)| r.status == Status::Ok);
    let earlier = || earlier().map(|&(run, ..)| series.runs[run]);

    let mut later = series.runs.iter().enumerate().skip(last_run + 1);
    let (_, first_run) = later.find(|&(position, run)| {
        let is_listed = skips.binary_search_by_key(&position, |&(run, ..)| run).is_ok();
        let mut alike = earlier().filter(|other| other.head.run.mode == run.head.run.mode);
        !run.head.run.partial && alike.any(|other| is_listed || should_repeat(run, other, metric))
    })?;
    let evidence = match skips.last() {
        Some((.., reading)) => Evidence::Skipped { reason: reading.reason.as_deref() },
        None => Evidence::Gone,
    };
    Some(Occurrence::of_result(series, metric, first_run, evidence))
}

/// Whether `run` was asked for the case `metric`, which `earlier` ran in the same mode.
fn should_repeat(run: &Record, earlier: &Record, metric: &Metric) -> bool {
    let command = &earlier.head.run.command;
    let is_same_command = *command == run.head.run.command;
    if run.head.run.filtered || earlier.head.run.filtered {
        return is_same_command && !command.is_empty() && earlier.head.run.filtered;
    }
    // A flag such as `--size` adds a case for one run, beside others of the same name.
    let has_relatives = || {
        let mut others = run.results.iter().map(|(other, _)| &other.about);
        others.any(|other| other.suite == metric.about.suite && other.name == metric.about.name)
    };
    is_same_command || !has_relatives()
}

fn over_budget<'a>(
    series: &'a Series<'a>,
    entries: &[Entry<'a>],
    config: &Config,
) -> Option<Occurrence<'a>> {
    let budget = config.budget(&entries[0].1.id)?;
    let timed = entries.iter().rev().filter(|&&(run, ..)| is_timed(&series.runs[run].head));
    let values = timed.filter_map(|&(run, metric, reading)| Some((run, metric, reading.value?)));
    let mut over = values.take_while(|&(_, metric, value)| metric.worsening(budget, value) > 0.0);
    let (latest, metric, value) = over.next()?;
    let first = over.last().map_or(latest, |(run, ..)| run);
    let evidence = Evidence::OverBudget { value, budget };
    Some(Occurrence::of_result(series, metric, series.runs[first], evidence))
}

/// The results of one run that are worse than their budgets, each with its value and its budget.
pub fn over_budget_in<'a>(
    run: &'a Record,
    config: &Config,
) -> impl Iterator<Item = (&'a Metric, f64, f64)> {
    run.results.iter().filter_map(|(metric, reading)| {
        let value = reading.value?;
        let budget = config.budget(&metric.id)?;
        (metric.worsening(budget, value) > 0.0).then_some((metric, value, budget))
    })
}
