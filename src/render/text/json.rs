//! JSON for scripts. `docs/comparing.md` describes its members.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::analysis::compare::{Diff, Gate, Row};
use crate::analysis::explain::{Amount, Entry, Explanation, explain};
use crate::bundle::facts::Difference;
use crate::bundle::{Bundle, Doubt, Source, Trial, Workaround};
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
    explanation: Option<Value>,
    workarounds: Vec<Workaround<'a>>,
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
        explanation: explain(diff).as_ref().map(explanation),
        workarounds: Trial::workarounds(&diff.candidate.trials),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn explanation(explanation: &Explanation) -> Value {
    let Explanation { totals: [kernels, copies, calls], split, .. } = explanation;
    let with_amount = |amount: &Amount, mut members: Value| {
        for (side, name) in ["baseline", "candidate"].into_iter().enumerate() {
            members[format!("{name}_us")] = number(amount.time[side]);
            members[format!("{name}_calls")] = number(amount.calls[side].round());
        }
        members
    };
    let entry = |entry: &Entry| {
        let members = json!({
            "kind": entry.kind,
            "change": entry.change,
            "sure": entry.sure,
            "baseline_names": entry.names[0],
            "candidate_names": entry.names[1],
            "added_us": number(entry.added),
            "operator": entry.operator,
            "baseline_resources": entry.resources[0],
            "candidate_resources": entry.resources[1],
        });
        with_amount(&entry.amount, members)
    };
    let [kernels, copies, calls] = [kernels, copies, calls].map(|it| with_amount(it, json!({})));
    let elapsed = explanation.elapsed.map(|times| times.map(number));
    let of_timeline = |added: f64| elapsed.as_ref().map(|_| number(added));
    json!({
        "cause": explanation.cause.map_or(json!("none"), |cause| json!(cause)),
        "sure": explanation.sure,
        "in_start_up": explanation.in_start_up,
        "profiles": explanation.profiles,
        "work": explanation.work,
        "totals": {"kernels": kernels, "copies": copies, "calls": calls},
        "elapsed": elapsed.as_ref().map(|[a, b]| json!({"baseline_us": a, "candidate_us": b})),
        "added_us": {
            "kernels": number(split.causes[0]),
            "copies": number(split.causes[1]),
            "calls": number(split.causes[2]),
            "host": of_timeline(split.causes[3]),
            "start_up": of_timeline(split.start_up),
            "unexplained": of_timeline(split.unexplained),
        },
        "entries": Vec::from_iter(explanation.entries.iter().map(entry)),
        "case": explanation.case,
    })
}

/// To three decimals, and without a point if it is whole.
fn number(value: f64) -> Value {
    let rounded = (value * 1e3).round() / 1e3;
    if rounded.fract() == 0.0 { json!(rounded as i64) } else { json!(rounded) }
}

/// Each run as its bundle has it, with `path` in place of its measurements.
pub fn list<'a>(runs: impl Iterator<Item = (&'a Bundle, &'a Path)>) -> serde_json::Result<String> {
    let entry = |(run, path): (&Bundle, &Path)| {
        let mut members: Map<_, _> = serde_json::from_value(serde_json::to_value(run)?)?;
        ["results", "profiles", "call_cases"].iter().for_each(|&long| drop(members.remove(long)));
        members.insert("path".into(), path.to_string_lossy().into());
        Ok(members)
    };
    let entries = runs.map(entry).collect::<serde_json::Result<Vec<_>>>()?;
    Ok(serde_json::to_string_pretty(&entries)? + "\n")
}
