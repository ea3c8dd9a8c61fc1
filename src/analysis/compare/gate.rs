//! Whether a comparison may pass a CI gate. It passes only if it judged what the user meant.

use std::collections::HashSet;

use wildmatch::WildMatch;

use super::row::Row;
use crate::bundle::summary::{metric_of, result_of};
use crate::bundle::{Bundle, Mode};
use crate::stats::Verdict;
use crate::stats::thresholds::MIN_ROUNDS;
use crate::wording::label;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gate {
    Passed,
    /// A row is regressed or broken, or a new case fails.
    Failed,
    /// Nothing was found, but something was not looked at. Holds the reason.
    CannotJudge(String),
}

impl Gate {
    /// The outcome of both: a failure before an obstacle, and that before a pass.
    pub fn and(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Passed, _) | (_, Self::Failed) => other,
            _ => self,
        }
    }

    pub(super) fn of(rows: &[Row], baseline: &Bundle, candidate: &Bundle) -> Self {
        if rows.iter().any(Row::fails_gate) {
            return Self::Failed;
        }
        obstacle(rows, baseline, candidate).map_or(Self::Passed, Self::CannotJudge)
    }
}

fn obstacle(rows: &[Row], baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    let gpu = || rows.iter().filter(|row| !row.is_control());
    let was_compared = |row: &Row| {
        !matches!(
            row.verdict,
            Verdict::Added | Verdict::Removed | Verdict::Skipped | Verdict::Failing
        )
    };
    let lost = lost(rows, baseline, candidate);
    Some(if baseline.run.partial || candidate.run.partial {
        "a run is partial".into()
    } else if !baseline.id.is_empty()
        && baseline.id == candidate.id
        && rows.iter().all(|row| row.baseline == row.candidate)
    {
        format!("both sides are the same run, {}", baseline.id.escape_debug())
    } else if gpu().any(|row| row.is_lost) && !gpu().any(was_compared) {
        "the candidate has none of the baseline's GPU results".into()
    } else if gpu().any(|row| row.verdict == Verdict::Failing) && !gpu().any(was_compared) {
        "every GPU case fails in both runs".into()
    } else if let Some(first) = lost.first() {
        format!(
            "the candidate skips or lacks {} that the baseline ran, such as {}",
            label::count(lost.len(), "case"),
            first.id.escape_debug()
        )
    } else if !anything_judged(rows) {
        format!("no row has {MIN_ROUNDS} comparable rounds in both runs, the control apart")
    } else if let Some(suite) = suite_without_rounds(rows) {
        format!("no row of `{}` has {MIN_ROUNDS} rounds in both runs", suite.escape_debug())
    } else {
        return None;
    })
}

/// The cases that worked in the baseline and did not run in the candidate, less those that the
/// user's own flags left out.
pub fn lost<'a>(rows: &'a [Row], baseline: &Bundle, candidate: &Bundle) -> Vec<&'a Row> {
    let suites: Vec<&str> =
        candidate.run.values_of("--suite").flat_map(|list| list.split(',')).collect();
    let filters: Vec<WildMatch> = candidate.run.values_of("--filter").map(WildMatch::new).collect();
    let remaining: HashSet<&str> = rows
        .iter()
        .filter(|row| row.verdict != Verdict::Removed)
        .map(|row| metric_of(&row.id))
        .collect();
    // A shorter mode has other sizes than the full one, and fewer metrics.
    let is_of_other_mode = |row: &Row| {
        candidate.run.mode != baseline.run.mode
            && (candidate.run.mode != Mode::Full || remaining.contains(metric_of(&row.id)))
    };
    let is_narrowed_otherwise = candidate.run.filtered && suites.is_empty() && filters.is_empty();
    let asked_only_before = |flag| {
        baseline
            .run
            .values_of(flag)
            .filter(|value| !candidate.run.values_of(flag).any(|own| own == *value))
            .collect::<Vec<_>>()
    };
    let sizes = asked_only_before("--size");
    let was_left_out = |row: &Row| {
        is_of_other_mode(row)
            || is_narrowed_otherwise
            || (!suites.is_empty() && !suites.contains(&row.suite()))
            || (!filters.is_empty() && !filters.iter().any(|filter| filter.matches(&row.id)))
            || result_of(&row.id)
                .params
                .get("bytes")
                .is_some_and(|bytes| sizes.contains(&bytes.as_str()))
    };
    rows.iter()
        .filter(|row| row.is_lost && !(row.verdict == Verdict::Removed && was_left_out(row)))
        .collect()
}

/// Passing checks and control rows do not count while there are GPU figures that could not be judged.
fn anything_judged(rows: &[Row]) -> bool {
    let has_gpu = rows.iter().any(|row| !row.is_control() && row.verdict == Verdict::Inconclusive);
    let rows = || rows.iter().filter(|row| !row.is_control() || !has_gpu);
    let any = |verdict| rows().any(|row| row.verdict == verdict);
    rows().any(Row::is_judged)
        || (!any(Verdict::Inconclusive) && (any(Verdict::Unchanged) || any(Verdict::Fixed)))
}

fn suite_without_rounds(rows: &[Row]) -> Option<&str> {
    let judged: HashSet<&str> = rows.iter().filter(|row| row.is_judged()).map(Row::suite).collect();
    let short = rows.iter().filter(|row| row.rounds_needed.is_some() && !row.is_control());
    short.map(Row::suite).find(|suite| !judged.contains(suite))
}
