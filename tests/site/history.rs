//! Steps, events and charts.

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
    assert_says(&words(&fixture, "index"), &["No problem is open"]);
    assert!(changes(&fixture).is_empty());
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
    let places = ["stopped fails", "slowed became", "mended works again"]
        .map(|news| page.find(news).unwrap());
    assert!(places.is_sorted(), "{page}");
}

#[test]
fn a_problem_that_is_over_is_not_the_headline() {
    let slow_spell = nights(20, |night| if (11..15).contains(&night) { 13.0 } else { 10.0 });
    let status = |index| if index == 4 { "failed" } else { "ok" };
    let one_failure = (0..8).map(|index| night(index, [check("s/a", status(index))])).collect();
    for runs in [slow_spell, one_failure] {
        let page = words(&built(runs), "index");
        assert_says(&page, &["No problem is open", "since recovered"]);
    }
    let half_mended = nights(20, |night| [10.0, 10.0, 16.0, 13.0][night / 5]);
    assert_says(
        &words(&built(half_mended), "index"),
        &["became 60% slower on node7", "is still 30% slower"],
    );
}

#[test]
fn quick_nightlies_after_one_full_run_still_make_news() {
    let mut runs = nights(20, |night| if night < 18 { 10.0 } else { 20.0 });
    runs[1..].iter_mut().for_each(|run| run["run"] = json!({"mode": "quick"}));
    assert_says(&words(&built(runs), "index"), &["slower on node7", "in the latest 2 runs"]);
}

#[test]
fn a_figure_without_a_direction_never_regresses() {
    let mut runs = nights(12, |night| if night < 6 { 10.0 } else { 20.0 });
    runs.iter_mut().for_each(|run| run["results"][0]["better"] = Value::Null);
    assert_says(&words(&built(runs), "index"), &["No problem is open"]);
}

#[test]
fn a_chart_marks_new_versions_and_failed_runs_and_the_overview_has_a_sparkline() {
    let mut runs = nights(10, |_| 10.0);
    runs[3]["results"] = json!([check("s/a", "failed")]);
    runs[6..].iter_mut().for_each(|run| run["runtime"]["version"] = json!("7.2"));
    let fixture = built(runs);
    assert_says(&words(&fixture, "history/"), &[" 7.2 ", "new version failed"]);
    assert_says(&fixture.read("site/index.html"), &["The last 9 runs"]);
}

#[test]
fn what_changed_while_a_result_was_absent_is_named_as_another_cause() {
    let run = |index: usize| {
        let facts = json!({"os.kernel": if index < 8 { "6.8" } else { "6.9" }, "meta.commit": (index / 9).to_string()});
        let result = match index {
            ..8 => time("s/a", 10.0),
            8 => check("s/a", "skipped"),
            _ => time("s/a", 12.0),
        };
        night(index, [result]).and(json!({"environment": facts}))
    };
    let causes = [
        "Changed with it: meta.commit from 0 to 1.",
        "on 2026-01-09, with os.kernel from 6.8 to 6.9.",
    ];
    assert_says(&words(&built((0..16).map(run)), "index"), &causes);
}
