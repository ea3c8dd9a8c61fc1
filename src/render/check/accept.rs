//! The entry of `hipsight.toml` that accepts a problem.

use crate::analysis::problems::Problem;
use crate::config::Acceptance;
use crate::render::text::plain;

/// The entry that would accept `problem` as it stands.
pub fn entry(problem: &Problem) -> String {
    let starts = problem.occurrences.iter().map(|it| match it.steps().last() {
        Some(step) => it.series.history.runs[step.sides()[1]],
        None => it.first_run.unwrap_or(it.series.newest()),
    });
    // A count of GPUs is made anew from every run, so an entry that named one would not last.
    let starts = starts.filter(|_| !problem.worst().is_of_host());
    let has_others = problem.occurrences.iter().any(|it| !it.along.is_empty());
    let metric = if has_others { Some("*") } else { problem.worst().id() };
    let host = match problem.hosts()[..] {
        [only] => Some(only),
        _ => None,
    };
    let acceptance = Acceptance {
        kind: Some(problem.kind()),
        metric: Some(plain(metric.unwrap_or_default())),
        host: host.map(plain),
        run: starts.max_by_key(|run| run.head.started).map(|run| plain(&run.head.id)),
        reason: "WHY IT MAY STAY".into(),
        ticket: Some("TICKET".into()),
    };
    format!("[[accept]]\n{}", toml::to_string(&acceptance).unwrap_or_default())
}
