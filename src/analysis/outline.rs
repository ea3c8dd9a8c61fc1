//! What a report has to tell of one run, two or a series, whatever it is written in.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::compare::{Comparison, Diff, Row, Statistic, Verdict, compare, settle, worst_first};

use super::group::group_by;
use super::onset::{self, Onset, Step, onsets};
use super::reproduce;
use crate::bundle::facts::differences;
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, Measurement};
use crate::store::series;
use crate::wording::findings::Finding;
use crate::wording::{Answer, comparison, label};

/// A metric with at most this many rows is shown whole when one of them changed.
const SMALL_METRIC: usize = 8;

pub struct Outline<'a> {
    /// At least one. The first is the baseline.
    pub runs: &'a [Bundle],
    /// Of the first run and the last, if they are two.
    pub comparison: Option<Comparison>,
    /// Of three or more runs; else empty.
    pub onsets: Vec<Onset<'a>>,
    /// Gives the findings of one run.
    findings: fn(&Bundle) -> Vec<Finding>,
    changes: OnceCell<Vec<Row>>,
}

impl<'a> Outline<'a> {
    pub fn new(
        runs: &'a [Bundle],
        smallest_change: f64,
        findings: fn(&Bundle) -> Vec<Finding>,
    ) -> Self {
        let comparison = match runs {
            [first, .., last] => Some(compare(first, last, smallest_change)),
            _ => None,
        };
        let onsets = if runs.len() > 2 { onsets(runs, smallest_change) } else { Vec::new() };
        Self { runs, comparison, onsets, findings, changes: OnceCell::new() }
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
        for onset in &mut self.onsets {
            onset.retain(|row| shown.contains_key(&row.id));
        }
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

    /// The finding, in a few sentences. A failed check comes before any figure.
    pub fn answer(&self) -> Answer {
        let Some(comparison) = &self.comparison else {
            let run = self.first();
            let finding = || (self.findings)(run).into_iter().min_by_key(|found| !found.is_concern);
            let text = comparison::failure(run).or_else(|| Some(finding()?.text));
            let alone =
                || format!("This run has {}, and is compared with no other.", label::outcome(run));
            return Answer::of(text.unwrap_or_else(alone));
        };
        series_answer(&self.runs.iter().collect_vec(), &self.onsets, comparison)
    }

    /// Where two runs lie among the builds that `bisect` searched, if they are its last pair.
    pub fn bisection(&self) -> Option<String> {
        let [first, second] = self.runs else { return None };
        let place = |run: &Bundle| run.experiment.as_ref()?.bisect;
        let (a, b) =
            place(first).zip(place(second)).filter(|_| series::alternated(first, second))?;
        let skipped = a.position.abs_diff(b.position).checked_sub(1)?;
        let mut text = format!(
            "A bisection of {} led to these two, at places {} and {} of its list.",
            label::count(a.builds, "build"),
            a.position,
            b.position
        );
        if skipped > 0 {
            let builds = label::count(skipped, "build");
            text += &format!(" {builds} between them could not be judged, and may be the cause.");
        }
        Some(text)
    }

    /// The commands that measure it again, and a sentence on any placeholders in them. Separate runs
    /// of one command do not say what set them apart, so they become one run that alternates.
    pub fn commands(&self) -> (Vec<String>, Option<String>) {
        let own = reproduce::commands(self.runs);
        let step = onset::leading(&self.onsets);
        let sides = step.map_or([0, self.runs.len() - 1], |step| [step.baseline, step.latest]);
        let [before, after] = sides.map(|at| &self.runs[at]);
        let is_setting = |key: &str| {
            ["runtime.", "lib.", "env.", "run.wrap"].iter().any(|it| key.starts_with(it))
        };
        let rows = self.changes();
        let can_alternate = own.len() == 1
            && !rows.is_empty()
            && !series::alternated(before, after)
            && (&before.host, &before.device.name) == (&after.host, &after.device.name)
            && differences(before, after).iter().any(|fact| is_setting(&fact.key));
        let Some(line) = can_alternate.then(|| settle::command(before, after, &rows)).flatten()
        else {
            return (own, None);
        };
        let [old, new] =
            [before, after].map(|run| label::runtime(&run.runtime).unwrap_or(run.id.clone()));
        let has_placeholders = settle::has_placeholders(&line);
        (
            vec![line],
            has_placeholders.then(|| format!("OLD is the folder of {old}, and NEW that of {new}.")),
        )
    }

    /// The rows that changed at some point or are suspects, the worst news first.
    pub fn changes(&self) -> Vec<&Row> {
        self.changes.get_or_init(|| self.find_changes()).iter().collect()
    }

    fn find_changes(&self) -> Vec<Row> {
        let leading = onset::leading(&self.onsets).map(|step| &step.row);
        let overall = self.comparison.iter().flat_map(news);
        let passing = self.onsets.iter().flat_map(|onset| &onset.rows);
        let others = overall.chain(passing).sorted_by_key(|row| !row.verdict.is_regression());
        leading
            .into_iter()
            .chain(others)
            .unique_by(|row| (&row.id, row.statistic))
            .cloned()
            .collect()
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
    let changes = comparison.rows.iter().filter(|row| row.verdict.is_change());
    let (worse, better): (Vec<_>, Vec<_>) =
        changes.sorted_by(|a, b| worst_first(a, b)).partition(|row| row.verdict.is_regression());
    let mut rows = [worse, comparison.suspects(), better].concat();
    rows.sort_by_key(|row| row.is_control());
    rows
}

/// Every step of a series with the name of its run: the leading one, then what got worse, then the rest.
pub fn steps<'a>(onsets: &'a [Onset]) -> Vec<(&'a str, &'a Step)> {
    let leading = onset::leading(onsets).map(|step| (step.at, metric_of(&step.row.id)));
    let all = onsets.iter().flat_map(|onset| onset.steps.iter().map(|step| (&*onset.name, step)));
    let rank = |(_, step): &(_, &Step)| {
        (
            Some((step.at, metric_of(&step.row.id))) != leading,
            !step.row.is_worse(),
            step.row.verdict,
        )
    };
    all.sorted_by_key(rank).collect()
}

/// The finding of its steps, or that of the first run and the last where there are none.
pub fn series_answer(runs: &[&Bundle], onsets: &[Onset], overall: &Comparison) -> Answer {
    let headline = onset::headline(runs, onsets);
    headline.map_or_else(
        || {
            comparison::answer(Diff {
                baseline: runs[0],
                candidate: runs[runs.len() - 1],
                comparison: overall,
            })
        },
        |headline| comparison::with_failures_first(overall, headline),
    )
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
