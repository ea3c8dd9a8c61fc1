//! What the overview must tell about a series: its stories, and flags for budgets, skips and gaps.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use chrono::{DateTime, TimeDelta, Utc};

use super::story::{RECENT_RUNS, Story, stories};
use crate::analysis::history::{Metric, Record};
use crate::analysis::label;
use crate::bundle::Status;
use crate::render::html::parts::{Cell, Table, Tag, Tone};
use crate::render::html::site::model::{Series, Site};

/// A series is overdue after this many of its usual gaps, but never within the first of these
/// times. The second is for a series that has no usual gap yet.
const OVERDUE: (i32, TimeDelta, TimeDelta) = (3, TimeDelta::hours(36), TimeDelta::days(7));

pub struct News<'a> {
    pub series: &'a Series<'a>,
    pub stories: Vec<Story<'a>>,
    pub flags: Vec<Tag>,
    pub newly_skipped: Table,
    pub over_budget: Table,
}

impl<'a> News<'a> {
    /// `now` is when the newest run of all started, so that no page depends on the clock.
    pub fn of(site: &'a Site, series: &'a Series, now: Option<DateTime<Utc>>) -> Self {
        let latest = series.latest;
        let (skipped, over_budget) = (newly_skipped(site, latest), over_budget(site, latest));
        let failing = latest.results.iter().filter(|(_, reading)| reading.status == Status::Failed);
        let counts = [
            (failing.count(), "failing", Tone::Bad),
            (over_budget.len(), "over budget", Tone::Bad),
            (skipped.len(), "newly skipped", Tone::Warn),
        ];
        let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
        let flags = counts.map(|(count, what, tone)| tone.tag(format!("{count} {what}")));
        Self {
            series,
            stories: stories(site, series, now),
            flags: now.and_then(|now| overdue(series, now)).into_iter().chain(flags).collect(),
            newly_skipped: skipped,
            over_budget,
        }
    }
}

/// The results that a recent run tried, and that `latest` skips or has lost with their whole suite.
fn newly_skipped(site: &Site, latest: &Record) -> Table {
    let earlier = successors(site.run(latest).baseline, |run| site.run(run).baseline);
    let results = earlier.take(RECENT_RUNS).flat_map(|run| &run.results);
    let mut seen = HashSet::new();
    let tried =
        results.filter(|(metric, r)| r.status != Status::Skipped && seen.insert(&metric.id));

    let skipped = latest.results.iter().filter(|(_, reading)| reading.status == Status::Skipped);
    let reasons: HashMap<_, _> = skipped.map(|(metric, r)| (&metric.id, &r.reason)).collect();
    let suites: HashSet<_> = latest.results.iter().map(|(metric, _)| &metric.about.suite).collect();
    let row = |metric: &Metric| {
        let reason = match reasons.get(&metric.id) {
            Some(reason) => reason.as_deref().unwrap_or_default(),
            None if latest.head.is_full() && !suites.contains(&metric.about.suite) => {
                "its suite did not run"
            }
            None => return None,
        };
        Some(vec![Cell::result(&metric.about), Cell::new(reason)])
    };
    let table = Table::default().text(["Result", "Reason"]);
    table
        .rows(tried.filter_map(|(metric, _)| row(metric)))
        .at_most(40)
        .folded("Newly skipped")
        .closed()
}

fn overdue(series: &Series, now: DateTime<Utc>) -> Option<Tag> {
    let times: Vec<_> = series.history.runs.iter().filter_map(|run| run.head.started).collect();
    let mut gaps: Vec<TimeDelta> =
        times.windows(2).rev().take(RECENT_RUNS).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort();
    let allowed =
        gaps.get(gaps.len() / 2).map_or(OVERDUE.2, |&usual| (usual * OVERDUE.0).max(OVERDUE.1));
    let age = now - *times.last()?;
    let days = label::count(age.num_days().unsigned_abs() as usize, "day");
    let has_others = series.runs.last()?.head.started > times.last().copied();
    let run = if has_others { "a full run" } else { "a run" };
    (age > allowed).then(|| Tone::Warn.tag(format!("overdue: {days} without {run}")))
}

/// The results of `record` that are worse than `hipsight.toml` allows.
pub fn over_budget(site: &Site, record: &Record) -> Table {
    let rows = record.results.iter().filter_map(|(metric, reading)| {
        let (value, budget) = (reading.value?, site.config.budget(&metric.id)?);
        (metric.sign() * (value - budget) > 0.0).then(|| {
            let name = Cell::result(&metric.about);
            let [value, budget] =
                [value, budget].map(|figure| Cell::quantity(Some(figure), metric.unit()));
            vec![name, value.tone(Tone::Bad), budget]
        })
    });
    Table::default()
        .text(["Result"])
        .numbers(["Median", "Budget"])
        .rows(rows)
        .at_most(100)
        .folded("Over budget")
}
