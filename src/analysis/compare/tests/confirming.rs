//! Replays recorded rounds of two identical variants through screening and confirming. See
//! `docs/statistics.md`.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rayon::prelude::*;

use super::replay::{Sides, confirming_rounds, replay, share};
use super::{percentage, summary};
use crate::analysis::compare::{Row, Verdict, judge};
use crate::bundle::Better;
use crate::bundle::summary::Summary;

/// A line is `id,better,side` and 28 round medians, from a whole default run on a busy H100.
const POOL: &str = include_str!("../../../../tests/data/noise/pool-h100.csv");
const RECORDED: usize = 28;
const FIRST_ROUNDS: usize = 7;

/// The recording from each of its rounds on, wrapping around, with the sides both ways.
fn experiments() -> Vec<Sides> {
    let mut sides = Sides::default();
    for record in csv::Reader::from_reader(POOL.as_bytes()).records() {
        let record = record.unwrap();
        let rounds = record.iter().skip(3).map(|cell| cell.parse().unwrap()).collect_vec();
        let better = if &record[1] == "lower" { Better::Lower } else { Better::Higher };
        sides[usize::from(&record[2] == "b")]
            .push(Summary { better: Some(better), ..summary(&record[0], rounds) });
    }
    let from = |start| {
        let mut sides = sides.clone();
        for result in sides.iter_mut().flatten() {
            result.medians.rotate_left(start);
            result.confirming_medians = result.medians.split_off(FIRST_ROUNDS);
        }
        [[sides[1].clone(), sides[0].clone()], sides]
    };
    (0..RECORDED).flat_map(from).collect()
}

/// The percentage of lone slowdowns that are found, with `each` of them tried in each experiment.
fn found(factor: f64, each: usize) -> f64 {
    let experiments = experiments();
    let on_gpu = experiments[0][1]
        .iter()
        .positions(|result| !Row::new(&result.id, Verdict::Added).is_control())
        .collect_vec();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let trials = experiments
        .iter()
        .flat_map(|sides| on_gpu.sample(&mut random, each).map(move |&at| (sides, at)))
        .collect_vec();
    let is_found = |&(sides, at): &(&Sides, usize)| {
        let mut sides = sides.clone();
        let slowed = &mut sides[1][at];
        *slowed = slowed.scaled(factor.powf(slowed.sign()));
        replay(&sides)
            .iter()
            .any(|row| row.id == sides[1][at].id && row.verdict == Verdict::Regressed)
    };
    percentage(trials.par_iter().map(is_found).collect::<Vec<_>>())
}

#[test]
fn identical_variants_pass_the_gate_and_are_soon_cleared() {
    let replays: Vec<Vec<Row>> = experiments().par_iter().map(replay).collect();
    let rounds = confirming_rounds(&replays);
    let gates = share(&replays, Row::fails_gate);
    println!(
        "gate fails {gates:.1}%, with a suspect {:.1}%, confirming rounds {rounds:.1}",
        share(&replays, |row| row.suspect)
    );
    assert!(gates <= 2.0 && rounds <= 11.0);
}

#[test]
fn lone_slowdowns_are_found() {
    // HIPSIGHT_TRIALS=279 tries every result in every experiment.
    let each = std::env::var("HIPSIGHT_TRIALS").map_or(3, |count| count.parse().unwrap());
    let scores @ [small, large] = [found(1.10, each), found(1.25, each.div_ceil(3))];
    println!("lone 10% found, lone 25% found: {scores:.1?}");
    assert!(small >= 65.0 && large >= 97.0, "{scores:?}");
}

#[test]
fn the_rounds_that_chose_a_suspect_take_no_part_in_its_verdict() {
    let noisy = [90.0, 110.0, 95.0, 105.0, 100.0, 92.0, 108.0];
    let side = |first: f64, fresh: f64| {
        let confirming_medians = noisy.map(|value| value * fresh).to_vec();
        [Summary { confirming_medians, ..summary("a", noisy.map(|value| value * first)) }]
    };
    let row = |first, fresh, alternated| {
        judge(&side(1.0, 1.0), &side(first, fresh), 0.02, alternated).rows.remove(0)
    };
    let cleared = row(1.5, 1.0, true);
    assert_eq!(
        (cleared.verdict, cleared.change, cleared.confirming_rounds),
        (Verdict::Unchanged, Some(0.0), Some(7))
    );
    assert_eq!(row(1.0, 1.05, true).verdict, Verdict::Regressed);
    assert_eq!(row(1.0, 1.05, false).verdict, Verdict::Inconclusive);
}

#[test]
fn a_few_scattered_pairs_do_not_undo_a_sure_verdict() {
    let baseline = Summary { confirming_medians: vec![1.0; 4], ..summary("a", [1.0; 7]) };
    let candidate =
        Summary { confirming_medians: vec![2.0, 6.0, 2.0, 6.0], ..summary("a", [3.0; 7]) };
    assert_eq!(judge(&[baseline], &[candidate], 0.02, true).rows[0].verdict, Verdict::Regressed);
}
