//! What has changed lately in a series: its steps, changes that cannot be steps, and creep.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};

use super::event::EventCard;
use super::trend::Trends;
use super::{Links, existing};
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::analysis::history::{Event, Record};
use crate::analysis::series::chronological;
use crate::render::html::parts::{Tone, day};
use crate::render::html::site::model::{Series, Site};

/// An event is recent for this long, or for this many runs of its series, whichever is longer.
const RECENT_TIME: TimeDelta = TimeDelta::days(14);
pub const RECENT_RUNS: usize = 10;
/// A level of this many runs at either end of a history is too short for a step.
const RUNS_BEFORE_A_STEP: usize = 2;
/// A regression is over once later changes have left no more than this share of it.
const REMNANT: f64 = 0.25;
const ROWS_ON_A_CARD: usize = 12;

pub struct Story<'a> {
    pub series: &'a Series<'a>,
    pub event: Event<'a>,
    /// All that it made worse has since recovered.
    pub is_over: bool,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Step,
    /// Seen in the diffs of this many of the latest runs.
    Young(usize),
    Creep,
}

pub fn stories<'a>(
    site: &'a Site,
    series: &'a Series,
    now: Option<DateTime<Utc>>,
) -> Vec<Story<'a>> {
    let history = &series.history;
    let first_recent = history.runs.len().saturating_sub(RECENT_RUNS);
    let last_runs = &history.runs[first_recent..];
    let is_recent = |run: &Record| {
        let age = now.zip(run.head.started).map(|(now, then)| now - then);
        age.is_some_and(|age| age <= RECENT_TIME)
            || last_runs.iter().any(|other| other.head.id == run.head.id)
    };
    let mut finder =
        ChangeFinder { series, smallest_change: site.smallest_change, stories: Vec::new() };
    for event in history.events.iter().filter(|event| is_recent(event.run)) {
        finder.tell(Kind::Step, event.clone());
    }
    for first in first_recent.max(1)..history.runs.len() {
        let rows = finder.lasting_changes(first);
        let kind = Kind::Young(history.runs.len() - first);
        finder.tell_rest(kind, history.runs[first - 1], history.runs[first], rows);
    }
    if let Some(pinned) = series.pinned {
        let rows = finder.changes(pinned, series.latest);
        finder.tell_rest(Kind::Creep, pinned, series.latest, rows);
    }
    finder.mark_recoveries();
    finder.stories
}

struct ChangeFinder<'a> {
    series: &'a Series<'a>,
    smallest_change: f64,
    stories: Vec<Story<'a>>,
}

impl<'a> ChangeFinder<'a> {
    fn changes(&self, baseline: &Record, candidate: &Record) -> Vec<Row> {
        let mut rows = candidate.compare_to(baseline, self.smallest_change).rows;
        rows.retain(|row| row.verdict.is_change());
        rows
    }

    /// What changed at the history's run `first`, still holds, and cannot be found as a step.
    fn lasting_changes(&self, first: usize) -> Vec<Row> {
        let (history, runs) = (&self.series.history, &self.series.history.runs);
        let last = runs.len() - 1;
        let is_young = runs.len() - first <= RUNS_BEFORE_A_STEP || !history.is_long_enough();
        // An older change needs two baselines, to rule out a lucky one.
        if !is_young && first < 2 {
            return Vec::new();
        }
        let mut rows = self.changes(runs[first - 1], runs[last]);
        let mut witnesses = Vec::from_iter((first < last).then_some((first - 1, first)));
        if is_young {
            rows.retain(|row| history.confirms(row));
        } else {
            // Steps are of medians, and need runs before them.
            let is_early = first <= RUNS_BEFORE_A_STEP;
            rows.retain(|row| is_early || row.statistic == Statistic::P99);
            witnesses.push((first - 2, last));
        }
        for (a, b) in witnesses {
            if !rows.is_empty() {
                let seen: HashSet<_> =
                    self.changes(runs[a], runs[b]).iter().map(Row::identity).collect();
                rows.retain(|row| seen.contains(&row.identity()));
            }
        }
        rows
    }

    fn tell(&mut self, kind: Kind, event: Event<'a>) {
        self.stories.push(Story { series: self.series, event, is_over: false, kind });
    }

    /// Tells those of `rows` that no story since `baseline` has.
    fn tell_rest(&mut self, kind: Kind, baseline: &'a Record, run: &'a Record, mut rows: Vec<Row>) {
        let mut told: HashMap<&str, f64> = HashMap::new();
        for row in self.rows_after(baseline) {
            *told.entry(&row.id).or_default() += shift(row);
        }
        // Creep can make a small step or two, and still be news for its whole size.
        rows.retain(|row| match (told.get(&*row.id), row.change, row.statistic) {
            (Some(told), Some(_), Statistic::Median) if kind == Kind::Creep => {
                (shift(row) - told).abs() > self.smallest_change
            }
            (told, ..) => told.is_none(),
        });
        if !rows.is_empty() {
            self.tell(kind, Event::new(baseline, run, rows));
        }
    }

    fn rows_after(&self, run: &Record) -> impl Iterator<Item = &Row> {
        let is_later =
            move |story: &&Story| chronological(&story.event.run.head, &run.head).is_gt();
        let later = self.stories.iter().filter(is_later);
        later.filter(|story| story.kind != Kind::Creep).flat_map(|s| &s.event.rows)
    }

    /// Moves each story's rows that have since recovered behind those that have not.
    fn mark_recoveries(&mut self) {
        for index in 0..self.stories.len() {
            let event = &self.stories[index].event;
            let mut later: HashMap<String, Vec<&Row>> = HashMap::new();
            for row in self.rows_after(event.run) {
                later.entry(row.name()).or_default().push(row);
            }
            let (past, present): (Vec<Row>, Vec<Row>) =
                event.rows.iter().cloned().partition(|row| {
                    later.get(&row.name()).is_some_and(|later| is_undone(row, later))
                });
            let is_bad = present.first().is_some_and(|row| row.verdict.is_regression());
            let story = &mut self.stories[index];
            story.is_over = !is_bad && !past.is_empty();
            if is_bad {
                story.event.rows = [present, past].concat();
            }
        }
    }
}

/// Its change as a logarithm, so that changes add up.
fn shift(row: &Row) -> f64 {
    row.change.unwrap_or(0.0).ln_1p()
}

fn is_undone(row: &Row, later: &[&Row]) -> bool {
    match row.verdict {
        Verdict::Broken => later.iter().any(|later| later.verdict == Verdict::Fixed),
        Verdict::Regressed => {
            1.0 + later.iter().copied().map(shift).sum::<f64>() / shift(row) <= REMNANT
        }
        _ => false,
    }
}

impl Story<'_> {
    pub fn is_bad(&self) -> bool {
        self.event.rows[0].verdict.is_regression() && !self.is_over
    }

    pub fn card(&self, links: Links) -> EventCard {
        let Self { series, event, is_over, kind } = self;
        let mut card = EventCard::new(links, event, ROWS_ON_A_CARD);
        card.heading = format!("{} · {}", series.name(), card.heading);
        let extent = match kind {
            Kind::Step => None,
            Kind::Young(1) => Some("in the latest run only".into()),
            Kind::Young(runs) => Some(format!("in the latest {runs} runs")),
            Kind::Creep => Some(format!("since the baseline of {}", day(&event.previous.head))),
        };
        card.tags.extend(extent.map(|extent| Tone::Plain.tag(extent)));
        card.tags.extend(is_over.then(|| Tone::Good.tag("since recovered")));
        if *kind == Kind::Creep {
            card.links = existing([("Against the pinned baseline", links.pinned(series))]);
        }
        let trends = Trends::new(links.site, series);
        card.chart = event.rows.iter().find_map(|row| trends.of_row(row));
        card.links.push(("History".into(), links.history(series)));
        card
    }
}
