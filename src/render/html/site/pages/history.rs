//! A series over time: its events and telling charts on one page, and every metric on those after.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::event::{self, EventCard};
use super::trend::{Trends, charted};
use super::{HISTORY, Link, Links, existing};
use crate::analysis::group::group_by;
use crate::analysis::history::{Event, Track};
use crate::analysis::label;
use crate::analysis::order::natural;
use crate::render::html::parts::{Cell, ChartBlock, Table, day};
use crate::render::html::site::address;
use crate::render::html::site::model::{Series, Site};

const CHARTS_ON_A_PAGE: usize = 150;
/// On the first page: of metrics with a step, and of all metrics in a series that has few.
const CHARTS_IN_FRONT: usize = 24;
const MOST_EVENTS: usize = 150;
const MOST_EVENT_ROWS: usize = 1500;
/// The newest events are shown with a chart, and the others are folded.
const EVENTS_IN_FRONT: usize = 4;

#[derive(Template)]
#[template(path = "site/history.html")]
struct HistoryPage<'a> {
    series: &'a Series<'a>,
    byline: String,
    answer: Option<String>,
    links: Vec<Link>,
    /// The other pages of this history, or none in place of the link to this one.
    pages: Vec<(String, Option<String>)>,
    events: Vec<EventCard>,
    older_events: usize,
    sections: Vec<(String, Vec<ChartBlock>)>,
}

#[derive(Template)]
#[template(path = "site/histories.html")]
struct Index {
    answer: String,
    series: Table,
}

pub fn page_count(series: &Series) -> usize {
    1 + further_pages(series).len()
}

/// The title and the metrics of each page after the first. Small suites share a page.
fn further_pages<'a>(series: &'a Series) -> Vec<(String, Vec<&'a Track<'a>>)> {
    if charted(series).count() <= CHARTS_IN_FRONT {
        return Vec::new();
    }
    let mut pages: Vec<(Vec<String>, Vec<&Track>)> = Vec::new();
    for (suite, tracks) in group_by(charted(series), |track| &track.metric.about.suite) {
        let parts = tracks.len().div_ceil(CHARTS_ON_A_PAGE);
        for (part, tracks) in tracks.chunks(tracks.len().div_ceil(parts)).enumerate() {
            let name = if parts > 1 { format!("{suite} {}", part + 1) } else { suite.clone() };
            match pages.last_mut() {
                Some((names, page)) if page.len() + tracks.len() <= CHARTS_IN_FRONT * 2 => {
                    names.push(name);
                    page.extend(tracks);
                }
                _ => pages.push((vec![name], tracks.to_vec())),
            }
        }
    }
    pages.into_iter().map(|(names, tracks)| (label::list(&names), tracks)).collect()
}

pub fn render(site: &Site, series: &Series, page: usize) -> Result<String> {
    let (links, trends) = (Links::from_folder(site), Trends::new(site, series));
    let further = further_pages(series);
    let sections = match page.checked_sub(1) {
        Some(index) => {
            group_by(further[index].1.iter().copied(), |track| track.metric.about.suite.clone())
        }
        None => front_sections(series),
    };
    let draw = |(title, tracks): (String, Vec<&Track>)| {
        (title, tracks.into_iter().map(|track| trends.figure(track)).collect())
    };
    let titles = ["Summary"].into_iter().chain(further.iter().map(|(title, _)| title.as_str()));
    let tab = |(index, title): (usize, &str)| {
        (title.to_string(), (index != page).then(|| address::history_file(&series.slug(), index)))
    };

    let events = if page == 0 { &series.history.events[..] } else { &[] };
    let rows = MOST_EVENT_ROWS / events.len().clamp(1, MOST_EVENTS);
    let card = |(index, event): (usize, &Event)| {
        let mut card = EventCard::new(links, event, rows);
        card.anchor = Some(anchor(site, event));
        if index < EVENTS_IN_FRONT {
            card.chart = event.rows.iter().find_map(|row| trends.of_row(row));
        }
        card
    };
    let runs = &series.history.runs;
    let period = match [runs[0], runs[runs.len() - 1]].map(|run| day(&run.head)) {
        [first, last] if first == last => format!("on {first}"),
        [first, last] => format!("from {first} to {last}"),
    };
    let body = HistoryPage {
        series,
        byline: format!("{} {period}", label::count(runs.len(), "run")),
        answer: (page == 0).then(|| answer(series)),
        links: existing([
            ("Latest run", links.run(series.latest)),
            ("Against the run before", links.diff(series.latest)),
            ("Against the pinned baseline", links.pinned(series)),
        ]),
        pages: titles.enumerate().map(tab).collect(),
        events: events.iter().rev().take(MOST_EVENTS).enumerate().map(card).collect(),
        older_events: events.len().saturating_sub(MOST_EVENTS),
        sections: sections.into_iter().map(draw).collect(),
    };
    links.page(HISTORY, &format!("History of {}", series.name()), body)
}

/// Names an event's card on its history's first page.
pub fn anchor(site: &Site, event: &Event) -> String {
    format!("at-{}", site.run(event.run).slug)
}

/// Every metric of a series that has few. Else the headline ones, and those with the largest steps.
fn front_sections<'a>(series: &'a Series) -> Vec<(String, Vec<&'a Track<'a>>)> {
    let is_short = charted(series).count() <= CHARTS_IN_FRONT;
    let is_headline =
        |track: &&Track| series.latest.headline().any(|(metric, _)| metric == track.metric);
    let (first, mut stepped): (Vec<&Track>, Vec<&Track>) =
        charted(series).partition(|track| is_short || is_headline(track));
    stepped.retain(|track| !track.steps.is_empty());
    let largest = |track: &Track| {
        track.steps.iter().map(|step| step.change().ln_1p().abs()).fold(0.0, f64::max)
    };
    stepped.sort_by(|a, b| largest(b).total_cmp(&largest(a)));
    let title = if stepped.len() > CHARTS_IN_FRONT {
        "The largest steps in other metrics"
    } else {
        "Other metrics with a step"
    };
    stepped.truncate(CHARTS_IN_FRONT);
    let sections =
        [(if is_short { "Every metric" } else { "Headline figures" }, first), (title, stepped)];
    sections
        .into_iter()
        .filter(|(_, tracks)| !tracks.is_empty())
        .map(|(title, tracks)| (title.into(), tracks))
        .collect()
}

fn answer(series: &Series) -> String {
    let history = &series.history;
    let Some(last) = history.events.last() else {
        return if history.is_long_enough() {
            "No step has been found, and nothing broke."
        } else {
            "There are too few runs yet to tell a step from noise."
        }
        .into();
    };
    let which = match history.events.len() {
        1 => "the only event".into(),
        count => format!("the last of {count} events"),
    };
    format!("{} That is {which}.", event::sentence(last, &format!(" on {}", day(&last.run.head))))
}

pub fn render_index(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let row = |series: &Series| {
        let last = series.history.events.last();
        vec![
            Cell::new(series.place())
                .link(Some(links.history(series)))
                .note(series.subject())
                .key(Some(series.colour())),
            Cell::new(series.history.runs.len().to_string()),
            Cell::new(series.history.events.len().to_string()),
            last.map(|event| Cell::new(event::sentence(event, "")).note(day(&event.run.head)))
                .unwrap_or_default(),
        ]
    };
    let mut newest_first: Vec<&Series> = site.series.iter().collect();
    let last_event =
        |series: &Series| Reverse(series.history.events.last().map(|event| event.run.head.started));
    newest_first.sort_by(|a, b| {
        last_event(a).cmp(&last_event(b)).then_with(|| natural(&a.place(), &b.place()))
    });
    let events: usize = site.series.iter().map(|series| series.history.events.len()).sum();
    let answer = match site.series.len() {
        0 => "There is no history yet: it is made of measured runs outside experiments.".into(),
        count => format!(
            "{} in {count} series.",
            if events == 0 { "No event".into() } else { label::count(events, "event") }
        ),
    };
    let table = Table::default().text(["Series"]).numbers(["Runs", "Events"]).text(["Last event"]);
    links.page(
        HISTORY,
        "History",
        Index { answer, series: table.rows(newest_first.into_iter().map(row)).at_most(3000) },
    )
}
