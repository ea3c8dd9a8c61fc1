//! A file that measures the worst change without hipsight.

mod script;

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use crate::analysis::changes::Change;
use crate::analysis::compare::{Row, Statistic};
use crate::analysis::outline::Outline;
use crate::analysis::reproduce;
use crate::bundle::figure::{Figure, headline_figures};
use crate::bundle::{Bundle, Measurement, Status, summary};
use crate::render::ReportHeader;
use crate::render::text::plain;
use crate::wording::label;
use crate::{suites, units};

pub struct Reproducer {
    pub source: String,
    /// The result that it measures.
    pub subject: String,
    /// What it should print: `6.59 µs for ROCm 7.1 and 7.21 µs for ROCm 7.2`. Empty for a check.
    pub expected: String,
    /// The line that starts the built program for each side.
    pub starts: Vec<String>,
    /// It holds the lines that start a user's own command, and is no HIP program.
    pub is_script: bool,
}

impl Reproducer {
    /// For the worst change or failure that can have one. `runs` are the outline's, with their
    /// deciding rounds.
    pub fn of_worst(outline: &Outline, runs: &[&Bundle]) -> Option<Self> {
        let last = runs[runs.len() - 1];
        let failed = last.results.iter().filter(|result| result.status == Status::Failed);
        let changes = outline.changes();
        let (worse, others): (Vec<&Row>, Vec<&Row>) =
            changes.iter().partition(|row| row.verdict.is_regression());
        let ids = |rows: Vec<&Row>| rows.into_iter().map(|row| row.id.clone()).collect_vec();
        let ids = [ids(worse), failed.map(Measurement::id).collect(), ids(others)].concat();
        Self::of_first(ids, outline, runs)
    }

    /// For a report in which nothing changed: the row that looks worst, or a headline figure.
    pub fn of_any(outline: &Outline, runs: &[&Bundle]) -> Option<Self> {
        let slowdown = |row: &Row| Some(row.sign() * row.change?.ln_1p());
        let rows = outline.comparison.iter().flat_map(|comparison| &comparison.rows);
        let rows = rows.filter(|row| row.statistic == Statistic::Median);
        let rows = rows.filter_map(|row| Some((slowdown(row)?, row.id.clone())));
        let slowest = rows.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, id)| id);
        let last = runs[runs.len() - 1];
        let figures =
            headline_figures(last).into_iter().chain(last.results.iter().filter_map(Figure::of));
        Self::of_first(
            slowest.chain(figures.map(|figure| figure.result.id())).collect(),
            outline,
            runs,
        )
    }

    /// For one result, given with each run that has it and the figure to expect there.
    pub fn of_result(measured: &[(&Bundle, Measurement, Option<f64>)]) -> Option<Self> {
        let names = label::run_names(&measured.iter().map(|&(run, ..)| run).collect_vec());
        let sides = measured.iter().zip(&names);
        let sides =
            sides.map(|((run, result, figure), name)| Side { name, run, result, figure: *figure });
        Self::new(&sides.collect_vec())
    }

    pub fn file_name<'a>(&self, header: &'a ReportHeader) -> &'a str {
        let default = if self.is_script { "reproducer.sh" } else { "reproducer.hip" };
        header.reproducer_name.as_deref().unwrap_or(default)
    }

    /// An address that holds the file itself, for a link that saves it.
    pub fn data_url(&self) -> String {
        format!("data:text/plain;charset=utf-8;base64,{}", BASE64_STANDARD.encode(&self.source))
    }

    /// For the first of `ids` that can have one. In a series, its sides are those of its step.
    fn of_first(ids: Vec<String>, outline: &Outline, runs: &[&Bundle]) -> Option<Self> {
        let names = label::run_names(runs);
        let results: Vec<HashMap<String, &Measurement>> =
            runs.iter().map(|run| run.results.iter().map(|it| (it.id(), it)).collect()).collect();
        let side = |id: &String, at: usize| {
            let result = *results[at].get(id)?;
            let figure = summary::value(result).filter(|_| result.status == Status::Ok);
            Some(Side { name: &names[at], run: runs[at], result, figure })
        };
        let steps = outline.series.all.iter();
        let worse =
            steps.filter(|step| step.row.is_worse() && step.row.statistic == Statistic::Median);
        let steps: HashMap<&String, &Change> =
            worse.rev().map(|step| (&step.row.id, step)).collect();
        ids.iter().find_map(|id| match steps.get(id) {
            Some(step) => Self::new(&[
                Side { figure: step.row.baseline, ..side(id, step.sides()[0])? },
                Side { figure: step.row.candidate, ..side(id, step.sides()[1])? },
            ]),
            None => {
                let ends = [0, runs.len() - 1].into_iter().dedup();
                Self::new(&ends.filter_map(|at| side(id, at)).collect_vec())
            }
        })
    }

    fn new(sides: &[Side]) -> Option<Self> {
        let result = sides.last()?.result;
        let unit = result.unit.as_deref().unwrap_or_default();
        let comparable = sides.iter().filter(|side| side.result.unit == result.unit);
        let figures =
            comparable.filter_map(|side| Some((plain(side.name), side.figure?))).collect_vec();
        let expected = figures
            .iter()
            .map(|(name, value)| format!("{} for {name}", units::quantity(*value, unit)));
        let script = script(sides);
        // Most results may have no source, so nothing else is worked out before that is known.
        let is_script = script.is_some();
        let source = script.or_else(|| suites::reproducer(result, &figures))?;
        let starts = starts(sides);
        let with_starts = |source| {
            let lines: String = starts
                .iter()
                .map(|line| format!("//   {}\n", plain(line).trim_end_matches(['\\', ' '])))
                .collect();
            format!(
                "// Once it is built, start it as each side was measured:\n//\n{lines}//\n{source}"
            )
        };
        Some(Self {
            is_script,
            source: if is_script { source } else { with_starts(source) },
            starts,
            subject: label::result(result),
            expected: label::list(&expected.collect_vec()),
        })
    }
}

/// One run of the comparison, and what it gave for the result.
struct Side<'a> {
    name: &'a str,
    run: &'a Bundle,
    result: &'a Measurement,
    figure: Option<f64>,
}

/// Each line ends in a comment that names its side, since the sides may differ only in their machines.
fn starts(sides: &[Side]) -> Vec<String> {
    let runs = sides.iter().map(|side| side.run).collect_vec();
    let line = |side: &Side| {
        format!("{}  # {}", reproduce::start("./reproducer", side.run, &runs), plain(side.name))
    };
    sides.iter().map(line).collect()
}

/// Each side's commands, under a comment on what it gave. `None` for runs of the suites.
fn script(sides: &[Side]) -> Option<String> {
    let runs = sides.iter().map(|side| side.run).collect_vec();
    let lines = |side: &Side| {
        let unit = side.result.unit.as_deref().unwrap_or_default();
        let outcome = match (side.figure, side.result.status) {
            (Some(value), _) => format!("is {}", units::quantity(value, unit)),
            (None, Status::Failed) => "fails".into(),
            (None, _) => "has no figure".into(),
        };
        let comment = plain(&format!("{}: {} {outcome}", side.name, label::result(side.result)));
        Some(format!("\n# {comment}\n{}", script::of(side.run, &runs)?))
    };
    Some(format!("#!/bin/sh\n{}", sides.iter().map(lines).collect::<Option<String>>()?))
}
