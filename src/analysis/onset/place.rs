//! Placing a change that is known to lie somewhere among several runs.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::analysis::compare::suspects::by_suite;
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::bundle::Status;
use crate::bundle::summary::Summary;
use crate::stats::log_rounds::LogRounds;
use crate::stats::mean;
use crate::stats::thresholds::RUN_ERROR;
use crate::wording::related::Related;

/// A place is ruled out if its chi-square is worse than the best one's by more than this.
const RULED_OUT: f64 = 4.0;

/// The likeliest first run that has a change, and the runs that it may be. The first run is 0.
pub struct Place {
    pub at: usize,
    pub range: RangeInclusive<usize>,
}

/// The place of each row's change among `runs`.
pub fn places(runs: &[Vec<Summary>], rows: &[Row]) -> Vec<(Row, Place)> {
    if rows.is_empty() {
        return Vec::new();
    }
    let by_id = runs
        .iter()
        .map(|run| run.iter().map(|result| (&*result.id, result)).collect::<HashMap<_, _>>())
        .collect_vec();
    let across = |id: &str| by_id.iter().map(|run| run.get(id).copied()).collect_vec();
    let traces = runs[0]
        .iter()
        .filter_map(|first| Some((&*first.id, trace(&across(&first.id), Statistic::Median)?)))
        .collect_vec();
    let mut common = HashMap::new();
    for (shared, members) in by_suite(&traces) {
        common.extend(members.into_iter().map(|(id, _)| (*id, shared.clone())));
    }
    let mut placed = Vec::new();
    for Related { rows } in Related::groups(rows) {
        let direction = if rows[0].is_worse() { 1.0 } else { -1.0 };
        let traces = rows.iter().map(|row| trace(&across(&row.id), row.statistic)).collect_vec();
        let fit = |trace: &LogRounds, row: &Row| {
            let common = common.get(&*row.id).filter(|common| common.has_shape_of(trace));
            let adjusted = common.map(|common| Fit::new(&trace.without(common), direction));
            adjusted
                .into_iter()
                .chain([Fit::new(trace, direction)])
                .max_by(|a, b| a.best().1.total_cmp(&b.best().1))
        };
        let alike = traces
            .iter()
            .flatten()
            .filter(|trace| traces[0].as_ref().is_some_and(|first| first.has_shape_of(trace)))
            .collect_vec();
        let together = (alike.len() > 1)
            .then(|| fit(&LogRounds::combine(&alike, mean), rows[0]))
            .flatten()
            .map(|fit| fit.place());
        for (row, trace) in rows.iter().zip(&traces) {
            let own = trace.as_ref().and_then(|trace| fit(trace, row)).map(|fit| fit.place());
            let place = match (own, &together) {
                (Some(own), Some(shared)) if own.range.contains(&shared.at) => Place {
                    at: shared.at,
                    range: *own.range.start().max(shared.range.start())
                        ..=*own.range.end().min(shared.range.end()),
                },
                (Some(own), _) => own,
                (None, _) => without_trace(row, &across(&row.id)),
            };
            placed.push(((*row).clone(), place));
        }
    }
    placed
}

/// `None` unless every run measured the result, and all in one way.
fn trace(results: &[Option<&Summary>], statistic: Statistic) -> Option<LogRounds> {
    let first = results[0]?;
    let alike = results
        .iter()
        .map(|result| result.filter(|result| result.status == Status::Ok && result.is_like(first)));
    LogRounds::new(
        alike.map(|result| Some(statistic.rounds(result?))).collect::<Option<Vec<_>>>()?,
        first.sign(),
    )
}

/// For a check, or a result that some runs lack: after the last run that is like the baseline, and no
/// later than the first that is like the candidate.
fn without_trace(row: &Row, results: &[Option<&Summary>]) -> Place {
    let is_changed = |result: &Option<&Summary>| {
        let result = result.filter(|result| result.status != Status::Skipped)?;
        if matches!(row.verdict, Verdict::Broken | Verdict::Fixed) {
            return Some((result.status == Status::Failed) == row.is_worse());
        }
        let value = mean(row.statistic.rounds(result)).filter(|_| result.status == Status::Ok)?;
        Some((value - row.candidate?).abs() < (value - row.baseline?).abs())
    };
    let states = results.iter().map(is_changed).collect_vec();
    let first_change =
        states.windows(2).position(|pair| pair[1] == Some(true) && pair[0] != Some(true));
    let at = first_change.map_or(states.len() - 1, |before| before + 1);
    let last_unchanged = states[..at].iter().rposition(|state| *state == Some(false)).unwrap_or(0);
    Place { at, range: last_unchanged + 1..=at }
}

/// For each place between two runs, how much a step there improves on no step, as a chi-square.
struct Fit(Vec<f64>);

impl Fit {
    fn new(trace: &LogRounds, direction: f64) -> Self {
        let means = trace.runs().filter_map(mean).collect_vec();
        let deviations = trace.deviations();
        let within = deviations.iter().map(|d| d * d).sum::<f64>()
            / (deviations.len() - means.len()).max(1) as f64;
        let variance =
            within * means.len() as f64 / deviations.len() as f64 + RUN_ERROR * RUN_ERROR;
        let gain = |at: usize| {
            let (before, after) = means.split_at(at);
            let shift =
                direction * (mean(after).unwrap_or_default() - mean(before).unwrap_or_default());
            shift.max(0.0).powi(2)
                / variance
                / (1.0 / before.len() as f64 + 1.0 / after.len() as f64)
        };
        Self((1..means.len()).map(gain).collect())
    }

    fn best(&self) -> (usize, f64) {
        let best = self.0.iter().copied().position_max_by(f64::total_cmp).unwrap_or(0);
        (best + 1, self.0[best])
    }

    fn place(&self) -> Place {
        let (at, best) = self.best();
        let possible =
            self.0.iter().positions(|gain| best - gain <= RULED_OUT).map(|index| index + 1);
        let (earliest, latest) = possible.minmax().into_option().unwrap_or((at, at));
        Place { at, range: earliest..=latest }
    }
}
