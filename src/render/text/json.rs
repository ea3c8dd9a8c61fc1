//! JSON for scripts. `docs/comparing.md` describes its members.

use std::path::Path;

use serde::Serialize;
use serde_json::Map;

use crate::analysis::compare::{Diff, Gate, Row};
use crate::bundle::facts::Difference;
use crate::bundle::{Bundle, Doubt, Source};
use crate::wording::Answer;
use crate::wording::comparison::{headline, offer_to_confirm};
use crate::wording::warnings::warnings;

#[derive(Serialize)]
struct Document<'a> {
    headline: String,
    gate: &'static str,
    baseline: Run<'a>,
    candidate: Run<'a>,
    smallest_change: f64,
    rows: Vec<&'a Row>,
    environment: &'a [Difference],
    warnings: Vec<String>,
    /// Why the gate cannot judge.
    gate_reason: Option<String>,
    settling_command: Option<String>,
    doubts: Vec<&'a Doubt>,
}

#[derive(Serialize)]
struct Run<'a> {
    id: &'a str,
    source: &'a Source,
}

pub fn comparison<'a>(diff: Diff<'a>) -> serde_json::Result<String> {
    let run = |run: &'a Bundle| Run { id: &run.id, source: &run.source };
    let mut confirmation = Answer::default();
    offer_to_confirm(
        &mut confirmation,
        [diff.baseline, diff.candidate],
        &diff.comparison.suspects(),
    );
    let document = Document {
        headline: headline(diff).to_string(),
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
        warnings: warnings(diff),
        gate_reason: match &diff.comparison.gate {
            Gate::CannotJudge(why) => Some(why.to_string()),
            Gate::Passed | Gate::Failed => None,
        },
        settling_command: confirmation.command,
        doubts: diff.doubts().collect(),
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
