//! What a problem's report says beyond the problem itself.

use itertools::Itertools;

use super::sentences::places;
use super::terms::MOST_NAMED;
use crate::analysis::compare::{Row, Verdict, alternate};
use crate::analysis::history::Series;
use crate::analysis::problems::{Assessment, Kind, Occurrence, Problem};
use crate::analysis::reproduce;
use crate::bundle::facts::differences;
use crate::bundle::keys::{GIT_COMMIT, PACKAGE};
use crate::bundle::{Bundle, Status};
use crate::wording::label;

/// The facts that the flags of `run` can choose for a side.
const CHOOSABLE: [&str; 7] =
    ["runtime.", "lib.", "env.", "run.wrap", "image.", GIT_COMMIT, PACKAGE];

/// A command, and the sentence that introduces it.
pub struct NextStep {
    pub purpose: String,
    pub command: String,
}

/// `Graph launch (graph_3) regressed on ash and elm`.
pub fn title(problem: &Problem) -> String {
    let worst = problem.worst();
    let name = worst.metric.map_or("A GPU".into(), |metric| label::result(&metric.about));
    let places = places(&problem.occurrences);
    let what = match problem.kind() {
        Kind::Broken => "fails",
        Kind::Missing => "is missing",
        Kind::Regressed if worst.is_watched() => "may have regressed",
        Kind::Regressed => "regressed",
        Kind::Vanished => "no longer runs",
        Kind::OverBudget => "is over its budget",
        Kind::Outlier if worst.metric.is_none() => {
            return format!("The PCIe link is slow on {places}");
        }
        Kind::Outlier => return format!("{name} is worse on {places} than on other GPUs"),
        Kind::Overdue => return format!("A run is overdue on {places}"),
    };
    format!("{name} {what} on {places}")
}

/// How many runs a regression rests on.
pub fn evidence(occurrence: &Occurrence) -> Option<String> {
    let change = occurrence.regression().filter(|_| !occurrence.came_with_method())?;
    let before = label::count(change.at, "run");
    let since = occurrence.series.history.runs.len() - change.at;
    let basis = format!("This rests on {before} before the change and {since} with it");
    Some(match (occurrence.is_watched(), change.at + since) {
        (true, _) => format!("{basis}, which is not yet enough to be sure."),
        (false, ..=2) => format!("{basis}."),
        (false, _) => format!("{basis}, so it is surer than a comparison of any two of them."),
    })
}

/// Names the other places where the problem's case works, and has no problem of any kind.
pub fn spared(problem: &Problem, assessment: &Assessment) -> Option<String> {
    let id = problem.worst().id().filter(|_| problem.kind() != Kind::Outlier)?;
    let occurrences = assessment.problems().flat_map(|problem| &problem.occurrences);
    let concerns = |it: &&Occurrence| it.id() == Some(id) || it.along.iter().any(|it| it.id == id);
    let affected = occurrences.filter(concerns).map(|it| it.series.position).counts();
    let is_spared = |series: &&&Series| {
        let can_tell = problem.kind() != Kind::Regressed || series.history.can_show_change();
        let works = series.latest.find(id).is_some_and(|(_, it)| it.status == Status::Ok);
        works && can_tell && !affected.contains_key(&series.position)
    };
    let spared = assessment.series.iter().filter(is_spared).collect_vec();
    let places = match spared.len() {
        0 => return None,
        ..=MOST_NAMED if !spared.iter().any(|series| series.has_siblings) => {
            label::list(&spared.iter().map(|series| series.place()).collect_vec())
        }
        count => label::count(count, "other GPU"),
    };
    Some(format!("The same case runs on {places}, where this is not found."))
}

/// `runs` are the last without the problem and the first with it, or only the latest.
pub fn next_steps(runs: &[Bundle], id: Option<&str>) -> Vec<NextStep> {
    let step = |purpose: String, command: String| NextStep { purpose, command };
    let last = &runs[runs.len() - 1];
    let again = || {
        let purpose = format!("To measure it again, run this on {}:", label::place(last));
        Vec::from_iter(reproduce::command(last).map(|command| step(purpose, command)))
    };
    let ([before, after], Some(id)) = (runs, id) else { return again() };
    let row = Row::new(id, Verdict::Regressed);
    // A kernel, a driver or an edited script is nothing that two sides of one run can differ in.
    let is_choosable = |key: &str| CHOOSABLE.iter().any(|prefix| key.starts_with(prefix));
    let has_sides = differences(before, after).iter().any(|fact| is_choosable(&fact.key));
    let Some(confirm) = alternate::command(before, after, &[&row]).filter(|_| has_sides) else {
        return again();
    };
    let legend = match alternate::has_placeholders(&confirm) {
        true => {
            let [old, new] = match [before, after].map(|run| label::runtime(&run.runtime)) {
                [Some(old), Some(new)] if old != new => [old, new],
                _ => [before, after].map(|run| format!("the software of {}", label::date(run))),
            };
            format!(" OLD is the folder of {old}, and NEW that of {new}.")
        }
        false => String::new(),
    };
    let purpose = format!("To confirm it, let the two sides take turns on one machine.{legend}");
    let bisect = alternate::bisect_command(before, after, &[&row]).map(|command| {
        let purpose = match command.contains(alternate::BUILDS_BETWEEN) {
            true => "To find the build that brought it, list those in between for BETWEEN:",
            false => "To find the commit that brought it:",
        };
        step(purpose.into(), command)
    });
    [step(purpose, confirm)].into_iter().chain(bisect).collect()
}
