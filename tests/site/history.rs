//! Steps, events and the overview's news.

use serde_json::{Value, json};

use crate::reader::{assert_says, built, changes, night, nights, words};
use crate::results_fixture::{And, check, time};

#[test]
fn the_steps_at_one_run_are_one_event_with_what_changed_beside_them() {
    let run = |index| {
        let (factor, version) = if index < 12 { (1.0, "7.1") } else { (1.11, "7.2") };
        let results = [time("s/a", 10.0 * factor), time("s/b", 5.0 / factor), time("s/c", 1.0)];
        night(index, results).and(json!({"runtime": {"platform": "rocm", "version": version}}))
    };
    let fixture = built((0..20).map(run));

    let changes = changes(&fixture);
    let listed = Vec::from_iter(changes.iter().map(|change| [&change["metric"], &change["run"]]));
    assert_eq!(listed, [["s/a", "n012"], ["s/b", "n012"]]);
    assert!((changes[0]["change"].as_f64().unwrap() - 0.11).abs() < 1e-9);
    assert!(changes[0]["series"].as_str().unwrap().starts_with("node7, AMD Instinct MI300X"));

    let story = ["11% slower", "from 7.1 to 7.2"];
    assert_says(&words(&fixture, "history/"), &story);
    assert_says(&words(&fixture, "index"), &story);
    let feed = fixture.read("site/feed.xml");
    assert_says(&feed, &story);
    let feed = roxmltree::Document::parse(&feed).unwrap();
    assert_eq!(feed.descendants().filter(|node| node.has_tag_name("entry")).count(), 1);
}

#[test]
fn only_full_measured_runs_outside_experiments_make_steps() {
    let steps_with = |head: Value| {
        let mut runs = nights(24, |night| if (10..16).contains(&night) { 20.0 } else { 10.0 });
        runs[10..16].iter_mut().for_each(|run| *run = run.take().and(head.clone()));
        changes(&built(runs)).len()
    };
    assert_eq!(steps_with(json!({})), 2);
    let others = [
        json!({"source": {"kind": "simulated"}}),
        json!({"source": {"kind": "imported"}}),
        json!({"experiment": {"id": "e", "index": 1, "variant": "slow"}}),
        json!({"run": {"mode": "quick"}}),
        json!({"run": {"partial": true}}),
        json!({"host": "node8"}),
    ];
    for head in others {
        assert_eq!(steps_with(head.clone()), 0, "{head}");
    }
}

#[test]
fn one_bad_night_is_news_only_while_it_is_the_latest() {
    let level = |night| if night == 12 { 15.0 } else { 10.0 };
    assert_says(&words(&built(nights(13, level)), "index"), &["slower", "in the latest run only"]);
    let fixture = built(nights(14, level));
    assert_says(&words(&fixture, "index"), &["Nothing has regressed or broken lately."]);
    assert!(changes(&fixture).is_empty());
}

#[test]
fn a_regression_is_news_on_each_morning_until_it_is_a_step() {
    let mornings =
        [(13, "in the latest run only"), (14, "in the latest 2 runs"), (15, "1 regressed")];
    for (count, tag) in mornings {
        let page =
            words(&built(nights(count, |night| if night < 12 { 10.0 } else { 15.0 })), "index");
        assert_says(&page, &["slower on node7", tag]);
        assert_eq!(page.matches("1 regressed").count(), 1);
    }
}

#[test]
fn a_history_too_short_for_steps_still_tells_of_a_lasting_change() {
    let page = words(&built(nights(5, |night| if night < 1 { 10.0 } else { 15.0 })), "index");
    assert_says(&page, &["slower on node7", "in the latest 4 runs"]);
}

#[test]
fn a_swapped_card_is_called_that() {
    let run = |(index, value)| {
        night(index, [time("s/a", value)])
            .and(json!({"environment": {"gpu.uuid": index.to_string()}}))
    };
    let fixture = built([10.0, 15.0].into_iter().enumerate().map(run));
    assert_says(&words(&fixture, "index"), &["It is another card of the same model."]);
}

#[test]
fn what_broke_comes_before_what_regressed_and_what_recovered() {
    let series = |host: &'static str, before: Value, after: Value| {
        [before, after].into_iter().enumerate().map(move |(index, result)| {
            night(index, [result]).and(json!({"id": format!("{host}{index}"), "host": host}))
        })
    };
    let recovered = series("a", check("s/mended", "failed"), check("s/mended", "ok"));
    let regressed = series("b", time("s/slowed", 1.0), time("s/slowed", 2.0));
    let broke = series("c", check("s/stopped", "ok"), check("s/stopped", "failed"));
    let page = words(&built(recovered.chain(regressed).chain(broke)), "index");
    let places = ["stopped broke", "slowed became", "mended works again"]
        .map(|news| page.find(news).unwrap());
    assert!(places.is_sorted(), "{page}");
}

#[test]
fn a_series_is_flagged_when_it_is_overdue_or_newly_skips() {
    let mut runs = nights(10, |_| 10.0);
    assert!(!words(&built(runs.clone()), "index").contains("overdue"));
    runs.extend([(18, "ok"), (19, "skipped")].map(|(index, status)| {
        night(index, [check("s/peer", status), check("s/never", "skipped")])
            .and(json!({"host": "node8"}))
    }));
    assert_says(
        &words(&built(runs), "index"),
        &["overdue: 10 days without a run", "1 newly skipped"],
    );
}

#[test]
fn a_problem_that_is_over_is_not_the_headline() {
    let slow_spell = nights(20, |night| if (11..15).contains(&night) { 13.0 } else { 10.0 });
    let status = |index| if index == 4 { "failed" } else { "ok" };
    let one_failure = (0..8).map(|index| night(index, [check("s/a", status(index))])).collect();
    for runs in [slow_spell, one_failure] {
        let page = words(&built(runs), "index");
        assert_says(&page, &["All that regressed or broke lately has since recovered."]);
    }
    let half_mended = nights(20, |night| [10.0, 10.0, 16.0, 13.0][night / 5]);
    assert_says(&words(&built(half_mended), "index"), &["became 60% slower on node7"]);
}

#[test]
fn a_lasting_change_that_can_be_no_step_stays_news() {
    let early = nights(9, |night| if night < 2 { 10.0 } else { 15.0 });
    assert_says(&words(&built(early), "index"), &["slower on node7", "in the latest 7 runs"]);

    let tailed = |is_slow: &dyn Fn(usize) -> bool| {
        let run = |index| {
            let tail = if is_slow(index) { 60.0 } else { 20.0 };
            let round = [vec![10.0; 980], vec![tail; 20]].concat();
            night(index, [time("s/a", 10.0).and(json!({"rounds": [round, round, round]}))])
        };
        words(&built((0..14).map(run)), "index")
    };
    assert_says(&tailed(&|night| night >= 9), &["at p99 became 200% slower", "latest 5 runs"]);
    assert_says(&tailed(&|night| night != 8), &["Nothing has regressed or broken lately."]);
}

#[test]
fn quick_nightlies_after_one_full_run_still_make_news() {
    let mut runs = nights(20, |night| if night < 18 { 10.0 } else { 20.0 });
    runs[1..].iter_mut().for_each(|run| run["run"] = json!({"mode": "quick"}));
    assert_says(&words(&built(runs), "index"), &["slower on node7", "in the latest 2 runs"]);
}

#[test]
fn a_skip_or_a_lost_suite_is_still_flagged_days_later() {
    let run = |index| match index {
        ..3 => night(index, [check("s/peer", "ok"), check("lost/a", "ok")]),
        _ => night(index, [check("s/peer", "skipped")]),
    };
    assert_says(&words(&built((0..6).map(run)), "index"), &["2 newly skipped", "did not run"]);
}

#[test]
fn a_figure_without_a_direction_never_regresses() {
    let mut runs = nights(12, |night| if night < 6 { 10.0 } else { 20.0 });
    runs.iter_mut().for_each(|run| run["results"][0]["better"] = Value::Null);
    assert_says(&words(&built(runs), "index"), &["Nothing has regressed or broken lately."]);
}
