//! One bisection: its builds in a row, their figures, and its steps.

use anyhow::{Context, Result};
use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::{Link, Links, OVERVIEW, event, existing};
use crate::analysis::compare::{Comparison, Diff, Statistic};
use crate::analysis::explain::explain;
use crate::analysis::history::bisection::{Bisection, Step};
use crate::analysis::outline::Outline;
use crate::bundle::bisection::BuildState;
use crate::bundle::keys::GIT_SUBJECT;
use crate::bundle::{self, Status};
use crate::chart::plan::names;
use crate::chart::{Chart, Line, Lines, Palette, Plot, Point, Scale, Spread, StepMark};
use crate::render::ReportHeader;
use crate::render::check::card::NoteView;
use crate::render::html::parts::{
    Answer, Cell, ChartBlock, ExplanationBlock, Table, Tag, Tone, caveat_tags, tally,
};
use crate::render::html::report::Report;
use crate::render::html::site::address;
use crate::render::html::site::model::Site;
use crate::stats::median;
use crate::store::Definition;
use crate::units;
use crate::wording::bisect as words;
use crate::wording::{self, comparison, label};

/// More untried builds in a row than this share one tile.
const MOST_UNTRIED: usize = 3;

#[derive(Template)]
#[template(path = "site/bisection.html")]
struct BisectionPage {
    title: String,
    summary: Summary,
    chart: Option<ChartBlock>,
    builds: Table,
    explanation: Option<ExplanationBlock>,
    steps: Table,
}

/// What the Overview shows of it too.
pub struct Summary {
    pub byline: String,
    pub tags: Vec<Tag>,
    pub answer: wording::Answer,
    pub tone: Tone,
    pub notes: Vec<NoteView>,
    pub row: BuildRow,
    pub links: Vec<Link>,
}

#[derive(Template)]
#[template(path = "site/builds.html")]
pub struct BuildRow {
    tiles: Vec<Tile>,
}

impl HtmlSafe for BuildRow {}

struct Tile {
    name: String,
    state: String,
    figure: String,
    class: &'static str,
}

/// The result that was searched for, in each build.
struct Figures<'a> {
    bisection: &'a Bisection<'a>,
    subject: Option<(&'a Definition, Statistic)>,
}

pub fn title(bisection: &Bisection) -> String {
    format!("A bisection of {}", label::count(bisection.builds.len(), "build"))
}

pub fn render(site: &Site, bisection: &Bisection) -> Result<String> {
    let links = Links::from_folder(site);
    let comparison = compare(site, bisection.evidence());
    let figures = Figures { bisection, subject: bisection.subject(&comparison) };
    let page = BisectionPage {
        title: title(bisection),
        summary: Summary::of(links, &figures, &comparison),
        chart: figures.chart().map(ChartBlock::new),
        builds: figures.table(links),
        explanation: explain(diff(bisection.evidence(), &comparison))
            .as_ref()
            .map(ExplanationBlock::new),
        steps: steps(links, bisection),
    };
    links.page(OVERVIEW, &title(bisection), page)
}

/// What `hipsight report` writes for the last good build and the first bad one.
pub fn report(site: &Site, bisection: &Bisection) -> Result<String> {
    let step = bisection.confirmation().context("the bisection has found no build")?;
    let paths = step.runs.iter().map(|run| &site.run(run).stored.path);
    let sources: Vec<String> = paths.map(|path| bundle::read_text(path)).try_collect()?;
    let runs: Vec<_> = sources.iter().map(|text| bundle::parse(text)).try_collect()?;
    let header = ReportHeader::on_site(&address::slug(bisection.id));
    let outline = Outline::new(&runs, site.smallest_change);
    Ok(Report::new(&outline, &header, &sources, &[]).render()?)
}

fn compare(site: &Site, step: &Step) -> Comparison {
    step.runs[1].compare_to(step.runs[0], site.smallest_change)
}

fn diff<'a>(step: &Step<'a>, comparison: &'a Comparison) -> Diff<'a> {
    Diff { baseline: &step.runs[0].head, candidate: &step.runs[1].head, comparison }
}

impl Summary {
    pub fn new(links: Links, bisection: &Bisection) -> Self {
        let comparison = compare(links.site, bisection.evidence());
        Self::of(
            links,
            &Figures { bisection, subject: bisection.subject(&comparison) },
            &comparison,
        )
    }

    /// `comparison` is that of the bisection's evidence.
    fn of(links: Links, figures: &Figures, comparison: &Comparison) -> Self {
        let bisection = figures.bisection;
        let step = bisection.evidence();
        let head = &bisection.newest().head;
        let subject = label::subject(head);
        let byline = [
            head.label.clone(),
            Some(subject),
            head.host.clone(),
            Some(label::date(head) + " UTC"),
        ];
        Self {
            byline: byline.into_iter().flatten().join(" · "),
            tags: caveat_tags(head).into_iter().filter(|tag| tag.text != "filtered").collect(),
            answer: words::stored(bisection, &comparison::headline(diff(step, comparison))),
            tone: if bisection.found().is_some() { Tone::Bad } else { Tone::Warn },
            notes: event::notes_on(links.site, bisection.steps.iter().flat_map(|step| step.runs)),
            row: figures.row(),
            links: existing([
                ("The report for a ticket", links.bisection_report(bisection)),
                ("The deciding comparison", links.diff(step.runs[1])),
            ]),
        }
    }

    fn finding(&self) -> Answer {
        Answer::plain(self.tone, &self.answer)
    }
}

impl Figures<'_> {
    /// Over the rounds of every step that measured the build.
    fn spread(&self, build: usize) -> Option<(Spread, usize)> {
        let (metric, statistic) = self.subject?;
        let readings = self.bisection.readings(build, &metric.id).into_iter();
        let working = readings.filter(|reading| reading.status == Status::Ok);
        let rounds = working.flat_map(|reading| reading.rounds(statistic)).copied().collect_vec();
        Some((Spread::among(median(&rounds)?, &rounds), rounds.len()))
    }

    fn figure(&self, build: usize) -> String {
        let unit = self.subject.map_or("", |(metric, _)| metric.unit());
        self.spread(build).map(|(it, _)| units::quantity(it.value, unit)).unwrap_or_default()
    }

    fn state(&self, build: usize) -> (&'static str, Tone) {
        let state = self.bisection.builds[build].state;
        match state {
            _ if self.bisection.found().is_some_and(|[_, bad]| bad == build) => {
                ("first bad", Tone::Bad)
            }
            BuildState::Bad => (words::state(state), Tone::Bad),
            BuildState::Good => (words::state(state), Tone::Good),
            BuildState::Untested => (words::state(state), Tone::Plain),
            _ => (words::state(state), Tone::Warn),
        }
    }

    fn row(&self) -> BuildRow {
        let builds = self.bisection.builds;
        let tile = |build: usize| {
            let (state, tone) = self.state(build);
            let class = if state == "first bad" { "bad first" } else { tone.class() };
            Tile {
                name: builds[build].name.clone(),
                state: state.into(),
                figure: self.figure(build),
                class,
            }
        };
        let stretches = (0..builds.len()).chunk_by(|&at| builds[at].state == BuildState::Untested);
        let tiles =
            stretches.into_iter().flat_map(|(is_untried, stretch)| match stretch.collect_vec() {
                many if is_untried && many.len() > MOST_UNTRIED => {
                    vec![Tile { name: label::count(many.len(), "build"), ..tile(many[0]) }]
                }
                few => few.into_iter().map(tile).collect(),
            });
        BuildRow { tiles: tiles.collect() }
    }

    fn table(&self, links: Links) -> Table {
        let Bisection { builds, .. } = self.bisection;
        let tried = (0..builds.len()).filter(|&at| builds[at].state != BuildState::Untested);
        let first = tried.clone().find_map(|build| self.spread(build));
        let row = |build: usize| {
            let run = self.bisection.runs_of(build).pop();
            let subject = run.and_then(|run| run.head.environment.get(GIT_SUBJECT));
            let subject = subject.filter(|subject| !builds[build].name.contains(*subject));
            let place = format!("{} of {}", build + 1, builds.len());
            let results = run.into_iter().flat_map(|run| run.results.iter());
            let unrun = results.filter(|(_, reading)| reading.status != Status::Ok);
            let mut unrun =
                unrun.filter(|(it, _)| self.subject.is_none_or(|(metric, _)| it.id == metric.id));
            let reason = unrun.find_map(|(_, reading)| reading.reason.clone());
            let (state, tone) = self.state(build);
            let spread = self.spread(build);
            let change = spread.zip(first).map(|(own, first)| own.0.value / first.0.value - 1.0);
            vec![
                Cell::new(&builds[build].name)
                    .link(run.and_then(|run| links.run(run)))
                    .note([&place].into_iter().chain(subject).chain(&reason).join(" · ")),
                Cell::default().tags([tone.tag(state)]),
                Cell::new(self.figure(build)),
                Cell::new(
                    change
                        .filter(|it| it.is_finite())
                        .map(units::signed_percent)
                        .unwrap_or_default(),
                ),
                Cell::new(spread.map(|(_, rounds)| rounds.to_string()).unwrap_or_default()),
            ]
        };
        let table = Table::default().text(["Build", "State"]);
        table.numbers(["Median", "Against the first", "Rounds"]).rows(tried.map(row)).stacked()
    }

    fn chart(&self) -> Option<Chart> {
        let (metric, statistic) = self.subject?;
        let builds = self.bisection.builds;
        let point = |build: usize| {
            let tip = format!("{} · {}", self.figure(build), builds[build].name);
            Some(Point { x: (build + 1) as f64, y: self.spread(build)?.0, tip })
        };
        let points = (0..builds.len()).filter_map(point).collect_vec();
        let ticks = points.iter().map(|point| (point.x, point.x.to_string())).collect();
        let heights = points.iter().flat_map(|point| [point.y.low, point.y.reach()]);
        let y = Scale::around(&names::unit(&metric.about), heights);
        let first_bad = self.bisection.found().map(|[_, bad]| StepMark {
            x: (bad + 1) as f64,
            label: format!("first bad: {}", builds[bad].name),
            colour: Palette::Bad,
        });
        let tail = if statistic == Statistic::P99 { " at p99" } else { "" };
        (points.len() > 1).then(|| Chart {
            title: label::result(&metric.about) + tail,
            note: format!("{}; the band spans the rounds", names::direction(&metric.about)),
            plot: Plot::Lines(Lines {
                x: Scale::labelled("place in the list of builds", 1.0..builds.len() as f64, ticks),
                y,
                lines: vec![Line {
                    label: String::new(),
                    colour: Palette::Series(0),
                    dashed: false,
                    points,
                }],
                limits: Vec::new(),
                steps: Vec::from_iter(first_bad),
            }),
        })
    }
}

fn steps(links: Links, bisection: &Bisection) -> Table {
    let row = |step: &Step| {
        let [first, second] = step.builds.map(|build| &bisection.builds[build].name);
        let rows = compare(links.site, step).rows;
        let tags = tally(rows.iter().map(|row| row.verdict).filter(|verdict| verdict.is_change()));
        let is_skipped = |&at: &usize| bisection.builds[at].state == BuildState::Skipped;
        let otherwise = if step.builds.iter().any(is_skipped) {
            "nothing: one is skipped"
        } else {
            "no sure change"
        };
        vec![
            Cell::new(format!("{second} against {first}"))
                .link(links.diff(step.runs[1]))
                .note(format!("step {}, {}", step.number, words::purpose(step.purpose))),
            Cell::new(if tags.is_empty() { otherwise } else { "" }).tags(tags),
        ]
    };
    Table::default()
        .text(["Comparison", "By itself it shows"])
        .rows(bisection.steps.iter().map(row))
}
