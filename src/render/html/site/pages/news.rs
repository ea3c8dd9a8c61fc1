//! What the overview must tell about a series: recent events, creep, budgets, gaps.

use chrono::{DateTime, TimeDelta, Utc};

use super::event::EventCard;
use super::{Links, existing};
use crate::analysis::compare::{Row, Verdict};
use crate::analysis::history::{Event, Record};
use crate::analysis::label;
use crate::bundle::Status;
use crate::render::html::parts::{Cell, Table, Tag, Tone, date};
use crate::render::html::site::model::{Series, Site};

/// An event is recent for this long, or for this many runs of its series, whichever is longer.
const RECENT: (TimeDelta, usize) = (TimeDelta::days(14), 10);
/// A series is overdue after this many of its usual gaps, but never within the first of these
/// times. The second is for a series that has no usual gap yet.
const OVERDUE: (i32, TimeDelta, TimeDelta) = (3, TimeDelta::hours(36), TimeDelta::days(7));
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

#[derive(Clone, Copy)]
enum Kind {
    Step,
    /// Seen in the latest run alone, which is too soon to call it a step.
    Latest,
    Creep,
}

impl<'a> News<'a> {
    /// `now` is when the newest run of all started, so that no page depends on the clock.
    pub fn of(site: &'a Site, series: &'a Series, now: Option<DateTime<Utc>>) -> Self {
        let (history, latest) = (&series.history, series.latest);
        let last_runs = &history.runs[history.runs.len().saturating_sub(RECENT.1)..];
        let is_recent = |run: &Record| {
            let age = now.zip(run.head.started).map(|(now, then)| now - then);
            age.is_some_and(|age| age <= RECENT.0)
                || last_runs.iter().any(|other| other.head.id == run.head.id)
        };
        let recent = history.events.iter().filter(|event| is_recent(event.run));
        let mut events: Vec<_> = recent.map(|event| (event.clone(), Kind::Step)).collect();

        let mut skipped = Vec::new();
        if let Some(previous) = site.run(latest).baseline {
            let rows = latest.compare_to(previous, site.smallest_change).rows;
            let is_told = |row: &Row| {
                let at_latest =
                    events.iter().filter(|(event, _)| event.run.head.id == latest.head.id);
                at_latest.flat_map(|(event, _)| &event.rows).any(|told| told.id == row.id)
            };
            let fresh = rows
                .iter()
                .filter(|row| row.verdict.is_change() && !is_told(row) && history.confirms(row));
            let fresh = Event::new(previous, latest, fresh.cloned().collect());
            events.push((fresh, Kind::Latest));
            skipped = newly_skipped(previous, rows);
        }
        if let Some(pinned) = series.pinned {
            let mut rows = latest.compare_to(pinned, site.smallest_change).rows;
            rows.retain(|row| row.verdict.is_change());
            events.push((Event::new(pinned, latest, rows), Kind::Creep));
        }
        events.retain(|(event, _)| !event.rows.is_empty());

        let over_budget = over_budget(site, latest);
        let failing =
            latest.results.iter().filter(|(_, reading)| reading.status == Status::Failed).count();
        let counts = [
            (failing, "failing", Tone::Bad),
            (over_budget.len(), "over budget", Tone::Bad),
            (skipped.len(), "newly skipped", Tone::Warn),
        ];
        let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
        let flags = counts.map(|(count, what, tone)| tone.tag(format!("{count} {what}")));
        let skipped = skipped
            .into_iter()
            .map(|row| vec![Cell::new(row.id), Cell::new(row.reason.unwrap_or_default())]);
        Self {
            series,
            stories: events
                .into_iter()
                .map(|(event, kind)| Story { series, event, kind })
                .collect(),
            flags: now.and_then(|now| overdue(series, now)).into_iter().chain(flags).collect(),
            newly_skipped: Table::default()
                .text(["Result", "Reason"])
                .rows(skipped)
                .at_most(40)
                .folded("Newly skipped")
                .closed(),
            over_budget,
        }
    }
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
            Kind::Latest => card.tags.push(Tone::Plain.tag("in the latest run only")),
            Kind::Creep => {
                card.tags.push(
                    Tone::Plain
                        .tag(format!("since the baseline of {}", date(&event.previous.head))),
                );
                card.links = existing([("Against the pinned baseline", links.pinned(series))]);
            }
        }
        card.links.push(("History".into(), links.history(series)));
        card
    }
}

fn newly_skipped(previous: &Record, mut rows: Vec<Row>) -> Vec<Row> {
    let was_skipped = |row: &Row| {
        previous
            .results
            .iter()
            .any(|(metric, reading)| reading.status == Status::Skipped && metric.id == row.id)
    };
    rows.retain(|row| row.verdict == Verdict::Skipped && !was_skipped(row));
    rows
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
