//! Events for programs: an Atom feed, and `changes.json`.

use anyhow::Result;
use askama::Template;
use chrono::{DateTime, SecondsFormat, Utc};
use serde::Serialize;

use super::{Links, event, history, site_title};
use crate::analysis::history::Event;
use crate::analysis::label;
use crate::render::html::site::address::hashed_slug;
use crate::render::html::site::model::{Series, Site};
use crate::render::text::plain;

const MOST_ENTRIES: usize = 300;
const ROWS_IN_AN_ENTRY: usize = 10;

#[derive(Template)]
#[template(path = "site/feed.xml")]
struct Feed {
    id: String,
    title: String,
    updated: String,
    entries: Vec<Entry>,
}

struct Entry {
    id: String,
    title: String,
    link: String,
    updated: String,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct Change<'a> {
    series: String,
    metric: &'a str,
    run: &'a str,
    change: f64,
}

/// Oldest first.
fn events<'a>(site: &'a Site) -> Vec<(&'a Series<'a>, &'a Event<'a>)> {
    let events = site
        .series
        .iter()
        .flat_map(|series| series.history.events.iter().map(move |event| (series, event)));
    let mut events: Vec<_> = events.collect();
    events.sort_by_key(|(_, event)| event.run.head.started);
    events
}

pub fn render(site: &Site) -> Result<String> {
    let entry = |(series, event): (&Series, &Event)| {
        let rows =
            event.rows.iter().take(ROWS_IN_AN_ENTRY).map(|row| event::describe(row, None, ""));
        let more = event.rows.len().checked_sub(ROWS_IN_AN_ENTRY).filter(|&more| more > 0);
        let more = more.map(|more| format!("And {}.", label::count(more, "more result")));
        let notes = event::notes(site, site.run(event.run)).into_iter();
        let notes = notes.map(|note| [note.text, note.ticket.unwrap_or_default().0].join(" "));
        let lines = rows.chain(more).chain([event::cause(event)]).chain(notes);
        Entry {
            id: format!("{}:{}", series.slug(), site.run(event.run).slug),
            title: plain(&format!("{}: {}", series.name(), event::sentence(event, ""))),
            link: format!(
                "{}#{}",
                Links::from_top(site).history(series),
                history::anchor(site, event)
            ),
            updated: stamp(event.run.head.started),
            lines: lines.map(|line| plain(&line)).collect(),
        }
    };
    let title = site_title(site);
    let feed = Feed {
        id: hashed_slug(title, title),
        title: plain(title),
        updated: stamp(site.runs.last().and_then(|run| run.head.started)),
        entries: events(site).into_iter().rev().take(MOST_ENTRIES).map(entry).collect(),
    };
    Ok(feed.render()?)
}

/// Atom has no way to say that a time is unknown; the epoch is what readers take for that.
fn stamp(time: Option<DateTime<Utc>>) -> String {
    time.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn changes(site: &Site) -> Result<String> {
    let mut changes = Vec::new();
    for (series, event) in events(site) {
        let (series, run) = (series.full_name(), &event.run.head.id);
        changes.extend(event.rows.iter().filter_map(|row| {
            Some(Change { series: series.clone(), metric: &row.id, run, change: row.change? })
        }));
    }
    Ok(serde_json::to_string_pretty(&changes)? + "\n")
}
