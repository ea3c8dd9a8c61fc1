//! `check` on a terminal or in a mail from cron.

use std::path::Path;

use itertools::Itertools;

use super::accept;
use crate::analysis::problems::{Assessment, Incident, Kind, Node, Outcome, Problem};
use crate::bundle::command;
use crate::render::text::terminal::page::{BAD, DOUBTFUL, Entry, FAINT, GOOD, PLAIN, Page, STRONG};
use crate::wording::{label, problems as words};

const MOST_IN_AN_INCIDENT: usize = 8;

/// `results` is the folder of the runs.
pub fn render(assessment: &Assessment, results: &Path, width: usize) -> String {
    let mut page = Page::new(width);
    let incidents = Incident::group(&assessment.open);
    let (answer, style) = match assessment.outcome() {
        Outcome::Problems => {
            (words::counted(incidents.len(), "problem", "is", "are") + " open.", BAD)
        }
        Outcome::CannotJudge => (words::answer(assessment).text(), DOUBTFUL),
        Outcome::Ok => (words::answer(assessment).text(), GOOD),
    };
    page.heading(&answer, style);
    for incident in &incidents {
        write_incident(&mut page, incident);
        // `report` does not know the flags of `check`, and so not the problems that only those find.
        let lead = incident.lead();
        let is_by_flag = lead.worst().is_of_host()
            || lead.kind() == Kind::Overdue && assessment.criteria.max_age.is_some();
        if !is_by_flag {
            page.command("  For a ticket:", &command::report(&["--problem", &lead.id], results));
        }
    }
    if !assessment.obstacles.is_empty() {
        page.heading("Not judged", STRONG);
        assessment
            .obstacles
            .iter()
            .for_each(|obstacle| page.paragraph("  ", &obstacle.to_string(), PLAIN));
    }
    if !assessment.watched.is_empty() {
        page.heading("Being watched, and not yet sure", STRONG);
        write_problems(&mut page, &assessment.watched.iter().collect_vec());
    }
    if !assessment.accepted.is_empty() {
        page.heading("Accepted", STRONG);
    }
    for problem in &assessment.accepted {
        let why = problem.worst().acceptance.map(words::acceptance).unwrap_or_default();
        page.paragraph("  ", &words::problem(problem), PLAIN);
        page.paragraph("    ", &why, FAINT);
    }
    let nodes = assessment.nodes();
    if !nodes.is_empty() {
        page.heading("Nodes", STRONG);
        page.table(&nodes.iter().map(node).collect_vec());
    }
    let Some(worst) = assessment.open.first() else { return page.finish() };
    page.heading("A problem stays open until it is undone, or accepted in hipsight.toml:", FAINT);
    // Wrapping would spoil the entry for pasting.
    page.finish() + &textwrap::indent(&accept::entry(worst), "  ")
}

fn write_incident(page: &mut Page, incident: &Incident) {
    let lead = incident.lead();
    let kinds = words::tally(incident.problems.iter().map(|problem| problem.kind())).join(", ");
    let run = lead.first_run().map(|run| format!(" (run {})", run.head.id)).unwrap_or_default();
    page.heading(&format!("{kinds}, {}{run}", words::since(lead)), STRONG);
    write_problems(page, &incident.problems);
    words::cause(lead.earliest()).inspect(|cause| page.paragraph("  ", cause, PLAIN));
}

fn write_problems(page: &mut Page, problems: &[&Problem]) {
    for problem in problems.iter().take(MOST_IN_AN_INCIDENT) {
        page.paragraph("  ", &words::problem(problem), PLAIN);
        problem.worst().id().inspect(|id| page.paragraph("    ", id, FAINT));
    }
    if let Some(more @ 1..) = problems.len().checked_sub(MOST_IN_AN_INCIDENT) {
        page.paragraph("  ", &format!("And {more} more, which `--format json` lists."), PLAIN);
    }
}

fn node(node: &Node) -> Entry {
    // A GPU that was replaced by another model still has its history.
    let has_had_more = node.series.iter().filter(|series| series.is_gpu()).count() > node.gpus;
    let gpus = if node.gpus == 0 { "no GPU".into() } else { label::count(node.gpus, "GPU") };
    Entry {
        name: node.name().into(),
        cells: vec![
            words::outcome(node.outcome).into(),
            gpus + if has_had_more { " now" } else { "" },
        ],
        remark: words::tally(node.kinds()).join(", "),
        ..Entry::default()
    }
}
