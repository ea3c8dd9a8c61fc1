//! Pairs the results of two runs, and gives each pair its verdict.

use std::borrow::Cow;
use std::collections::HashMap;

use super::clocks::{at_one_clock, deciding_rounds};
use super::{Reason, Row, Statistic, suspects};
use crate::analysis::order;
use crate::bundle::Status;
use crate::bundle::summary::Summary;
use crate::stats::log_rounds::{LogRounds, confirmed_score};
use crate::stats::paired::{self, PairedEstimate};
use crate::stats::thresholds::{MIN_ROUNDS, SUSPECT_THRESHOLD};
use crate::stats::unpaired::{Estimate, Judge, Judgement};
use crate::stats::{Verdict, median};
use crate::units;

/// The judged rows of two runs.
pub struct Judged {
    /// In the natural order of their ids.
    pub rows: Vec<Row>,
    /// The factor by which intervals were widened for drift between the runs; at least 1.
    pub drift: f64,
}

/// A row whose rounds can be compared.
struct Comparable<'a> {
    row: Row,
    /// Both are in the candidate's unit, and at one clock.
    baseline: Cow<'a, Summary>,
    candidate: Cow<'a, Summary>,
    estimate: Estimate,
}

/// `alternated` says that the rounds of the two sides took turns, as in an experiment.
pub fn judge(
    baseline: &[Summary],
    candidate: &[Summary],
    smallest_change: f64,
    alternated: bool,
) -> Judged {
    let margin = smallest_change.ln_1p();
    let mut rows = Vec::new();
    let mut comparable = Vec::new();
    for (a, b) in pair(baseline, candidate) {
        let has_tails =
            [a, b].iter().all(|side| side.is_some_and(|d| is_ok(d) && !d.p99s.is_empty()));
        for statistic in [Statistic::Median].into_iter().chain(has_tails.then_some(Statistic::P99))
        {
            let row = draft(a, b, statistic);
            match a.zip(b).filter(|_| row.verdict == Verdict::Inconclusive) {
                Some((a, b)) => match compare_rounds(row, a, b, margin, alternated) {
                    Ok(open) => comparable.push(open),
                    Err(settled) => rows.push(*settled),
                },
                None => rows.push(row),
            }
        }
    }
    let estimates: Vec<Estimate> = comparable.iter().map(|open| open.estimate).collect();
    let mut judge = Judge::new(&estimates, smallest_change, alternated);
    for open in &mut comparable {
        apply(&mut open.row, judge.judge(&open.estimate));
    }
    mark_suspects(&mut comparable, margin, alternated);
    if alternated {
        decide_by_confirming_rounds(&mut comparable, margin);
    }
    rows.extend(comparable.into_iter().map(|open| open.row));
    rows.sort_by(|a, b| order::natural(&a.id, &b.id).then(a.statistic.cmp(&b.statistic)));
    Judged { rows, drift: judge.drift }
}

fn apply(row: &mut Row, judgement: Judgement) {
    let [x, y] = judgement.interval.map(|end| (row.sign() * end).exp_m1());
    // Rounding on the way through logarithms must not leave the change just outside.
    let change = row.change.unwrap_or(x);
    row.interval = Some([x.min(y).min(change), x.max(y).max(change)]);
    row.verdict = judgement.verdict;
    row.rounds_needed = judgement.rounds_needed;
}

/// Whether a row has no verdict, and its figures differ for the worse by more than `margin`.
fn may_be_suspect(row: &Row, margin: f64) -> bool {
    row.verdict == Verdict::Inconclusive
        && row.change.is_some_and(|change| row.sign() * change.ln_1p() > margin)
}

fn mark_suspects(comparable: &mut [Comparable], margin: f64, alternated: bool) {
    let is_watched =
        |open: &Comparable| open.row.statistic == Statistic::Median && !open.row.is_control();
    let rounds: Vec<(&str, LogRounds)> = comparable
        .iter()
        .filter(|open| is_watched(open))
        .filter_map(Comparable::log_rounds)
        .collect();
    let scores = suspects::scores(&rounds, 1, margin);
    let score = |open: &Comparable| scores.get(&*open.row.id).copied().unwrap_or(f64::MIN);
    let scores: Vec<f64> = comparable.iter().map(score).collect();
    for (Comparable { row, baseline, candidate, .. }, first) in
        comparable.iter_mut().zip(scores).filter(|(open, _)| is_watched(open))
    {
        let has_fresh_rounds = !alternated && candidate.confirming_medians.len() >= MIN_ROUNDS;
        let fresh = has_fresh_rounds
            .then(|| suspects::fresh_score(baseline, candidate, row.sign(), margin));
        let looks_slower = match fresh.flatten() {
            Some(fresh) => fresh > 0.0 && first.max(fresh) >= SUSPECT_THRESHOLD,
            None => first >= SUSPECT_THRESHOLD,
        };
        row.suspect = looks_slower && may_be_suspect(row, margin);
    }
}

/// The rounds by which a suspect was chosen take no part in its verdict or its figures.
fn decide_by_confirming_rounds(comparable: &mut [Comparable], margin: f64) {
    let mut confirmed: Vec<_> = comparable
        .iter_mut()
        .filter_map(|open| Some((open.paired(Statistic::confirming_rounds)?, open)))
        .collect();
    let suspicion = |open: &Comparable| {
        open.paired(Statistic::rounds).map_or(0.0, |first| paired::suspicion(&first, margin))
    };
    let suspicions: Vec<f64> = confirmed.iter().map(|(_, open)| suspicion(open)).collect();
    for ((fresh, open), weight) in confirmed.iter_mut().zip(paired::weights(&suspicions)) {
        let Comparable { row, baseline, candidate, .. } = open;
        let judgement = fresh.judge(margin, weight);
        // A row that was sure already got its rounds for the sake of its other statistic, or of
        // another variant. It keeps its verdict unless they speak against it.
        let toward_verdict = if row.is_worse() { fresh.shift } else { -fresh.shift };
        if row.verdict.is_change()
            && judgement.verdict == Verdict::Inconclusive
            && toward_verdict > margin
        {
            continue;
        }
        let value = |side| median(&row.statistic.confirming_rounds(side)[..fresh.pairs]);
        (row.baseline, row.candidate) = (value(baseline), value(candidate));
        row.change = change(row);
        row.confirming_rounds = Some(fresh.pairs);
        apply(row, judgement);
        let score = confirmed_score(fresh.shift, fresh.error, margin);
        let looks_slower = score >= SUSPECT_THRESHOLD || (row.suspect && score > 0.0);
        row.suspect =
            looks_slower && row.statistic == Statistic::Median && may_be_suspect(row, margin);
    }
}

impl Comparable<'_> {
    fn log_rounds(&self) -> Option<(&str, LogRounds)> {
        let rounds = [&self.baseline.medians[..], &self.candidate.medians];
        Some((&self.candidate.id, LogRounds::new(rounds, self.row.sign())?))
    }

    fn paired(&self, rounds: fn(Statistic, &Summary) -> &[f64]) -> Option<PairedEstimate> {
        let statistic = self.row.statistic;
        PairedEstimate::new(
            rounds(statistic, &self.baseline),
            rounds(statistic, &self.candidate),
            self.row.sign(),
        )
    }
}

type Pair<'a> = (Option<&'a Summary>, Option<&'a Summary>);

fn pair<'a>(baseline: &'a [Summary], candidate: &'a [Summary]) -> Vec<Pair<'a>> {
    let mut unpaired: HashMap<&str, &Summary> = baseline.iter().map(|a| (&*a.id, a)).collect();
    let mut pairs: Vec<Pair> =
        candidate.iter().map(|b| (unpaired.remove(&*b.id), Some(b))).collect();
    pairs.extend(unpaired.into_values().map(|a| (Some(a), None)));
    pairs
}

fn is_ok(summary: &Summary) -> bool {
    summary.status == Status::Ok
}

/// A row as far as the status of its two results decides it. At least one of them is present.
fn draft(a: Option<&Summary>, b: Option<&Summary>, statistic: Statistic) -> Row {
    let newest_first = || [b, a].into_iter().flatten();
    let value = |side: Option<&Summary>| median(statistic.rounds(side.filter(|d| is_ok(d))?));
    let verdict = verdict_by_status(a, b);
    let unit = newest_first().find_map(|side| side.unit.clone());
    let has_status =
        |side: Option<&Summary>, status| side.is_some_and(|side| side.status == status);
    Row {
        statistic,
        better: newest_first().find_map(|side| side.better),
        baseline: value(a),
        candidate: value(b),
        baseline_unit: a.and_then(|a| a.unit.clone()).filter(|own| Some(own) != unit.as_ref()),
        unit,
        reason: newest_first()
            .filter(|side| !is_ok(side))
            .find_map(|side| side.reason.clone().map(Reason::Stated)),
        is_new_failure: matches!(verdict, Verdict::Added | Verdict::Skipped)
            && has_status(b, Status::Failed),
        is_lost: matches!(verdict, Verdict::Removed | Verdict::Skipped)
            && has_status(a, Status::Ok),
        ..Row::new(newest_first().next().map_or("", |side| &side.id), verdict)
    }
}

fn verdict_by_status(a: Option<&Summary>, b: Option<&Summary>) -> Verdict {
    let Some(a) = a else { return Verdict::Added };
    let Some(b) = b else { return Verdict::Removed };
    let is_check = |side: &Summary| side.unit.is_none() && side.medians.is_empty();
    match (a.status, b.status) {
        (Status::Skipped, _) | (_, Status::Skipped) => Verdict::Skipped,
        (Status::Failed, Status::Failed) => Verdict::Failing,
        (Status::Ok, Status::Failed) => Verdict::Broken,
        (Status::Failed, Status::Ok) => Verdict::Fixed,
        (Status::Ok, Status::Ok) if is_check(a) && is_check(b) => Verdict::Unchanged,
        (Status::Ok, Status::Ok) => Verdict::Inconclusive,
    }
}

fn change(row: &Row) -> Option<f64> {
    let ratio = row.candidate? / row.baseline?;
    (ratio.is_finite() && ratio >= 0.0).then_some(ratio - 1.0)
}

/// Fills in the row's change. The error is the finished row, where the rule does not apply.
fn compare_rounds<'a>(
    mut row: Row,
    a: &'a Summary,
    b: &'a Summary,
    margin: f64,
    alternated: bool,
) -> Result<Comparable<'a>, Box<Row>> {
    let refuse = |row: Row, reason| Err(Box::new(Row { reason: Some(reason), ..row }));
    let Some(factor) = units::conversion(a.unit.as_deref(), b.unit.as_deref()) else {
        return refuse(row, Reason::UnitsDiffer([a, b].map(|side| side.unit.clone())));
    };
    let baseline = if a.unit == b.unit { Cow::Borrowed(a) } else { Cow::Owned(a.scaled(factor)) };
    row.baseline = row.baseline.map(|value| value * factor);
    row.baseline_unit = None;
    if a.revision != b.revision {
        return refuse(row, Reason::MethodChanged);
    }
    row.change = change(&row);
    if a.better != b.better {
        return refuse(row, Reason::DirectionsDiffer);
    }
    if a.better.is_none() {
        return refuse(row, Reason::NoDirection);
    }
    let [before, after] = [&*baseline, b].map(|side| row.statistic.rounds(side));
    if before.len().min(after.len()) < MIN_ROUNDS {
        return refuse(Row { rounds_needed: Some(MIN_ROUNDS), ..row }, Reason::TooFewRounds);
    }
    let ([baseline, candidate], clock_error) = at_one_clock([baseline, Cow::Borrowed(b)]);
    let runs = [&*baseline, &*candidate].map(|side| (side, row.statistic.rounds(side)));
    let ([before, after], bias) = deciding_rounds(runs, alternated);
    if a.cores.is_some() || b.cores.is_some() {
        (row.baseline, row.candidate) = (median(&before), median(&after));
        row.change = change(&row);
    }
    if let Some(estimate) =
        Estimate::new(&before, &after, row.sign()).filter(|_| row.change.is_some())
    {
        let estimate = estimate.allowing_for(clock_error, bias);
        return Ok(Comparable { row, baseline, candidate, estimate });
    }
    match verdict_with_zeros(&before, &after, row.sign(), margin) {
        Some(verdict) => Err(Box::new(Row { verdict, ..row })),
        None => refuse(row, Reason::OutOfRange),
    }
}

/// A count may be zero, which has no logarithm. It has changed if every round of one run lies beyond
/// every round of the other.
fn verdict_with_zeros(before: &[f64], after: &[f64], sign: f64, margin: f64) -> Option<Verdict> {
    let all = || before.iter().chain(after);
    if !all().any(|&value| value == 0.0) || all().any(|&value| value < 0.0 || !value.is_finite()) {
        return None;
    }
    if all().all(|&value| value == 0.0) {
        return Some(Verdict::Unchanged);
    }
    let lies_above = |high: &[f64], low: &[f64]| {
        let bound = low.iter().copied().fold(0.0, f64::max) * margin.exp();
        high.iter().all(|&value| value > bound)
    };
    let has_risen = lies_above(after, before);
    let is_worse = has_risen == (sign > 0.0);
    (has_risen || lies_above(before, after)).then_some(if is_worse {
        Verdict::Regressed
    } else {
        Verdict::Improved
    })
}
