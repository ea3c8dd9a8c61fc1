//! The state of all that was judged, in a sentence or three.

use super::problems::problem;
use super::terms::counted;
use crate::analysis::problems::{Assessment, Problem};

/// The worst open problem, or else why there may be one, or else what was judged.
pub fn answer(assessment: &Assessment) -> String {
    let Assessment { series, open, accepted, obstacles, .. } = assessment;
    if let Some(summary) = summary(open) {
        return summary;
    }
    if series.is_empty() {
        let why = obstacles.last().map_or("no run was measured outside an experiment", |it| it);
        return format!("There is nothing to judge: {why}.");
    }
    if let Some(obstacle) = obstacles.first() {
        return format!("No problem was found, but not everything could be judged: {obstacle}.");
    }
    let mut answer = format!("No problem is open in {} series.", series.len());
    if !accepted.is_empty() {
        answer += &format!(" {} been accepted.", counted(accepted.len(), "problem", "has", "have"));
    }
    match series.iter().filter(|series| !series.history.can_show_change()).count() {
        0 => {}
        all if all == series.len() => answer += " There are too few runs yet to show a regression.",
        some => answer += &format!(" In {some} there are too few runs yet to show a regression."),
    }
    if let revised @ 1.. = series.iter().map(|it| it.history.newly_revised()).max().unwrap_or(0) {
        let results = counted(revised, "result", "has", "have");
        answer += &format!(" {results} a new method, and could not be compared with earlier runs.");
    }
    if let skipped @ 1.. = assessment.cases_skipped_by_all() {
        answer +=
            &format!(" {} skipped, and so not judged.", counted(skipped, "case", "is", "are"));
    }
    answer
}

/// The worst of `problems`, and how many more there are.
pub fn summary(problems: &[Problem]) -> Option<String> {
    let (worst, others) = problems.split_first()?;
    Some(match others.len() {
        0 => problem(worst),
        more => format!("{} {} open.", problem(worst), counted(more, "more problem", "is", "are")),
    })
}
