//! `check --format json`, and the site's `problems.json`. See `docs/check.md`.

use itertools::Itertools;
use serde::Serialize;

use crate::analysis::compare::Statistic;
use crate::analysis::problems::{Assessment, Kind, Occurrence, Outcome, Problem};
use crate::wording::problems as words;

#[derive(Serialize)]
struct Document<'a> {
    status: Outcome,
    summary: String,
    problems: Vec<ProblemEntry<'a>>,
    watched: Vec<ProblemEntry<'a>>,
    accepted: Vec<ProblemEntry<'a>>,
    nodes: Vec<NodeEntry<'a>>,
    obstacles: Vec<String>,
}

#[derive(Serialize)]
struct ProblemEntry<'a> {
    id: String,
    kind: Kind,
    metric: Option<&'a str>,
    hosts: Vec<&'a str>,
    run: Option<&'a str>,
    change: Option<f64>,
    statistic: Option<Statistic>,
    /// The ids of the other results that are worse for the same cause.
    along: Vec<&'a str>,
    summary: String,
    occurrences: Vec<OccurrenceEntry<'a>>,
    /// Why it is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<&'a str>,
}

#[derive(Serialize)]
struct OccurrenceEntry<'a> {
    host: Option<&'a str>,
    series: String,
    run: Option<&'a str>,
    change: Option<f64>,
    summary: String,
}

#[derive(Serialize)]
struct NodeEntry<'a> {
    host: Option<&'a str>,
    status: Outcome,
    gpus: usize,
    problems: usize,
}

pub fn render(assessment: &Assessment) -> serde_json::Result<String> {
    let nodes = assessment.nodes().into_iter().map(|node| NodeEntry {
        host: node.host,
        status: node.outcome,
        gpus: node.gpus,
        problems: node.kinds().count(),
    });
    let document = Document {
        status: assessment.outcome(),
        summary: words::answer(assessment).text(),
        problems: assessment.open.iter().map(problem).collect(),
        watched: assessment.watched.iter().map(problem).collect(),
        accepted: assessment.accepted.iter().map(problem).collect(),
        nodes: nodes.collect(),
        obstacles: assessment.obstacles.iter().map(ToString::to_string).collect(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn problem<'a>(problem: &Problem<'a>) -> ProblemEntry<'a> {
    let worst = problem.worst();
    ProblemEntry {
        id: problem.id.clone(),
        kind: problem.kind(),
        metric: worst.id(),
        hosts: problem.hosts(),
        run: problem.first_run().map(|run| run.head.id.as_str()),
        change: worst.change(),
        statistic: worst.regression().map(|regression| regression.row.statistic),
        along: problem
            .occurrences
            .iter()
            .flat_map(|it| &it.along)
            .map(|it| it.id.as_str())
            .unique()
            .collect(),
        summary: words::problem(problem),
        occurrences: problem.occurrences.iter().map(occurrence).collect(),
        reason: worst.acceptance.map(|acceptance| acceptance.reason.as_str()),
        ticket: worst.acceptance.and_then(|acceptance| acceptance.ticket.as_deref()),
    }
}

fn occurrence<'a>(occurrence: &Occurrence<'a>) -> OccurrenceEntry<'a> {
    OccurrenceEntry {
        host: occurrence.series.key.host.as_deref(),
        series: occurrence.series.full_name(),
        run: occurrence.first_run.map(|run| run.head.id.as_str()),
        change: occurrence.change(),
        summary: words::occurrence(occurrence),
    }
}
