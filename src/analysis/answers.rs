//! `--same` between runs that did not alternate, which only their stored answers can settle.

use crate::bundle::summary::{Summary, result_of};
use crate::bundle::{Bundle, Status};
use crate::figures::{SAME_ANSWER, SUITE, disagreement};

/// Holds `run` against the answer of its series, and fails its check if the two disagree. `earlier` are
/// the runs before it, oldest first. Each hands the expected answer on, so that neither a lasting fault
/// nor a slow drift becomes the new answer. One that `is_pinned` as a baseline starts anew.
pub fn check_in_series(run: &mut Bundle, earlier: &[Bundle], is_pinned: impl Fn(&Bundle) -> bool) {
    let asks_alike = |other: &&Bundle| other.run.settings.same == run.run.settings.same;
    let mut earlier = earlier.iter().rev().filter(asks_alike).filter(|it| it.run.answer.is_some());
    let pinned = earlier.clone().find(|run| is_pinned(run)).and_then(|run| run.run.answer.clone());
    let handed_on = || {
        let latest = &earlier.next()?.run;
        latest.expected_answer.clone().or(latest.answer.clone())
    };
    run.run.expected_answer = pinned.or_else(handed_on);
    let Some((expected, answer)) = run.run.expected_answer.as_ref().zip(run.run.answer.as_ref())
    else {
        return;
    };
    let Some(reason) = disagreement(expected, answer, run.run.settings.tolerance.unwrap_or(0.0))
    else {
        return;
    };
    for check in run.results.iter_mut().filter(|it| it.suite == SUITE && it.name == SAME_ANSWER) {
        check.status = Status::Failed;
        check.reason = Some(format!("{reason} as in the earlier runs"));
    }
}

/// The candidate's `results` with its check failed, if its answer is not the baseline's.
pub fn against_baseline(
    baseline: &Bundle,
    candidate: &Bundle,
    results: &[Summary],
) -> Option<Vec<Summary>> {
    let [a, b] = [&baseline.run, &candidate.run];
    if a.settings.same != b.settings.same {
        return None;
    }
    let reason =
        disagreement(a.answer.as_ref()?, b.answer.as_ref()?, b.settings.tolerance.unwrap_or(0.0))?;
    let mut results = results.to_vec();
    let is_check = |summary: &&mut Summary| {
        let result = result_of(&summary.id);
        result.suite == SUITE && result.name == SAME_ANSWER && summary.status == Status::Ok
    };
    let check = results.iter_mut().find(is_check)?;
    (check.status, check.reason) = (Status::Failed, Some(reason));
    Some(results)
}
