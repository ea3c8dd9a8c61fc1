//! The rule on rounds of known shapes.

use super::summary;
use crate::analysis::compare::{Row, Verdict, judge};
use crate::bundle::Better;
use crate::bundle::summary::Summary;
use crate::stats::t_quantile;

/// A spread of 1%.
const ROUNDS: [f64; 7] = [98.5, 99.2, 99.7, 100.0, 100.3, 100.8, 101.5];

fn row(baseline: Summary, candidate: Summary) -> Row {
    judge(&[baseline], &[candidate], 0.02, false).rows.remove(0)
}

fn verdict(baseline: &[f64], candidate: &[f64]) -> Verdict {
    row(summary("a", baseline), summary("a", candidate)).verdict
}

#[test]
fn quantiles_are_those_of_the_tables() {
    for (tail, freedom, t) in [(0.05, 12, 1.782), (0.025, 4, 2.776), (0.0005, 12, 4.318)] {
        assert!((t_quantile(tail, freedom) - t).abs() < 1e-3);
    }
}

#[test]
fn a_change_must_be_shown_to_lie_on_one_side_of_the_margin() {
    let at = |factor: f64| verdict(&ROUNDS, &ROUNDS.map(|value| value * factor));
    let expected =
        [Verdict::Improved, Verdict::Unchanged, Verdict::Inconclusive, Verdict::Regressed];
    assert_eq!([0.95, 1.005, 1.025, 1.05].map(at), expected);
}

#[test]
fn a_lower_rate_is_a_regression() {
    let rate = Summary { better: Some(Better::Higher), ..summary("a", ROUNDS) };
    let row = row(rate.clone(), rate.scaled(0.9));
    assert_eq!(row.verdict, Verdict::Regressed);
    assert!(row.interval.is_some_and(|[low, high]| low < -0.1 && (-0.1..-0.02).contains(&high)));
}

#[test]
fn too_few_rounds_show_the_change_without_a_verdict() {
    let row = row(summary("a", [8.0, 8.0]), summary("a", [16.0; 7]));
    assert_eq!((row.verdict, row.change, row.interval), (Verdict::Inconclusive, Some(1.0), None));
    assert_eq!(row.rounds_needed, Some(3));
    assert_eq!(verdict(&[8.0], &[8.0]), Verdict::Inconclusive);
}

#[test]
fn the_rounds_that_are_asked_for_do_settle_it() {
    let noisy = |rounds, factor| {
        let medians: Vec<f64> = [95.0, 100.0, 105.0].into_iter().cycle().take(rounds).collect();
        summary("a", medians).scaled(factor)
    };
    let rounds = row(noisy(3, 1.0), noisy(3, 1.06)).rounds_needed.unwrap();
    assert_eq!(rounds, 20);
    assert_eq!(row(noisy(rounds, 1.0), noisy(rounds, 1.06)).verdict, Verdict::Regressed);
}

#[test]
fn a_few_slow_rounds_of_many_are_noise_and_half_of_them_are_not() {
    let with_slow = |slow: usize| -> Vec<f64> {
        (0..16).map(|round| if round < slow { 125.0 } else { 100.0 } + 0.1 * round as f64).collect()
    };
    assert_eq!(verdict(&with_slow(0), &with_slow(4)), Verdict::Unchanged);
    for slow in 5..=10 {
        assert_eq!(verdict(&with_slow(0), &with_slow(slow)), Verdict::Inconclusive, "{slow}");
    }
    assert_eq!(verdict(&with_slow(4), &with_slow(16)), Verdict::Regressed);
    assert_eq!(verdict(&with_slow(0)[5..10], &with_slow(4)), Verdict::Unchanged);

    let mut stalled = with_slow(0);
    stalled[..2].fill(1000.0);
    assert_eq!(verdict(&with_slow(0), &stalled), Verdict::Inconclusive);
}

#[test]
fn one_wild_round_neither_makes_a_change_nor_hides_one() {
    let mut wild = ROUNDS;
    wild[3] = 3000.0;
    assert_eq!(verdict(&ROUNDS, &wild), Verdict::Inconclusive);
    assert_eq!(verdict(&ROUNDS, &wild.map(|value| value * 1.2)), Verdict::Regressed);
}

#[test]
fn another_mix_of_two_modes_is_not_a_change() {
    let (fast, slow) = (2.0, 3.0);
    let mostly = |usual, rare| [usual, usual, usual, usual, usual, rare, rare];
    assert_eq!(verdict(&mostly(fast, slow), &mostly(slow, fast)), Verdict::Inconclusive);
}

#[test]
fn rounds_without_any_spread_still_get_an_interval() {
    assert_eq!(verdict(&[2.0; 7], &[2.0; 7]), Verdict::Unchanged);
    assert_eq!(verdict(&[2.0; 7], &[2.041; 7]), Verdict::Inconclusive);
    assert_eq!(verdict(&[2.0; 7], &[2.2; 7]), Verdict::Regressed);
}

#[test]
fn negative_rounds_are_not_judged() {
    assert_eq!(verdict(&[-1.0; 7], &ROUNDS), Verdict::Inconclusive);
    assert_eq!(verdict(&ROUNDS, &[-1.0, 200.0, 200.0]), Verdict::Inconclusive);
}

#[test]
fn a_count_of_zero_is_a_value_like_any_other() {
    assert_eq!(verdict(&[0.0; 7], &[5.0; 7]), Verdict::Regressed);
    assert_eq!(verdict(&[5.0; 7], &[0.0, 0.0, 1.0]), Verdict::Improved);
    assert_eq!(verdict(&[0.0; 7], &[0.0; 7]), Verdict::Unchanged);
    assert_eq!(verdict(&ROUNDS, &[0.0, 200.0, 200.0]), Verdict::Inconclusive);
}

#[test]
fn units_are_converted_or_else_each_kept() {
    let against = |unit: &str| {
        row(
            summary("a", ROUNDS),
            Summary { unit: Some(unit.into()), ..summary("a", ROUNDS).scaled(0.002) },
        )
    };
    let converted = against("ms");
    assert_eq!(converted.verdict, Verdict::Regressed);
    assert!((converted.baseline.unwrap() - 0.1).abs() < 1e-12 && converted.baseline_unit.is_none());
    let kept = against("cycles");
    assert_eq!((kept.verdict, kept.change), (Verdict::Inconclusive, None));
    assert_eq!((kept.baseline, kept.baseline_unit.as_deref()), (Some(100.0), Some("us")));
}

#[test]
fn another_revision_is_not_compared() {
    let row = row(
        summary("a", ROUNDS),
        Summary { revision: Some(2), ..summary("a", ROUNDS).scaled(2.0) },
    );
    assert_eq!((row.verdict, row.change, row.suspect), (Verdict::Inconclusive, None, false));
}

#[test]
fn rounds_that_are_all_far_slower_are_a_regression_however_they_scatter() {
    let steady: Vec<Summary> = (0..300).map(|id| summary(id, ROUNDS)).collect();
    let mut slowed = steady.clone();
    slowed[0].medians = vec![200.0, 600.0, 210.0, 590.0, 205.0, 560.0, 220.0];
    assert_eq!(judge(&steady, &slowed, 0.02, false).rows[0].verdict, Verdict::Regressed);
    assert_eq!(judge(&slowed, &steady, 0.02, false).rows[0].verdict, Verdict::Improved);
    slowed[0].medians[0] = 100.0;
    assert_eq!(judge(&steady, &slowed, 0.02, false).rows[0].verdict, Verdict::Inconclusive);
}

#[test]
fn rows_that_scatter_are_drift_unless_the_rounds_alternated() {
    let baseline: Vec<Summary> = (0..13).map(|id| summary(id, ROUNDS)).collect();
    let regressed = |factor: &dyn Fn(f64) -> f64, alternated| {
        let moved = baseline.iter().zip(0..).map(|(row, index)| row.scaled(factor(index.into())));
        let rows = judge(&baseline, &moved.collect::<Vec<_>>(), 0.02, alternated).rows;
        rows.iter().filter(|row| row.verdict == Verdict::Regressed).count()
    };
    let scattered = |index| 0.94 + index / 100.0;
    assert_eq!([false, true].map(|alternated| regressed(&scattered, alternated)), [0, 3]);
    assert_eq!(regressed(&|_| 1.05, false), 13);
}

#[test]
fn real_gains_do_not_ease_the_test_of_a_slowdown() {
    let baseline: Vec<Summary> = (0..300).map(|id| summary(id, ROUNDS)).collect();
    let factor = |index| match index {
        0 => 1.04,
        1..100 => 0.5,
        _ => 1.0,
    };
    let candidate: Vec<Summary> =
        baseline.iter().zip(0..).map(|(row, index)| row.scaled(factor(index))).collect();
    assert_eq!(judge(&baseline, &candidate, 0.02, true).rows[0].verdict, Verdict::Inconclusive);
}
