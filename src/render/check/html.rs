//! `check --format html`: one file that says which nodes pass, to hand to a vendor.

use askama::Template;
use itertools::Itertools;

use super::card::{self, Card};
use super::grid::Grid;
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::problems::{Assessment, Incident, Node, Occurrence, Outcome};
use crate::analysis::reproduce;
use crate::config::Config;
use crate::render::html::parts::{self, Cell, Table, Tone};
use crate::wording::{Answer, label, problems as words};

const MOST_CARDS: usize = 50;
const MOST_ROWS: usize = 3000;

#[derive(Template)]
#[template(path = "check/page.html")]
struct Page<'a> {
    title: String,
    byline: String,
    answer: Answer,
    assessment: &'a Assessment<'a>,
    nodes: Table,
    grids: Vec<(String, Grid)>,
    incidents: Vec<Card>,
    more_incidents: usize,
    faulty_gpus: Vec<Card>,
    watched: Table,
    accepted: Table,
}

pub fn render<'a>(assessment: &'a Assessment<'a>, config: &Config) -> askama::Result<String> {
    let nodes = assessment.nodes();
    let incidents = Incident::group(&assessment.open);
    let fleets = assessment.fleets.iter();
    let fleets = fleets.filter(|fleet| fleet.members.iter().any(|it| assessment.covers(it.series)));
    let faulty =
        nodes.iter().flat_map(|node| &node.problems).copied().filter(|it| !it.is_of_host());
    let faulty = group_by(faulty, |it| it.series.position);
    let rows = MOST_ROWS / faulty.len().max(1) + 1;
    let newest = assessment.series.iter().map(|it| &it.newest().head).max_by_key(|run| run.started);
    let title = config.title.as_deref().into_iter().chain(["Check of GPU nodes"]).join(": ");
    let page = Page {
        title,
        byline: newest
            .map(|run| format!("The newest run is from {} UTC.", label::date(run)))
            .unwrap_or_default(),
        answer: answer(assessment, &nodes),
        assessment,
        nodes: node_table(&nodes),
        grids: fleets
            .map(|it| {
                (it.members[0].series.subject(), Grid::new(it, assessment, MOST_ROWS, |_| None))
            })
            .collect(),
        incidents: incidents
            .iter()
            .take(MOST_CARDS)
            .map(|it| Card::of_incident(it, 50, |_| None))
            .collect(),
        more_incidents: incidents.len().saturating_sub(MOST_CARDS),
        faulty_gpus: faulty.iter().map(|(_, problems)| faulty_gpu(problems, rows)).collect(),
        watched: card::watched_table(&assessment.watched, |_| None),
        accepted: card::accepted_table(&assessment.accepted, config, |_| None),
    };
    page.render()
}

fn answer(assessment: &Assessment, nodes: &[Node]) -> Answer {
    let failing = nodes.iter().filter(|node| node.outcome == Outcome::Problems).count();
    let all = label::count(nodes.len(), "node");
    let count = match (assessment.outcome(), failing) {
        (Outcome::CannotJudge, _) => return words::answer(assessment),
        (_, 0) => {
            format!("{} of {all} pass{}.", nodes.len(), if nodes.len() == 1 { "es" } else { "" })
        }
        (_, 1) => format!("1 of {all} fails."),
        _ => format!("{failing} of {all} fail."),
    };
    words::answer(assessment).after(count)
}

fn node_table(nodes: &[Node]) -> Table {
    let row = |node: &Node| {
        let tone = match node.outcome {
            Outcome::Problems => Tone::Bad,
            Outcome::CannotJudge => Tone::Warn,
            Outcome::Ok => Tone::Good,
        };
        let models = node.series.iter().map(|series| series.subject()).unique().join(", ");
        let verdict = Cell::default().tags([tone.tag(words::outcome(node.outcome))]);
        vec![
            Cell::new(node.name()).note(models),
            verdict.note(words::tally(node.kinds()).join(", ")),
            Cell::new(node.gpus.to_string()),
        ]
    };
    Table::default().text(["Node", "Verdict"]).numbers(["GPUs"]).rows(nodes.iter().map(row))
}

/// `problems` are all of one series.
fn faulty_gpu(problems: &[&Occurrence], rows: usize) -> Card {
    let series: &Series = problems[0].series;
    let run = &series.newest().head;
    let own = card::card_facts(run).into_iter();
    let command = reproduce::line(run, &run.run.command);
    let runtime = label::runtime(&run.runtime).unwrap_or_default();
    let own =
        own.chain([("Runtime", runtime), ("Latest run", run.id.clone()), ("Command", command)]);
    let own = own.filter(|(_, value)| !value.is_empty());
    let facts = own.map(|(title, value)| vec![Cell::new(title), Cell::new(value)]);
    let others = problems[1..]
        .iter()
        .map(|it| vec![Cell::new(words::occurrence(it)).note(it.id().unwrap_or_default())]);
    Card {
        tone: card::tone(problems[0].kind()),
        heading: series.name(),
        sentence: words::occurrence(problems[0]),
        id: problems[0].id().map(String::from),
        tables: vec![
            Table::default().text(["Its other problems"]).rows(others).at_most(rows),
            Table::default().text(["Fact", "Value"]).rows(facts),
        ],
        ..Card::default()
    }
}
