//! The first page: what changed lately, where each series stands, and every run.

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::event::{self, EventCard};
use super::news::{News, Story};
use super::{Link, Links, OVERVIEW, existing, runs};
use crate::analysis::figure::Figure;
use crate::analysis::history::worst_first;
use crate::analysis::label;
use crate::render::html::parts::{Cell, KeyFigure, Table, byline, date};
use crate::render::html::site::model::Site;

const MOST_STORIES: usize = 20;
/// Beyond this many series, each gets a row in place of a card.
const MOST_CARDS: usize = 12;
const MOST_ROWS: usize = 1500;
const FIGURES_IN_A_ROW: usize = 3;

#[derive(Template)]
#[template(path = "site/overview.html")]
struct Overview<'a> {
    site: &'a Site<'a>,
    byline: String,
    answer: String,
    stories: Vec<EventCard>,
    untold: usize,
    cards: Vec<SeriesCard<'a>>,
    rows: Table,
    runs: runs::RunList,
}

struct SeriesCard<'a> {
    news: &'a News<'a>,
    byline: String,
    figures: Vec<KeyFigure>,
    links: Vec<Link>,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let newest = site.runs.last().filter(|run| run.head.started.is_some());
    let now = newest.and_then(|run| run.head.started);
    let mut news: Vec<News> =
        site.series.par_iter().map(|series| News::of(site, series, now)).collect();
    news.sort_by_key(|news| news.flags.is_empty());

    let mut stories: Vec<&Story> = news.iter().flat_map(|news| &news.stories).collect();
    stories.sort_by(|a, b| worst_first(&a.event.rows[0], &b.event.rows[0]));
    let (carded, listed) =
        if news.len() <= MOST_CARDS { (&news[..], &[][..]) } else { (&[][..], &news[..]) };
    let newest = newest.map(|run| format!(" · the newest from {} UTC", date(run.head)));
    let page = Overview {
        site,
        byline: label::count(site.runs.len(), "run") + &newest.unwrap_or_default(),
        answer: answer(site, &news, &stories),
        untold: stories.len().saturating_sub(MOST_STORIES),
        stories: stories.iter().take(MOST_STORIES).map(|story| story.card(links)).collect(),
        cards: carded.iter().map(|news| card(links, news)).collect(),
        rows: table(links, listed),
        runs: runs::RunList::new(site, 0),
    };
    links.page(OVERVIEW, "Overview", page)
}

fn answer(site: &Site, news: &[News], stories: &[&Story]) -> String {
    let troubled = news.iter().filter(|news| news.stories.iter().any(Story::is_bad)).count();
    let flagged = match news.iter().filter(|news| !news.flags.is_empty()).count() {
        0 => String::new(),
        1 => " One series is flagged below.".into(),
        count => format!(" {count} series are flagged below."),
    };
    let has_history = site.series.iter().any(|series| series.runs.len() > 1);
    let answer = match stories.first() {
        _ if site.runs.is_empty() => "There are no runs yet. Make one with hipsight run.".into(),
        Some(worst) if worst.is_bad() => {
            let others = if troubled > 1 {
                format!(" {troubled} series have got worse lately.")
            } else {
                String::new()
            };
            format!("On {}: {}{others}", worst.series.place, event::sentence(&worst.event))
        }
        Some(_) => {
            "Nothing has regressed or broken lately, and some results have got better.".into()
        }
        None if has_history => "Nothing has regressed or broken lately.".into(),
        None => "No GPU has been measured twice yet, so there is no change to report.".into(),
    };
    answer + &flagged
}

fn key_figures(news: &News) -> Vec<KeyFigure> {
    let figures = news.series.latest.headline().filter_map(|(metric, reading)| {
        Some(KeyFigure::new(Figure { result: &reading.result(metric), value: reading.value? }))
    });
    figures.collect()
}

fn card<'a>(links: Links, news: &'a News) -> SeriesCard<'a> {
    let series = news.series;
    SeriesCard {
        news,
        byline: byline(&series.latest.head),
        figures: key_figures(news),
        links: existing([
            ("Latest run", links.run(series.latest)),
            ("Against the run before", links.diff(series.latest)),
            ("Against the pinned baseline", links.pinned(series)),
            ("History", Some(links.history(series))),
        ]),
    }
}

fn table(links: Links, news: &[News]) -> Table {
    let row = |news: &News| {
        let series = news.series;
        let name = Cell::new(&series.place).link(Some(links.history(series))).note(&series.device);
        let latest = Cell::new(date(&series.latest.head)).link(links.run(series.latest));
        let figures = key_figures(news)
            .into_iter()
            .map(|f| Cell::new(format!("{} {}", f.value, f.unit)).note(f.name));
        let figures = figures.chain(std::iter::repeat_with(Cell::default)).take(FIGURES_IN_A_ROW);
        [name.tags(news.flags.clone()), latest].into_iter().chain(figures).collect()
    };
    let table = Table::default().text(["Series", "Latest run"]).numbers([
        "First figure",
        "Second",
        "Third",
    ]);
    table.rows(news.iter().map(row)).at_most(MOST_ROWS).collapsible()
}
