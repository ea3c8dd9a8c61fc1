//! Runs that differ in several factors, such as two runtimes each with two values of a variable.
//! Neighbours in such a list may differ in two factors at once, which would blame the wrong one.

use std::collections::HashSet;

use itertools::Itertools;

use super::steps::Step;
use crate::analysis::compare::compare;
use crate::bundle::Bundle;
use crate::bundle::facts::differences;

/// The steps between runs that differ in one factor only, each change once. `None` where the runs
/// are a plain sequence, or such pairs do not link them all.
pub fn steps(runs: &[&Bundle], smallest_change: f64) -> Option<Vec<Step>> {
    if runs.windows(2).all(|pair| factors(pair[0], pair[1]).len() <= 1) {
        return None;
    }
    let pairs = pairs(runs);
    if !links_all(&pairs, runs.len()) {
        return None;
    }
    let mut seen = HashSet::new();
    let mut steps = Vec::new();
    for (baseline, at) in pairs {
        let comparison = compare(runs[baseline], runs[at], smallest_change);
        let rows = comparison.rows.into_iter().filter(|row| row.verdict.is_change() || row.suspect);
        steps.extend(rows.map(|row| Step { row, baseline, at, earliest: at, latest: at }));
    }
    steps.sort_by_key(|step| step.row.suspect);
    steps.retain(|step| seen.insert((step.row.name(), step.row.is_worse())));
    Some(steps)
}

/// A runtime's version and its libraries are one factor.
fn factors(a: &Bundle, b: &Bundle) -> Vec<String> {
    let factor = |key: String| {
        if key.starts_with("lib.") || key.starts_with("runtime.") { "runtime".into() } else { key }
    };
    differences(a, b).into_iter().map(|difference| factor(difference.key)).unique().collect()
}

/// Baseline and candidate, in the order of the candidates. The baseline is the one whose value of the
/// factor came first.
fn pairs(runs: &[&Bundle]) -> Vec<(usize, usize)> {
    let oriented = |(a, b): (usize, usize)| {
        let factor = factors(runs[a], runs[b]).into_iter().exactly_one().ok()?;
        let first_seen =
            |run: usize| runs.iter().position(|other| !factors(other, runs[run]).contains(&factor));
        Some(if first_seen(a) <= first_seen(b) { (a, b) } else { (b, a) })
    };
    let all = (0..runs.len()).flat_map(|b| (0..b).rev().map(move |a| (a, b)));
    all.filter_map(oriented)
        .filter(|&(_, candidate)| candidate > 0)
        .sorted_by_key(|&(_, candidate)| candidate)
        .collect()
}

fn links_all(pairs: &[(usize, usize)], runs: usize) -> bool {
    let mut linked = HashSet::from([0]);
    while let Some(&(a, b)) = pairs.iter().find(|(a, b)| linked.contains(a) != linked.contains(b)) {
        linked.extend([a, b]);
    }
    linked.len() == runs
}
