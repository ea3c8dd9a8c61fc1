//! The state of all that was judged, in a sentence or three.

use itertools::Itertools;

use super::report::title;
use super::sentences::problem;
use super::terms::counted;
use crate::analysis::history::Series;
use crate::analysis::problems::{Assessment, Incident, Problem};
use crate::wording::{Answer, label};

/// Beside the worst.
const NAMED_INCIDENTS: usize = 3;

/// The worst open problem, or else why there may be one, or else what was judged.
pub fn answer(assessment: &Assessment) -> Answer {
    let Assessment { series, open, watched, accepted, obstacles, .. } = assessment;
    if let Some(summary) = summary(open) {
        return summary;
    }
    if series.is_empty() {
        let why = obstacles
            .last()
            .map_or("no run was measured outside an experiment".into(), ToString::to_string);
        return Answer::of(format!("There is nothing to judge: {why}."));
    }
    if let Some(obstacle) = obstacles.first() {
        let sentence =
            format!("No problem was found, but not everything could be judged: {obstacle}.");
        return Answer::of(sentence);
    }
    let mut sentences = vec![format!("No problem is open {}.", scope(series.iter().copied()))];
    if !watched.is_empty() {
        let slowdowns = counted(watched.len(), "possible slowdown", "is", "are");
        sentences.push(format!("{slowdowns} being watched, until further runs can tell."));
    }
    if !accepted.is_empty() {
        sentences
            .push(format!("{} been accepted.", counted(accepted.len(), "problem", "has", "have")));
    }
    let young = series.iter().copied().filter(|series| !series.history.can_show_change());
    sentences.extend(match young.clone().count() {
        0 => None,
        all if all == series.len() => {
            Some("There are too few runs yet to show a regression.".into())
        }
        _ => Some(format!("There are too few runs yet to show a regression {}.", scope(young))),
    });
    if let Some(run) = series.iter().find_map(|series| series.unjudged_run()) {
        let kind = Some(label::caveats(&run.head).join(", ")).filter(|it| !it.is_empty());
        sentences.push(format!(
            "The figures of the newest run on {} are not judged, since it is {}.",
            label::place(&run.head),
            kind.unwrap_or("of a local build".into())
        ));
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
        sentences.push(format!(
            "{} now measured differently, and so could not be compared with earlier runs.",
            counted(revised, "result", "is", "are")
        ));
    }
    if let skipped @ 1.. = assessment.cases_skipped_by_all() {
        let cases = counted(skipped, "case", "is", "are");
        sentences.push(format!("{cases} skipped, and so not judged."));
    }
    Answer { sentences, command: None }
}

/// `on 2 GPUs`, or `on 8 GPUs and in 1 program`.
fn scope<'a>(series: impl Iterator<Item = &'a Series<'a>>) -> String {
    let (suites, programs): (Vec<_>, Vec<_>) = series.partition(|it| it.key.program.is_empty());
    let gpus = suites.iter().filter(|it| it.is_gpu()).count();
    let programs = programs.iter().unique_by(|it| &it.key.program).count();
    let parts =
        [("on", gpus, "GPU"), ("on", suites.len() - gpus, "host"), ("in", programs, "program")];
    let parts = parts.into_iter().filter(|&(_, count, _)| count > 0);
    label::list(
        &parts.map(|(on, count, noun)| format!("{on} {}", label::count(count, noun))).collect_vec(),
    )
}

/// The worst of `problems`, the results that share its cause, and the next worst.
pub fn summary(problems: &[Problem]) -> Option<Answer> {
    let incidents = Incident::group(problems);
    let (worst, others) = incidents.split_first()?;
    let mut answer = Answer::of(problem(worst.lead()));
    if let more @ 1.. = worst.problems.len() - 1 {
        answer.sentences.push(format!("{} went wrong with it.", label::count(more, "more result")));
    }
    answer.sentences.extend(others.iter().take(NAMED_INCIDENTS).map(|incident| {
        let more = Some(incident.problems.len() - 1).filter(|&more| more > 0);
        let more = more.map(|more| format!(", with {}", label::count(more, "more result")));
        format!("{}{}.", title(incident.lead()), more.unwrap_or_default())
    }));
    if let more @ 1.. = others.len().saturating_sub(NAMED_INCIDENTS) {
        answer.sentences.push(format!("{} open.", counted(more, "more problem", "is", "are")));
    }
    Some(answer)
}
