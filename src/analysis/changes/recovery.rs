//! How much of each change for the worse is left.

use super::{Change, Recovery, Track};
use crate::analysis::compare::{Statistic, Verdict};
use crate::stats::median;
use crate::stats::thresholds::{P99_DELAY, REMAINDER_ERRORS, RUNS_TO_LAST};

/// Sets the recovery of one result's `changes`, which are in order.
///
/// A gain is set against the latest regression first. Only ratios are used, so one that was measured
/// by a later method can undo a regression that was measured by an earlier one.
pub fn mark(changes: &mut [Change], smallest_change: f64) {
    // Each regression that has something left, the latest first, and the logarithm of that.
    let mut open: Vec<(usize, f64)> = Vec::new();
    for index in 0..changes.len() {
        // A gradual gain has done its work only at its end.
        let ([_, at], [_, error]) = (changes[index].sides(), changes[index].errors);
        let statistic = changes[index].row.statistic;
        let mut gain = changes[index].row.magnitude();
        match changes[index].row.verdict {
            Verdict::Regressed if changes[index].remains() => open.insert(0, (index, gain)),
            Verdict::Fixed => {
                let broken =
                    changes[..index].iter_mut().rfind(|it| it.row.verdict == Verdict::Broken);
                broken.into_iter().for_each(|it| it.recovery = Recovery::Full { at });
            }
            Verdict::Improved => open.retain_mut(|(earlier, left)| {
                let regression = &mut changes[*earlier];
                if regression.row.statistic != statistic || gain <= 0.0 {
                    return true;
                }
                (gain, *left) = (gain - *left, *left - gain);
                let [watched, sure] =
                    REMAINDER_ERRORS.map(|it| it * regression.errors[0].hypot(error));
                let figure = regression.row.baseline.unwrap_or_default()
                    * (regression.row.sign() * *left).exp();
                let is_undone = *left <= watched.max(smallest_change.ln_1p());
                regression.recovery = match is_undone {
                    true => Recovery::Full { at },
                    false => Recovery::Partial { at, figure, is_sure: *left > sure },
                };
                !is_undone
            }),
            _ => {}
        }
    }
}

/// A change of a p99 at about the same run as that of its median is the same change. It stays only
/// where the median has recovered and the p99 plainly has not.
pub fn drop_repeated_p99s(changes: &mut Vec<Change>, tracks: &[Track]) {
    let is_median =
        |change: &&Change| change.row.statistic == Statistic::Median && change.row.has_value();
    let medians: Vec<Change> = changes.iter().filter(is_median).cloned().collect();
    changes.retain(|tail| {
        let is_same = |other: &&Change| {
            other.row.is_worse() == tail.row.is_worse()
                && (other.is_sure() || !tail.is_sure())
                && (other.overlaps(tail) || other.at.abs_diff(tail.at) <= P99_DELAY)
                && (other.remains() || other.undone_at().is_none_or(|end| tail.earliest < end))
        };
        let stays = |own: &Change| {
            own.undone_at().is_some_and(|at| tail.remains() && is_still_slow(tail, tracks, at))
        };
        tail.row.statistic == Statistic::Median || medians.iter().filter(is_same).all(stays)
    });
}

fn is_still_slow(tail: &Change, tracks: &[Track], since: usize) -> bool {
    let track = tracks
        .iter()
        .find(|it| it.statistic == Statistic::P99 && *it.definition == tail.definition);
    let later = track.into_iter().flat_map(|track| &track.values).filter(|&&(run, _)| run >= since);
    let later: Vec<f64> = later.map(|&(_, value)| value).collect();
    let level = median(&later).filter(|_| later.len() >= RUNS_TO_LAST);
    level
        .zip(tail.remaining())
        .is_some_and(|(level, [before, after])| level * level > before * after)
}
