//! What a comparison says in words.

use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, run, time};

/// Three related results whose rounds spread too far for a verdict on 12%, among 300 others.
fn launches(id: &str, factor: f64, version: &str) -> Value {
    let launch = |(shift, graph): (usize, &str)| {
        let mut rounds = [0.93, 1.05, 0.97, 1.0, 1.07, 0.95, 1.03].map(|x| [x * factor]);
        rounds.rotate_left(2 * shift);
        time("graph/launch_call", 1.0).and(json!({"params": {"graph": graph}, "rounds": rounds}))
    };
    let related = ["graph_3", "graph_5", "graph_7"].into_iter().enumerate().map(launch);
    let others = (0..300).map(|index| time(&format!("pcie/{index}"), 1.0));
    let library = format!("/opt/rocm-{version}/lib/libamdhip64.so.7");
    run(id, 1, related.chain(others)).and(json!({
        "runtime": {"platform": "rocm", "version": version},
        "environment": {"lib.amdhip64.path": library},
    }))
}

fn diff(factor: f64) -> Value {
    ResultsFixture::with([launches("a", 1.0, "7.1"), launches("b", factor, "7.2")]).json("diff a b")
}

#[test]
fn what_looks_slower_is_named_with_the_command_that_settles_it() {
    let diff = diff(1.12);
    assert_eq!(
        diff["headline"],
        "Graph launch (graph_3, graph_5 and graph_7) looks 12% slower on ROCm 7.2 than on ROCm 7.1, \
         but that is not sure. No other difference was found in the machine, runtime or variables. To settle it: hipsight run --rocm /opt/rocm-7.1 \
         --rocm /opt/rocm-7.2 --filter 'graph/launch_call[*' --rounds 30"
    );
    let suspects: Vec<&Value> =
        diff["rows"].as_array().unwrap().iter().map(|row| &row["suspect"]).take(4).collect();
    assert_eq!(suspects, [true, true, true, false]);
    assert_eq!(diff["gate"], "passed");
}

#[test]
fn an_all_clear_says_what_it_could_have_missed() {
    let headline = diff(1.0)["headline"].to_string();
    assert!(headline.contains("It could have missed a slowdown of 16% in a typical"), "{headline}");
}

#[test]
fn a_median_leads_before_a_larger_change_of_a_tail() {
    let side = |id, usual: f64, tail: f64| {
        let round: Vec<f64> =
            (0..1000).map(|index| if index < 50 { tail } else { usual }).collect();
        run(id, 1, [time("graph/x", 1.0).and(json!({"rounds": vec![round; 3]}))])
    };
    let diff = ResultsFixture::with([side("a", 1.0, 2.0), side("b", 1.2, 8.0)]).json("diff a b");
    assert!(diff["headline"].as_str().unwrap().starts_with("Graph x is 20% slower"), "{diff}");
}

#[test]
fn a_slower_control_is_named_beside_a_slowdown() {
    let side = |id, factor| {
        let control = time("host/memcpy", factor).and(json!({"params": {"bytes": 4096}}));
        run(id, 1, [time("graph/x", factor), control])
    };
    let diff = ResultsFixture::with([side("a", 1.0), side("b", 1.2)]).json("diff a b");
    assert!(diff["headline"].to_string().contains("so the machine may be the cause"), "{diff}");
}
