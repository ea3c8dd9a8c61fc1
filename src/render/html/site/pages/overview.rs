//! The first page: the open problems, the headline figures of each series, and every run.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::{Link, Links, OVERVIEW, bisection, event, existing, runs, settings};
use crate::analysis::changes::Event;
use crate::analysis::changes::report::Changes;
use crate::analysis::compare::{Diff, Statistic, compare};
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::order::natural;
use crate::analysis::problems::{Incident, Problem};
use crate::bundle::figure::Figure;
use crate::bundle::keys::GIT_COMMIT;
use crate::render::check::card::{self, Card, NoteView};
use crate::render::html::parts::trend::{self, Trends};
use crate::render::html::parts::{
    Cell, ChartBlock, KeyFigure, Table, Tag, byline, caveat_tags, findings_by_suite, tally,
};
use crate::render::html::site::model::Site;
use crate::store::series::is_trial;
use crate::store::{Definition, Reading, Record};
use crate::wording::findings::Finding;
use crate::wording::label::{self, date, day};
use crate::wording::problems as words;
use crate::wording::warnings::warnings;
use crate::wording::{Answer, change, comparison, series};

/// Further incidents get a row for each of their problems.
const MOST_INCIDENT_CARDS: usize = 8;
const ROWS_ON_A_CARD: usize = 100;
/// With more series than this, each gets a row, and only the first few get a card.
const MOST_SERIES_CARDS: usize = 12;
const CARDS_IN_A_FLEET: usize = 2;
const MOST_ROWS: usize = 1000;
const FIGURES_IN_A_ROW: usize = 5;
const FEW_FIGURES: usize = 6;
const MOST_EXPERIMENTS: usize = 60;
const MOST_BISECTIONS: usize = 10;

#[derive(Template)]
#[template(path = "site/overview.html")]
struct Overview<'a> {
    site: &'a Site<'a>,
    introduction: String,
    byline: String,
    answer: Answer,
    /// Where to read on, if the answer is about an experiment.
    lead_link: Option<String>,
    /// The newest first, each with its title.
    bisections: Vec<(String, bisection::Summary)>,
    incidents: Vec<Card>,
    more_problems: Table,
    watched: Table,
    accepted: Table,
    good_news: Table,
    cards: Vec<SeriesCard<'a>>,
    rows: Table,
    experiments: Table,
    runs: runs::RunList,
}

struct SeriesCard<'a> {
    series: &'a Series<'a>,
    tags: Vec<Tag>,
    byline: String,
    notes: Vec<NoteView>,
    figures: Vec<KeyFigure>,
    /// Of the first figure, where there are so few that it has room.
    chart: Option<ChartBlock>,
    findings: Vec<(String, Vec<Finding>)>,
    links: Vec<Link>,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let assessment = site.assessment;
    let incidents = Incident::group(&assessment.open);
    let (carded, others) = incidents.split_at(incidents.len().min(MOST_INCIDENT_CARDS));
    let others = others.iter().flat_map(|incident| &incident.problems).copied();

    let rank = |series: &Series| (assessment.kinds_in(series).is_empty(), !series.is_gpu());
    let mut series = site.series.iter().map(|series| (series.place(), series)).collect_vec();
    series.sort_by(|a, b| rank(a.1).cmp(&rank(b.1)).then_with(|| natural(&a.0, &b.0)));
    let series = series.into_iter().map(|(_, series)| series).collect_vec();
    let is_fleet = series.len() > MOST_SERIES_CARDS;
    let with_cards = series.iter().take(if is_fleet { CARDS_IN_A_FLEET } else { series.len() });

    let newest = site.runs.last().filter(|run| run.head.started.is_some());
    let newest = newest.map(|run| format!(" · the newest from {} UTC", date(run.head)));
    let accepted = card::accepted_table(&assessment.accepted, site.config, |it| links.problem(it));
    let summary = |it| {
        let mut summary = bisection::Summary::new(links, it);
        summary.links.insert(0, ("The whole bisection".into(), links.bisection(it)));
        (bisection::title(it), summary)
    };
    let (answer, lead_link) = answer(links)?;
    let page = Overview {
        site,
        introduction: introduction(site),
        byline: label::count(site.runs.len(), "run") + &newest.unwrap_or_default(),
        answer,
        lead_link,
        bisections: site.bisections.iter().rev().take(MOST_BISECTIONS).map(summary).collect(),
        incidents: carded.iter().map(|incident| incident_card(links, incident)).collect(),
        more_problems: card::table(others, |it| links.problem(it)).at_most(MOST_ROWS).collapsible(),
        watched: card::watched_table(&assessment.watched, |it| links.problem(it)),
        accepted: accepted.folded(label::count(assessment.accepted.len(), "accepted problem")),
        good_news: good_news(links),
        cards: with_cards.map(|series| series_card(links, series)).collect::<Result<_>>()?,
        rows: series_table(links, if is_fleet { &series } else { &[] }),
        experiments: experiments(links),
        runs: runs::RunList::new(site, 0),
    };
    links.page(OVERVIEW, "Overview", page)
}

/// The state of the regular runs. Where there are none, the finding of the newest bisection or
/// experiment, with the address of its page.
fn answer(links: Links) -> Result<(Answer, Option<String>)> {
    let site = links.site;
    if site.runs.is_empty() && site.assessment.obstacles.is_empty() {
        return Ok((Answer::of("There are no runs yet. Make one with hipsight run."), None));
    }
    // The settings that a bisection tries at its end are a part of it.
    let is_trial = |run: &&Record| !site.bisections.is_empty() && is_trial(&run.head);
    let mut experiments = site.experiments.iter();
    let newest = experiments.rfind(|(_, runs)| runs.len() > 1 && !runs.iter().any(is_trial));
    let Some((id, variants)) = newest.filter(|_| site.series.is_empty()) else {
        return Ok((words::answer(site.assessment), None));
    };
    if let Some(it) = site.bisection_of(variants[0]) {
        return Ok((Answer::of(bisection::Summary::new(links, it).answer.first()), None));
    }
    let runs: Vec<_> = variants.iter().map(|run| site.run(run).stored.read()).try_collect()?;
    let runs = runs.iter().collect_vec();
    let [baseline, candidate] = [runs[0], runs[runs.len() - 1]];
    let comparison = compare(baseline, candidate, site.smallest_change);
    let diff = Diff { baseline, candidate, comparison: &comparison };
    let mut answer = match runs.len() {
        2 => comparison::answer(diff),
        _ => series::answer(&runs, &Changes::among(&runs, site.smallest_change), diff),
    };
    answer.sentences.extend(warnings(diff));
    Ok((answer, links.experiment(id, variants).or_else(|| links.diff(variants[1]))))
}

/// What is measured, for a reader who has never seen the site.
fn introduction(site: &Site) -> String {
    let gpus = site.series.iter().filter(|series| series.is_gpu()).collect_vec();
    let has_programs = site.runs.iter().any(|run| !run.head.run.program.is_empty());
    let what = match (gpus.is_empty(), has_programs) {
        (true, true) => "programs run",
        (false, true) => {
            "the GPU runtime copies data, launches work and answers calls, and how fast some programs run"
        }
        (_, false) => "the GPU runtime copies data, launches work and answers calls",
    };
    let hosts = gpus.iter().unique_by(|series| &series.key.host).count();
    let place = match gpus
        .iter()
        .unique_by(|it| (&it.key.host, &it.key.pci_address, &it.key.device.name))
        .count()
    {
        0 => String::new(),
        count => format!(", on {} in {}", label::count(count, "GPU"), label::count(hosts, "host")),
    };
    format!("How fast {what}{place}, and what has changed from run to run.")
}

fn incident_card(links: Links, incident: &Incident) -> Card {
    let lead: &Problem = incident.lead();
    let worst = lead.worst();
    let first = lead.first_run();
    let statistic = worst.regression().map_or(Statistic::Median, |it| it.row.statistic);
    let trends = Trends::new(links.site.config, worst.series);
    Card {
        notes: NoteView::of_problem(lead, links.site.archive),
        chart: worst.id().and_then(|id| trends.of_result(id, statistic)).map(ChartBlock::new),
        links: existing([
            ("The report for a ticket", links.problem(lead)),
            ("The first run with it", first.and_then(|run| links.run(run))),
            ("Against the pinned baseline", worst.regression().and(links.pinned(worst.series))),
            ("History", Some(links.history(worst.series))),
        ]),
        ..Card::of_incident(incident, ROWS_ON_A_CARD, |it| links.problem(it))
    }
}

/// Recent events that leave nothing wrong: improvements, and problems that are over.
fn good_news(links: Links) -> Table {
    let row = |(series, event): (&Series, &Event)| {
        let link = format!(
            "{}#{}",
            links.history(series),
            event::anchor(links.site, series.run_of(event))
        );
        let more = Some(event.changes.len() - 1).filter(|&more| more > 0);
        let more = more.map(|more| format!("and {}", label::count(more, "more result")));
        vec![
            Cell::new(change::sentence(event.lead(), &format!(" on {}", series.place())))
                .tags(event::state(series, event))
                .note(event::with_remarks(links.site, more, &[series.run_of(event)])),
            Cell::new(day(&series.run_of(event).head)).link(Some(link)),
        ]
    };
    let events = links.site.archive.recent_events().into_iter().rev();
    let rows = events.filter(|(_, event)| !event.lead().remains()).map(row);
    Table::default().text(["What changed", "When"]).rows(rows).at_most(100).collapsible().stacked()
}

fn problem_tags(site: &Site, series: &Series) -> Vec<Tag> {
    card::tags(site.assessment.kinds_in(series).iter().copied())
}

fn series_card<'a>(links: Links, series: &'a Series) -> Result<SeriesCard<'a>> {
    let figure = |(metric, reading): &(Definition, Reading)| {
        let figure =
            KeyFigure::new(Figure { result: &reading.result(metric), value: reading.value? });
        Some(match trend::sparkline(series, metric) {
            Some(sparkline) => figure.with_sparkline(sparkline),
            None => figure,
        })
    };
    let head = &series.latest.head;
    let site = links.site;
    let first =
        series.latest.headline().next().filter(|_| series.latest.headline.len() <= FEW_FIGURES);
    let chart = first
        .and_then(|(it, _)| Trends::new(site.config, series).of_result(&it.id, Statistic::Median));
    let commit = head.environment.get(GIT_COMMIT).map(|commit| format!(" · commit {commit:.7}"));
    Ok(SeriesCard {
        series,
        tags: [caveat_tags(head), problem_tags(site, series), settings::tags(site, series)]
            .concat(),
        byline: format!(
            "{}{} · {}",
            byline(head),
            commit.unwrap_or_default(),
            label::count(series.runs.len(), "run")
        ),
        notes: event::notes(site, site.run(series.latest)),
        chart: chart.map(ChartBlock::new),
        figures: series.latest.headline().filter_map(figure).collect(),
        findings: findings_by_suite(&links.site.run(series.latest).stored.read()?),
        links: existing([
            ("Latest run", links.run(series.latest)),
            ("Against the run before", links.diff(series.latest)),
            ("Against the pinned baseline", links.pinned(series)),
            ("History", Some(links.history(series))),
        ]),
    })
}

/// A row for each series, with the headline figures that most of them have.
fn series_table(links: Links, series: &[&Series]) -> Table {
    let headline = series.iter().flat_map(|series| series.latest.headline());
    let mut metrics = group_by(headline, |(metric, _)| metric);
    metrics.sort_by_key(|(_, readings)| Reverse(readings.len()));
    metrics.truncate(FIGURES_IN_A_ROW);
    let row = |series: &&Series| {
        let name =
            Cell::new(series.place()).link(Some(links.history(series))).note(series.subject());
        let latest = Cell::new(date(&series.latest.head)).link(links.run(series.latest));
        let figures = metrics.iter().map(|(metric, _)| {
            let value = series.latest.reading(metric).and_then(|reading| reading.value);
            Cell::quantity(value, metric.unit())
        });
        [name.tags(problem_tags(links.site, series)), latest].into_iter().chain(figures).collect()
    };
    let titles = metrics.iter().map(|(metric, _)| label::result(&metric.about));
    let table = Table::default().text(["Where"]).numbers(["Latest run"]).numbers(titles);
    table.rows(series.iter().map(row)).at_most(MOST_ROWS).collapsible()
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
                .note(event::with_remarks(site, Some(date(&first.head)), variants)),
            Cell::new(label::subject(&first.head))
                .note(first.head.host.clone().unwrap_or_default()),
            Cell::new(if tags.is_empty() { "no change found" } else { "" }).tags(tags),
        ])
    };
    let loose = site.experiments.iter().filter(|(_, runs)| site.bisection_of(runs[0]).is_none());
    let rows = loose.rev().take(MOST_EXPERIMENTS).filter_map(row);
    Table::default()
        .text(["Variants", "Measured", "Against the first"])
        .rows(rows)
        .collapsible()
        .stacked()
}
