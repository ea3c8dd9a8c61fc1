//! A series over time: its problems, events and main charts on one page, and every chart on those after.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::{HISTORY, Link, Links, event, existing, settings};
use crate::analysis::changes::{Event, Track};
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::order::natural;
use crate::analysis::problems::Problem;
use crate::render::check::card::{self, Card};
use crate::render::html::parts::trend::{Trends, charted};
use crate::render::html::parts::{Cell, ChartBlock, Table};
use crate::render::html::site::address;
use crate::render::html::site::model::Site;
use crate::wording::label::{self, day};
use crate::wording::problems as words;
use crate::wording::{Answer, change};

const CHARTS_ON_A_PAGE: usize = 150;
/// On the first page: of metrics with a step, and of all metrics in a series that has few.
const CHARTS_IN_FRONT: usize = 24;
/// A later page links to this many pages on each side of it. The first links to all.
const NEARBY_PAGES: usize = 12;
const MOST_EVENTS: usize = 150;
const MOST_EVENT_ROWS: usize = 1500;
/// The newest events are shown with a chart, and the others are folded.
const EVENTS_IN_FRONT: usize = 4;

#[derive(Template)]
#[template(path = "site/history.html")]
struct HistoryPage<'a> {
    series: &'a Series<'a>,
    byline: String,
    links: Vec<Link>,
    /// The other pages of this history, or none in place of the link to this one.
    pages: Vec<(String, Option<String>)>,
    /// Only the first page has one.
    summary: Option<Summary>,
    sections: Vec<(String, Vec<ChartBlock>)>,
}

struct Summary {
    answer: Answer,
    method_changes: Vec<String>,
    problems: Table,
    watched: Table,
    accepted: Table,
    budgets: Table,
    remarks: Table,
    events: Vec<Card>,
    older_events: usize,
}

#[derive(Template)]
#[template(path = "site/histories.html")]
struct Index {
    answer: Answer,
    series: Table,
}

/// A page after the first: its title, and what it charts.
type FurtherPage<'a> = (String, Vec<&'a Track<'a>>);

/// Small suites share a page.
pub fn further_pages<'a>(series: &'a Series) -> Vec<FurtherPage<'a>> {
    if charted(series).count() <= CHARTS_IN_FRONT {
        return Vec::new();
    }
    let mut pages: Vec<(Vec<String>, Vec<&Track>)> = Vec::new();
    for (suite, tracks) in group_by(charted(series), |track| &track.definition.about.suite) {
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

pub fn render(
    site: &Site,
    series: &Series,
    further: &[FurtherPage],
    page: usize,
) -> Result<String> {
    let links = Links::from_folder(site);
    let trends = Trends::new(site.config, series);
    let sections = match page.checked_sub(1) {
        Some(index) => {
            group_by(further[index].1.iter().copied(), |track| track.definition.about.suite.clone())
        }
        None => front_sections(series),
    };
    let draw = |(title, tracks): (String, Vec<&Track>)| {
        (title, tracks.into_iter().map(|track| trends.block(track)).collect())
    };
    let titles = ["Summary"].into_iter().chain(further.iter().map(|(title, _)| title.as_str()));
    let is_linked = |&(index, _): &(usize, &str)| {
        page == 0 || index == 0 || index.abs_diff(page) <= NEARBY_PAGES
    };
    let tab = |(index, title): (usize, &str)| {
        (title.to_string(), (index != page).then(|| address::history_file(&series.slug(), index)))
    };

    let runs = &series.history.runs;
    let period = match [runs[0], runs[runs.len() - 1]].map(|run| day(&run.head)) {
        [first, last] if first == last => format!("on {first}"),
        [first, last] => format!("from {first} to {last}"),
    };
    let body = HistoryPage {
        series,
        byline: format!("{} {period}", label::count(runs.len(), "run")),
        links: existing([
            ("Latest run", links.run(series.latest)),
            ("Against the run before", links.diff(series.latest)),
            ("Against the pinned baseline", links.pinned(series)),
        ]),
        pages: titles.enumerate().filter(is_linked).map(tab).collect(),
        summary: (page == 0).then(|| Summary::new(links, series, &trends)),
        sections: sections.into_iter().map(draw).collect(),
    };
    links.page(HISTORY, &format!("History of {}", series.name()), body)
}

impl Summary {
    fn new(links: Links, series: &Series, trends: &Trends) -> Self {
        let site = links.site;
        let events = &series.events;
        let rows = MOST_EVENT_ROWS / events.len().clamp(1, MOST_EVENTS);
        let card = |(index, event): (usize, &Event)| {
            let row = &event.lead().row;
            let chart = (index < EVENTS_IN_FRONT).then(|| trends.of_result(&row.id, row.statistic));
            Card {
                chart: chart.flatten().map(ChartBlock::new),
                ..event::card(links, series, event, rows)
            }
        };
        let method_change = |(at, tracks): (usize, Vec<&Track>)| {
            format!(
                "Since {}, hipsight measures {} differently, such as {}. Figures before and after are not compared.",
                day(&series.history.runs[at].head),
                label::count(tracks.len(), "result"),
                label::result(&tracks[0].definition.about)
            )
        };
        let [open, watched, accepted] = site.assessment.of_series(series);
        let method_changes =
            series.history.method_changes().into_iter().rev().take(EVENTS_IN_FRONT);
        Self {
            answer: answer(series, &open, &watched, &accepted),
            method_changes: method_changes.map(method_change).collect(),
            problems: card::table(&open, |it| links.problem(it)).at_most(500).collapsible(),
            watched: card::watched_table(&watched, |it| links.problem(it)),
            accepted: card::accepted_table(&accepted, site.config, |it| links.problem(it)),
            budgets: settings::budgets(site, series.latest).closed(),
            remarks: settings::remarks(links, &[series]),
            events: events.iter().rev().take(MOST_EVENTS).enumerate().map(card).collect(),
            older_events: events.len().saturating_sub(MOST_EVENTS),
        }
    }
}

/// What its pages take from other series, which can make this one overdue or an outlier, and bear on
/// which of its changes are sure.
pub fn problem_sentences(site: &Site, series: &Series) -> Vec<String> {
    let [open, watched, accepted] = site.assessment.of_series(series);
    let problems = open.iter().chain(&watched).chain(&accepted);
    let changes = series
        .history
        .changes()
        .map(|it| format!("{} {} {:?}", change::line(it), it.at, it.recovery));
    let link = |problem| Links::from_top(site).problem(problem).unwrap_or_default();
    problems.map(|it| words::problem(it) + &words::since(it) + &link(it)).chain(changes).collect()
}

/// Every metric of a series that has few. Else the headline ones, and those with the largest steps.
fn front_sections<'a>(series: &'a Series) -> Vec<(String, Vec<&'a Track<'a>>)> {
    let is_short = charted(series).count() <= CHARTS_IN_FRONT;
    let is_headline =
        |track: &&Track| series.latest.headline().any(|(metric, _)| metric == track.definition);
    let (first, mut stepped): (Vec<&Track>, Vec<&Track>) =
        charted(series).partition(|track| is_short || is_headline(track));
    stepped.retain(|track| series.history.steps(track).next().is_some());
    let largest = |track: &Track| {
        series.history.steps(track).map(|step| step.row.magnitude()).fold(0.0, f64::max)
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

fn answer(series: &Series, open: &[Problem], watched: &[Problem], accepted: &[Problem]) -> Answer {
    let history = &series.history;
    words::summary(open).unwrap_or_else(|| {
        Answer::of(match series.events.last() {
            _ if !watched.is_empty() => format!(
                "No problem is open, but this is being watched: {}",
                words::problem(&watched[0])
            ),
            _ if !accepted.is_empty() => {
                "No problem is open, apart from those accepted below.".into()
            }
            Some(last) => {
                let event = change::sentence(
                    last.lead(),
                    &format!(" on {}", day(&series.run_of(last).head)),
                );
                format!("No problem is open. The last change: {event}")
            }
            None if history.can_show_change() => {
                "No problem is open, and no change has been found.".into()
            }
            None => "No case fails, but there are too few runs yet to show a regression.".into(),
        })
    })
}

pub fn render_index(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let kinds = |series: &Series| site.assessment.kinds_in(series);
    let row = |series: &Series| {
        let last = series.events.last().map(|event| {
            let sentence =
                Cell::new(change::sentence(event.lead(), "")).tags(event::state(series, event));
            let run = series.run_of(event);
            sentence.note(event::with_remarks(site, Some(day(&run.head)), &[run]))
        });
        vec![
            Cell::new(series.place())
                .link(Some(links.history(series)))
                .tags(card::tags(kinds(series).iter().copied()))
                .note(series.subject())
                .key(Some(series.colour())),
            last.unwrap_or_default(),
            Cell::new(series.history.runs.len().to_string()),
            Cell::new(series.events.len().to_string()),
        ]
    };
    let rank = |series: &Series| {
        let last_event = series.events.last().map(|event| series.run_of(event).head.started);
        (kinds(series).is_empty(), Reverse(last_event))
    };
    let mut ranked: Vec<&Series> = site.series.iter().collect();
    ranked.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| natural(&a.place(), &b.place())));
    let answer = match site.series.is_empty() {
        true => {
            Answer::of("There is no history yet: it is made of measured runs outside experiments.")
        }
        false => words::answer(site.assessment),
    };
    let table = Table::default().text(["Where", "Last change"]).numbers(["Runs", "Changes"]);
    let series = table.rows(ranked.into_iter().map(row)).at_most(3000).stacked();
    links.page(HISTORY, "History", Index { answer, series })
}
