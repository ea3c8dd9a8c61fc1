//! `--try`: which settings surely make the last side better, and by how much of its slowdown.

use itertools::Itertools;

use super::compare::{Row, Statistic, Verdict, compare};
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, Status, Trial};
use crate::figures::{PEAK_GPU_MEMORY, PEAK_MEMORY};
use crate::stats::median;
use crate::stats::paired::PairedEstimate;
use crate::stats::thresholds::{TRIAL_DROP_TAIL, TRIAL_ERROR, TRIAL_LOOKS, WORTHWHILE_SHARE};

/// The runs of the sides that the flags named, and those that `--try` made of the last of them.
pub fn split(runs: &[Bundle]) -> (&[Bundle], &[Bundle]) {
    runs.split_at(runs.iter().position(|run| setting(run).is_some()).unwrap_or(runs.len()))
}

fn setting(run: &Bundle) -> Option<&String> {
    run.side.as_ref()?.tried.as_ref()
}

/// Each setting's outcome, with whether more rounds could still show that it helps. There are none if
/// nothing is worse on the last side. A side that is alone is judged by its first figure.
pub fn judge(runs: &[Bundle], smallest_change: f64) -> Vec<(Trial, bool)> {
    let (sides, tried) = split(runs);
    let Some((first, last)) = sides.first().zip(sides.last()).filter(|_| !tried.is_empty()) else {
        return Vec::new();
    };
    let Some(row) = leading_row(first, last, smallest_change) else { return Vec::new() };
    let tail = TRIAL_ERROR / (tried.len() * TRIAL_LOOKS) as f64;
    let rounds = |run: &Bundle| {
        let result = run.results.iter().find(|it| it.status == Status::Ok && it.id() == row.id);
        result.map(|result| row.statistic.rounds(&Summary::of(result)).to_vec())
    };
    let [good, bad] = [first, last].map(rounds);
    let judge = |run: &Bundle| {
        let mut trial =
            Trial { setting: setting(run)?.clone(), result: row.id.clone(), ..Trial::default() };
        // It may be fast because it does less, or gives a wrong answer.
        let works =
            compare(last, run, smallest_change).rows.iter().all(|it| it.verdict != Verdict::Broken);
        let Some(own) = rounds(run).filter(|_| works) else { return Some((trial, false)) };
        let Some(bad) = &bad else {
            return Some((Trial { helps: true, recovered: Some(1.0), ..trial }, false));
        };
        let [before, after] = [median(bad)?, median(&own)?];
        let gap = good.as_deref().and_then(median).filter(|_| sides.len() > 1);
        trial.change = Some(after / before - 1.0).filter(|change| change.is_finite());
        trial.recovered =
            gap.map(|good| (before - after) / (before - good)).filter(|it| it.is_finite());

        let Some(gain) = PairedEstimate::new(bad, &own, -row.sign()) else {
            return Some((trial, false));
        };
        let margin = smallest_change.ln_1p();
        let worthwhile = gap.map_or(0.0, |good| WORTHWHILE_SHARE * (before / good).ln().abs());
        trial.helps = gain.interval(tail)[0] > margin;
        let is_open = !trial.helps && gain.interval(TRIAL_DROP_TAIL)[1] > margin.max(worthwhile);
        Some((trial, is_open))
    };
    tried.iter().filter_map(judge).collect()
}

/// The worst failure or slowdown, or else the one that looks worst. A time comes before memory.
fn leading_row(first: &Bundle, last: &Bundle, smallest_change: f64) -> Option<Row> {
    let comparison = compare(first, last, smallest_change);
    let is_memory = |row: &&Row| {
        let name = crate::bundle::summary::result_of(&row.id).name;
        [PEAK_MEMORY, PEAK_GPU_MEMORY].contains(&name.as_str())
    };
    if first.id == last.id {
        let figure = last.results.iter().find(|result| !result.is_check())?.id();
        return comparison.rows.into_iter().find(|row| row.id == figure);
    }
    let looks_worse = |row: &Row| {
        row.statistic == Statistic::Median
            && row.is_worse()
            && row.magnitude() > smallest_change.ln_1p()
    };
    let ranked = comparison.ranked().into_iter().filter(|row| !row.is_control());
    let bad = ranked.filter(|row| row.verdict.is_regression() || looks_worse(row));
    bad.sorted_by_key(|row| (!row.verdict.is_regression(), is_memory(row))).next().cloned()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::bundle::{Better, Measurement, Side};

    /// The settings that are named, among sides of these times whose rounds differ by up to ±10%.
    fn named(times: &[f64], random: &mut ChaCha8Rng) -> Vec<String> {
        let run = |(index, _): (usize, _)| Bundle {
            id: index.to_string(),
            side: Some(Side { tried: (index > 1).then(|| index.to_string()), ..Side::default() }),
            results: vec![Measurement::new("program", "t").with_unit("s", Better::Lower)],
            ..Bundle::default()
        };
        let mut runs = times.iter().enumerate().map(run).collect_vec();
        let mut trials = Vec::new();
        for look in 0..TRIAL_LOOKS {
            for (run, time) in runs.iter_mut().zip(times) {
                run.results[0]
                    .rounds
                    .resize_with(7 << look, || vec![time * random.random_range(0.9..1.1)]);
            }
            trials = judge(&runs, 0.02);
            if trials.iter().all(|(_, is_open)| !is_open) {
                break;
            }
        }
        trials.into_iter().filter(|(it, _)| it.helps).map(|(it, _)| it.setting).collect()
    }

    #[test]
    fn of_six_settings_the_one_that_helps_is_named_and_no_other() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let times = [1.0, 1.2, 1.2, 1.2, 1.2, 1.0, 1.2, 1.3];
        let answers = (0..200).map(|_| named(&times, &mut random)).collect_vec();
        let right = answers.iter().filter(|named| *named == &["5"]).count();
        let wrong = answers.iter().filter(|named| named.iter().any(|it| it != "5")).count();
        assert!(right >= 194 && wrong <= 2, "{right} right, {wrong} wrong");
    }
}
