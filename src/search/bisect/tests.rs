//! Searches made-up builds, whose runs go through the real comparison.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::step::{Obstacle, Step};
use super::{Action, Plan, Search, Settings};
use crate::analysis::compare::compare;
use crate::bundle::bisection::Outcome;
use crate::bundle::{Better, Bundle, Experiment, Flag, FlagKind, Measurement, Status};
use crate::search::explain::When;

/// Builds are written `g` (good), `b` (bad), `m` (midway), `x` (does not start) or `u` (untestable).
struct World {
    builds: Vec<u8>,
    slowdown: f64,
    noise: f64,
    /// How often a good build fails, and a bad one.
    failure_rates: [f64; 2],
    /// In the step with this index, the second build acts as one of the other kind.
    wrong_step: Option<usize>,
    random: ChaCha8Rng,
}

impl World {
    fn new(builds: &str) -> Self {
        Self {
            builds: builds.into(),
            slowdown: 0.1,
            noise: 0.0,
            failure_rates: [0.0; 2],
            wrong_step: None,
            random: ChaCha8Rng::seed_from_u64(0),
        }
    }

    fn seeded(builds: &str, seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), ..Self::new(builds) }
    }

    /// The outcome, and the number of steps that it took.
    fn search(&mut self) -> (Outcome, usize) {
        let mut search = Search::new(Settings {
            builds: vec![String::new(); self.builds.len()],
            is_command: true,
            rounds: 7,
            smallest_change: 0.02,
            budget: Duration::from_secs(300),
            is_budget_chosen: false,
            explain: When::Never,
        });
        loop {
            assert!(search.steps.len() < 200, "the search does not end");
            match search.next() {
                Action::Conclude(outcome) => return (outcome, search.steps.len()),
                Action::Measure(plan) => {
                    let step = self.take_step(&mut search, &plan);
                    search.steps.push(step);
                }
            }
        }
    }

    fn take_step(&mut self, search: &mut Search, plan: &Plan) -> Step {
        let mut kinds = plan.pair.map(|build| self.builds[build]);
        if let Some(side) = kinds.iter().position(|kind| b"xu".contains(kind)) {
            let mut step = Step::new(plan);
            let failures = (kinds[side] == b'x').then_some(1);
            step.obstacles[side] = Some(Obstacle { reason: String::new(), failures });
            return step;
        }
        if self.wrong_step == Some(search.steps.len()) {
            kinds[1] = if kinds[1] == b'g' { b'b' } else { b'g' };
        }
        let mut runs = [0, 1].map(|index| Bundle {
            experiment: Some(Experiment { index, ..Experiment::default() }),
            results: vec![Measurement::new("a", "b").with_unit("ms", Better::Lower)],
            ..Bundle::default()
        });
        let mut attempts = search.attempts_needed();
        let mut wanted = plan.first_rounds;
        let mut taken = 0;
        loop {
            for (run, kind) in runs.iter_mut().zip(kinds) {
                (0..wanted).for_each(|_| self.take_round(&mut run.results[0], kind, attempts));
            }
            taken += wanted;
            let comparison = compare(&runs[0], &runs[1], 0.02);
            let mut step = Step::observed(plan, runs.each_ref(), &comparison, taken, attempts);
            (step, wanted, attempts) = search.review(step, taken);
            if wanted == 0 {
                return step;
            }
        }
    }

    fn take_round(&mut self, result: &mut Measurement, kind: u8, attempts: usize) {
        for attempt in 1..=attempts {
            if result.status == Status::Failed {
                return;
            }
            if !self.random.random_bool(self.failure_rates[usize::from(kind == b'b')]) {
                let [u, v]: [f64; 2] = self.random.random();
                let normal = (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos();
                let share = [(b'b', 1.0), (b'm', 0.5)].iter().find(|it| it.0 == kind);
                let cost = 1.0 + self.slowdown * share.map_or(0.0, |it| it.1);
                return result.rounds.push(vec![cost * (self.noise * normal).exp()]);
            } else if attempt == attempts {
                result.status = Status::Failed;
                result.reason = Some("it crashed".into());
            } else {
                let detail = "it crashed".into();
                result.flags.push(Flag { round: 0, kind: FlagKind::Retried, detail });
            }
        }
    }
}

fn builds(count: usize, first_bad: usize) -> String {
    "g".repeat(first_bad) + &"b".repeat(count - first_bad)
}

/// By positions from 0.
fn found(last_good: usize, first_bad: usize) -> Outcome {
    Outcome::Found { last_good: last_good + 1, first_bad: first_bad + 1 }
}

fn outcome(builds: &str) -> Outcome {
    World::new(builds).search().0
}

#[test]
fn any_first_bad_build_is_found_in_a_logarithmic_number_of_steps() {
    for count in [2, 3, 4, 7, 12, 33, 500] {
        for first_bad in (1..count).step_by(1 + count / 20) {
            let (outcome, steps) = World::new(&builds(count, first_bad)).search();
            assert_eq!(outcome, found(first_bad - 1, first_bad));
            let most = 3 + (count - 1).next_power_of_two().ilog2() as usize;
            assert!(steps <= most, "{steps} steps for {first_bad} of {count}");
        }
    }
}

#[test]
fn any_one_wrong_step_is_undone() {
    for first_bad in 1..12 {
        for wrong_step in 0..6 {
            let world = World::new(&builds(12, first_bad));
            let (outcome, _) = World { wrong_step: Some(wrong_step), ..world }.search();
            assert_eq!(outcome, found(first_bad - 1, first_bad), "step {wrong_step} is wrong");
        }
    }
    let (outcome, _) = World { wrong_step: Some(0), ..World::new("gggggggg") }.search();
    assert_eq!(outcome, Outcome::EndsAlike { first: 1, last: 8 });
}

#[test]
fn builds_that_do_not_run_are_passed_over() {
    assert_eq!(outcome("gggxggbb"), found(5, 6));
    assert_eq!(outcome("ggxxbb"), found(1, 4));
    assert_eq!(outcome("xggbxx"), found(2, 3));
    assert_eq!(outcome("gggx"), Outcome::StopsRunning { last_good: 3, first_bad: 4 });
    assert_eq!(outcome("xgxx"), Outcome::StopsRunning { last_good: 2, first_bad: 3 });
    assert_eq!(outcome("xxx"), Outcome::TooFewRun);
}

#[test]
fn a_build_that_cannot_be_tested_is_never_named() {
    assert_eq!(outcome("gu"), Outcome::TooFewRun);
    assert_eq!(outcome("gggu"), Outcome::EndsAlike { first: 1, last: 3 });
    assert_eq!(outcome("ggux"), Outcome::StopsRunning { last_good: 2, first_bad: 4 });
    assert_eq!(outcome("gub"), found(0, 2));
}

#[test]
fn no_build_is_named_unless_it_differs_from_the_one_before() {
    assert_eq!(outcome("gggg"), Outcome::EndsAlike { first: 1, last: 4 });
    assert_eq!(outcome("bbgg"), Outcome::EndsAlike { first: 1, last: 4 });
    let (outcome, _) = World { slowdown: 0.035, ..World::new("gmb") }.search();
    assert!(matches!(outcome, Outcome::Unconfirmed { .. }), "{outcome:?}");
}

/// Searches twelve builds, and counts the right answers and the wrong ones. With `has_culprit`, each
/// try has another first bad build.
fn score(tries: u64, has_culprit: bool, change: impl Fn(World) -> World) -> [usize; 2] {
    let mut counts = [0, 0];
    for seed in 0..tries {
        let first_bad = if has_culprit { 1 + seed as usize % 11 } else { 12 };
        let mut world = change(World::seeded(&builds(12, first_bad), seed));
        if let (outcome @ (Outcome::Found { .. } | Outcome::StopsRunning { .. }), _) =
            world.search()
        {
            counts[usize::from(outcome != found(first_bad - 1, first_bad))] += 1;
        }
    }
    counts
}

#[test]
fn a_slowdown_as_small_as_the_noise_is_found() {
    let [right, wrong] = score(40, true, |world| World { noise: 0.1, ..world });
    assert!(right >= 38 && wrong == 0, "{right} right, {wrong} wrong");
    assert_eq!(score(40, false, |world| World { noise: 0.1, ..world }), [0, 0]);
}

#[test]
fn a_flaky_command_neither_hides_a_slowdown_nor_makes_a_build_bad() {
    for rate in [0.05, 0.3] {
        let flaky = |world| World { noise: 0.02, failure_rates: [rate; 2], ..world };
        let [right, wrong] = score(40, true, flaky);
        assert!(right >= 39 && wrong == 0, "{right} right, {wrong} wrong");
        assert_eq!(score(40, false, flaky), [0, 0]);
    }
}

#[test]
fn the_build_that_brings_more_failures_is_found() {
    for failure_rates in [[0.0, 1.0], [0.05, 1.0], [0.0, 0.25]] {
        let [right, wrong] =
            score(22, true, |world| World { slowdown: 0.0, failure_rates, ..world });
        assert!(right >= 21 && wrong == 0, "{failure_rates:?}: {right} right, {wrong} wrong");
    }
}
