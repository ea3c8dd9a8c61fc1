//! Which problems are open, as `check` lists them and as the pages show them.

use serde_json::{Value, json};

use crate::reader::{
    assert_says, assert_sound, built, changes, checked, night, nights, on_host, problems,
    problems_of, words,
};
use crate::results_fixture::{And, ResultsFixture, check, time};

fn step_at(first: usize) -> impl Fn(usize) -> f64 {
    move |night| if night < first { 10.0 } else { 12.0 }
}

fn with_settings(runs: Vec<Value>, settings: &str) -> ResultsFixture {
    let fixture = ResultsFixture::with(runs);
    fixture.write("hipsight.toml", settings);
    fixture
}

fn with_run(run: Value, info: Value) -> Value {
    run.and(json!({"run": info}))
}

#[test]
fn a_regression_and_a_failure_stay_open_however_old_they_are() {
    let run = |index| {
        let status = if index < 5 { "ok" } else { "failed" };
        night(index, [time("s/a", step_at(8)(index)), check("s/b", status)])
    };
    let fixture = built((0..60).map(run));
    assert_eq!(problems(&fixture, ""), ["broken s/b node7 n005", "regressed s/a node7 n008"]);
    let sentences = ["S b fails on node7: it failed.", "S a became 20% slower on node7"];
    for page in ["index", "history/"] {
        assert_says(&words(&fixture, page), &sentences);
    }
    assert_says(&fixture.read("site/feed.xml"), &sentences);
}

#[test]
fn a_regression_is_open_on_every_morning_wherever_it_lies_in_the_history() {
    for (first, counts) in [(1, [2, 3, 6, 30]), (2, [3, 5, 6, 30]), (12, [13, 14, 15, 16])] {
        for count in counts {
            let wanted = [format!("regressed s/a node7 n{first:03}")];
            assert_eq!(problems_of(nights(count, step_at(first))), wanted, "{count} nights");
        }
    }
}

#[test]
fn a_regression_of_two_nights_is_in_the_feed_and_the_history_but_is_no_step() {
    let fixture = built(nights(14, step_at(12)));
    assert_says(&words(&fixture, "history/"), &["slower", "in the latest 2 runs"]);
    assert_says(&fixture.read("site/feed.xml"), &[":n012</id>", "slower"]);
    assert!(changes(&fixture).is_empty());
}

#[test]
fn two_regressions_in_a_row_add_up_and_date_from_the_first() {
    for levels in [&[10.0, 15.0, 20.0][..], &[[10.0; 8], [15.0; 8], [20.0; 8]].concat()] {
        let runs = levels.iter().enumerate().map(|(at, &level)| night(at, [time("s/a", level)]));
        let problem = &checked(&ResultsFixture::with(runs), "")["problems"][0];
        assert_eq!(problem["run"], format!("n{:03}", levels.len() / 3));
        assert!((problem["change"].as_f64().unwrap() - 1.0).abs() < 1e-6, "{problem}");
    }
}

#[test]
fn a_regression_that_was_undone_is_closed_from_the_first_good_night() {
    for (slow, count) in
        [(8..14, 15), (8..14, 16), (8..14, 30), (12..13, 14), (12..14, 15), (1..3, 4)]
    {
        assert_sound(nights(count, |night| if slow.contains(&night) { 13.0 } else { 10.0 }));
    }
}

#[test]
fn what_is_left_of_a_regression_stays_open() {
    let fixture = ResultsFixture::with(nights(24, |night| [10.0, 20.0, 11.0][night / 8]));
    let problem = &checked(&fixture, "")["problems"][0];
    assert_eq!(problem["run"], "n008");
    assert!((problem["change"].as_f64().unwrap() - 0.1).abs() < 0.01, "{problem}");
}

#[test]
fn a_regression_of_the_tail_alone_is_a_problem() {
    let run = |index| {
        let round = [vec![10.0; 980], vec![if index < 5 { 20.0 } else { 60.0 }; 20]].concat();
        night(index, [time("s/a", 10.0).and(json!({"rounds": [round, round, round]}))])
    };
    let problem = &checked(&ResultsFixture::with((0..25).map(run)), "")["problems"][0];
    assert_eq!([&problem["statistic"], &problem["run"]], ["p99", "n005"]);
}

#[test]
fn a_rate_that_falls_to_zero_and_a_count_that_leaves_it_have_regressed() {
    let run = |index| {
        let [rate, errors] = if index < 3 { [50.0, 0.0] } else { [0.0, 4.0] };
        let rate = time("s/rate", rate).and(json!({"unit": "tokens/s", "better": "higher"}));
        night(index, [rate, time("s/errors", errors).and(json!({"unit": "errors"}))])
    };
    let wanted = ["regressed s/rate node7 n003", "regressed s/errors node7 n003"];
    assert_eq!(problems_of((0..5).map(run)), wanted);
}

#[test]
fn the_same_problem_on_many_hosts_is_one() {
    let host =
        |(name, first)| nights(16, step_at(first)).into_iter().map(move |it| on_host(name, it));
    let fixture = built([("elm", 9), ("ash", 11), ("oak", 99)].into_iter().flat_map(host));
    assert_eq!(problems(&fixture, ""), ["regressed s/a ash,elm elm-n009"]);
    assert_eq!(problems(&fixture, "host=ash"), ["regressed s/a ash ash-n011"]);
    assert_eq!(checked(&fixture, "host=oak")["status"], "ok");
    assert_eq!(fixture.read("site/feed.xml").matches("<category").count(), 1);
}

#[test]
fn a_pinned_baseline_dates_a_change_from_when_it_began() {
    let pin = "[[baseline]]\nrun = 'n000'";
    let stepped = with_settings(nights(30, step_at(8)), pin);
    assert_eq!(problems(&stepped, ""), ["regressed s/a node7 n008"]);
    stepped.run("site").success();
    assert_says(&words(&stepped, "index"), &["Since 2026-01-09"]);

    // A sixth of a percent a night makes no step of 2%.
    let level = |night: usize| 10.0 * 1.0016_f64.powi(night as i32);
    let runs = Vec::from_iter((0..20).map(|index| night(index, [time("s/a", level(index))])));
    assert_sound(runs.clone());
    assert_eq!(problems(&with_settings(runs, pin), ""), ["regressed s/a node7 n013"]);
}

#[test]
fn a_failure_counts_in_a_first_a_quick_and_a_partial_run() {
    assert_eq!(problems_of([night(0, [check("s/a", "failed")])]), ["broken s/a node7 n000"]);
    for info in [json!({"mode": "quick"}), json!({"partial": true}), json!({"filtered": true})] {
        let mut runs = nights(10, |_| 10.0);
        runs.push(with_run(night(10, [check("s/a", "failed")]), info));
        assert_eq!(problems_of(runs.clone()), ["broken s/a node7 n010"]);
        runs.push(night(11, [time("s/a", 10.0)]));
        assert_sound(runs);
    }
}

#[test]
fn a_case_that_is_skipped_or_gone_has_vanished_however_long_ago() {
    let run = |index| match index {
        ..3 => night(
            index,
            [
                check("s/peer", "ok"),
                check("s/never", "skipped"),
                check("s/b", "ok"),
                check("s/c", "ok"),
            ],
        ),
        _ => night(
            index,
            [check("s/peer", "skipped"), check("s/never", "skipped"), check("s/c", "ok")],
        ),
    };
    let wanted = ["vanished s/peer node7 n003", "vanished s/b node7 n003"];
    assert_eq!(problems_of((0..30).map(run)), wanted);
}

#[test]
fn a_case_that_the_user_left_out_or_added_once_has_not_vanished() {
    let sized = |bytes: u32| time("s/copy", 1.0).and(json!({"params": {"bytes": bytes}}));
    let first = with_run(
        night(0, [sized(1), sized(3)]),
        json!({"command": ["hipsight", "run", "--size", "3"]}),
    );
    let second =
        with_run(night(1, [sized(1), time("s/b", 1.0)]), json!({"command": ["hipsight", "run"]}));
    for info in [json!({"mode": "quick"}), json!({"partial": true}), json!({"filtered": true})] {
        assert_sound([first.clone(), second.clone(), with_run(night(2, [sized(1)]), info)]);
    }
}

#[test]
fn a_program_has_a_series_of_its_own() {
    let program = |index, value| {
        with_run(
            night(index, [time("program/wall_time", value)]),
            json!({"program": ["bench", "-n"]}),
        )
    };
    let fixture = built(nights(3, |_| 10.0).into_iter().chain([program(3, 5.0), program(4, 8.0)]));
    assert_eq!(problems(&fixture, ""), ["regressed program/wall_time node7 n004"]);
    assert!(!fixture.path("site/diffs/n003.html").exists());
    assert_says(&words(&fixture, "history.html"), &["MI300X · bench -n"]);
    assert_sound([program(0, 5.0)].into_iter().chain(nights(30, |_| 10.0).split_off(1)));
}

#[test]
fn a_new_method_is_no_regression_and_closes_none() {
    let revised = |mut runs: Vec<Value>, first: usize| {
        runs[first..].iter_mut().for_each(|run| run["results"][0]["revision"] = json!(2));
        runs
    };
    for count in [9, 20] {
        let fixture =
            with_settings(revised(nights(count, step_at(8)), 8), "[[baseline]]\nrun = 'n000'");
        assert_eq!(checked(&fixture, "")["status"], "ok");
        fixture.run("site").success();
        assert!(changes(&fixture).is_empty());
        assert_says(
            &words(&fixture, "history/"),
            &["Since 2026-01-09, hipsight measures 1 result differently", "measured anew"],
        );
    }
    let regressed_before = revised(nights(24, |night| [10.0, 12.0, 5.0][night / 8]), 16);
    let fixture = ResultsFixture::with(regressed_before);
    assert_eq!(problems(&fixture, ""), ["regressed s/a node7 n008"]);
    assert_says(
        checked(&fixture, "")["summary"].as_str().unwrap(),
        &["Its method has changed since"],
    );
}

#[test]
fn a_budget_gates_from_the_first_run_over_it() {
    let budget = |budget| {
        with_settings(
            nights(9, |night| [11.0, 11.2][night / 6]),
            &format!("[budgets]\n's/*' = {budget}"),
        )
    };
    assert_eq!(problems(&budget(11.1), ""), ["over_budget s/a node7 n006"]);
    assert_eq!(checked(&budget(11.5), "")["status"], "ok");
}

#[test]
fn a_series_that_stopped_is_overdue() {
    let other = |last: usize| on_host("node8", night(last, [time("s/a", 10.0)]));
    let runs = |last| nights(10, |_| 10.0).into_iter().chain([other(last)]);
    assert_sound(runs(11));
    let fixture = built(runs(19));
    assert_eq!(problems(&fixture, ""), ["overdue - node7 -"]);
    assert_says(&words(&fixture, "index"), &["There has been no run on node7 for 10 days."]);
}

#[test]
fn an_accepted_problem_is_closed_but_no_later_one_is() {
    let entry = "ticket_link = 'https://t.example/{ticket}'\n[[accept]]\nmetric = 's/*'\n\
                 run = 'n008'\nreason = 'A known trade.'\nticket = 'GPU-7'";
    let fixture = with_settings(nights(16, step_at(8)), entry);
    let report = checked(&fixture, "");
    assert_eq!([&report["status"], &report["accepted"][0]["ticket"]], ["ok", "GPU-7"]);
    fixture.run("site").success().stderr("");
    assert_says(&words(&fixture, "index"), &["No problem is open", "A known trade."]);
    assert_says(&fixture.read("site/index.html"), &["https://t.example/GPU-7"]);

    for levels in [[10.0, 12.0, 12.0, 15.0], [10.0, 12.0, 10.0, 15.0]] {
        let worse = with_settings(nights(32, |night| levels[night / 8]), entry);
        assert_eq!(problems(&worse, ""), ["regressed s/a node7 n024"]);
    }
    fixture.write("results/new.json", night(16, [check("s/a", "failed")]).to_string());
    assert_eq!(problems(&fixture, ""), ["broken s/a node7 n016"]);
}

#[test]
fn an_acceptance_covers_only_its_host_and_kind_and_warns_when_it_covers_nothing() {
    let runs =
        Vec::from(["ash", "elm"].map(|host| on_host(host, night(0, [check("s/a", "failed")]))));
    let accepting =
        |entry| with_settings(runs.clone(), &format!("[[accept]]\nreason = 'r'\n{entry}"));
    assert_eq!(
        problems(&accepting("host = 'ash'\nkind = 'broken'"), ""),
        ["broken s/a elm elm-n000"]
    );
    let idle = accepting("metric = 's/a'\nkind = 'vanished'");
    idle.run("check").code(1).stderr(predicates::str::contains("`s/a` matches no problem"));
}

#[test]
fn a_case_that_keeps_failing_is_broken_on_its_good_nights_too() {
    let run =
        |index| night(index, [check("s/a", if [2, 4].contains(&index) { "failed" } else { "ok" })]);
    let fixture = built((0..6).map(run));
    assert_eq!(problems(&fixture, ""), ["broken s/a node7 n002"]);
    assert_says(&words(&fixture, "index"), &["failed in 2 of the last 6 runs"]);
    assert_sound((0..10).map(run));
}

#[test]
fn a_smoke_run_and_a_trial_of_a_local_build_mend_nothing() {
    let mut runs = nights(20, step_at(10));
    runs[19]["results"] = json!([time("s/a", 12.0), check("s/b", "failed")]);
    let good = night(20, [time("s/a", 10.0), check("s/b", "ok")]);
    for head in [json!({"run": {"mode": "smoke"}}), json!({"runtime": {"local_build": true}})] {
        let runs = runs.iter().cloned().chain([good.clone().and(head)]);
        assert_eq!(problems_of(runs), ["broken s/b node7 n019", "regressed s/a node7 n010"]);
    }
}

#[test]
fn lesser_runs_are_judged_once_there_are_three_and_do_not_make_up_for_full_ones() {
    let runs = |count| {
        let mut runs = nights(count, step_at(10));
        runs[10..].iter_mut().for_each(|run| run["run"] = json!({"filtered": true}));
        runs
    };
    assert_sound(runs(11));
    assert_eq!(problems_of(runs(13))[0], "regressed s/a node7 n010");
    let page = words(&built(runs(20)), "index");
    assert_says(&page, &["Last full run on 2026-01-10", "no full run on node7 for 10 days"]);
}

#[test]
fn a_gpu_that_a_later_run_did_not_find_or_found_smaller_is_missing() {
    let later = |device: Value, info: Value| {
        let run = with_run(night(3, [time("s/a", 10.0)]), info).and(json!({"device": device}));
        nights(3, |_| 10.0).into_iter().chain([run])
    };
    let smaller = json!({"name": "AMD Instinct MI300X", "arch": "gfx942", "compute_units": 152});
    assert_eq!(problems_of(later(smaller, json!({}))), ["missing - node7 -"]);
    assert_eq!(problems_of(later(Value::Null, json!({}))), ["missing - node7 -"]);
    assert_sound(later(Value::Null, json!({"filtered": true})));
    assert_sound(later(json!({"name": "Another model"}), json!({})));
}

#[test]
fn a_rate_of_zero_is_over_its_budget() {
    let run = night(0, [time("s/a", 0.0).and(json!({"unit": "GB/s", "better": "higher"}))]);
    assert_eq!(
        problems(&with_settings(vec![run], "[budgets]\n's/a' = 50"), ""),
        ["over_budget s/a node7 n000"]
    );
}
