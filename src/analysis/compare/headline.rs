//! A comparison's answer, in a sentence or three.

use super::{Comparison, Difference, Row, Statistic, Verdict};
use crate::analysis::{label, series};
use crate::bundle::Bundle;
use crate::units;

/// More differences than this are counted, not named.
const NAMED_DIFFERENCES: usize = 3;

/// "Graph launch (graph_3) is 11% slower (8 to 14%) on ROCm 7.2 than on ROCm 7.1. Nothing else
/// differs."
pub fn headline(comparison: &Comparison, baseline: &Bundle, candidate: &Bundle) -> String {
    let sides = Sides::of(baseline, candidate, &comparison.environment);
    let answer = match comparison.changes().first() {
        Some(row) => change(row, candidate, &sides) + &other_changes(comparison, row),
        None => match without_verdict(comparison) {
            // It names neither run, so "nothing else differs" would hide what does.
            Some(why) => return why.into(),
            None => no_change(comparison, &sides),
        },
    };
    let others = comparison.environment.iter().filter(|difference| !sides.explains(difference));
    let others: Vec<&str> = others.map(|difference| difference.key.as_str()).collect();
    let is_known = !baseline.environment.is_empty() && !candidate.environment.is_empty();
    match others.len() {
        0 if is_known => format!("{answer} Nothing else differs."),
        0 => answer,
        1..=NAMED_DIFFERENCES => format!("{answer} Also different: {}.", label::list(&others)),
        count => format!("{answer} The runs differ in {count} other facts."),
    }
}

/// How a sentence tells the two runs apart.
struct Sides {
    baseline: String,
    candidate: String,
    /// The differences that these names stand for: whole keys, or prefixes that end in a dot.
    keys: Vec<String>,
}

impl Sides {
    fn of(a: &Bundle, b: &Bundle, differences: &[Difference]) -> Self {
        let by = |word: &str, keys: &[&str], name: &dyn Fn(&Bundle) -> Option<String>| {
            let (baseline, candidate) = name(a).zip(name(b)).filter(|(a, b)| a != b)?;
            Some(Self {
                baseline: format!("{word} {baseline}"),
                candidate: format!("{word} {candidate}"),
                keys: keys.iter().map(|&key| key.into()).collect(),
            })
        };
        by("on", &["device.", "gpu."], &|run| run.device.name.clone())
            .or_else(|| by("on", &["runtime.", "lib."], &|run| label::runtime(&run.runtime)))
            .or_else(|| Self::by_variant(a, b, differences))
            .or_else(|| Self::by_variable(differences))
            .or_else(|| by("on", &["host"], &|run| run.host.clone()))
            .unwrap_or_else(|| Self {
                baseline: "in the baseline".into(),
                candidate: "in the candidate".into(),
                keys: Vec::new(),
            })
    }

    /// Where a variable is all that differs.
    fn by_variable(differences: &[Difference]) -> Option<Self> {
        let [only] = differences else { return None };
        let name = only.key.strip_prefix("env.")?;
        let with = |value: &Option<String>| match value {
            Some(value) => format!("with {name}={value}"),
            None => format!("with {name} unset"),
        };
        let keys = vec![only.key.clone()];
        Some(Self { baseline: with(&only.baseline), candidate: with(&only.candidate), keys })
    }

    /// A variant's name holds the flags and variables that made it.
    fn by_variant(a: &Bundle, b: &Bundle, differences: &[Difference]) -> Option<Self> {
        let (x, y) = (&a.experiment.as_ref()?.variant, &b.experiment.as_ref()?.variant);
        let is_named = |key: &String| match key.strip_prefix("env.") {
            Some(variable) => x.split([' ', '=']).any(|word| word == variable),
            None if key == "run.wrap" => x.contains("--wrap"),
            None => key.starts_with("lib.") && (x.contains("--rocm") || x.contains("--hip-lib")),
        };
        let keys = differences.iter().map(|difference| difference.key.clone());
        (series::alternated(a, b) && x != y).then(|| Self {
            baseline: format!("with {x}"),
            candidate: format!("with {y}"),
            keys: keys.filter(is_named).collect(),
        })
    }

    fn explains(&self, difference: &Difference) -> bool {
        let covers = |key: &String| {
            *key == difference.key || (key.ends_with('.') && difference.key.starts_with(key))
        };
        self.keys.iter().any(covers)
    }
}

fn change(row: &Row, run: &Bundle, Sides { baseline, candidate, .. }: &Sides) -> String {
    let result = run.results.iter().find(|result| result.id() == row.id);
    let mut subject = result.map_or_else(|| row.id.clone(), label::result);
    if row.statistic == Statistic::P99 {
        subject.push_str(" at p99");
    }
    match (amount(row), row.verdict) {
        (Some(amount), _) => format!("{subject} is {amount} {candidate} than {baseline}."),
        (None, Verdict::Fixed) => format!("{subject} passes {candidate} and fails {baseline}."),
        (None, _) => format!("{subject} fails {candidate} and passes {baseline}."),
    }
}

/// `11% slower (8 to 14%)`.
fn amount(row: &Row) -> Option<String> {
    let (change, [low, high]) = row.change.zip(row.interval)?;
    let word = match (row.unit.as_deref().is_some_and(units::is_time), change > 0.0) {
        (true, true) => "slower",
        (true, false) => "faster",
        (false, true) => "higher",
        (false, false) => "lower",
    };
    let [near, far] = if change > 0.0 { [low, high] } else { [-high, -low] }.map(units::percent);
    let near = near.trim_end_matches('%');
    Some(format!("{} {word} ({near} to {far})", units::percent(change.abs())))
}

fn other_changes(comparison: &Comparison, named: &Row) -> String {
    if comparison.rows.iter().all(|row| !row.verdict.is_change() || row == named) {
        return String::new();
    }
    let counts = comparison.counts().into_iter().filter(|(verdict, _)| verdict.is_change());
    let counts: Vec<_> = counts.map(|(verdict, count)| format!("{count} {verdict}")).collect();
    format!(" Of {}: {}.", label::count(comparison.rows.len(), "row"), label::list(&counts))
}

/// Why nothing can be said, if that is so.
fn without_verdict(comparison: &Comparison) -> Option<&'static str> {
    if comparison.count(Verdict::Unchanged) + comparison.count(Verdict::Inconclusive) == 0 {
        return Some("The runs have no working result in common.");
    }
    comparison.lacks_rounds().then_some("The runs have too few usable rounds for a verdict.")
}

fn no_change(comparison: &Comparison, Sides { baseline, candidate, .. }: &Sides) -> String {
    let margin = units::percent(comparison.smallest_change);
    let start = format!("No result is found to be better or worse {candidate} than {baseline}");
    match [Verdict::Unchanged, Verdict::Inconclusive].map(|verdict| comparison.count(verdict)) {
        [0, _] => format!("{start}, but all are too noisy to rule out a change of {margin}."),
        [unchanged, 0] => format!("{start}: {} within {margin}.", label::count(unchanged, "row")),
        [unchanged, noisy] => format!(
            "{start}: {} within {margin} and {noisy} inconclusive.",
            label::count(unchanged, "row")
        ),
    }
}
