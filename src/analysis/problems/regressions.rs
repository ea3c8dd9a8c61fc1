//! Figures that are worse than they were: steps that have not been undone, and creep.

use std::cell::LazyCell;

use itertools::Itertools;

use super::model::{Evidence, Occurrence, Regression};
use crate::analysis::history::{Series, Step, Track, Verdicts};
use crate::bundle::{Better, Status};
use crate::stats::median;
use crate::store::Record;
use crate::store::series::chronological;

/// Creep is judged by this many of the latest runs. Until as many runs show a step, it is young.
const RECENT_RUNS: usize = 3;
/// Creep must be this many times the noise of a run, since the pinned baseline is only one run.
const CREEP_OVER_NOISE: f64 = 3.0;

/// One occurrence for each open step and for creep, so that each can be accepted by itself.
pub fn find<'a>(series: &'a Series<'a>, smallest_change: f64) -> Vec<Occurrence<'a>> {
    let runs = &series.history.runs;
    let recent = &runs[runs.len().saturating_sub(RECENT_RUNS)..];
    let verdicts =
        LazyCell::new(|| Verdicts::between(series.pinned.as_slice(), recent, smallest_change));
    let mut occurrences = Vec::new();
    for tracks in series.history.tracks.values() {
        let mut found: Vec<(usize, &Track, Regression)> = Vec::new();
        for track in tracks {
            if let Some((at, regression)) = through_zero(runs, track) {
                found = vec![(at, track, regression)];
                break;
            }
            let open = track.steps.iter().filter(|step| step.remaining > 0.0);
            found.extend(open.map(|step| (step.at, track, of_step(runs, track, step))));
            let creep = creep(series, track, smallest_change.ln_1p());
            let creep = creep.filter(|_| verdicts.confirm(track, true));
            found.extend(creep.map(|(at, regression)| (at, track, regression)));
        }
        found.sort_by_key(|&(at, ..)| at);
        for (at, track, regression) in found {
            let evidence = Evidence::Regressed(regression);
            occurrences.push(Occurrence::of_result(series, track.metric, runs[at], evidence));
        }
    }
    occurrences
}

/// Joins the occurrences of one result in one series, which are in order of time.
///
/// The p99 counts only where the median has not regressed.
pub fn join<'a>(occurrences: &[Occurrence<'a>]) -> Option<Occurrence<'a>> {
    let has_median = occurrences.iter().any(|occurrence| !occurrence.is_of_p99());
    let mut counted = occurrences.iter().filter(|occurrence| occurrence.is_of_p99() != has_median);
    let mut joined = counted.next()?.clone();
    if let Evidence::Regressed(total) = &mut joined.evidence {
        for further in counted.filter_map(Occurrence::regression) {
            total.after *= further.after / further.before;
            total.is_creep |= further.is_creep;
        }
    }
    Some(joined)
}

fn of_step<'a>(runs: &[&'a Record], track: &Track, step: &Step) -> Regression<'a> {
    let is_whole = step.remaining == track.worsening(step);
    let remainder = step.before * (track.metric.sign() * step.remaining).exp();
    let runs_since = track.between(step.at, usize::MAX).len();
    Regression {
        statistic: track.statistic,
        before: step.before,
        after: if is_whole { step.after } else { remainder },
        earliest_run: runs[step.alternatives.iter().fold(step.at, |a, &b| a.min(b))],
        few_runs: (runs_since < RECENT_RUNS).then_some(runs_since),
        is_creep: false,
    }
}

/// A count that was zero and no longer is, or a rate that has become zero, and the position of the
/// first such run. Zero has no logarithm, so neither makes a step.
fn through_zero<'a>(runs: &[&'a Record], track: &Track) -> Option<(usize, Regression<'a>)> {
    let is_zero_bad = track.metric.about.better? == Better::Higher;
    let is_zero = |rounds: &[f64]| rounds.iter().all(|&round| round == 0.0);
    let is_positive = |rounds: &[f64]| rounds.iter().all(|&round| round > 0.0);
    let is_bad = |rounds: &[f64]| if is_zero_bad { is_zero(rounds) } else { is_positive(rounds) };
    let is_good = |rounds: &[f64]| if is_zero_bad { is_positive(rounds) } else { is_zero(rounds) };

    let working = track.readings.iter().rev().filter(|(_, reading)| reading.status == Status::Ok);
    let rounds = working.map(|&(run, reading)| (run, reading.rounds(track.statistic)));
    let mut latest_first = rounds.filter(|(_, rounds)| !rounds.is_empty()).peekable();
    let bad = latest_first.peeking_take_while(|(_, rounds)| is_bad(rounds)).collect_vec();
    let earlier = latest_first.take(RECENT_RUNS).collect_vec();
    let &(at, _) = bad.last().filter(|_| earlier.iter().all(|(_, rounds)| is_good(rounds)))?;
    let regression = Regression {
        statistic: track.statistic,
        before: median(earlier.first()?.1)?,
        after: median(bad[0].1)?,
        earliest_run: runs[at],
        few_runs: (bad.len() < RECENT_RUNS).then_some(bad.len()),
        is_creep: false,
    };
    Some((at, regression))
}

/// What the figure has lost against the pinned baseline beyond its open steps, and the position of
/// the run from which it has stayed worse.
fn creep<'a>(series: &Series<'a>, track: &Track, margin: f64) -> Option<(usize, Regression<'a>)> {
    let pinned = series.pinned?;
    let runs = &series.history.runs;
    let baseline = pinned.reading(track.metric)?.figure(track.statistic)?;
    let start = runs.partition_point(|run| chronological(&run.head, &pinned.head).is_le());
    let steps_until = |position: usize| -> f64 {
        let steps = track.steps.iter().filter(|step| (start..=position).contains(&step.at));
        steps.map(|step| step.remaining).sum()
    };
    let loss = |value: f64| track.metric.worsening(baseline, value);

    let explained = steps_until(runs.len());
    let level = median(&track.recent(RECENT_RUNS))?;
    let unexplained = loss(level) - explained;
    if unexplained <= margin.max(CREEP_OVER_NOISE * track.noise) {
        return None;
    }
    let latest_first = track.values.iter().rev().take_while(|&&(run, _)| run >= start);
    let worse = latest_first.take_while(|&&(run, value)| loss(value) - steps_until(run) > margin);
    let &(at, _) = worse.last()?;
    let regression = Regression {
        statistic: track.statistic,
        before: baseline,
        after: baseline * (track.metric.sign() * unexplained).exp(),
        earliest_run: runs[at],
        few_runs: None,
        is_creep: true,
    };
    Some((at, regression))
}
