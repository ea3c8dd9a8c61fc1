//! JSON for scripts. `docs/comparing.md` describes its members.

use std::path::Path;

use serde::Serialize;
use serde_json::Map;

use super::diff::Diff;
use crate::analysis::compare::{Difference, Gate, Row};
use crate::bundle::{Bundle, Source};

#[derive(Serialize)]
struct Document<'a> {
    headline: &'a str,
    gate: &'static str,
    baseline: Run<'a>,
    candidate: Run<'a>,
    smallest_change: f64,
    rows: Vec<&'a Row>,
    environment: &'a [Difference],
    warnings: &'a [String],
    /// Why the gate cannot judge.
    gate_reason: Option<&'a str>,
    settling_command: Option<&'a str>,
}

#[derive(Serialize)]
struct Run<'a> {
    id: &'a str,
    source: &'a Source,
}

pub fn comparison<'a>(diff: Diff<'a>) -> serde_json::Result<String> {
    let run = |run: &'a Bundle| Run { id: &run.id, source: &run.source };
    let document = Document {
        headline: &diff.comparison.headline,
        gate: match diff.comparison.gate {
            Gate::Passed => "passed",
            Gate::Failed => "failed",
            Gate::CannotJudge(_) => "cannot_judge",
        },
        baseline: run(diff.baseline),
        candidate: run(diff.candidate),
        smallest_change: diff.comparison.smallest_change,
        rows: diff.comparison.ranked(),
        environment: &diff.comparison.environment,
        warnings: &diff.comparison.warnings,
        gate_reason: match &diff.comparison.gate {
            Gate::CannotJudge(why) => Some(why),
            Gate::Passed | Gate::Failed => None,
        },
        settling_command: diff.comparison.settling_command.as_deref(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

/// Each run as its bundle has it, with `path` in place of `results`.
pub fn list<'a>(runs: impl Iterator<Item = (&'a Bundle, &'a Path)>) -> serde_json::Result<String> {
    let entry = |(run, path): (&Bundle, &Path)| {
        let mut members: Map<_, _> = serde_json::from_value(serde_json::to_value(run)?)?;
        members.remove("results");
        members.insert("path".into(), path.to_string_lossy().into());
        Ok(members)
    };
    let entries = runs.map(entry).collect::<serde_json::Result<Vec<_>>>()?;
    Ok(serde_json::to_string_pretty(&entries)? + "\n")
}
