//! Fresh rounds for the results that look changed.

use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{RunFixture, double, wait_until};

const COPY: &str = "pcie/h2d_single[bytes=4096]";

/// A run of one copy, which costs `COST`, give or take 8% in the first 16 processes.
fn noisy_run(fixture: &RunFixture, flags: &str) -> String {
    let body = r#"echo >>starts; start=$(wc -l <starts)
        [ "$start" = "$HANG_AT" ] && export DOUBLE_HANG=hipInit
        percent=$((start > 16 ? 100 : 92 + start * start * 7 % 17))
        DOUBLE_COPY_NS=$((COST * percent / 100)) exec "$@""#;
    let wrapper = fixture.script("noisy", body);
    format!(
        "run --no-site --rocm '{}' --wrap {wrapper} --size 4096 --filter {COPY} {flags}",
        double()
    )
}

fn confirming_rounds(fixture: &RunFixture) -> Vec<usize> {
    fixture.bundles().iter().map(|run| run.confirming_rounds(COPY)).collect()
}

#[test]
fn a_suspect_gets_fresh_rounds_that_decide_it() {
    let fixture = RunFixture::new();
    let run = fixture.run(&noisy_run(&fixture, "--vary COST=100,109"));
    let progress = contains("Confirming round 1 of").and(contains("Confirming took"));
    run.success().stderr(progress).stdout(contains("regressed"));

    let [baseline, candidate] = &fixture.bundles()[..] else { panic!("two variants") };
    assert_eq!([baseline.rounds(COPY), candidate.rounds(COPY)], [7, 7]);
    assert!(baseline.confirming_rounds(COPY) > 0);
    assert_eq!(baseline.confirming_rounds(COPY), candidate.confirming_rounds(COPY));
    fixture.run(&format!("diff {} --fail-on-regression", candidate.id())).code(1);
}

#[test]
fn a_run_that_names_its_rounds_or_declines_takes_no_more() {
    for flags in ["--rounds 7", "--no-confirm"] {
        let fixture = RunFixture::new();
        fixture.run(&noisy_run(&fixture, &format!("--vary COST=100,109 {flags}"))).success();
        assert_eq!(confirming_rounds(&fixture), [0, 0]);
        assert_eq!(fixture.logged("start").len(), 2 + 14, "two probes and seven rounds");
    }
}

#[test]
fn the_budget_ends_confirming_and_the_bundle_says_so() {
    let fixture = RunFixture::new();
    let run = fixture.run(&noisy_run(&fixture, "--vary COST=100,109 --budget 0.001s"));
    run.success().stderr(contains("the budget was spent with 1 result"));
    assert!(matches!(confirming_rounds(&fixture)[..], [0, 0] | [1, 1]));
    assert!(fixture.bundles()[1].json["notes"].to_string().contains("Confirming stopped early"));
}

#[test]
fn ctrl_c_leaves_only_whole_pairs_of_confirming_rounds() {
    // Two probes, seven rounds and one confirming round, then the second turn of the next one.
    let fixture = RunFixture::new().with("HANG_AT", "20");
    let mut run = fixture.start(&noisy_run(&fixture, "--vary COST=100,109"), "log");
    wait_until(|| !fixture.logged("hang").is_empty());
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(confirming_rounds(&fixture), [1, 1]);
}

#[test]
fn a_single_run_is_held_against_its_series() {
    let mut fixture = RunFixture::new().with("COST", "100");
    let line = noisy_run(&fixture, "");
    for _ in 0..3 {
        fixture.run(&line).success();
    }
    fixture = fixture.with("COST", "120");
    let run = fixture.run(&format!("{line} --label slow")).success();
    run.stderr(contains("Confirming 1 result")).stdout(contains("hipsight run"));
    let slow = fixture.bundles().into_iter().find(|run| run.json["label"] == "slow").unwrap();
    assert!(slow.rounds(COPY) == 7 && slow.confirming_rounds(COPY) > 0);
}

#[test]
fn a_commands_suspect_is_confirmed_and_its_steady_figure_is_not() {
    let fixture = RunFixture::new();
    let body = r#"echo >>starts; start=$(wc -l <starts); echo steady 5
        echo noisy $((COST * (start > 14 ? 100 : 92 + (start + 2) * (start + 2) * 7 % 17)))"#;
    let metrics = r"--metric 'noisy:us:lower=noisy (\d+)' --metric 'steady:us:lower=steady (\d)'";
    let bench = fixture.script("bench", body);
    fixture.run(&format!("run --no-site --vary COST=100,109 {metrics} -- {bench}")).success();
    let candidate = &fixture.bundles()[1];
    let confirmed = |name: &str| {
        candidate.confirming_rounds(candidate.results.keys().find(|id| id.contains(name)).unwrap())
    };
    assert!(confirmed("noisy") > 0);
    assert_eq!(confirmed("steady"), 0);
}
