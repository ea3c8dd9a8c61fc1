//! What the overview must tell about a series: recent events, creep, budgets, gaps.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use chrono::{DateTime, TimeDelta, Utc};

use super::event::EventCard;
use super::trend::Trends;
use super::{Links, existing};
use crate::analysis::compare::{Row, Statistic};
use crate::analysis::history::{Event, Metric, Reading, Record};
use crate::analysis::label;
use crate::analysis::series::chronological;
use crate::bundle::Status;
use crate::render::html::parts::{Cell, Table, Tag, Tone, day};
use crate::render::html::site::model::{Series, Site};

/// An event is recent for this long, or for this many runs of its series, whichever is longer.
const RECENT: (TimeDelta, usize) = (TimeDelta::days(14), 10);
/// A series is overdue after this many of its usual gaps, but never within the first of these
/// times. The second is for a series that has no usual gap yet.
const OVERDUE: (i32, TimeDelta, TimeDelta) = (3, TimeDelta::hours(36), TimeDelta::days(7));
const RUNS_BEFORE_A_STEP: usize = 2;
const ROWS_ON_A_CARD: usize = 12;

pub struct News<'a> {
    pub series: &'a Series<'a>,
    pub stories: Vec<Story<'a>>,
    pub flags: Vec<Tag>,
    pub newly_skipped: Table,
    pub over_budget: Table,
}

pub struct Story<'a> {
    pub series: &'a Series<'a>,
    pub event: Event<'a>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Step,
    /// Seen in this many of the latest runs, which is too soon to call it a step.
    Young(usize),
    Creep,
}

impl<'a> News<'a> {
    /// `now` is when the newest run of all started, so that no page depends on the clock.
    pub fn of(site: &'a Site, series: &'a Series, now: Option<DateTime<Utc>>) -> Self {
        let latest = series.latest;
        let skipped = site.run(latest).baseline.map(|previous| newly_skipped(previous, latest));
        let (skipped, over_budget) = (skipped.unwrap_or_default(), over_budget(site, latest));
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

/// Recent events; then changes that are too young to be steps; then what has crept in besides.
fn stories<'a>(site: &'a Site, series: &'a Series, now: Option<DateTime<Utc>>) -> Vec<Story<'a>> {
    let (history, latest) = (&series.history, series.latest);
    let last_runs = &history.runs[history.runs.len().saturating_sub(RECENT.1)..];
    let is_recent = |run: &Record| {
        let age = now.zip(run.head.started).map(|(now, then)| now - then);
        age.is_some_and(|age| age <= RECENT.0)
            || last_runs.iter().any(|other| other.head.id == run.head.id)
    };
    let recent = history.events.iter().filter(|event| is_recent(event.run));
    let mut stories: Vec<Story> =
        recent.map(|event| Story { series, event: event.clone(), kind: Kind::Step }).collect();

    let changes = |baseline: &Record, candidate: &Record| {
        let mut rows = candidate.compare_to(baseline, site.smallest_change).rows;
        rows.retain(|row| row.verdict.is_change());
        rows
    };
    let mut tell = |kind, baseline: &'a Record, run: &'a Record, mut rows: Vec<Row>| {
        let since = stories
            .iter()
            .filter(|story| chronological(&story.event.run.head, &baseline.head).is_gt());
        let mut told: HashMap<&str, f64> = HashMap::new();
        for row in since.flat_map(|story| &story.event.rows) {
            *told.entry(&row.id).or_default() += row.change.unwrap_or(0.0).ln_1p();
        }
        // Creep can make a small step or two, and still be news for its whole size.
        let is_told = |row: &Row| match (told.get(&*row.id), row.change, row.statistic) {
            (Some(told), Some(change), Statistic::Median) if kind == Kind::Creep => {
                (change.ln_1p() - told).abs() <= site.smallest_change
            }
            (told, ..) => told.is_some(),
        };
        rows.retain(|row| !is_told(row) && (kind == Kind::Creep || history.confirms(row)));
        if !rows.is_empty() {
            stories.push(Story { series, event: Event::new(baseline, run, rows), kind });
        }
    };
    // A short history has no steps at all, so any of its changes may be too young.
    let reach = if history.is_long_enough() { RUNS_BEFORE_A_STEP } else { history.runs.len() };
    let back = successors(Some(latest), |run| site.run(run).baseline).take(reach + 1);
    for (age, pair) in back.collect::<Vec<_>>().windows(2).enumerate().rev() {
        let (run, baseline) = (pair[0], pair[1]);
        let mut rows = changes(baseline, latest);
        if age > 0 {
            let first: HashSet<_> =
                changes(baseline, run).iter().map(|row| (row.name(), row.verdict)).collect();
            rows.retain(|row| first.contains(&(row.name(), row.verdict)));
        }
        tell(Kind::Young(age + 1), baseline, run, rows);
    }
    if let Some(pinned) = series.pinned {
        tell(Kind::Creep, pinned, latest, changes(pinned, latest));
    }
    stories
}

impl Story<'_> {
    pub fn is_bad(&self) -> bool {
        self.event.rows[0].verdict.is_regression()
    }

    pub fn card(&self, links: Links) -> EventCard {
        let Self { series, event, kind } = self;
        let mut card = EventCard::new(links, event, ROWS_ON_A_CARD);
        card.heading = format!("{} · {}", series.name(), card.heading);
        match kind {
            Kind::Step => {}
            Kind::Young(1) => card.tags.push(Tone::Plain.tag("in the latest run only")),
            Kind::Young(runs) => {
                card.tags.push(Tone::Plain.tag(format!("in the latest {runs} runs")))
            }
            Kind::Creep => {
                card.tags.push(
                    Tone::Plain.tag(format!("since the baseline of {}", day(&event.previous.head))),
                );
                card.links = existing([("Against the pinned baseline", links.pinned(series))]);
            }
        }
        let trends = Trends::new(links.site, series);
        card.chart = event.rows.iter().find_map(|row| trends.of_row(row));
        card.links.push(("History".into(), links.history(series)));
        card
    }
}

/// The results that `previous` tried and `latest` did not.
fn newly_skipped(previous: &Record, latest: &Record) -> Table {
    let is_skipped = |(_, reading): &&(Metric, Reading)| reading.status == Status::Skipped;
    let tried = previous.results.iter().filter(|result| !is_skipped(result));
    let tried: HashSet<&str> = tried.map(|(metric, _)| metric.id.as_str()).collect();
    let skipped =
        latest.results.iter().filter(is_skipped).filter(|(metric, _)| tried.contains(&*metric.id));
    let rows = skipped.map(|(metric, reading)| {
        vec![Cell::result(&metric.about), Cell::new(reading.reason.clone().unwrap_or_default())]
    });
    Table::default()
        .text(["Result", "Reason"])
        .rows(rows)
        .at_most(40)
        .folded("Newly skipped")
        .closed()
}

fn overdue(series: &Series, now: DateTime<Utc>) -> Option<Tag> {
    let times: Vec<_> = series.history.runs.iter().filter_map(|run| run.head.started).collect();
    let mut gaps: Vec<TimeDelta> =
        times.windows(2).rev().take(RECENT.1).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort();
    let allowed =
        gaps.get(gaps.len() / 2).map_or(OVERDUE.2, |&usual| (usual * OVERDUE.0).max(OVERDUE.1));
    let age = now - *times.last()?;
    let days = label::count(age.num_days().unsigned_abs() as usize, "day");
    (age > allowed).then(|| Tone::Warn.tag(format!("overdue: {days} without a run")))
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
