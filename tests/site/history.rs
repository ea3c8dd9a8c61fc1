//! Steps, events and the overview's news.

use serde_json::{Value, json};

use crate::desk::{And, check, time};
use crate::reader::{assert_says, built, changes, night, nights, words};

#[test]
fn the_steps_at_one_run_are_one_event_with_what_changed_beside_them() {
    let run = |index| {
        let (factor, version) = if index < 12 { (1.0, "7.1") } else { (1.11, "7.2") };
        let results = [time("s/a", 10.0 * factor), time("s/b", 5.0 / factor), time("s/c", 1.0)];
        night(index, results).and(json!({"runtime": {"platform": "rocm", "version": version}}))
    };
    let desk = built((0..20).map(run));

    let changes = changes(&desk);
    let listed = Vec::from_iter(changes.iter().map(|change| [&change["metric"], &change["run"]]));
    assert_eq!(listed, [["s/a", "n012"], ["s/b", "n012"]]);
    assert!((changes[0]["change"].as_f64().unwrap() - 0.11).abs() < 1e-9);
    assert!(changes[0]["series"].as_str().unwrap().starts_with("node7, AMD Instinct MI300X"));

    let story = ["11% slower", "from 7.1 to 7.2"];
    assert_says(&words(&desk, "history/"), &story);
    assert_says(&words(&desk, "index"), &story);
    let feed = desk.read("site/feed.xml");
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
    let desk = built(nights(14, level));
    assert_says(&words(&desk, "index"), &["Nothing has regressed or broken lately."]);
    assert!(changes(&desk).is_empty());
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
    let desk = built([10.0, 15.0].into_iter().enumerate().map(run));
    assert_says(&words(&desk, "index"), &["It is another card of the same model."]);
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
