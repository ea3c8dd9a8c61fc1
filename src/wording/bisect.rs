//! What `bisect` says while it works, and its answer.

use itertools::Itertools;

use super::label::{count, list};
use crate::analysis::history::bisection::Bisection;
use crate::bundle::bisection::{Build, BuildState, Outcome, Purpose};
use crate::search::bisect::{Answer, Flakiness, PartialStep, Plan};
use crate::units;

pub const INTERRUPTED: &str = "interrupted; the same command goes on with this step";

pub fn resuming(steps: usize) -> String {
    format!("Going on after {}. --restart begins anew.", count(steps, "step"))
}

/// What the step with this number is about to find out.
pub fn question(number: usize, plan: &Plan, builds: &[Build]) -> String {
    let [first, second] = plan.pair.map(|build| name(builds, build));
    match plan.purpose {
        Purpose::Test => format!("Step {number}: testing {second} against {first}."),
        Purpose::Confirm => {
            format!("Step {number}: confirming that {second} is worse than {first}.")
        }
        _ if plan.rounds > plan.first_rounds => format!(
            "Step {number}: {second} may still be worse than {first}, so they get up to {} more.",
            count(plan.rounds, "round")
        ),
        _ => format!("Step {number}: is {second} worse than {first}?"),
    }
}

/// Where a build stands after a step has measured it. Nothing for one that is skipped.
pub fn standing(builds: &[Build], build: usize) -> Option<String> {
    let state = match builds[build].state {
        BuildState::Good => "is good",
        BuildState::PartlyBad => "is worse than the first build, but nearer to it than to the last",
        BuildState::Bad => "is bad",
        BuildState::Unsure => "is not yet known to be good or bad",
        BuildState::Untested => "did not run, and is tried again",
        BuildState::Skipped => return None,
    };
    Some(format!("{} {state}.", name(builds, build)))
}

pub fn skipping(builds: &[Build], build: usize, reason: Option<&str>) -> String {
    format!("skipping {}: {}", name(builds, build), skip_reason(reason))
}

pub fn skip_reason(reason: Option<&str>) -> &str {
    reason.unwrap_or("it gives no figure to compare")
}

/// How a search ended, as far as its outcome tells.
fn finding(outcome: Outcome, builds: &[Build]) -> String {
    let name = |position: usize| name(builds, position - 1);
    match outcome {
        Outcome::Found { last_good, first_bad } => format!(
            "The first bad build is {}. The last good one is {}.",
            name(first_bad),
            name(last_good)
        ),
        Outcome::StopsRunning { last_good, first_bad } => format!(
            "The first bad build is {}: from there on, no build runs. Up to {}, none is shown to be \
             worse.",
            name(first_bad),
            name(last_good)
        ),
        Outcome::EndsAlike { first, last } => {
            let [first, last] = [first, last].map(name);
            format!("No bad build was found: {last} is not shown to be worse than {first}.")
        }
        Outcome::Unconfirmed { before, suspect } => format!(
            "No single bad build was found. The ends differ and the search led to {}, but that is not \
             shown to be worse than {}. The change may be spread over several builds.",
            name(suspect),
            name(before)
        ),
        Outcome::NoEffect => {
            "Nothing could be compared, because the command does not use the builds.".into()
        }
        Outcome::TooFewRun | Outcome::Other => "Nothing could be compared.".into(),
    }
}

/// The answer of a stored bisection. `evidence` is the finding of the step that says most.
pub fn stored(bisection: &Bisection, evidence: &super::Answer) -> super::Answer {
    let builds = bisection.builds;
    let mut sentences = match bisection.outcome {
        Some(outcome) => vec![finding(outcome, builds)],
        None => {
            let first_bad = builds.iter().position(|build| build.state == BuildState::Bad);
            let known = first_bad.map(|at| {
                format!("So far, {} is the first that is known to be bad.", name(builds, at))
            });
            let state = "This bisection has no stored answer: it is still running, was interrupted, or \
                         ended with a build that did not start.";
            [state.into()].into_iter().chain(known).collect()
        }
    };
    sentences.push(evidence.first().into());
    sentences.extend(also_possible(builds, bisection.found()));
    sentences.extend(evidence.rest().iter().cloned());
    super::Answer { sentences, command: None }
}

pub fn state(state: BuildState) -> &'static str {
    match state {
        BuildState::Untested => "untried",
        BuildState::Good => "good",
        BuildState::PartlyBad => "partly bad",
        BuildState::Bad => "bad",
        BuildState::Skipped => "skipped",
        BuildState::Unsure => "unsure",
    }
}

pub fn purpose(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Ends => "to compare the two ends",
        Purpose::Test | Purpose::Other => "to narrow the range",
        Purpose::Confirm => "to confirm the answer",
    }
}

fn also_possible(builds: &[Build], found: Option<[usize; 2]>) -> Option<String> {
    let [good, bad] = found?;
    let between = (good + 1..bad).map(|build| &builds[build].name).collect_vec();
    (!between.is_empty()).then(|| {
        format!("The change may also have come with {}, which could not be judged.", list(&between))
    })
}

/// The answer in a sentence or two.
pub fn summary(answer: &Answer) -> String {
    let plain = finding(answer.outcome, &answer.builds);
    let finding = match answer.outcome {
        Outcome::EndsAlike { .. } if answer.has_improvement => {
            plain + " It is better, so the list may be in reverse order."
        }
        Outcome::EndsAlike { .. } if answer.is_budget_spent => {
            plain + " The budget is spent, and a larger --budget gives more rounds."
        }
        Outcome::TooFewRun | Outcome::Other => {
            let reason = skip_reason(answer.skipped.values().flatten().next().map(String::as_str));
            format!("Nothing could be compared, because nothing ran: {reason}")
        }
        _ => plain,
    };
    let intermittent = answer.intermittent.as_ref().map(|it| {
        format!("In the first bad build, {} fails now and then: {}.", subject(answer, it), rate(it))
    });
    let flaky = answer.flakiness.as_ref().filter(|_| answer.found().is_none());
    let flaky =
        flaky.map(|it| format!("But {} is flaky: {} failed.", subject(answer, it), rate(it)));
    [Some(finding), intermittent, flaky].into_iter().flatten().join(" ")
}

/// What the reader must know beside the answer.
pub fn warnings(answer: &Answer) -> Vec<String> {
    let flaky = answer.flakiness.as_ref().map(|it| {
        format!(
            "Failed starts were repeated, because {} is flaky: {} failed in builds where it also \
             works. One of them: {}",
            subject(answer, it),
            rate(it),
            it.reason
        )
    });
    let partial = answer.partial_step.as_ref().map(|PartialStep { id, share }| {
        format!(
            "This step makes only about {} of the difference between the ends in {id}. To find the \
             rest, bisect the builds before it, and those after it.",
            units::percent(*share)
        )
    });
    answer.notes.iter().cloned().chain(partial).chain(flaky).collect()
}

/// The whole answer, a line for each part.
pub fn lines(answer: &Answer) -> Vec<String> {
    let name = |build: usize| answer.builds[build].name.as_str();
    let mut lines = vec![summary(answer)];
    lines.extend(also_possible(&answer.builds, answer.found()));
    lines.extend(warnings(answer));
    lines.extend(answer.headline.clone());
    if let Some(first) = answer.unexplained.first() {
        lines.push(format!(
            "Not shown to change there: {} that the last build has worse, such as {first}. Bisect \
             again with --filter to find out where.",
            count(answer.unexplained.len(), "result")
        ));
    }
    for (reason, builds) in &answer.skipped.iter().chunk_by(|(_, reason)| reason.as_deref()) {
        let builds = builds.map(|(&build, _)| name(build)).collect_vec();
        lines.push(format!("Skipped {}: {}", list(&builds), skip_reason(reason)));
    }
    lines
}

pub fn report_hint(command: &str) -> String {
    format!("For a report: {command}")
}

/// `nightly-07 (7 of 12)`.
fn name(builds: &[Build], build: usize) -> String {
    format!("{} ({} of {})", builds[build].name, build + 1, builds.len())
}

fn subject<'a>(answer: &Answer, flakiness: &'a Flakiness) -> &'a str {
    if answer.is_command { "the command" } else { &flakiness.id }
}

/// `3 of 60 starts`.
fn rate(flakiness: &Flakiness) -> String {
    format!("{} of {}", flakiness.tally.failed, count(flakiness.tally.total(), "start"))
}
