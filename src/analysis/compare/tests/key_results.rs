//! Scores a small slowdown of the graph launch on alternating runs that are resampled from one host's
//! identical default runs. See `docs/statistics.md`.

use std::path::Path;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rayon::prelude::*;

use super::percentage;
use super::replay::{Sides, confirming_rounds, cut, replay, share};
use crate::analysis::compare::confirm::next_step_of;
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::bundle::Bundle;
use crate::bundle::summary::{Cores, Summary, metric_of};
use crate::stats::DEFAULT_SMALLEST_CHANGE;
use crate::stats::thresholds::LOOKS;
use crate::store::load_bundles;

const LAUNCH: &str = "graph/launch_call";
/// What `benches/slow_call.c` adds at 5%, since it slows only the driver's part of the timed call.
const SLOWER: f64 = 1.043;
const BUSY_IN_RESULTS: [&str; 4] = ["38e7ef", "2c3754", "8f6d90", "d94117"];

fn bundles(folder: &str) -> Vec<Bundle> {
    let loaded = load_bundles(Path::new(folder), |_, bundle| bundle);
    assert!(loaded.warnings.is_empty(), "{:?}", loaded.warnings);
    loaded.runs
}

/// Each host's name and identical runs, with the results that have rounds.
fn hosts() -> [(&'static str, Vec<Vec<Summary>>); 3] {
    let mut busy = bundles("results");
    busy.retain(|run| BUSY_IN_RESULTS.iter().any(|id| run.id.ends_with(id)));
    busy.extend(bundles("tests/data/noise/busy-h200"));
    let measured = |run: &Bundle| {
        Summary::all(run).into_iter().filter(|result| !result.medians.is_empty()).collect()
    };
    [
        ("quiet H200", bundles("tests/data/noise/watched-h200")),
        ("quiet H100", bundles("tests/data/noise/watched-h100")),
        ("busy H200", busy),
    ]
    .map(|(host, runs)| (host, runs.iter().map(measured).collect()))
}

/// Appends a recorded round to `result`, as a first round or a confirming one.
fn take(result: &mut Summary, from: &Summary, round: usize, is_first: bool) {
    let (medians, p99s) = match is_first {
        true => (&mut result.medians, &mut result.p99s),
        false => (&mut result.confirming_medians, &mut result.confirming_p99s),
    };
    medians.push(from.medians[round]);
    p99s.extend(from.p99s.get(round));
    if let Some((cores, recorded)) = result.cores.as_mut().zip(from.cores.as_ref()) {
        if is_first && recorded.disturbed.contains(&round) {
            cores.disturbed.push(cores.clocks.len());
        }
        let clocks = if is_first { &mut cores.clocks } else { &mut cores.confirming_clocks };
        clocks.push(recorded.clocks[round]);
    }
}

/// The runs are cut into pairs of rounds that followed each other, and a coin gives each side one of a
/// pair. A pair is used again only after all the others. A result has as many first rounds as one of
/// the runs gave it.
fn experiment(runs: &[Vec<Summary>], seed: u64) -> Sides {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let longest = runs.iter().flatten().map(|result| result.medians.len()).max().unwrap();
    let mut places = (0..runs.len()).cartesian_product((1..longest).step_by(2)).collect_vec();
    let (most_confirming, _) = LOOKS[LOOKS.len() - 1];
    let mut order = Vec::new();
    for _ in 0..(longest + most_confirming).div_ceil(runs.len()) {
        places.shuffle(&mut random);
        order.extend(places.iter().map(|&place| (place, random.random_range(0..2))));
    }
    let deal = |(at, model): (usize, &Summary)| {
        let cores = model.cores.as_ref().map(|_| Box::new(Cores::default()));
        let empty = Summary { medians: Vec::new(), p99s: Vec::new(), cores, ..model.clone() };
        let mut sides = [empty.clone(), empty];
        let pairs = order.iter().filter(|((run, later), _)| *later < runs[*run][at].medians.len());
        let first = model.medians.len();
        for (taken, &((run, later), coin)) in pairs.take(first + most_confirming).enumerate() {
            take(&mut sides[coin], &runs[run][at], later - 1, taken < first);
            take(&mut sides[1 - coin], &runs[run][at], later, taken < first);
        }
        <(Summary, Summary)>::from(sides)
    };
    let model = runs.choose(&mut random).unwrap();
    model.iter().enumerate().map(deal).collect::<(Vec<_>, Vec<_>)>().into()
}

fn slowed(mut sides: Sides) -> Sides {
    for result in sides[1].iter_mut().filter(|result| metric_of(&result.id) == LAUNCH) {
        *result = result.scaled(SLOWER);
    }
    sides
}

#[test]
fn a_graph_launch_that_is_a_little_slower_is_found_and_identical_variants_are_soon_cleared() {
    let count = std::env::var("HIPSIGHT_EXPERIMENTS").map_or(8, |count| count.parse().unwrap());
    let mut all = Vec::new();
    for (host, runs) in hosts() {
        let replays = |change: fn(Sides) -> Sides| -> Vec<Vec<Row>> {
            let one = |seed| replay(&change(experiment(&runs, seed)));
            (0..count).into_par_iter().map(one).collect()
        };
        let both @ [identical, slower] = &[replays(|sides| sides), replays(slowed)];
        let is_launch =
            |row: &&Row| metric_of(&row.id) == LAUNCH && row.statistic == Statistic::Median;
        let launches = slower.iter().flatten().filter(is_launch);
        let found = percentage(launches.map(|row| row.verdict == Verdict::Regressed));
        let gates = both.each_ref().map(|replays| share(replays, Row::fails_gate));
        let rounds = both.each_ref().map(|replays| confirming_rounds(replays));
        println!(
            "{host}: {found:.0}% of launches are found, and {:.0}% of identical pairs have a suspect",
            share(identical, |row| row.suspect)
        );
        println!("  identical, slower: gate fails {gates:.1?}%, confirming rounds {rounds:.0?}");
        all.push([found, gates[0], rounds[0]]);
    }
    let [found, false_gates, rounds] =
        [0, 1, 2].map(|at| all.iter().map(|scores| scores[at]).sum::<f64>() / all.len() as f64);
    assert!(found >= 75.0 && false_gates <= 5.0 && rounds <= 14.0, "{all:?}");
}

#[test]
fn key_results_that_look_slower_are_confirmed_though_noisier_rows_rank_higher() {
    // A real alternating run, in which `slow_call.c` added 5% on one side.
    let mut sides = bundles("tests/data/noise/second-busy-h200-alternating");
    sides.sort_by_key(|side| side.environment["env.SLOW_PERCENT"].clone());
    let first_rounds = |side: &Bundle| Summary::all(side).iter().map(|it| cut(it, 0)).collect();
    let sides = sides.iter().map(first_rounds).collect_vec();
    let chosen = next_step_of(&sides, DEFAULT_SMALLEST_CHANGE).unwrap().ids;
    assert_eq!(chosen.iter().filter(|id| metric_of(id) == LAUNCH).count(), 3, "{chosen:?}");
}
