//! The answer of `bisect`, as text and as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::plain;
use crate::bundle::bisection::Outcome;
use crate::bundle::{Bundle, Side, Trial, command};
use crate::search::bisect::Answer;
use crate::wording::{bisect as wording, trials};

/// `tried` are the two builds' runs in which `--try` was judged, if it was given. `results` is the
/// folder that holds all runs.
pub fn text(answer: &Answer, tried: &[Bundle], results: &Path) -> String {
    let report = |runs: Vec<&str>| wording::report_hint(&command::report(&runs, results));
    let mut lines = wording::lines(answer);
    if matches!(answer.outcome, Outcome::Found { .. }) {
        lines.extend([String::new(), report(answer.runs.iter().map(String::as_str).collect())]);
    }
    if let Some(bad) = tried.last().filter(|run| !run.trials.is_empty()) {
        lines.extend([String::new(), trials::sentences(&bad.trials).join(" ")]);
        lines.push(report(tried.iter().map(|run| run.id.as_str()).collect()));
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}

/// `sides` are the builds. A commit is given by its full hash.
pub fn json(answer: &Answer, sides: &[Side], tried: &[Bundle]) -> Value {
    let name = |build: usize| sides[build].commit.as_ref().unwrap_or(&sides[build].name);
    let found = answer.found();
    let between = found.iter().flat_map(|[good, bad]| good + 1..*bad);
    let reasons = answer.skipped.values().map(|reason| wording::skip_reason(reason.as_deref()));
    let flaky = answer.flakiness.as_ref().map(|it| {
        json!({"id": it.id, "failed": it.tally.failed, "starts": it.tally.total(), "reason": it.reason})
    });
    json!({
        "last_good": found.map(|[good, _]| name(good)),
        "first_bad": found.map(|[_, bad]| name(bad)),
        "skipped": Vec::from_iter(answer.skipped.keys().copied().map(name)),
        "skip_reasons": Vec::from_iter(reasons),
        "first_bad_position": found.map(|[_, bad]| bad + 1),
        "also_possible": Vec::from_iter(between.map(name)),
        "summary": wording::summary(answer),
        "warnings": wording::warnings(answer),
        "headline": answer.headline,
        "runs": answer.runs,
        "unexplained": answer.unexplained,
        "flaky": flaky,
        "workarounds": tried.last().map(|bad| Trial::workarounds(&bad.trials)).unwrap_or_default(),
        "id": answer.id,
        "builds": answer.builds,
    })
}
