//! What holds for any two runs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::analysis::compare::{Row, Verdict, compare};
use crate::analysis::testing::run;
use crate::bundle::{Better, Bundle, Measurement, Status};

const MARGIN: f64 = 0.02;

/// Up to 12 rows of 16 possible, near one of a few levels, so that every verdict occurs.
fn runs() -> impl Strategy<Value = Bundle> {
    let status =
        prop_oneof![8 => Just(Status::Ok), 1 => Just(Status::Failed), 1 => Just(Status::Skipped)];
    let level = prop::sample::select(vec![10.0, 10.0, 10.3, 11.0, 20.0]);
    let noise = prop::sample::select(vec![0.0, 0.005, 0.03, 0.5]);
    let result = (status, level, noise, vec(vec(-1.0..1.0, 1..4), 1..9));
    prop::collection::btree_map(0..16u32, result, 0..12).prop_map(|results| {
        run(results.into_iter().map(|(id, (status, level, noise, mut rounds))| {
            rounds.iter_mut().flatten().for_each(|x: &mut f64| *x = level * (1.0 + noise * *x));
            let better = if id % 2 == 0 { Better::Lower } else { Better::Higher };
            let named = Measurement::new("s", "n").with_param("id", id).with_unit("us", better);
            Measurement { status, rounds, ..named }
        }))
    })
}

fn mirrored(verdict: Verdict) -> Verdict {
    let opposites = [
        [Verdict::Regressed, Verdict::Improved],
        [Verdict::Broken, Verdict::Fixed],
        [Verdict::Added, Verdict::Removed],
    ];
    let pair = opposites.into_iter().find(|pair| pair.contains(&verdict));
    pair.map_or(verdict, |[a, b]| if a == verdict { b } else { a })
}

/// The verdict that a reader would take from a row's interval alone.
fn read_from(row: &Row, [low, high]: [f64; 2]) -> Verdict {
    let (floor, ceiling) = (1.0 / (1.0 + MARGIN) - 1.0, MARGIN);
    let rise =
        if row.better == Some(Better::Lower) { Verdict::Regressed } else { Verdict::Improved };
    match () {
        () if low > ceiling => rise,
        () if high < floor => mirrored(rise),
        () if floor <= low && high <= ceiling => Verdict::Unchanged,
        () => Verdict::Inconclusive,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_run_never_differs_from_itself(a in runs()) {
        prop_assert!(compare(&a, &a, MARGIN).changes().is_empty());
    }

    #[test]
    fn swapping_the_runs_mirrors_every_verdict(a in runs(), b in runs()) {
        let forth = compare(&a, &b, MARGIN).rows.into_iter().map(|row| (row.id, mirrored(row.verdict)));
        let back = compare(&b, &a, MARGIN).rows.into_iter().map(|row| (row.id, row.verdict));
        prop_assert_eq!(forth.collect::<Vec<_>>(), back.collect::<Vec<_>>());
    }

    #[test]
    fn the_order_of_rows_and_rounds_changes_no_verdict(a in runs(), b in runs(), turn in 0..9usize) {
        let [x, y] = [a.clone(), b.clone()].map(|mut run| {
            run.results.reverse();
            for rounds in run.results.iter_mut().map(|result| &mut result.rounds) {
                let by = turn % rounds.len();
                rounds.rotate_left(by);
            }
            run
        });
        // Suspects do depend on it: they relate the rounds of different results.
        let verdicts = |a, b| compare(a, b, MARGIN).rows.into_iter().map(|row| Row { suspect: false, ..row }).collect::<Vec<_>>();
        prop_assert_eq!(verdicts(&a, &b), verdicts(&x, &y));
    }

    #[test]
    fn an_interval_holds_its_change_and_agrees_with_its_verdict(a in runs(), b in runs()) {
        for row in compare(&a, &b, MARGIN).rows {
            let Some(interval @ [low, high]) = row.interval else { continue };
            prop_assert!((low..=high).contains(&row.change.unwrap()));
            prop_assert_eq!(read_from(&row, interval), row.verdict);
        }
    }
}
