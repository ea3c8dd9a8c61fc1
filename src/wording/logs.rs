//! What two logs show, where they have too few rounds for a verdict.

use itertools::Itertools;

use super::label::{self, count};
use super::sides::Sides;
use crate::analysis::compare::pairing::PARAM_PREFIX;
use crate::analysis::compare::{Diff, Row, compare};
use crate::bundle::Bundle;
use crate::bundle::facts::Difference;
use crate::bundle::summary::result_of;
use crate::units;

/// Starts the keys of the kernels that a library chose.
const SOLUTION_PREFIX: &str = "solution.";

const HOW_TO_BE_SURE: &str = "To be sure, run each side three times and join its logs with \
    `hipsight import --merge`, or let `hipsight run -- COMMAND` alternate the two.";

/// The figures come first, and then why they are no verdict.
pub fn figures_shown(diff: Diff, sides: &Sides) -> Option<Vec<String>> {
    let comparison = diff.comparison;
    let shown = comparison.shown_by_logs();
    let (first, others) = shown.split_first()?;
    let margin = units::percent(comparison.smallest_change);
    let has_moved = |row: &Row| comparison.has_moved(row);
    let mut sentences = vec![figures(first, sides)?];
    if !others.is_empty() {
        let moved = |is_worse: bool| {
            others
                .iter()
                .filter(|row| has_moved(row) && comparison.looks_worse(row) == is_worse)
                .count()
        };
        let steady = others.iter().filter(|row| !has_moved(row)).count();
        let within = format!("within {margin}");
        let parts = [(moved(true), "worse"), (moved(false), "better"), (steady, &within)];
        let parts = parts.into_iter().filter(|(number, _)| *number > 0);
        sentences.push(match others {
            [only] => {
                let (_, how) = parts.into_iter().next()?;
                format!("The other result, {}, is {how}.", title(only))
            }
            _ => {
                let verb = |number| if number == 1 { "is" } else { "are" };
                let parts: Vec<_> =
                    parts.map(|(number, how)| format!("{number} {} {how}", verb(number))).collect();
                format!("Of the other {}, {}.", count(others.len(), "result"), label::list(&parts))
            }
        });
    }
    sentences.push(format!("That is {}, which is too few for a verdict.", runs(diff)));
    sentences.push(HOW_TO_BE_SURE.into());
    Some(sentences)
}

/// What each later log shows of the result that leads `diff`.
pub fn afterwards(diff: Diff, later: &[&Bundle]) -> Vec<String> {
    let lead = diff.comparison.shown_by_logs().first().map(|row| &row.id);
    let step = |(before, after): (&Bundle, &Bundle)| {
        let comparison = compare(before, after, diff.comparison.smallest_change);
        let row = comparison.shown_by_logs().into_iter().find(|row| Some(&row.id) == lead)?;
        figures(row, &Sides::of(before, after))
    };
    let runs = [diff.candidate].into_iter().chain(later.iter().copied());
    runs.tuple_windows().filter_map(step).collect()
}

fn title(row: &Row) -> String {
    let result = result_of(&row.id);
    label::title(&result.suite, &result.name)
}

/// `llama-bench pp512 falls by 54%, from 1,780 tokens/s on ROCm 6.4 to 817 tokens/s on ROCm 7.2.`
fn figures(row: &Row, Sides { baseline, candidate, .. }: &Sides) -> Option<String> {
    let unit = row.unit.as_deref()?;
    let [from, to] = [row.baseline?, row.candidate?].map(|value| units::quantity(value, unit));
    let subject = label::result(&result_of(&row.id));
    let change = row.change?;
    if from == to {
        return Some(format!("{subject} is {from} both {baseline} and {candidate}."));
    }
    let verb = if change < 0.0 { "falls" } else { "rises" };
    let size = units::percent(change.abs());
    Some(format!("{subject} {verb} by {size}, from {from} {baseline} to {to} {candidate}."))
}

fn runs(Diff { baseline, candidate, .. }: Diff) -> String {
    let rounds = |run: &Bundle| run.results.iter().map(|it| it.rounds.len()).max().unwrap_or(0);
    match [baseline, candidate].map(rounds) {
        [1, 1] => "one run each".into(),
        [before, after] => format!("{} against {after}", count(before, "run")),
    }
}

/// A sentence for each param that had to be set aside to pair the results, for the tool's build and
/// for a library's choice of kernels. They are taken out of the `sides`' other differences.
pub fn settings(differences: &[Difference], sides: &mut Sides) -> Vec<String> {
    let mut sentences = Vec::new();
    for Difference { key, baseline, candidate } in differences {
        let sentence = match (key.strip_prefix(PARAM_PREFIX), baseline, candidate) {
            (Some(name), Some(from), Some(to)) => {
                format!("The results are paired although {name} differs, {from} to {to}.")
            }
            (Some(name), Some(value), None) => only_one_prints(name, value, "baseline"),
            (Some(name), None, Some(value)) => only_one_prints(name, value, "candidate"),
            (None, Some(from), Some(to)) if key == "tool" && sides.others.contains(key) => {
                // A build's commit goes with its number.
                sides.others.retain(|other| other != "version.llama.cpp");
                format!("The build differs: {from}, then {to}.")
            }
            _ => continue,
        };
        sides.others.retain(|other| other != key);
        sentences.push(sentence);
    }
    sentences.extend(other_kernels(differences, sides));
    sentences
}

fn other_kernels(differences: &[Difference], sides: &mut Sides) -> Option<String> {
    let is_changed = |fact: &&Difference| {
        fact.key.starts_with(SOLUTION_PREFIX) && fact.baseline.is_some() && fact.candidate.is_some()
    };
    let changed: Vec<&Difference> = differences.iter().filter(is_changed).collect();
    let [from, to] = changed.first()?.values();
    sides.others.retain(|key| !key.starts_with(SOLUTION_PREFIX));
    Some(match changed.len() {
        1 => format!("The library chose another kernel: {from}, then {to}."),
        cases => {
            format!("The library chose other kernels in {cases} cases, such as {from}, then {to}.")
        }
    })
}

fn only_one_prints(name: &str, value: &str, side: &str) -> String {
    format!("The results are paired although only the {side} prints {name}, as {value}.")
}
