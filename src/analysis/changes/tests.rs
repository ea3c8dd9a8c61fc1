use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::report::Changes;
use super::single_run::Suspects;
use super::{Sequence, find};
use crate::analysis::compare::tests::percentage;
use crate::analysis::compare::tests::whole_runs::{hosts, planted};
use crate::analysis::testing::{check, run, stopped, time};
use crate::bundle::{Bundle, Measurement, Status};
use crate::store::{Catalogue, Record};
use crate::wording::series::{at_run, headline};
use crate::wording::single_run::note;

/// One run a version, from 7.0 on.
fn versions(runs: impl IntoIterator<Item = Bundle>) -> Vec<Bundle> {
    let number = |(minor, mut run): (usize, Bundle)| {
        run.runtime.version = Some(format!("7.{minor}"));
        run.environment.insert("os.kernel".into(), "6.8".into());
        run
    };
    runs.into_iter().enumerate().map(number).collect()
}

fn timed(values: &[f64]) -> Vec<Bundle> {
    versions(values.iter().map(|&value| run([time("s/a", value)])))
}

fn among(runs: &[Bundle]) -> Changes {
    Changes::among(&runs.iter().collect_vec(), 0.02)
}

fn answer(runs: &[Bundle]) -> String {
    headline(&runs.iter().collect_vec(), &among(runs)).unwrap_or_default().to_string()
}

#[track_caller]
fn assert_says(runs: &[Bundle], words: &str) {
    assert!(answer(runs).contains(words), "{}", answer(runs));
}

#[test]
fn each_metric_is_named_once_at_its_first_change() {
    let runs = [(1.0, 1.0), (1.0, 1.0), (2.0, 1.0), (2.0, 3.0)]
        .map(|(a, b)| run([time("s/a", a), time("s/b", b)]));
    let changes = among(&runs);
    let ids = [1, 2, 3].map(|at| changes.at(at).map(|it| &it.row.id).join(" "));
    assert_eq!(ids, ["", "s/a", "s/b"]);
}

#[test]
fn single_rounds_do_not_pass_for_no_change() {
    let mut runs = [1.0, 2.0].map(|value| run([time("s/a", value)]));
    runs.iter_mut().for_each(|run| run.results[0].rounds.truncate(1));
    assert_eq!(
        at_run(&among(&runs), 1, &runs[1], "run 2"),
        "There are too few rounds for a verdict on run 2."
    );
}

#[test]
fn another_slowdown_is_told_with_its_own_version() {
    let runs =
        [(1.0, 1.0), (2.0, 1.0), (2.0, 1.5)].map(|(a, b)| run([time("s/a", a), time("s/b", b)]));
    assert_says(&versions(runs), "first shows at 7.1. S b is 50% slower at 7.2.");
}

#[test]
fn a_later_fix_is_told() {
    assert_says(
        &timed(&[1.0, 1.5, 1.0, 1.0]),
        "first shows at 7.1. It is a blip of 1 run, and is fixed at 7.2.",
    );
    assert_says(&timed(&[1.0, 2.0, 2.0, 1.0]), "first shows at 7.1. It is fixed at 7.3.");
    let check_is =
        |passes| run([if passes { check("s/a") } else { stopped("s/a", Status::Failed, "no") }]);
    assert_says(
        &versions([true, true, false, true].map(check_is)),
        "first shows at 7.2. It is fixed at 7.3.",
    );
}

#[test]
fn a_version_that_cannot_be_told_gives_a_range() {
    let mut runs = timed(&[1.0, 1.0, 2.0, 2.0]);
    runs[1].results[0] =
        Measurement { unit: Some("us".into()), ..stopped("s/a", Status::Skipped, "no") };
    assert_says(&runs, "somewhere from 7.1 to 7.2");
}

#[test]
fn a_cause_in_the_middle_of_a_series_is_named() {
    let mut runs = timed(&[1.0, 1.0, 2.0, 2.0]);
    assert_says(&runs, "No other difference was found");
    runs[2].environment.insert("os.kernel".into(), "6.9".into());
    assert_says(&runs, "The runs also differ in os.kernel at 7.2 and 7.3.");
}

#[test]
fn of_two_factors_the_one_that_matters_is_blamed() {
    let grid = |values: [f64; 4]| {
        let mut runs = timed(&values);
        for (index, run) in runs.iter_mut().enumerate() {
            run.runtime.version = Some(format!("7.{}", index / 2));
            run.environment.insert("env.X".into(), (index % 2).to_string());
        }
        runs
    };
    assert_says(&grid([1.0, 2.0, 1.0, 2.0]), "with X=1 than with X=0.");
    assert!(!answer(&grid([1.0, 2.0, 1.0, 2.0])).contains("fixed"));
    assert_says(&grid([1.0, 1.0, 2.0, 2.0]), "on 7.1 than on 7.0.");
}

/// Each host's runs in many orders, as four versions. Where a host has fewer, one stands twice.
#[test]
fn a_step_planted_in_real_runs_is_placed() {
    let mut all = Vec::new();
    let mut false_alarms = Vec::new();
    for (host, runs) in hosts().into_iter().filter(|(_, runs)| runs.len() >= 3) {
        let orders = runs.iter().permutations(runs.len().min(4)).collect_vec();
        let orders = orders.iter().step_by(orders.len().div_ceil(6)).collect_vec();
        let series = |order: &[&Bundle], step| {
            let four = order.iter().cycle().take(4).enumerate();
            versions(four.map(|(at, run)| if at >= step { planted(run) } else { (*run).clone() }))
        };
        let answers = orders
            .iter()
            .cartesian_product(1..4)
            .map(|(order, step)| (step, answer(&series(order, step))))
            .collect_vec();
        let is_placed = |(step, answer): &(usize, String)| {
            let is_lead =
                answer.starts_with("Graph launch (") && answer.contains(&format!(" at 7.{step}."));
            let is_there = |sentence: &str| {
                sentence.starts_with("Graph launch (")
                    && sentence.contains(&format!(" slower at 7.{step}"))
            };
            is_lead || answer.split(". ").any(is_there)
        };
        let placed = answers.iter().map(is_placed).collect_vec();
        let unchanged =
            orders.iter().map(|order| among(&series(order, 4)).rows().any(|row| row.fails_gate()));
        println!(
            "{host}: version named {:.0}%, as a range {:.0}%, a regression without a step {:.0}%",
            percentage(placed.clone()),
            percentage(answers.iter().map(|(_, answer)| answer.contains("somewhere"))),
            percentage(unchanged.clone()),
        );
        answers
            .iter()
            .filter(|it| !is_placed(it))
            .for_each(|(step, answer)| println!("  missed at 7.{step}: {answer}"));
        all.extend(placed);
        false_alarms.extend(unchanged);
    }
    assert!(percentage(all) >= 90.0);
    assert!(percentage(false_alarms) <= 10.0);
}

/// Forty nights of each host, whose rounds are drawn from all its runs. A harmless version comes every
/// fifteen nights.
#[test]
fn nights_of_real_rounds_seldom_have_an_open_regression() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let catalogue = Catalogue::default();
    let mut false_nights = Vec::new();
    for (_, runs) in hosts().into_iter().filter(|(_, runs)| runs.len() >= 3) {
        let night = |night: usize| {
            let mut run = runs[0].clone();
            run.runtime.version = Some(format!("7.{}", night / 15));
            for (at, result) in run.results.iter_mut().enumerate() {
                let pool = runs.iter().flat_map(|run| &run.results[at].rounds).collect_vec();
                result.rounds.fill_with(|| pool[random.random_range(0..pool.len())].clone());
            }
            Record::new(run, &catalogue)
        };
        let nights = (0..40).map(night).collect_vec();
        false_nights.extend((2..=40).step_by(3).map(|count| {
            let runs = nights[..count].iter().collect();
            let timeline = find(vec![Sequence { runs, pinned: None }], 0.02).remove(0);
            timeline.changes().any(super::Change::is_open)
        }));
    }
    let share = percentage(false_nights.clone());
    println!("{share:.1}% of {} nights have a false regression", false_nights.len());
    assert!(share <= 2.0);
}

#[test]
fn a_single_run_confirms_what_is_slower_than_its_recent_runs() {
    let (_, runs) = hosts().remove(0);
    let catalogue = Catalogue::default();
    let recent = [0, 1].map(|at| Record::new(runs[at].clone(), &catalogue));
    let suspects = |run: &Bundle| Suspects::of(run, &recent.each_ref(), 0.02).unwrap();
    let mut run = planted(&runs[2]);
    let step = suspects(&run).next_batch(&run).unwrap();
    assert_eq!(step.ids.iter().filter(|id| id.contains("launch_call")).count(), 3);

    let mut take_fresh = |from: &Bundle| {
        for (result, fresh) in run.results.iter_mut().zip(&from.results) {
            if step.ids.contains(&result.id()) {
                result.confirming_rounds = fresh.rounds.clone();
            }
        }
        assert_eq!(suspects(&run).next_batch(&run), None);
        note(&run, &suspects(&run)).unwrap().to_string()
    };
    let lasting = take_fresh(&planted(&runs[1]));
    for words in [
        "Graph launch (graph_3, graph_5 and graph_7) looks",
        "again in fresh rounds",
        "machine or the runtime",
        "hipsight run --",
    ] {
        assert!(lasting.contains(words), "{lasting}");
    }
    assert!(take_fresh(&runs[0]).ends_with("but not in fresh rounds."));
}
