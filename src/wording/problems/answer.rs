//! The state of all that was judged, in a sentence or three.

use super::sentences::problem;
use super::terms::counted;
use crate::analysis::history::Series;
use crate::analysis::problems::{Assessment, Incident, Problem};
use crate::wording::label;

/// The worst open problem, or else why there may be one, or else what was judged.
pub fn answer(assessment: &Assessment) -> String {
    let Assessment { series, open, watched, accepted, obstacles, .. } = assessment;
    if let Some(summary) = summary(open) {
        return summary;
    }
    if series.is_empty() {
        let why = obstacles
            .last()
            .map_or("no run was measured outside an experiment".into(), ToString::to_string);
        return format!("There is nothing to judge: {why}.");
    }
    if let Some(obstacle) = obstacles.first() {
        return format!("No problem was found, but not everything could be judged: {obstacle}.");
    }
    let mut answer = format!("No problem is open in {} series.", series.len());
    if !watched.is_empty() {
        answer += &format!(
            " {} being watched.",
            counted(watched.len(), "possible slowdown", "is", "are")
        );
    }
    if !accepted.is_empty() {
        answer += &format!(" {} been accepted.", counted(accepted.len(), "problem", "has", "have"));
    }
    match series.iter().filter(|series| !series.history.can_show_change()).count() {
        0 => {}
        all if all == series.len() => answer += " There are too few runs yet to show a regression.",
        some => answer += &format!(" In {some} there are too few runs yet to show a regression."),
    }
    if let Some(run) = series.iter().find_map(|series| series.unjudged_run()) {
        let kind = Some(label::caveats(&run.head).join(", ")).filter(|it| !it.is_empty());
        answer += &format!(
            " The figures of the newest run on {} are not judged, since it is {}.",
            label::place(&run.head),
            kind.unwrap_or("of a local build".into())
        );
    }
    let newly_revised = |series: &&Series| {
        let changes = series
            .history
            .method_changes()
            .pop()
            .filter(|(at, _)| at + 1 == series.history.runs.len());
        changes.map_or(0, |(_, tracks)| tracks.len())
    };
    if let revised @ 1.. = series.iter().map(newly_revised).max().unwrap_or(0) {
        let results = counted(revised, "result", "has", "have");
        answer += &format!(" {results} a new method, and could not be compared with earlier runs.");
    }
    if let skipped @ 1.. = assessment.cases_skipped_by_all() {
        answer +=
            &format!(" {} skipped, and so not judged.", counted(skipped, "case", "is", "are"));
    }
    answer
}

/// The worst of `problems`, the results that share its cause, and how many others there are.
pub fn summary(problems: &[Problem]) -> Option<String> {
    let incidents = Incident::group(problems);
    let (worst, others) = incidents.split_first()?;
    let mut summary = problem(worst.lead());
    if let more @ 1.. = worst.problems.len() - 1 {
        summary += &format!(" {} went wrong with it.", label::count(more, "more result"));
    }
    if !others.is_empty() {
        summary += &format!(" {} open.", counted(others.len(), "more problem", "is", "are"));
    }
    Some(summary)
}
