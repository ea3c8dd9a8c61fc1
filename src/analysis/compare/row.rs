//! Pairs the results of two runs, and gives each pair its verdict.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::Digest;
use super::rule::{Estimate, Judge, MIN_ROUNDS};
use crate::analysis::order;
use crate::analysis::summary::median;
use crate::bundle::{Better, Status};
use crate::catalog;

/// In the order in which a reader wants them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Broken,
    Regressed,
    Fixed,
    Improved,
    /// In both runs.
    Failing,
    Removed,
    Added,
    /// Too noisy, or too few rounds, to say.
    Inconclusive,
    Skipped,
    /// Shown to be smaller than the smallest change that matters.
    Unchanged,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Regressed => "regressed",
            Self::Fixed => "fixed",
            Self::Improved => "improved",
            Self::Failing => "failing",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Inconclusive => "inconclusive",
            Self::Skipped => "skipped",
            Self::Unchanged => "unchanged",
        }
    }

    /// Whether it fails the gate.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::Broken | Self::Regressed)
    }

    /// Whether the row is known to be better or worse than it was.
    pub fn is_change(self) -> bool {
        self <= Self::Improved
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    Median,
    P99,
}

impl Statistic {
    /// Its value in each round.
    pub fn rounds(self, digest: &Digest) -> &[f64] {
        match self {
            Self::Median => &digest.medians,
            Self::P99 => &digest.p99s,
        }
    }
}

/// Serialises as a row of `diff --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub id: String,
    pub statistic: Statistic,
    pub unit: Option<String>,
    pub better: Option<Better>,
    pub baseline: Option<f64>,
    pub candidate: Option<f64>,
    /// `candidate / baseline - 1`.
    pub change: Option<f64>,
    /// Holds `change`, and lies wholly beyond or within the smallest change if the verdict says so.
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
    /// The rounds in each run that would settle an inconclusive row.
    pub rounds_needed: Option<usize>,
    /// Why it failed, was skipped or cannot be judged.
    pub reason: Option<String>,
    /// It is inconclusive, but looks more like a slowdown than rows of identical runs usually do.
    #[serde(skip)]
    pub suspect: bool,
    /// How many pairs of confirming rounds decided it. Its figures then come from those alone.
    #[serde(skip)]
    pub confirming_rounds: Option<usize>,
    /// The baseline's unit, where that cannot be converted to `unit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_unit: Option<String>,
    /// The candidate fails a case that the baseline skipped or did not have.
    #[serde(skip)]
    pub is_new_failure: bool,
}

impl Row {
    /// A row of medians without any figures.
    pub fn new(id: &str, verdict: Verdict) -> Self {
        Self {
            id: id.into(),
            statistic: Statistic::Median,
            unit: None,
            better: None,
            baseline: None,
            candidate: None,
            change: None,
            interval: None,
            verdict,
            rounds_needed: None,
            reason: None,
            suspect: false,
            confirming_rounds: None,
            baseline_unit: None,
            is_new_failure: false,
        }
    }

    pub fn suite(&self) -> &str {
        self.id.split('/').next().unwrap_or_default()
    }

    /// The id, and the statistic where it is not the median.
    pub fn name(&self) -> String {
        match self.statistic {
            Statistic::Median => self.id.clone(),
            Statistic::P99 => format!("{} p99", self.id),
        }
    }

    /// Equal for rows of two comparisons that say the same of the same figure.
    pub fn identity(&self) -> (String, Verdict) {
        (self.name(), self.verdict)
    }

    /// Whether it measures the host alone.
    pub fn is_control(&self) -> bool {
        catalog::is_control(self.suite())
    }

    /// Whether either run has a figure for it.
    pub fn has_value(&self) -> bool {
        self.baseline.or(self.candidate).is_some()
    }

    /// The size of the change, alike for a doubling and a halving.
    pub fn magnitude(&self) -> f64 {
        self.change.map_or(0.0, |change| change.ln_1p().abs())
    }

    /// 1 where a rise is a change for the worse, else -1.
    fn sign(&self) -> f64 {
        if self.better == Some(Better::Higher) { -1.0 } else { 1.0 }
    }
}

/// The judged rows of two runs.
pub struct Judged {
    /// In the natural order of their ids.
    pub rows: Vec<Row>,
    /// The factor by which intervals were widened for drift between the runs; at least 1.
    pub drift: f64,
}

/// `alternated` says that the rounds of the two sides took turns, as in an experiment.
pub fn judge(
    baseline: &[Digest],
    candidate: &[Digest],
    smallest_change: f64,
    alternated: bool,
) -> Judged {
    let mut drafts = Vec::new();
    for (a, b) in pair(baseline, candidate) {
        drafts.extend(draft(a, b, Statistic::Median));
        if [a, b].iter().all(|side| side.is_some_and(|d| is_ok(d) && !d.p99s.is_empty())) {
            drafts.extend(draft(a, b, Statistic::P99));
        }
    }
    let estimates: Vec<Estimate> = drafts.iter().filter_map(|(_, estimate)| *estimate).collect();
    let mut judge = Judge::new(&estimates, smallest_change, alternated);
    let finish = |(row, estimate): (Row, Option<Estimate>)| {
        let Some(judgement) = estimate.map(|estimate| judge.judge(&estimate)) else { return row };
        let [x, y] = judgement.interval.map(|end| (row.sign() * end).exp_m1());
        // Rounding on the way through logarithms must not leave the change just outside.
        let change = row.change.unwrap_or(x);
        Row {
            interval: Some([x.min(y).min(change), x.max(y).max(change)]),
            verdict: judgement.verdict,
            rounds_needed: judgement.rounds_needed,
            ..row
        }
    };
    let mut rows: Vec<Row> = drafts.into_iter().map(finish).collect();
    rows.sort_by(|a, b| order::natural(&a.id, &b.id));
    Judged { rows, drift: judge.drift }
}

type Pair<'a> = (Option<&'a Digest>, Option<&'a Digest>);

fn pair<'a>(baseline: &'a [Digest], candidate: &'a [Digest]) -> Vec<Pair<'a>> {
    let mut unpaired: HashMap<&str, &Digest> = baseline.iter().map(|a| (&*a.id, a)).collect();
    let mut pairs: Vec<Pair> =
        candidate.iter().map(|b| (unpaired.remove(&*b.id), Some(b))).collect();
    pairs.extend(unpaired.into_values().map(|a| (Some(a), None)));
    pairs
}

fn is_ok(digest: &Digest) -> bool {
    digest.status == Status::Ok
}

/// A row as far as its own two results decide it, with an estimate where the rule is to go on.
fn draft(
    a: Option<&Digest>,
    b: Option<&Digest>,
    statistic: Statistic,
) -> Option<(Row, Option<Estimate>)> {
    let newest_first = || [b, a].into_iter().flatten();
    let value = |side: Option<&Digest>| median(statistic.rounds(side.filter(|d| is_ok(d))?));
    let mut row = Row {
        statistic,
        unit: newest_first().find_map(|side| side.unit.clone()),
        better: newest_first().find_map(|side| side.better),
        baseline: value(a),
        candidate: value(b),
        reason: newest_first().filter(|side| !is_ok(side)).find_map(|side| side.reason.clone()),
        ..Row::new(&b.or(a)?.id, verdict_by_status(a, b))
    };
    let estimate = match (a, b, row.verdict) {
        (Some(a), Some(b), Verdict::Inconclusive) => {
            estimate(&mut row, a, b).map_err(|reason| row.reason = Some(reason)).ok()
        }
        _ => None,
    };
    Some((row, estimate))
}

fn verdict_by_status(a: Option<&Digest>, b: Option<&Digest>) -> Verdict {
    let Some(a) = a else { return Verdict::Added };
    let Some(b) = b else { return Verdict::Removed };
    let is_check = |side: &Digest| side.unit.is_none() && side.medians.is_empty();
    match (a.status, b.status) {
        (Status::Skipped, _) | (_, Status::Skipped) => Verdict::Skipped,
        (Status::Failed, Status::Failed) => Verdict::Failing,
        (Status::Ok, Status::Failed) => Verdict::Broken,
        (Status::Failed, Status::Ok) => Verdict::Fixed,
        (Status::Ok, Status::Ok) if is_check(a) && is_check(b) => Verdict::Unchanged,
        (Status::Ok, Status::Ok) => Verdict::Inconclusive,
    }
}

/// Fills in the row's change, and says why if the rule cannot go further.
fn estimate(row: &mut Row, a: &Digest, b: &Digest) -> Result<Estimate, String> {
    if a.unit != b.unit {
        let [a, b] = [a, b].map(|side| side.unit.as_deref().unwrap_or("none"));
        return Err(format!("the units differ: {a} and {b}"));
    }
    let ratio = row.baseline.zip(row.candidate).map(|(baseline, candidate)| candidate / baseline);
    row.change = ratio.filter(|ratio| ratio.is_finite() && *ratio >= 0.0).map(|ratio| ratio - 1.0);
    if a.better != b.better || a.better.is_none() {
        return Err("the runs do not say, or do not agree, which way is better".into());
    }
    let [a, b] = [a, b].map(|side| row.statistic.rounds(side));
    if a.len().min(b.len()) < MIN_ROUNDS {
        row.rounds_needed = Some(MIN_ROUNDS);
        return Err("too few rounds".into());
    }
    Estimate::new(a, b, row.sign())
        .filter(|_| row.change.is_some())
        .ok_or_else(|| "a round is zero, negative or out of range".into())
}
