//! What the processor did to a run's rounds is no change, and hides none.

use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, run, time};

const FAST: [f64; 7] = [2.7, 2.8, 2.6, 2.7, 2.7, 2.6, 2.8];
const SLOW: [f64; 7] = [2.5, 2.4, 2.5, 2.6, 2.4, 2.5, 2.5];

/// A call that takes `cycles`, and 1.6 times as long in its first `disturbed` rounds.
fn call(id: &str, day: u32, cycles: f64, clocks: [f64; 7], disturbed: usize) -> Value {
    let round = |(index, clock)| [cycles / clock * if index < disturbed { 1.6 } else { 1.0 }];
    let flag = |round| json!({"round": round, "kind": "disturbed", "detail": "slow"});
    let result = time("graph/x", 1.0).and(json!({
        "rounds": Vec::from_iter(clocks.into_iter().enumerate().map(round)),
        "clocks": clocks,
        "flags": Vec::from_iter((0..disturbed).map(flag)),
    }));
    let environment = json!({
        "reading.undisturbed": format!("{:.2}", 1.0 - disturbed as f64 / 7.0),
        "reading.processor_clock": format!("{} GHz", clocks[0]),
    });
    run(id, day, [result]).and(json!({"environment": environment}))
}

/// The verdict against a run at the fast clock, and the warnings.
fn judged(candidate: Value, alternated: bool) -> (String, String) {
    let side = |(index, run): (usize, Value)| match alternated {
        true => run
            .and(json!({"experiment": {"id": "e", "index": index, "variant": index.to_string()}})),
        false => run,
    };
    let runs = [call("a", 1, 10.0, FAST, 0), candidate].into_iter().enumerate().map(side);
    let diff = ResultsFixture::with(runs).json("diff a b");
    (diff["rows"][0]["verdict"].as_str().unwrap().into(), diff["warnings"].to_string())
}

#[test]
fn turbo_is_no_change_and_hides_none() {
    let (verdict, warnings) = judged(call("b", 2, 10.0, SLOW, 0), false);
    assert_eq!(verdict, "unchanged");
    assert!(warnings.contains("2.70 GHz in the baseline") && warnings.contains("at one clock"));
    let faster = FAST.map(|clock| clock + 0.2);
    assert_eq!(judged(call("b", 2, 10.6, faster, 0), false).0, "regressed");
}

#[test]
fn a_clock_that_somebody_changed_is_a_change() {
    let (verdict, warnings) = judged(call("b", 2, 10.0, FAST.map(|clock| clock - 0.8), 0), false);
    assert_eq!(verdict, "regressed");
    assert!(warnings.contains("more than turbo explains"), "{warnings}");
}

#[test]
fn disturbed_rounds_give_way_to_undisturbed_ones() {
    assert_eq!(judged(call("b", 2, 10.0, FAST, 4), false).0, "unchanged");
    assert_eq!(judged(call("b", 2, 11.0, FAST, 4), false).0, "regressed");
}

#[test]
fn a_run_that_was_always_disturbed_is_weak_evidence_unless_it_disturbed_itself() {
    let (verdict, warnings) = judged(call("b", 2, 10.0, FAST, 7), false);
    assert_eq!(verdict, "inconclusive");
    assert!(warnings.contains("Either its host was busier"), "{warnings}");
    assert_eq!(judged(call("b", 2, 13.0, FAST, 7), false).0, "regressed");

    let (verdict, warnings) = judged(call("b", 2, 10.0, FAST, 7), true);
    assert_eq!(verdict, "regressed");
    assert!(warnings.contains("The candidate shared its core more"), "{warnings}");
    assert!(warnings.contains("a thread of its own runtime is the likely cause"));
}
