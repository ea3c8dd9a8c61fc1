//! The first page: what changed lately, where each series stands, and every run.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::event::{self, EventCard};
use super::news::News;
use super::story::Story;
use super::{Link, Links, OVERVIEW, existing, runs};
use crate::analysis::compare::worst_first;
use crate::analysis::figure::headline_figures;
use crate::analysis::findings::Finding;
use crate::analysis::group::group_by;
use crate::analysis::history::Record;
use crate::analysis::label;
use crate::analysis::order::natural;
use crate::render::html::parts::{
    Cell, KeyFigure, Table, byline, caveat_tags, date, device_name, findings_by_suite, tally,
};
use crate::render::html::site::model::Site;

const MOST_STORIES: usize = 20;
/// Beyond this many series, each gets a row in place of a card.
const MOST_CARDS: usize = 12;
const MOST_ROWS: usize = 1500;
const FIGURES_IN_A_ROW: usize = 5;
const MOST_EXPERIMENTS: usize = 60;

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
    experiments: Table,
    runs: runs::RunList,
}

struct SeriesCard<'a> {
    news: &'a News<'a>,
    byline: String,
    figures: Vec<KeyFigure>,
    findings: Vec<(String, Vec<Finding>)>,
    links: Vec<Link>,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let newest = site.runs.last().filter(|run| run.head.started.is_some());
    let now = newest.and_then(|run| run.head.started);
    let mut news: Vec<News> =
        site.series.par_iter().map(|series| News::of(site, series, now)).collect();
    let rank = |news: &News| (news.flags.is_empty(), news.series.latest.head.device.name.is_none());
    news.sort_by(|a, b| {
        rank(a).cmp(&rank(b)).then_with(|| natural(&a.series.place(), &b.series.place()))
    });

    let mut stories: Vec<&Story> = news.iter().flat_map(|news| &news.stories).collect();
    stories.sort_by(|a, b| {
        a.is_over.cmp(&b.is_over).then(worst_first(&a.event.rows[0], &b.event.rows[0]))
    });
    let (carded, listed) =
        if news.len() <= MOST_CARDS { (&news[..], &[][..]) } else { (&[][..], &news[..]) };
    let newest = newest.map(|run| format!(" · the newest from {} UTC", date(run.head)));
    let page = Overview {
        site,
        byline: label::count(site.runs.len(), "run") + &newest.unwrap_or_default(),
        answer: answer(site, &news, &stories),
        untold: stories.len().saturating_sub(MOST_STORIES),
        stories: stories.iter().take(MOST_STORIES).map(|story| story.card(links)).collect(),
        cards: carded.iter().map(|news| card(links, news)).collect::<Result<_>>()?,
        experiments: experiments(links),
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
            event::sentence(&worst.event, &format!(" on {}", worst.series.place())) + &others
        }
        Some(_) if stories.iter().any(|story| story.is_over) => {
            "All that regressed or broke lately has since recovered.".into()
        }
        Some(_) => {
            "Nothing has regressed or broken lately, and some results have got better.".into()
        }
        None if has_history => "Nothing has regressed or broken lately.".into(),
        None => {
            let is_sound = !news.is_empty() && flagged.is_empty();
            let state = if is_sound { "No case fails in the latest runs. " } else { "" };
            format!("{state}Changes will show here once a GPU has run twice.")
        }
    };
    answer + &flagged
}

fn card<'a>(links: Links, news: &'a News) -> Result<SeriesCard<'a>> {
    let series = news.series;
    let bundle = links.site.run(series.latest).stored.read()?;
    Ok(SeriesCard {
        news,
        byline: byline(&bundle),
        figures: headline_figures(&bundle).into_iter().map(KeyFigure::new).collect(),
        findings: findings_by_suite(&bundle),
        links: existing([
            ("Latest run", links.run(series.latest)),
            ("Against the run before", links.diff(series.latest)),
            ("Against the pinned baseline", links.pinned(series)),
            ("History", Some(links.history(series))),
        ]),
    })
}

/// A row a series, with the headline figures that most of them have.
fn table(links: Links, news: &[News]) -> Table {
    let headline = news.iter().flat_map(|news| news.series.latest.headline());
    let mut metrics = group_by(headline, |(metric, _)| metric);
    metrics.sort_by_key(|(_, readings)| Reverse(readings.len()));
    metrics.truncate(FIGURES_IN_A_ROW);
    let row = |News { series, flags, .. }: &News| {
        let name =
            Cell::new(series.place()).link(Some(links.history(series))).note(series.subject());
        let latest = Cell::new(date(&series.latest.head)).link(links.run(series.latest));
        let figures = metrics.iter().map(|(metric, _)| {
            Cell::quantity(
                series.latest.reading(metric).and_then(|reading| reading.value),
                metric.unit(),
            )
        });
        [name.tags(flags.clone()), latest].into_iter().chain(figures).collect()
    };
    let titles = metrics.iter().map(|(metric, _)| label::result(&metric.about));
    let table = Table::default().text(["Series"]).numbers(["Latest run"]).numbers(titles);
    table.rows(news.iter().map(row)).at_most(MOST_ROWS).collapsible()
}

/// The newest first, each with what its variants changed against the first.
fn experiments(links: Links) -> Table {
    let site = links.site;
    let row = |(id, variants): &(&str, Vec<&Record>)| {
        let (first, others) = variants.split_first().filter(|(_, others)| !others.is_empty())?;
        let rows =
            others.iter().flat_map(|other| other.compare_to(first, site.smallest_change).rows);
        let changed: BTreeSet<_> = rows
            .filter(|row| row.verdict.is_change())
            .map(|row| (row.verdict, row.name()))
            .collect();
        let tags = tally(changed.iter().map(|&(verdict, _)| verdict));
        let names =
            variants.iter().filter_map(|run| Some(run.head.experiment.as_ref()?.variant.as_str()));
        let link = links.experiment(id, variants).or_else(|| links.diff(others[0]));
        Some(vec![
            Cell::new(names.collect::<Vec<_>>().join(" | "))
                .link(link)
                .tags(caveat_tags(&first.head))
                .note(date(&first.head)),
            Cell::new(device_name(&first.head)).note(first.head.host.clone().unwrap_or_default()),
            Cell::new(if tags.is_empty() { "no change found" } else { "" }).tags(tags),
        ])
    };
    let rows = site.experiments.iter().rev().take(MOST_EXPERIMENTS).filter_map(row);
    Table::default().text(["Variants", "Device", "Against the first"]).rows(rows).collapsible()
}
