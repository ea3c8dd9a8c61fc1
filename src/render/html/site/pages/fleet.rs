//! The GPUs of each model: which have a problem, and how they rank.

use std::collections::HashSet;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::{FLEET, Links};
use crate::analysis::history::Series;
use crate::analysis::history::fleet::{Fleet, Member, cases_skipped_by_all};
use crate::analysis::problems::Problem;
use crate::render::check::card;
use crate::render::check::grid::Grid;
use crate::render::html::parts::{Cell, ChartBlock, Table, Tone, caveat_tags, fleet_chart};
use crate::render::html::site::model::Site;
use crate::stats::thresholds::SMALLEST_FLEET;
use crate::wording::{Answer, label, problems as words};

/// Over all models. A ranking starts with the worst, so what is cut off is sound.
const MOST_ROWS: usize = 2000;
const MOST_MODELS: usize = 20;
const MOST_CHARTS: usize = 12;
const RANKED_FIGURES: usize = 5;

#[derive(Template)]
#[template(path = "site/fleet.html")]
struct FleetPage {
    answer: Answer,
    models: Vec<Model>,
}

struct Model {
    name: String,
    summary: String,
    problems: Table,
    grid: Grid,
    charts: Vec<ChartBlock>,
    gpus: Table,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let fleets = &site.assessment.fleets;
    let total: usize = fleets.iter().map(|fleet| fleet.members.len()).sum();
    let model =
        |fleet: &Fleet| Model::new(links, fleet, (MOST_ROWS * fleet.members.len()).div_ceil(total));
    let models = fleets.iter().take(MOST_MODELS).map(model).collect();
    links.page(FLEET, "Fleet", FleetPage { answer: answer(site), models })
}

/// The open problems of the GPUs in `fleets`.
fn problems<'a>(site: &Site<'a>, fleets: &[Fleet]) -> Vec<Problem<'a>> {
    let members = fleets.iter().flat_map(|fleet| &fleet.members);
    let members: HashSet<usize> = members.map(|member| member.series.position).collect();
    site.assessment.open_in(|series| members.contains(&series.position))
}

fn answer(site: &Site) -> Answer {
    let assessment = site.assessment;
    let members = assessment.fleets.iter().flat_map(|fleet| &fleet.members);
    let gpu = |series: &'_ Series| (series.key.host.clone(), series.key.pci_address.clone());
    let series = members.map(|member| member.series);
    let all = series.clone().unique_by(|it| gpu(it)).count();
    let faulty = series.filter(|it| !assessment.kinds_in(it).is_empty()).unique_by(|it| gpu(it));
    let gpus = label::count(all, "GPU");
    match (words::summary(&problems(site, &assessment.fleets)), assessment.obstacles.first()) {
        _ if all == 0 => {
            Answer::of("No model has been measured on two GPUs yet, so there is no fleet to rank.")
        }
        (Some(summary), _) => summary.after(match faulty.count() {
            1 => format!("1 of {gpus} has a problem."),
            count => format!("{count} of {gpus} have a problem."),
        }),
        (None, Some(obstacle)) => {
            Answer::of(format!("Not everything could be judged: {obstacle}."))
        }
        (None, None) => {
            Answer::of(format!("None of the {gpus} has an open problem in the cases that it ran."))
        }
    }
}

impl Model {
    fn new(links: Links, fleet: &Fleet, rows: usize) -> Self {
        let problems = problems(links.site, std::slice::from_ref(fleet));
        let charted = fleet.figures.iter().positions(|figure| figure.is_headline);
        Self {
            name: fleet.members[0].series.subject(),
            summary: summary(fleet),
            problems: card::table(&problems, |it| links.problem(it))
                .at_most(rows.max(300) / 3)
                .collapsible(),
            grid: Grid::new(fleet, links.site.assessment, rows, |it| Some(links.history(it))),
            charts: charted
                .take(MOST_CHARTS)
                .map(|it| ChartBlock::new(fleet_chart(fleet, it)))
                .collect(),
            gpus: ranking(links, fleet).at_most(rows).folded("GPUs, the slowest first"),
        }
    }
}

fn summary(fleet: &Fleet) -> String {
    let hosts = fleet.members.iter().unique_by(|member| &member.series.key.host).count();
    let gpus = label::count(fleet.members.len(), "GPU");
    let mut summary = format!("{gpus} in {}.", label::count(hosts, "host"));
    if fleet.members.len() < SMALLEST_FLEET {
        summary += &format!(" It takes {SMALLEST_FLEET} to tell which is slow.");
    }
    if let skipped @ 1.. = cases_skipped_by_all(fleet.members.iter().map(|it| it.series.latest)) {
        let cases = words::counted(skipped, "case", "is", "are");
        summary += &format!(" {cases} skipped on all of them, and so not judged.");
    }
    summary
}

fn ranking(links: Links, fleet: &Fleet) -> Table {
    let ranked = &fleet.figures[..fleet.figures.len().min(RANKED_FIGURES)];
    let row = |member: &Member| {
        let run = member.series.latest;
        let name =
            Cell::new(member.series.place()).link(links.run(run)).tags(caveat_tags(&run.head));
        let score = member.score.map(|score| format!("{:.0}", score * 100.0));
        let figures =
            ranked.iter().zip(&member.values).enumerate().map(|(at, (figure, &value))| {
                let tone = if member.misses(at) { Tone::Bad } else { Tone::Plain };
                Cell::quantity(value, figure.metric.unit()).tone(tone)
            });
        [name, Cell::new(score.unwrap_or_default())].into_iter().chain(figures).collect()
    };
    let titles = ranked.iter().map(|figure| label::result(&figure.metric.about));
    let table = Table::default().text(["GPU"]).numbers(["Speed"]).numbers(titles);
    table.rows(fleet.members.iter().map(row))
}
