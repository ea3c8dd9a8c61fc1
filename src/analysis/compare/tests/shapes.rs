//! Scores the rule on generated noise, of shapes that the recordings do not have.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::noise::{
    MANY_ROUNDS, Metrics, PROCESSES, ROUNDS, assert_sound, cut, ordered_pairs, rows, score,
};
use super::{percentage, summary};
use crate::analysis::compare::Verdict;

/// Of each metric's logarithm, over the range that the recordings show.
const SPREADS: [f64; 10] = [0.003, 0.005, 0.01, 0.01, 0.015, 0.02, 0.02, 0.03, 0.05, 0.1];
const MACHINES: usize = 6;

/// A process's logarithm, from its metric's spread and the logarithm of the process before it.
type Shape = fn(&mut ChaCha8Rng, f64, f64) -> f64;

fn exponential(random: &mut ChaCha8Rng) -> f64 {
    -(1.0 - random.random::<f64>()).ln()
}

/// By the transform of Box and Muller.
fn normal(random: &mut ChaCha8Rng) -> f64 {
    (2.0 * exponential(random)).sqrt() * (TAU * random.random::<f64>()).cos()
}

fn chance(random: &mut ChaCha8Rng, probability: f64) -> f64 {
    random.random_bool(probability).into()
}

fn score_shape(shape: Shape, rounds: usize) -> [f64; 4] {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut metric = |(id, spread): (usize, f64)| {
        let mut log = spread * normal(&mut random);
        let values = (0..PROCESSES).map(|_| {
            log = shape(&mut random, spread, log);
            log.exp()
        });
        (id.to_string(), values.collect())
    };
    let machine = |_| {
        let metrics: Metrics = SPREADS.into_iter().enumerate().map(&mut metric).collect();
        ordered_pairs(cut(&metrics, 0, rounds))
    };
    score(&(0..MACHINES).flat_map(machine).collect::<Vec<_>>())
}

fn check_shape(name: &str, shape: Shape, most_false_alarms: f64) {
    for rounds in [ROUNDS, MANY_ROUNDS] {
        assert_sound(
            &format!("{name}, {rounds} rounds"),
            score_shape(shape, rounds),
            most_false_alarms,
        );
    }
}

#[test]
fn the_score_holds_for_noise_of_other_shapes() {
    let shapes: [(&str, Shape); 6] = [
        ("normal", |r, spread, _| spread * normal(r)),
        ("skewed", |r, spread, _| spread * exponential(r)),
        ("two modes", |r, spread, _| spread * (0.3 * normal(r) + 3.0 * chance(r, 0.3))),
        ("stalls", |r, spread, _| spread * normal(r) + chance(r, 0.03)),
        ("coarse timer", |r, spread, _| 0.03 * (spread * normal(r) / 0.03 + 0.3).round()),
        ("mild drift", |r, spread, last| 0.5 * last + 0.87 * spread * normal(r)),
    ];
    for (name, shape) in shapes {
        check_shape(name, shape, 0.5);
    }
}

/// A default run gives each result its own number of rounds, and a trimmed run may meet one that is not.
#[test]
fn runs_of_unequal_length_and_noise_raise_no_alarm_and_clear_no_slowdown() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut run = |rounds: usize, spread: f64, factor: f64| -> Vec<_> {
        let mut round = || {
            factor * (spread * (0.5 * normal(&mut random) + exponential(&mut random) - 1.0)).exp()
        };
        (0..10).map(|id| summary(id, (0..rounds).map(|_| round()).collect::<Vec<_>>())).collect()
    };
    let mut share = |spreads: [f64; 2], factor: f64, is_wrong: fn(Verdict) -> bool| {
        let diff = |_| {
            let [long, short] = [run(16, spreads[0], 1.0), run(5, spreads[1], factor)];
            rows(&long, &short)
        };
        percentage((0..200).flat_map(diff).map(|row| is_wrong(row.verdict)))
    };
    let false_alarms = share([0.05, 0.05], 1.0, Verdict::is_change);
    let cleared = share([0.003, 0.03], 1.04, |verdict| verdict == Verdict::Unchanged);
    println!("16 rounds against 5: false alarms {false_alarms:.1}, 4% cleared {cleared:.1}");
    assert!(false_alarms <= 0.5 && cleared <= 2.0);
}

/// Here a run's rounds hardly show how far the next run will lie, and some false alarms are certain.
#[test]
fn strong_drift_raises_few_alarms() {
    let shape: Shape = |r, spread, last| 0.8 * last + 0.6 * spread * normal(r);
    check_shape("strong drift", shape, 2.0);
}
