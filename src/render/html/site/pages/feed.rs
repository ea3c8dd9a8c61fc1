//! Problems and events for programs: an Atom feed, and `changes.json`.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use chrono::{DateTime, SecondsFormat, Utc};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Links, event, site_title};
use crate::analysis::changes::{Event, Shape};
use crate::analysis::compare::Statistic;
use crate::analysis::history::Series;
use crate::analysis::problems::{Incident, Problem};
use crate::render::html::site::address::hashed_slug;
use crate::render::html::site::model::Site;
use crate::render::text::plain;
use crate::stats::thresholds::RUNS_TO_LAST;
use crate::store::Record;
use crate::wording::{change, label, problems as words};

/// Beyond those of open problems, which are in the feed however old they are.
const MOST_EVENTS: usize = 300;
const LINES_IN_AN_ENTRY: usize = 10;

#[derive(Template)]
#[template(path = "site/feed.xml")]
struct Feed {
    id: String,
    title: String,
    updated: String,
    entries: Vec<(String, Entry)>,
}

struct Entry {
    title: String,
    link: String,
    updated: Option<DateTime<Utc>>,
    lines: Vec<String>,
    /// The kind and the result's id of each open problem that began here.
    problems: Vec<(&'static str, Option<String>)>,
}

#[derive(Serialize)]
struct ChangeEntry<'a> {
    series: String,
    metric: &'a str,
    run: &'a str,
    change: f64,
}

/// An event and the open problems that began with it are one entry, so a reader is told once.
pub fn render(site: &Site) -> Result<String> {
    let mut entries: IndexMap<String, Entry> = IndexMap::new();
    for (series, event) in site.archive.events().into_iter().rev().take(MOST_EVENTS) {
        entries.insert(entry_id(site, series, series.run_of(event)), of_event(site, series, event));
    }
    for incident in Incident::group(&site.assessment.open) {
        let first = incident.lead().earliest();
        let id = match first.first_run {
            Some(run) => entry_id(site, first.series, run),
            None => {
                let since = entry_id(site, first.series, first.series.newest());
                format!("{since}:{}", first.kind().as_str())
            }
        };
        entries.insert(id, of_incident(site, &incident));
    }
    entries.sort_by_cached_key(|_, entry| Reverse(entry.updated));
    let title = site_title(site);
    let feed = Feed {
        id: hashed_slug(title, title),
        title: plain(title),
        updated: stamp(&site.runs.last().and_then(|run| run.head.started)),
        entries: entries.into_iter().collect(),
    };
    Ok(feed.render()?)
}

fn entry_id(site: &Site, series: &Series, run: &Record) -> String {
    format!("{}:{}", series.slug(), site.run(run).slug)
}

fn of_event(site: &Site, series: &Series, event: &Event) -> Entry {
    let rows = event.changes.iter().map(change::line);
    let lines = first_lines(rows).chain([event::cause(series, event)]);
    let state = if event.lead().undone_at().is_some() { "Now over: " } else { "" };
    Entry {
        title: format!("{}: {state}{}", series.name(), change::sentence(event.lead(), "")),
        link: link(site, series, Some(event)),
        updated: series.run_of(event).head.started,
        lines: lines.chain(notes(site, series.run_of(event))).collect(),
        problems: Vec::new(),
    }
}

fn of_incident(site: &Site, incident: &Incident) -> Entry {
    let first = incident.lead().earliest();
    let event = first.first_run.and_then(|run| first.series.event_at(run));
    let line = |problem: &&Problem| {
        let id = problem.worst().id().map(|id| format!("{id}: ")).unwrap_or_default();
        id + &words::problem(problem)
    };
    let gains = event.into_iter().flat_map(|event| &event.changes);
    let gains = gains.filter(|change| !change.row.verdict.is_regression());
    let gains = gains.map(change::line);
    let lines = first_lines(incident.problems.iter().map(line).chain(gains));
    let notes = first.first_run.into_iter().flat_map(|run| notes(site, run));

    // The entry is news again when the problem reaches another GPU.
    let occurrences = incident.problems.iter().flat_map(|problem| &problem.occurrences);
    let starts = occurrences.map(|it| it.first_run.unwrap_or(it.series.newest()).head.started);
    let category = |problem: &&Problem| (problem.kind().as_str(), problem.worst().id().map(plain));
    // A further step has an entry of its own.
    let title = match first.steps() {
        [step, _, ..] => change::sentence(step, ""),
        _ => words::problem(incident.lead()),
    };
    Entry {
        title: format!("{}: {title}", first.series.name()),
        link: link(site, first.series, event),
        updated: starts.max().flatten(),
        lines: lines.chain(words::cause(first)).chain(notes).collect(),
        problems: incident.problems.iter().map(category).collect(),
    }
}

fn first_lines(mut lines: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let first = lines.by_ref().take(LINES_IN_AN_ENTRY).collect_vec();
    let more = Some(lines.count()).filter(|&more| more > 0);
    first.into_iter().chain(more.map(|more| format!("And {}.", label::count(more, "more result"))))
}

fn notes(site: &Site, run: &Record) -> impl Iterator<Item = String> + use<> {
    let notes = event::notes(site, site.run(run)).into_iter();
    notes.map(|note| [note.text, note.ticket.unwrap_or_default().0].join(" "))
}

fn link(site: &Site, series: &Series, event: Option<&Event>) -> String {
    let anchor = event.map(|event| format!("#{}", event::anchor(site, series.run_of(event))));
    Links::from_top(site).history(series) + &anchor.unwrap_or_default()
}

/// Atom has no way to say that a time is unknown. Readers take the epoch to mean that.
fn stamp(time: &Option<DateTime<Utc>>) -> String {
    time.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// The sure changes of medians that a few runs show, the oldest first.
pub fn changes(site: &Site) -> Result<String> {
    let mut steps = Vec::new();
    for (series, event) in site.archive.events() {
        let has_lasted = event.at + RUNS_TO_LAST <= series.history.runs.len();
        let lasting = event
            .changes
            .iter()
            .filter(|change| has_lasted && !matches!(change.shape, Shape::Blip(_)));
        let rows = lasting.map(|change| &change.row);
        steps.extend(rows.filter(|row| row.statistic == Statistic::Median).filter_map(|row| {
            let run = &series.run_of(event).head.id;
            Some(ChangeEntry {
                series: series.full_name(),
                metric: &row.id,
                run,
                change: row.change?,
            })
        }));
    }
    Ok(serde_json::to_string_pretty(&steps)? + "\n")
}
