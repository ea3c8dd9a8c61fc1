//! Scores the rule on recordings in which every difference is noise. See `docs/statistics.md`.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::{percentage, summary};
use crate::analysis::compare::{Row, Verdict, judge};
use crate::bundle::summary::Summary;
use crate::stats::{DEFAULT_SMALLEST_CHANGE, median};

/// A line is `process,metric,sample,sample,...`: one program, run 60 times in a row.
const RECORDINGS: [&str; 2] = [
    include_str!("../../../../tests/data/noise/h100.csv"),
    include_str!("../../../../tests/data/noise/h200.csv"),
];
pub const PROCESSES: usize = 56;
pub const ROUNDS: usize = 7;
/// About what the cheap results of a default run get. So many rounds are trimmed.
pub const MANY_ROUNDS: usize = 14;

type Run = Vec<Summary>;

/// Each metric's median in each process.
pub type Metrics = BTreeMap<String, Vec<f64>>;

fn read(recording: &str) -> Metrics {
    let mut metrics = Metrics::new();
    for line in recording.lines() {
        let cells: Vec<&str> = line.split(',').collect();
        let samples: Vec<f64> = cells[2..].iter().map(|cell| cell.parse().unwrap()).collect();
        metrics.entry(cells[1].into()).or_default().push(median(&samples).unwrap());
    }
    metrics
}

/// Runs of `count` processes in a row, after the first `skipped` processes.
pub fn cut(metrics: &Metrics, skipped: usize, count: usize) -> Vec<Run> {
    let run = |start: usize| {
        metrics.iter().map(|(id, rounds)| summary(id, &rounds[start..start + count])).collect()
    };
    (0..PROCESSES / count).map(|index| run(skipped + index * count)).collect()
}

/// Every ordered pair of one machine's runs.
pub fn ordered_pairs(runs: Vec<Run>) -> impl Iterator<Item = (Run, Run)> {
    (0..runs.len()).permutations(2).map(move |pair| (runs[pair[0]].clone(), runs[pair[1]].clone()))
}

fn pairs(skipped: usize, count: usize) -> Vec<(Run, Run)> {
    RECORDINGS.iter().flat_map(|text| ordered_pairs(cut(&read(text), skipped, count))).collect()
}

pub fn rows(baseline: &[Summary], candidate: &[Summary]) -> Vec<Row> {
    judge(baseline, candidate, DEFAULT_SMALLEST_CHANGE, false).rows
}

/// False alarms, slowdowns of 4% that are called unchanged, and those of 10% and of 25% that are found,
/// in percent of rows.
pub fn score(pairs: &[(Run, Run)]) -> [f64; 4] {
    let verdicts = |factor: f64| {
        pairs.iter().flat_map(move |(a, b)| {
            let slowed: Run = b.iter().map(|row| row.scaled(factor)).collect();
            rows(a, &slowed).into_iter().map(|row| row.verdict)
        })
    };
    let found = |factor| percentage(verdicts(factor).map(|verdict| verdict == Verdict::Regressed));
    let cleared = percentage(verdicts(1.04).map(|verdict| verdict == Verdict::Unchanged));
    [percentage(verdicts(1.0).map(Verdict::is_change)), cleared, found(1.10), found(1.25)]
}

pub fn assert_sound(name: &str, scores: [f64; 4], most_false_alarms: f64) {
    println!("{name}: false alarms, 4% cleared, 10% found, 25% found: {scores:.1?}");
    let [false_alarms, cleared, small, large] = scores;
    assert!(false_alarms <= most_false_alarms && cleared <= 2.0, "{name}");
    assert!(small >= 78.0 && large >= 90.0, "{name}");
}

#[test]
fn identical_runs_raise_no_alarm_and_slowdowns_are_found() {
    assert_sound("recorded", score(&pairs(0, ROUNDS)), 0.5);
}

/// Other cuts put a whole run into a quiet spell of the H200, which the first happens not to.
#[test]
fn the_score_does_not_depend_on_where_the_runs_are_cut() {
    let shifted: Vec<_> = (1..=4).flat_map(|skipped| pairs(skipped, ROUNDS)).collect();
    assert_sound("at the four other cuts", score(&shifted), 0.5);
}

#[test]
fn the_score_holds_for_trimmed_rounds() {
    let longer: Vec<_> = (0..=4).flat_map(|skipped| pairs(skipped, MANY_ROUNDS)).collect();
    assert_sound("recorded, many rounds", score(&longer), 0.5);
}

#[test]
fn three_hundred_rows_pass_the_gate_and_a_lone_slowdown_is_found() {
    let pool: Vec<(Summary, Summary)> =
        pairs(0, ROUNDS).into_iter().flat_map(|(a, b)| a.into_iter().zip(b)).collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    // The slowed row goes through the pool in order, so that only its company is left to chance.
    let trial = |slowed: &(Summary, Summary)| {
        let drawn = [slowed].into_iter().chain(pool.sample(&mut random, 299)).enumerate();
        let numbered = |(id, (a, b)): (usize, &(Summary, Summary))| {
            (summary(id, &*a.medians), summary(id, &*b.medians))
        };
        let (a, mut b): (Run, Run) = drawn.map(numbered).unzip();
        let fails_gate = rows(&a, &b).iter().any(|row| row.verdict.is_regression());
        let [small, large] = [1.10, 1.25].map(|factor| {
            b[0].medians = slowed.1.scaled(factor).medians;
            rows(&a, &b)[0].verdict == Verdict::Regressed
        });
        [fails_gate, small, large]
    };
    // Three is prime to the ten metrics, so each has its share.
    let trials: Vec<[bool; 3]> = pool.iter().step_by(3).map(trial).collect();
    let scores @ [false_gates, small, large] =
        [0, 1, 2].map(|index| percentage(trials.iter().map(|trial| trial[index])));
    println!("300 rows: false gates, lone 10% found, lone 25% found: {scores:.1?}");
    assert!(false_gates <= 2.0 && small >= 50.0 && large >= 78.0, "{scores:?}");
}
