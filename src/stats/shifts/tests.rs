//! Scores the step finder on seeded series. `cargo test shifts -- --nocapture` prints the scores.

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

/// Each run has one round.
fn shifts(values: &[f64], smallest_change: f64) -> Vec<Shift> {
    let runs = Runs::new(values.iter().map(|value| (value.ln(), [value.ln()].into_iter())));
    let needed = needed_evidence(1.0, values.len(), false);
    let least_step = smallest_change.ln_1p();
    let evidence = &vec![needed; values.len()];
    find(runs, &Demands { least_step, least_creep: 2.0 * least_step, evidence, excess: 1.0 })
}

/// Of the sure changes that more than one run shows.
fn places(values: &[f64]) -> Vec<usize> {
    let lasts =
        |it: &Shift| it.is_sure && !matches!(it.shape, Shape::Blip(_)) && it.at + 1 < values.len();
    shifts(values, 0.02).into_iter().filter(lasts).map(|shift| shift.at).collect()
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
    assert!(shifts(&[], 0.02).is_empty());
    assert!(shifts(&[5.0, 9.0], 0.02).is_empty());
    assert!(shifts(&[5.0; 40], 0.02).is_empty());
    let [step] = &shifts(&[5.0, 5.0, 5.0, 9.0, 9.0, 9.0], 0.02)[..] else { panic!() };
    assert_eq!((step.at, step.levels, step.is_sure), (3, [5f64.ln(), 9f64.ln()], true));
}

#[test]
fn a_step_below_the_smallest_change_is_left_out() {
    let values = [[100.0; 40], [103.0; 40]].concat();
    assert_eq!([0.02, 0.05].map(|smallest| shifts(&values, smallest).len()), [1, 0]);
}

#[test]
fn creep_is_found_whole_and_a_step_is_not_taken_for_it() {
    let level = |run: usize| 1.16_f64.powf((run.clamp(40, 70) - 40) as f64 / 30.0);
    let is_whole = |random: &mut _| {
        let sure = shifts(&series(random, 0.0, level), 0.02)
            .into_iter()
            .filter(|it| it.is_sure && !matches!(it.shape, Shape::Blip(_)));
        let found: Vec<Shift> = sure.collect();
        matches!(&found[..], [it] if it.shape == Shape::Creep && (it.size().exp() - 1.16).abs() < 0.025)
    };
    assert!(share("16% of creep over 30 runs", 200, is_whole) >= 0.9);
    let is_creep = |random: &mut _| {
        let values = series(random, 0.0, |run| if run < 50 { 1.0 } else { 1.16 });
        shifts(&values, 0.02).iter().any(|it| it.shape == Shape::Creep && it.size() > 0.1)
    };
    assert!(share("a step of 16% called creep", 200, is_creep) <= 0.01);
}

#[test]
fn a_lucky_spell_in_a_long_history_ends_in_no_regression() {
    for lucky in [20..21, 20..22] {
        let values: Vec<f64> =
            (0..40).map(|run| if lucky.contains(&run) { 5.0 } else { 10.0 }).collect();
        assert_eq!(shifts(&values, 0.02), []);
    }
}
