//! Cases that fail, have stopped running or are over their budget.
//!
//! Every run of a series counts here, quick and partial ones too.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::model::{Evidence, Occurrence};
use crate::analysis::history::Series;
use crate::bundle::figure::is_timed;
use crate::bundle::{RunInfo, Status};
use crate::config::Config;
use crate::stats::median;
use crate::stats::thresholds::{PASSES_TO_MEND, RECENT_RUNS};
use crate::store::{Definition, Reading, Record};

/// A result in one run, with the position of that run among those that count.
type Entry<'a> = (usize, &'a Definition, &'a Reading);

/// One result over the runs of a series.
struct Case<'a, 'b> {
    series: &'a Series<'a>,
    runs: &'b [&'a Record],
    entries: Vec<Entry<'a>>,
}

pub fn find<'a>(series: &'a Series<'a>, config: &Config) -> Vec<Occurrence<'a>> {
    let mut occurrences = Vec::new();
    let runs = counted_runs(series);
    for entries in by_id(&runs).into_values() {
        let case = Case { series, runs: &runs, entries };
        let stopped = case.broken().or_else(|| case.vanished()).or_else(|| case.intermittent());
        occurrences.extend(stopped.or_else(|| case.over_budget(config)));
    }
    occurrences
}

/// A trial of a locally built library neither breaks nor mends a series of stock ones.
fn counted_runs<'a>(series: &Series<'a>) -> Vec<&'a Record> {
    let has_local_builds = series.history.runs.iter().any(|run| run.head.runtime.local_build);
    series
        .runs
        .iter()
        .copied()
        .filter(|run| has_local_builds || !run.head.runtime.local_build)
        .collect()
}

fn by_id<'a>(runs: &[&'a Record]) -> IndexMap<&'a str, Vec<Entry<'a>>> {
    let mut cases: IndexMap<&str, Vec<Entry>> = IndexMap::new();
    // A metric is hashed far faster than its id.
    let mut positions: HashMap<&Definition, usize> = HashMap::new();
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

impl<'a> Case<'a, '_> {
    fn occurrence(
        &self,
        metric: &'a Definition,
        first: usize,
        evidence: Evidence<'a>,
    ) -> Occurrence<'a> {
        Occurrence::of_result(self.series, metric, self.runs[first], evidence)
    }

    fn is_timed(&self, run: usize) -> bool {
        is_timed(&self.runs[run].head)
    }

    fn latest_first(&self, status: Status) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().rev().filter(move |(.., reading)| reading.status == status)
    }

    /// A case is broken until it passes. Skipping or dropping it mends nothing, and nor does a smoke
    /// run mend what a longer one found.
    fn broken(&self) -> Option<Occurrence<'a>> {
        let &(last, metric, reading) = self.latest_first(Status::Failed).next()?;
        let mut passes = self.latest_first(Status::Ok).map(|&(run, ..)| run);
        let last_pass = passes.find(|&run| self.is_timed(run) || !self.is_timed(last));
        let failures = self.latest_first(Status::Failed).map(|&(run, ..)| run);
        let first = failures.take_while(|&run| Some(run) > last_pass).last()?;
        Some(self.occurrence(metric, first, Evidence::Failed { reason: reading.reason.as_deref() }))
    }

    fn intermittent(&self) -> Option<Occurrence<'a>> {
        let tried = self.entries.iter().rev().filter(|(.., it)| it.status != Status::Skipped);
        let recent = tried.take(RECENT_RUNS).collect_vec();
        let has_failed = |entry: &&&Entry| entry.2.status == Status::Failed;
        let passes_since = recent.iter().position(|entry| has_failed(&entry))?;
        let spells = recent.iter().map(|entry| has_failed(&entry)).dedup().filter(|&it| it).count();
        let &(_, metric, latest) = recent[passes_since];
        let &&(first, ..) = recent.iter().rfind(has_failed)?;
        let evidence = Evidence::Intermittent {
            reason: latest.reason.as_deref(),
            failures: recent.iter().filter(has_failed).count(),
            runs: recent.len(),
        };
        (spells > 1 && passes_since < PASSES_TO_MEND)
            .then(|| self.occurrence(metric, first, evidence))
    }

    /// A case has vanished if a later run that should have run it skipped it or lacks it.
    fn vanished(&self) -> Option<Occurrence<'a>> {
        let &(last_pass, metric, _) = self.latest_first(Status::Ok).next()?;
        let skips = &self.entries[self.entries.partition_point(|&(run, ..)| run <= last_pass)..];
        let first = (last_pass + 1..self.runs.len()).find(|&position| {
            let run = &self.runs[position].head.run;
            let is_listed = skips.binary_search_by_key(&position, |&(run, ..)| run).is_ok();
            let passes = self.latest_first(Status::Ok).map(|&(at, ..)| &self.runs[at].head.run);
            let mut alike = passes.filter(|earlier| earlier.mode == run.mode);
            !run.partial && alike.any(|earlier| is_listed || repeats(run, earlier))
        })?;
        let evidence = match skips.last() {
            Some((.., reading)) => Evidence::Skipped { reason: reading.reason.as_deref() },
            None => Evidence::Gone,
        };
        Some(self.occurrence(metric, first, evidence))
    }

    fn over_budget(&self, config: &Config) -> Option<Occurrence<'a>> {
        let budget = config.budget(&self.entries[0].1.id)?;
        let timed = self.latest_first(Status::Ok).filter(|&&(run, ..)| self.is_timed(run));
        let values =
            timed.filter_map(|&(run, metric, it)| Some((run, metric, median(&it.medians)?)));
        let mut over = values.take_while(|&(_, metric, value)| is_over(metric, value, budget));
        let (latest, metric, value) = over.next()?;
        let first = over.last().map_or(latest, |(run, ..)| run);
        Some(self.occurrence(metric, first, Evidence::OverBudget { value, budget }))
    }
}

/// Whether `run` was asked for every case of `earlier`, which had the same mode.
fn repeats(run: &RunInfo, earlier: &RunInfo) -> bool {
    if run.filtered || earlier.filtered {
        return earlier.filtered
            && !run.command.is_empty()
            && run.settings.has_same_cases(&earlier.settings);
    }
    // These two add cases to the one run that they are given to.
    let [now, then] = [&run.settings, &earlier.settings];
    then.sizes.iter().all(|size| now.sizes.contains(size))
        && then.graphs.iter().all(|graph| now.graphs.contains(graph))
}

/// A figure of zero counts, although it is in no history.
fn is_over(metric: &Definition, value: f64, budget: f64) -> bool {
    metric.sign() * (value - budget) > 0.0
}

/// A result of one run against its budget.
pub struct Budgeted<'a> {
    pub metric: &'a Definition,
    pub value: f64,
    pub budget: f64,
    pub is_over: bool,
}

pub fn budgets_in<'a>(run: &'a Record, config: &Config) -> impl Iterator<Item = Budgeted<'a>> {
    let working = run.results.iter().filter(|(_, reading)| reading.status == Status::Ok);
    working.filter_map(|(metric, reading)| {
        let budget = config.budget(&metric.id)?;
        let value = median(&reading.medians)?;
        Some(Budgeted { metric, value, budget, is_over: is_over(metric, value, budget) })
    })
}
