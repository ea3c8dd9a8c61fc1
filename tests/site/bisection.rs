//! The page of a bisection.

use std::fs;

use serde_json::{Value, json};

use crate::reader::{assert_says, built, night, words};
use crate::results_fixture::{And, ResultsFixture, time};

#[test]
fn a_bisection_has_one_page_that_leads_the_overview() {
    let fixture = ResultsFixture::with([]);
    fixture.write("step.sh", "[ $N = 6 ] && exit 125\necho took $((N < 7 ? 100 : 150))\n");
    let figure = "--metric 'step:ms:lower=took (\\d+)' --filter '*step*'";
    let builds = "--vary N=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16";
    fixture
        .run(&format!("bisect {builds} {figure} --rounds 4 --no-explain -- sh step.sh"))
        .success();
    let answer = "The first bad build is N=7 (7 of 16). The last good one is N=5 (5 of 16).";
    let overview = words(&fixture, "index");
    assert_says(&overview, &[answer, "N=5 good 100 ms N=6 skipped N=7 first bad 150 ms"]);
    assert!(!overview.contains("nothing to judge") && !overview.contains("Experiments"));
    let phrases =
        [answer, "may also have come with N=6", "50% slower", "builds untried", "150 ms +50%"];
    assert_says(&words(&fixture, "bisections/"), &phrases);
    let report =
        fs::read_dir(fixture.path("site/reports")).unwrap().next().unwrap().unwrap().path();
    let diff = fixture.json(&format!("diff {} --filter '*step*'", report.display()));
    assert_eq!(diff["rows"][0]["change"], 0.5);
}

/// The first step among three builds, in which the second run claims to be at `position`.
fn first_step(position: usize, outcome: &Value) -> [Value; 2] {
    let builds = json!([
        {"name": "a", "state": "good"}, {"name": "b", "state": "untested"}, {"name": "c", "state": "bad"},
    ]);
    [(0, 1, 10.0), (1, position, 15.0)].map(|(index, position, value)| {
        let bisection = json!({
            "id": "b", "step": 1, "purpose": "ends", "position": position, "builds": builds, "outcome": outcome,
        });
        let experiment = json!({"id": "e", "index": index, "variant": format!("v{index}"), "bisection": bisection});
        night(index, [time("s/a", value)]).and(json!({"experiment": experiment}))
    })
}

#[test]
fn an_unfinished_bisection_names_no_build() {
    let beyond = json!({"kind": "found", "last_good": 0, "first_bad": 9});
    for outcome in [Value::Null, beyond] {
        let page = words(&built(first_step(3, &outcome)), "bisections/");
        assert_says(&page, &["has no stored answer", "a good 10.0 µs b untried c bad 15.0 µs"]);
        assert!(!page.contains("The first bad build is"));
    }
}

#[test]
fn runs_that_fit_no_bisection_are_an_experiment_which_leads_the_overview() {
    let overview = words(&built(first_step(7, &Value::Null)), "index");
    assert_says(&overview, &["S a is 50% slower", "That is the newest experiment"]);
}

#[test]
fn a_label_and_a_note_go_wherever_their_runs_are_shown() {
    for (position, pages) in [(3, ["index", "bisections/"]), (7, ["index", "diffs/"])] {
        let runs =
            first_step(position, &Value::Null).map(|run| run.and(json!({"label": "A trial"})));
        let fixture = ResultsFixture::with(runs);
        fixture.write("hipsight.toml", "[[note]]\nrun = 'n00'\ntext = 'It is planted.'");
        fixture.run("site").success();
        for page in pages {
            let text = words(&fixture, page);
            let top = text.split("All runs").next().unwrap();
            assert!(
                top.contains("A trial") && top.matches("It is planted.").count() == 1,
                "{text}"
            );
        }
    }
}

#[test]
fn a_crash_is_the_commands_and_not_a_figures() {
    let fixture = ResultsFixture::with([]);
    fixture.write("step.sh", "[ $N -lt 3 ] || exit 3\n");
    fixture.run("bisect --vary N=1,2,3 --rounds 4 --no-explain -- sh step.sh").success();
    let page = words(&fixture, "bisections/");
    assert_says(&page, &["The command fails with N=3 and passes with N=2", "exit status: 3"]);
    assert!(!page.contains("peak memory"), "{page}");
}
