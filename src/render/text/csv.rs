//! CSV for spreadsheets: a line for each row of a comparison, or for each result of a run.

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::plain::plain;
use crate::analysis::compare::{Diff, Reason, Row, Statistic, Verdict};
use crate::analysis::derived::Distribution;
use crate::bundle::{Better, Bundle, Doubt, Measurement, SourceKind, Status, summary};

/// A cell that a spreadsheet will not take for a formula.
struct Text<T>(T);

impl<T: ToString> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const FORMULA: [char; 4] = ['=', '+', '-', '@'];
        let mut text = plain(&self.0.to_string());
        // Where the list separator is a semicolon, a cell starts after each one.
        if text.contains(';') {
            for start in FORMULA {
                text = text.replace(&format!(";{start}"), &format!(";'{start}"));
            }
        }
        if text.trim_start().starts_with(FORMULA) {
            text.insert(0, '\'');
        }
        serializer.serialize_str(&text)
    }
}

#[derive(Serialize)]
struct RowLine<'a> {
    id: Text<&'a str>,
    statistic: Statistic,
    unit: Option<Text<&'a str>>,
    better: Option<Better>,
    baseline: Option<f64>,
    candidate: Option<f64>,
    change: Option<f64>,
    interval_low: Option<f64>,
    interval_high: Option<f64>,
    verdict: Verdict,
    rounds_needed: Option<usize>,
    reason: Option<Text<&'a Reason>>,
    baseline_source: SourceKind,
    candidate_source: SourceKind,
    suspect: bool,
    confirming_rounds: Option<usize>,
    baseline_unit: Option<Text<&'a str>>,
    doubt: Option<Text<&'a Doubt>>,
}

pub fn comparison<'a>(diff: Diff<'a>) -> Result<String> {
    let line = |row: &'a Row| RowLine {
        id: Text(&row.id),
        statistic: row.statistic,
        unit: row.unit.as_deref().map(Text),
        better: row.better,
        baseline: row.baseline,
        candidate: row.candidate,
        change: row.change,
        interval_low: row.interval.map(|[low, _]| low),
        interval_high: row.interval.map(|[_, high]| high),
        verdict: row.verdict,
        rounds_needed: row.rounds_needed,
        reason: row.reason.as_ref().map(Text),
        baseline_source: diff.baseline.source.kind,
        candidate_source: diff.candidate.source.kind,
        suspect: row.suspect,
        confirming_rounds: row.confirming_rounds,
        baseline_unit: row.baseline_unit.as_deref().map(Text),
        doubt: diff.doubts().next().map(Text),
    };
    write(diff.comparison.ranked().into_iter().map(line))
}

#[derive(Serialize)]
struct ResultLine<'a> {
    id: Text<&'a str>,
    unit: Option<Text<&'a str>>,
    better: Option<Better>,
    status: Status,
    median: Option<f64>,
    lowest_round: Option<f64>,
    highest_round: Option<f64>,
    mean: Option<f64>,
    p50: Option<f64>,
    p99: Option<f64>,
    round_count: usize,
    ceiling: Option<f64>,
    target: Option<f64>,
    aggregate: Option<Text<&'a str>>,
    reason: Option<Text<&'a str>>,
    source: SourceKind,
}

impl<'a> ResultLine<'a> {
    fn new(id: &'a str, result: &'a Measurement, source: SourceKind) -> Self {
        let rounds = summary::round_medians(result);
        let distribution = Distribution::of(result);
        Self {
            id: Text(id),
            unit: result.unit.as_deref().map(Text),
            better: result.better,
            status: result.status,
            median: crate::stats::median(&rounds),
            lowest_round: rounds.iter().copied().reduce(f64::min),
            highest_round: rounds.iter().copied().reduce(f64::max),
            mean: distribution.map(|all| all.mean),
            p50: distribution.map(|all| all.p50),
            // With fewer than a hundred samples, p99 would only be the maximum.
            p99: distribution
                .map(|all| all.p99)
                .filter(|_| result.rounds.iter().flatten().count() >= 100),
            round_count: rounds.len(),
            ceiling: result.ceiling,
            target: result.target,
            aggregate: result.aggregate.as_deref().map(Text),
            reason: result.reason.as_deref().map(Text),
            source,
        }
    }
}

pub fn run(run: &Bundle) -> Result<String> {
    let ids: Vec<String> = run.results.iter().map(Measurement::id).collect();
    let results = ids.iter().zip(&run.results);
    write(results.map(|(id, result)| ResultLine::new(id, result, run.source.kind)))
}

fn write(lines: impl Iterator<Item = impl Serialize>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in lines {
        writer.serialize(line)?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
