//! What a report has to tell of one run, two or a series, whatever it is written in.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::changes::report::Changes;
use super::compare::{Comparison, Diff, Row, Statistic, Verdict, alternate, compare};
use super::group::group_by;
use super::reproduce;
use crate::bundle::facts::differences;
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, Measurement};
use crate::store::series;

/// A metric with at most this many rows is shown whole when one of them changed.
const SMALL_METRIC: usize = 8;

pub struct Outline<'a> {
    /// At least one. The first is the baseline.
    pub runs: &'a [Bundle],
    /// Of the first run and the last, if they are two.
    pub comparison: Option<Comparison>,
    /// Of three or more runs; else empty.
    pub series: Changes,
    changes: OnceCell<Vec<Row>>,
}

impl<'a> Outline<'a> {
    pub fn new(runs: &'a [Bundle], smallest_change: f64) -> Self {
        let comparison = match runs {
            [first, .., last] => Some(compare(first, last, smallest_change)),
            _ => None,
        };
        let series =
            (runs.len() > 2).then(|| Changes::among(&runs.iter().collect_vec(), smallest_change));
        Self { runs, comparison, series: series.unwrap_or_default(), changes: OnceCell::new() }
    }

    /// Narrows it to `parts`: the same runs, with fewer results. The verdicts stay those of the
    /// whole runs, so that a filter cannot change one.
    pub fn about(mut self, parts: &'a [Bundle]) -> Self {
        if std::ptr::eq(self.runs, parts) {
            return self;
        }
        self.runs = parts;
        self.changes.take();
        let shown = self.results();
        self.series.all.retain(|change| shown.contains_key(&change.row.id));
        if let Some(comparison) = &mut self.comparison {
            comparison.narrow(&parts[0], &parts[parts.len() - 1], |id| shown.contains_key(id));
        }
        self
    }

    pub fn first(&self) -> &'a Bundle {
        &self.runs[0]
    }

    pub fn last(&self) -> &'a Bundle {
        &self.runs[self.runs.len() - 1]
    }

    /// The first run and the last with their comparison, if they are two.
    pub fn diff(&self) -> Option<Diff<'_>> {
        Some(Diff {
            baseline: self.first(),
            candidate: self.last(),
            comparison: self.comparison.as_ref()?,
        })
    }

    /// For each place at which results changed: the runs on both sides, and the command that has those
    /// take turns. Separate runs of one command do not say what set them apart, so they need this.
    pub fn alternating_commands(&self) -> Vec<([&'a Bundle; 2], String)> {
        let worse = self.series.all.iter().filter(|change| change.row.is_worse());
        let mut places =
            group_by(worse.map(|change| (change.sides(), &change.row)), |&(sides, _)| sides);
        if places.is_empty() {
            let ends = [0, self.runs.len() - 1];
            places.push((ends, self.changes().into_iter().map(|row| (ends, row)).collect()));
        }
        let is_setting = |key: &str| {
            ["runtime.", "lib.", "env.", "run.wrap"].iter().any(|it| key.starts_with(it))
        };
        let command = |(sides, rows): ([usize; 2], Vec<(_, &Row)>)| {
            let [before, after] = sides.map(|at| &self.runs[at]);
            let can_alternate = !rows.is_empty()
                && !series::alternated(before, after)
                && differences(before, after).iter().any(|fact| is_setting(&fact.key));
            let rows = rows.into_iter().map(|(_, row)| row).collect_vec();
            Some((
                [before, after],
                alternate::command(before, after, &rows).filter(|_| can_alternate)?,
            ))
        };
        let is_one_command = reproduce::commands(self.runs).len() == 1;
        places.into_iter().filter(|_| is_one_command).filter_map(command).collect()
    }

    /// The rows that changed at some point or are suspects, the worst news first.
    pub fn changes(&self) -> Vec<&Row> {
        let find = || match (&self.series.all[..], &self.comparison) {
            ([], Some(comparison)) => news(comparison).into_iter().cloned().collect(),
            _ => self.series.rows().unique_by(|row| (&row.id, row.statistic)).cloned().collect(),
        };
        self.changes.get_or_init(find).iter().collect()
    }

    /// Each result by id, from the last run that has it.
    pub fn results(&self) -> HashMap<String, &'a Measurement> {
        self.runs.iter().flat_map(|run| &run.results).map(|result| (result.id(), result)).collect()
    }

    /// The programs that measure what changed, or all of the last run where nothing did.
    pub fn references(&self) -> Vec<String> {
        let changes = self.changes();
        if changes.is_empty() {
            return reproduce::references(&self.last().results);
        }
        let results = self.results();
        reproduce::references(changes.iter().filter_map(|row| results.get(&row.id).copied()))
    }
}

/// The rows of a comparison, in the three parts in which a page lists them.
pub struct Highlights<'a> {
    /// The cases that the candidate fails.
    pub failures: Vec<&'a Row>,
    /// Changes and suspects, with the rows of one metric together.
    pub changes: Vec<&'a Row>,
    /// How many changes and suspects there was no room for. They are among the `others`.
    pub omitted: usize,
    /// Worst first.
    pub others: Vec<&'a Row>,
}

impl<'a> Highlights<'a> {
    /// `changes` has at most `room` rows. What room is left after the news goes to the other medians
    /// of each small metric that moved, which show how far the change reaches.
    pub fn of(comparison: &'a Comparison, room: usize) -> Self {
        let (failures, mut others): (Vec<_>, Vec<_>) =
            comparison.ranked().into_iter().partition(|row| fails(row));
        let moved = news(comparison).into_iter().filter(|row| !fails(row)).collect_vec();
        let by_metric = comparison.rows.iter().into_group_map_by(|row| metric_of(&row.id));
        let metrics = moved.iter().map(|row| metric_of(&row.id)).unique();
        let small =
            metrics.map(|metric| &by_metric[metric]).filter(|rows| rows.len() <= SMALL_METRIC);
        let relatives = small
            .flatten()
            .filter(|row| row.change.is_some() && row.statistic == Statistic::Median);
        let chosen =
            moved.iter().chain(relatives).copied().unique_by(|row| (&row.id, row.statistic));
        let metrics = group_by(chosen.take(room), |row| metric_of(&row.id));
        let medians_first =
            |(_, rows): (_, Vec<&'a Row>)| rows.into_iter().sorted_by_key(|row| row.statistic);
        let changes = metrics.into_iter().flat_map(medians_first).collect_vec();
        let listed: HashSet<_> = changes.iter().map(|row| (&row.id, row.statistic)).collect();
        others.retain(|row| !listed.contains(&(&row.id, row.statistic)));
        Self { failures, changes, omitted: moved.len().saturating_sub(room), others }
    }
}

/// Whether the candidate fails this case, whatever the baseline did.
pub fn fails(row: &Row) -> bool {
    matches!(row.verdict, Verdict::Broken | Verdict::Failing) || row.is_new_failure
}

/// Regressions, then suspects, then what got better. The control comes after all of those.
pub fn news(comparison: &Comparison) -> Vec<&Row> {
    let (worse, better): (Vec<_>, Vec<_>) =
        comparison.changes().into_iter().partition(|row| row.verdict.is_regression());
    let in_logs = comparison.shown_by_logs().into_iter().filter(|row| comparison.has_moved(row));
    let mut rows = [worse, comparison.suspects(), in_logs.collect(), better].concat();
    rows.sort_by_key(|row| row.is_control());
    rows
}

/// The run with the rounds that `comparison` took its figures from: the confirming ones, where those
/// decided. Charts and findings of it then agree with the comparison's rows.
pub fn deciding_rounds<'a>(run: &'a Bundle, comparison: &Comparison) -> Cow<'a, Bundle> {
    let medians = comparison.rows.iter().filter(|row| row.statistic == Statistic::Median);
    let confirmed = medians.filter_map(|row| Some((&row.id, row.confirming_rounds?)));
    let pairs: HashMap<&String, usize> = confirmed.collect();
    if pairs.is_empty() {
        return Cow::Borrowed(run);
    }
    let mut run = run.clone();
    for result in run.results.iter_mut().filter(|result| !result.confirming_rounds.is_empty()) {
        if let Some(&pairs) = pairs.get(&result.id()) {
            result.rounds = result.confirming_rounds.drain(..).take(pairs).collect();
        }
    }
    Cow::Owned(run)
}
