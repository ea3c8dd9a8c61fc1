//! What a comparison says in words.

use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, check, run, time};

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

/// The headline for copies of three sizes by two methods and three other results, each of which
/// becomes `factor(its id)` times as slow.
fn headline_of(factor: impl Fn(&str) -> f64) -> String {
    let side = |id, factor: &dyn Fn(&str) -> f64| {
        let copies = ["batch", "loop"].into_iter().flat_map(|method| {
            [4096, 65536, 1 << 20].map(|bytes| {
                let params = json!({"params": {"bytes": bytes, "method": method}});
                time("batch/copy", factor(&format!("{method} {bytes}"))).and(params)
            })
        });
        let others = ["graph/a", "graph/b", "pcie/a"].map(|id| time(id, factor(id)));
        run(id, 1, copies.chain(others))
    };
    let diff = ResultsFixture::with([side("a", &|_| 1.0), side("b", &factor)]).json("diff a b");
    diff["headline"].as_str().unwrap().into()
}

#[test]
fn a_finding_says_what_the_slower_results_have_in_common() {
    let cases: [(&[&str], &str); 4] = [
        (&["graph/a", "graph/b"], "Every result of the graph suite is worse, by 20%, and no other"),
        (
            &["batch 4096", "batch 65536"],
            "Every result of “Scattered copy” (batched) up to 64 KiB is",
        ),
        (
            &["batch 4096", "batch 1048576"],
            "(batched) are found to be worse: 2 of those 3, by 20%.",
        ),
        (&["graph/a", "pcie/a"], "In all, 2 of 9 results are worse, by 20%."),
    ];
    for (slower, words) in cases {
        let headline = headline_of(|id| if slower.contains(&id) { 1.2 } else { 1.0 });
        assert!(headline.contains(words), "{headline}");
    }
}

#[test]
fn a_sure_change_leads_before_a_larger_noisy_one() {
    let noisy = |value: f64| {
        let rounds = [0.88, 0.93, 0.97, 1.0, 1.03, 1.07, 1.12].map(|x| [x * value]);
        time("s/noisy", 1.0).and(json!({"rounds": rounds}))
    };
    let [a, b] = [
        run("a", 1, [noisy(1.0), time("s/sure", 1.0)]),
        run("b", 2, [noisy(1.3), time("s/sure", 1.25)]),
    ];
    let diff = ResultsFixture::with([a, b]).json("diff a b");
    let headline = diff["headline"].as_str().unwrap();
    assert!(headline.starts_with("S sure is 25% slower"), "{headline}");
    assert!(headline.contains("S noisy is 30% slower"), "{headline}");
}

#[test]
fn a_finding_claims_nothing_of_all_results_when_another_broke_or_is_hidden() {
    let side = |id, factor, status| {
        run(
            id,
            1,
            [
                time("graph/a", factor),
                time("graph/b", factor),
                time("pcie/a", 1.0),
                check("s/c", status),
            ],
        )
    };
    let fixture = ResultsFixture::with([
        side("a", 1.0, "ok"),
        side("b", 1.2, "failed"),
        side("c", 1.2, "ok"),
    ]);
    for (line, is_claimed) in
        [("diff a c", true), ("diff a b", false), ("diff a c --filter 'graph/*'", false)]
    {
        assert_eq!(
            fixture.json(line)["headline"].to_string().contains("Every result"),
            is_claimed,
            "{line}"
        );
    }
}
