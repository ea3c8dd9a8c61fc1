//! Scores the step finder on seeded series. `cargo test steps -- --nocapture` prints the scores.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const SERIES: usize = 2000;

/// 100 runs with 2% noise around `level(run)`, of which the share `wild` are 1.5 times too slow.
fn series(random: &mut ChaCha8Rng, wild: f64, level: impl Fn(usize) -> f64) -> Vec<f64> {
    let run = |run| {
        let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
        let normal = radius * (TAU * random.random::<f64>()).cos();
        level(run) * (1.0 + 0.02 * normal) * if random.random_bool(wild) { 1.5 } else { 1.0 }
    };
    (0..100).map(run).collect()
}

fn places(values: &[f64]) -> Vec<usize> {
    find(values, 0.0, 0.02).steps.iter().map(|step| step.at).collect()
}

/// Whether the steps found are the planted ones and no more, each within two runs.
fn are_near(found: &[usize], planted: &[usize]) -> bool {
    found.len() == planted.len() && found.iter().zip(planted).all(|(a, b)| a.abs_diff(*b) <= 2)
}

fn share(name: &str, series: usize, mut holds: impl FnMut(&mut ChaCha8Rng) -> bool) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let share = (0..series).filter(|_| holds(&mut random)).count() as f64 / series as f64;
    println!("{name}: {:.2}%", share * 100.0);
    share
}

fn false_steps(wild: f64) -> f64 {
    let name = format!("flat series with a step, {wild} wild");
    share(&name, SERIES, |random| !places(&series(random, wild, |_| 1.0)).is_empty())
}

fn placed_steps(wild: f64) -> f64 {
    share(&format!("5% steps placed, {wild} wild"), SERIES, |random| {
        let at = random.random_range(10..90);
        are_near(&places(&series(random, wild, |run| if run < at { 1.0 } else { 1.05 })), &[at])
    })
}

#[test]
fn flat_series_get_no_step() {
    assert!(false_steps(0.0) <= 0.01);
    assert!(false_steps(0.05) <= 0.01);
}

#[test]
fn a_few_runs_in_the_rarer_of_two_modes_are_no_step() {
    for slow in [0.2, 0.35] {
        let name = format!("flat series with a step, {slow} wild");
        assert!(
            share(&name, 300, |random| !places(&series(random, slow, |_| 1.0)).is_empty()) <= 0.02
        );
    }
}

#[test]
fn a_step_of_five_percent_is_placed_within_two_runs() {
    assert!(placed_steps(0.0) >= 0.92);
    assert!(placed_steps(0.05) >= 0.85);
}

#[test]
fn several_steps_are_found_even_where_one_is_soon_undone() {
    let level = |run| match run {
        20..26 => 1.1,
        60.. => 0.9,
        _ => 1.0,
    };
    let found = |random: &mut _| are_near(&places(&series(random, 0.0, level)), &[20, 26, 60]);
    assert!(share("three steps of 10%", 200, found) >= 0.95);
}

#[test]
fn a_step_in_the_last_three_runs_is_found() {
    let level = |run| if run < 97 { 1.0 } else { 1.1 };
    let found = |random: &mut _| are_near(&places(&series(random, 0.0, level)), &[97]);
    assert!(share("a 10% step three runs from the end", 200, found) >= 0.95);
}

#[test]
fn short_and_exact_series_are_handled() {
    assert!(places(&[]).is_empty());
    assert!(places(&[5.0; 40]).is_empty());
    assert!(places(&[5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 9.0]).is_empty());
    let steps = find(&[5.0, 5.0, 5.0, 6.0, 6.0, 6.0], 0.0, 0.02).steps;
    assert_eq!(steps, [Step { at: 3, before: 5.0, after: 6.0, ..Step::default() }]);
}

#[test]
fn a_step_below_the_smallest_change_is_left_out() {
    let values = [[100.0; 20], [103.0; 20]].concat();
    assert_eq!([0.02, 0.05].map(|smallest| find(&values, 0.0, smallest).steps.len()), [1, 0]);
}
