//! Whether a comparison may pass a CI gate. It passes only if it judged what the user meant.

use std::collections::HashSet;

use itertools::Itertools;
use wildmatch::WildMatch;

use super::{Reason, Row, Statistic};
use crate::bundle::summary::{metric_of, result_of};
use crate::bundle::{Bundle, Doubt, Mode, Settings};
use crate::stats::Verdict;
use crate::stats::thresholds::LARGE_SLOWDOWN;
use crate::store::Ambiguity;
use crate::units;

#[derive(Clone, Debug, PartialEq)]
pub enum Gate {
    Passed,
    /// A row is regressed or broken, or a new case fails.
    Failed,
    /// Nothing was found, but something was not looked at.
    CannotJudge(Obstacle),
}

/// Why finding nothing wrong is no all-clear.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Doubt(Doubt),
    PartialRun,
    SameRun(String),
    NoGpuResults,
    AllGpuCasesFail,
    /// This many cases worked in the baseline and did not run in the candidate, such as this one.
    Lost(usize, String),
    NothingJudged,
    /// Both runs have this many results whose figures could not be compared, such as this one.
    NotCompared(usize, Box<Row>),
    /// The interval of this row leaves room for a large slowdown, and nothing else speaks against one.
    TooNoisy(Box<Row>),
    IdleFilter(String),
    /// The GPU of this run, which was measured with the baseline, was not measured again.
    LostGpu(Box<Bundle>),
    /// A name such as `latest` may not stand for the run that the user means.
    Ambiguous(String, Box<Ambiguity>),
    NoBaseline,
    /// It is that of a run which was measured with the candidate.
    Elsewhere(Box<Bundle>, Box<Obstacle>),
}

impl Gate {
    pub(super) fn of(rows: &[Row], baseline: &Bundle, candidate: &Bundle) -> Self {
        if rows.iter().any(Row::fails_gate) {
            return Self::Failed;
        }
        obstacle(rows, baseline, candidate).map_or(Self::Passed, Self::CannotJudge)
    }
}

fn obstacle(rows: &[Row], baseline: &Bundle, candidate: &Bundle) -> Option<Obstacle> {
    let gpu = || rows.iter().filter(|row| !row.is_control());
    let was_compared = |row: &Row| {
        !matches!(
            row.verdict,
            Verdict::Added | Verdict::Removed | Verdict::Skipped | Verdict::Failing
        )
    };
    let lost = lost(rows, baseline, candidate);
    let not_compared: Vec<&Row> = gpu().filter(|row| is_not_compared(row)).collect();
    Some(if let Some(doubt) = baseline.doubts.iter().chain(&candidate.doubts).next() {
        Obstacle::Doubt(doubt.clone())
    } else if baseline.run.partial || candidate.run.partial {
        Obstacle::PartialRun
    } else if !baseline.id.is_empty()
        && baseline.id == candidate.id
        && rows.iter().all(|row| row.baseline == row.candidate)
    {
        Obstacle::SameRun(baseline.id.clone())
    } else if gpu().any(|row| row.is_lost) && !gpu().any(was_compared) {
        Obstacle::NoGpuResults
    } else if gpu().any(|row| row.verdict == Verdict::Failing) && !gpu().any(was_compared) {
        Obstacle::AllGpuCasesFail
    } else if let Some(first) = lost.first() {
        Obstacle::Lost(lost.len(), first.id.clone())
    } else if !anything_judged(rows) {
        Obstacle::NothingJudged
    } else if let Some(&first) = not_compared.first() {
        Obstacle::NotCompared(not_compared.len(), Box::new(first.clone()))
    } else {
        Obstacle::TooNoisy(Box::new(too_noisy(rows, candidate)?.clone()))
    })
}

/// A figure without a direction never has a verdict, and a difference may well be negative.
fn is_not_compared(row: &Row) -> bool {
    let is_positive = |unit: &str| units::is_time(unit) || unit.ends_with("/s");
    row.verdict == Verdict::Inconclusive
        && row.statistic == Statistic::Median
        && match row.reason {
            None | Some(Reason::NoDirection) => false,
            Some(Reason::OutOfRange) => row.unit.as_deref().is_some_and(is_positive),
            Some(_) => true,
        }
}

/// The row that shows that a large slowdown is not ruled out. Among the hundreds of results of the
/// suites some are always that noisy, so all must be. Each figure of a user's command or profile was
/// asked for, so it is enough that one of those looks that much slower.
fn too_noisy<'a>(rows: &'a [Row], candidate: &Bundle) -> Option<&'a Row> {
    let is_asked_for = !candidate.run.program.is_empty() || !candidate.profiles.is_empty();
    let judged = rows.iter().filter(|row| row.statistic == Statistic::Median && row.is_judged());
    // The control says nothing about the GPU, nor a command's start-up about the figures that it prints.
    let rank = |row: &&Row| match metric_of(&row.id) {
        "program/peak_memory" | "program/peak_gpu_memory" => 2,
        "program/wall_time" => 1,
        _ => u8::from(row.is_control()),
    };
    let figures = judged.min_set_by_key(rank);
    let is_large = |row: &Row, change: f64| {
        row.verdict == Verdict::Inconclusive && row.sign() * change.ln_1p() > LARGE_SLOWDOWN.ln_1p()
    };
    let allows_large =
        |row: &&Row| row.interval.into_iter().flatten().any(|end| is_large(row, end));
    let looks_large = |row: &&Row| is_asked_for && row.change.is_some_and(|it| is_large(row, it));
    let first = figures.first().filter(|_| figures.iter().all(allows_large));
    figures.iter().copied().find(looks_large).or(first.copied())
}

/// The cases that worked in the baseline and did not run in the candidate, less those that the
/// user's own flags left out.
pub fn lost<'a>(rows: &'a [Row], baseline: &Bundle, candidate: &Bundle) -> Vec<&'a Row> {
    let Settings { suites, filters, sizes, .. } = &candidate.run.settings;
    let filters: Vec<WildMatch> = filters.iter().map(|glob| WildMatch::new(glob)).collect();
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
    let was_asked_only_before =
        |bytes: usize| baseline.run.settings.sizes.contains(&bytes) && !sizes.contains(&bytes);
    let was_left_out = |row: &Row| {
        is_of_other_mode(row)
            || is_narrowed_otherwise
            || (!suites.is_empty() && !suites.iter().any(|suite| suite == row.suite()))
            || (!filters.is_empty() && !filters.iter().any(|filter| filter.matches(&row.id)))
            || result_of(&row.id)
                .params
                .get("bytes")
                .and_then(|bytes| bytes.as_str().parse().ok())
                .is_some_and(was_asked_only_before)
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
