//! Histories whose right answer is plain to a person, and what each page says of them.

use predicates::str::contains;
use serde_json::{Value, json};

use crate::reader::{
    assert_says, assert_sound, built, changes, checked, night, on_host, problems, problems_of,
    words,
};
use crate::results_fixture::{And, ResultsFixture, time};

pub fn on_version(run: Value, minor: usize) -> Value {
    run.and(json!({"runtime": {"platform": "rocm", "version": format!("7.{minor}")}}))
}

fn nightly(levels: impl IntoIterator<Item = f64>) -> Vec<Value> {
    levels.into_iter().enumerate().map(|(at, level)| night(at, [time("s/a", level)])).collect()
}

/// The summary that `report` prints for `runs`, without the escapes of Markdown.
pub fn report(fixture: &ResultsFixture, runs: &[Value]) -> String {
    let ids = Vec::from_iter(runs.iter().map(|run| run["id"].as_str().unwrap())).join(" ");
    fixture.output(&format!("report {ids} -o report.html")).replace('\\', "")
}

/// Rounds that scatter by about 3%, and runs by about 2% more.
fn noisy(id: &str, value: f64, night: usize) -> Value {
    let wobble = |seed: usize| ((seed * 7919 % 101) as f64 - 50.0) / 50.0;
    let round = |round: usize| {
        [value * (1.0 + 0.03 * wobble(night * 13 + 5) + 0.05 * wobble(night * 7 + round))]
    };
    time(id, value).and(json!({"rounds": Vec::from_iter((0..7).map(round))}))
}

#[test]
fn a_partial_recovery_is_told_alike_everywhere() {
    for each in [5, 1] {
        let levels = [10.0, 20.0, 12.0].into_iter().flat_map(|level| vec![level; each]);
        let runs = Vec::from_iter(
            nightly(levels).into_iter().enumerate().map(|(at, run)| on_version(run, at / each)),
        );
        let fixture = built(runs.clone());
        let problem = &checked(&fixture, "")["problems"][0];
        assert_eq!(problem["run"], format!("n{each:03}"));
        assert!((problem["change"].as_f64().unwrap() - 0.2).abs() < 1e-9);
        let pages = ["index", "history/", "versions.html"].map(|page| words(&fixture, page));
        for text in
            pages.into_iter().chain([fixture.read("site/feed.xml"), report(&fixture, &runs)])
        {
            assert_says(&text, &["100% slower", "It partly recovered", "is still 20% slower"]);
            assert!(!text.contains("is fixed"), "{text}");
        }
    }
}

#[test]
fn what_is_left_of_a_doubling_stays_open_in_noise() {
    let level = |night: usize| [10.0, 20.0, 11.8][(night / 8).min(2)];
    for nights in [19, 24, 40] {
        let runs = (0..nights).map(|at| night(at, [noisy("s/a", level(at), at)]));
        assert_eq!(problems_of(runs), ["regressed s/a node7 n008"], "{nights} nights");
    }
}

#[test]
fn creep_is_open_with_its_whole_size() {
    let runs = nightly((0..12).map(|night| 10.0 * 1.16_f64.powf(f64::from(night) / 11.0)));
    let fixture = built(runs.clone());
    assert!((checked(&fixture, "")["problems"][0]["change"].as_f64().unwrap() - 0.16).abs() < 1e-6);
    assert_says(&words(&fixture, "index"), &["gradually became 16% slower"]);
    assert_says(&report(&fixture, &runs), &["is 16% slower", "grows gradually"]);
}

#[test]
fn a_slowdown_of_every_other_night_is_open_on_its_good_nights_too() {
    for (first, nights) in [(1, 20), (1, 21), (11, 20)] {
        let runs = nightly(
            (0..nights).map(|night| if night >= first && night % 2 == 1 { 20.0 } else { 10.0 }),
        );
        let fixture = ResultsFixture::with(runs);
        assert_eq!(problems(&fixture, ""), [format!("regressed s/a node7 n{first:03}")]);
        assert_says(
            checked(&fixture, "")["summary"].as_str().unwrap(),
            &["100% slower in 5 of the last 10 runs"],
        );
    }
}

#[test]
fn runs_of_one_round_show_a_step_right_after_the_first() {
    for first in [1, 2] {
        let run = |at: usize| {
            let value = if at < first { 10.0 } else { 30.0 } * (1.0 + (at * 7 % 5) as f64 / 100.0);
            night(at, [time("s/a", value).and(json!({"rounds": [[value]]}))])
        };
        assert_eq!(problems_of((0..30).map(run)), [format!("regressed s/a node7 n{first:03}")]);
    }
}

#[test]
fn a_history_goes_on_in_another_unit() {
    let run = |at: usize| {
        let [time_of, rate_of] = if at < 6 {
            [(10.0, "ms"), (90.0, "tok/s")]
        } else {
            [(0.05, "s"), (30.0, "tokens/s")]
        };
        let rate = time("s/b", rate_of.0).and(json!({"unit": rate_of.1, "better": "higher"}));
        night(at, [time("s/a", time_of.0).and(json!({"unit": time_of.1})), rate])
    };
    let fixture = built((0..9).map(run));
    assert_eq!(problems(&fixture, ""), ["regressed s/a node7 n006", "regressed s/b node7 n006"]);
    assert_says(&words(&fixture, "index"), &["400% slower on node7, from 10.0 ms to 50.0 ms"]);
    assert!(!words(&fixture, "history/").contains("differently"));
    fixture.run("diff n005 n006 --fail-on-regression").code(1);
}

#[test]
fn a_result_that_is_far_slower_by_a_new_method_passes_no_gate() {
    let mut runs = nightly([10.0, 10.0, 10.0, 50.0]);
    runs[3]["results"][0]["revision"] = json!(2);
    runs.iter_mut().for_each(|run| run["results"].as_array_mut().unwrap().push(time("s/b", 1.0)));
    let fixture = ResultsFixture::with(runs);
    assert_eq!(checked(&fixture, "")["status"], "cannot_judge");
    fixture
        .refuses("diff latest --fail-on-regression", "1 result could not be compared, such as s/a");
}

#[test]
fn quick_runs_are_judged_from_the_second_and_named_before() {
    let runs = |quick: usize| {
        let mut runs = nightly([vec![10.0; 10], vec![30.0; quick]].concat());
        runs[10..].iter_mut().for_each(|run| run["run"] = json!({"mode": "quick"}));
        runs
    };
    assert_eq!(problems_of(runs(2)), ["regressed s/a node7 n010"]);
    let summary = &checked(&ResultsFixture::with(runs(1)), "")["summary"];
    assert_says(summary.as_str().unwrap(), &["are not judged, since it is quick"]);
}

#[test]
fn a_figure_is_accepted_only_as_it_stood() {
    let settings = "[budgets]\n's/a' = 10\n[[accept]]\nkind = 'over_budget'\nmetric = 's/a'\nrun = 'n001'\nreason = 'r'";
    for (now, wanted) in [(11.1, &[][..]), (50.0, &["over_budget s/a node7 n000"])] {
        let mut runs = nightly([11.0, 11.0, now]);
        // Without a direction it cannot regress as well.
        runs.iter_mut().for_each(|run| run["results"][0]["better"] = Value::Null);
        let fixture = ResultsFixture::with(runs);
        fixture.write("hipsight.toml", settings);
        assert_eq!(problems(&fixture, ""), wanted);
    }
}

#[test]
fn a_p99_that_follows_its_median_is_the_same_problem() {
    let run = |at: usize| {
        let [median, tail] = [if at < 8 { 10.0 } else { 12.0 }, if at < 12 { 20.0 } else { 26.0 }];
        let round = [vec![median; 980], vec![tail; 20]].concat();
        night(at, [time("s/a", 1.0).and(json!({"rounds": [round, round, round]}))])
    };
    let fixture = ResultsFixture::with((0..20).map(run));
    assert_eq!(problems(&fixture, ""), ["regressed s/a node7 n008"]);
    fixture.write("hipsight.toml", "[[accept]]\nmetric = 's/a'\nrun = 'n008'\nreason = 'r'");
    assert_eq!(checked(&fixture, "")["status"], "ok");
}

#[test]
fn a_slower_control_is_a_reason_to_doubt_and_no_regression() {
    let run = |gpu: f64| {
        move |at: usize| {
            let factor = |after: f64| if at < 8 { 1.0 } else { after };
            night(at, [time("host/memcpy", 5.0 * factor(1.3)), time("s/a", 10.0 * factor(gpu))])
        }
    };
    let alone = checked(&ResultsFixture::with((0..12).map(run(1.0))), "");
    assert_eq!([&alone["status"], &alone["watched"][0]["metric"]], ["ok", "host/memcpy"]);
    let fixture = built((0..12).map(run(1.3)));
    assert_eq!(problems(&fixture, ""), ["regressed s/a node7 n008"]);
    assert_says(&words(&fixture, "index"), &["The host control moved too"]);
    assert_eq!(changes(&fixture).len(), 1);
}

#[test]
fn what_is_not_sure_is_watched_and_needs_less_where_a_fact_changed_or_another_host_agrees() {
    let runs = |uuid: &'static str| {
        (0..21).map(move |at| {
            let others = (0..40).map(|case| noisy(&format!("s/case{case}"), 5.0, at + case));
            let results = others.chain([time("s/a", if at < 20 { 10.0 } else { 10.32 })]);
            night(at, results)
                .and(json!({"environment": {"gpu.uuid": if at < 20 { "a" } else { uuid }}}))
        })
    };
    let fixture = built(runs("a"));
    let report = checked(&fixture, "");
    assert_eq!([&report["status"], &report["watched"][0]["metric"]], ["ok", "s/a"]);
    assert_says(&words(&fixture, "index"), &["Being watched", "S a looks 3.2% slower on node7"]);
    fixture.run("check").success().stdout(contains("S a looks 3.2% slower"));

    assert_eq!(problems_of(runs("b")), ["regressed s/a node7 n020"]);
    let hosts =
        ["ash", "elm"].into_iter().flat_map(|host| runs("a").map(move |run| on_host(host, run)));
    assert_eq!(problems_of(hosts), ["regressed s/a ash,elm ash-n020"]);
}

#[test]
fn one_slow_run_of_four_is_a_blip() {
    for slow in [1, 2] {
        let runs = nightly((0..4).map(|night| if night == slow { 15.0 } else { 10.0 }));
        assert_sound(runs.clone());
        assert_says(
            &report(&ResultsFixture::with(runs.clone()), &runs),
            &["50% slower", "It is a blip of 1 run"],
        );
    }
}

#[test]
fn a_report_names_every_step_or_counts_it_and_has_a_command_for_each() {
    let run = |at: usize| {
        let results = (1..=5).map(|case| {
            time(&format!("s/case{case}"), if at < case { 10.0 } else { 20.0 - case as f64 })
        });
        on_version(night(at, results), at)
    };
    let runs = Vec::from_iter((0..6).map(run));
    let fixture = ResultsFixture::with(runs.clone());
    let summary = report(&fixture, &runs);
    assert_says(&summary, &["slower at ROCm 7.4.", "One result is worse at 1 more run."]);
    assert_says(&fixture.read("report.html"), &["Results change at 2 more runs"]);
    for case in 1..=5 {
        let sides = format!(
            "In command {case}, OLD is the folder of ROCm 7.{}, and NEW that of ROCm 7.{case}.",
            case - 1
        );
        assert_says(&summary, &[&format!("--filter s/case{case}"), &sides]);
    }
}

fn variants(all: impl Iterator<Item = (Value, f64)>) -> Vec<Value> {
    let variant = |(index, (facts, value)): (usize, (Value, f64))| {
        let settings = facts.as_object().unwrap().iter();
        let name =
            settings.map(|(key, value)| format!("{}={}", &key[4..], value.as_str().unwrap()));
        let experiment =
            json!({"id": "e", "index": index, "variant": Vec::from_iter(name).join(", ")});
        let head =
            json!({"id": format!("v{index:02}"), "experiment": experiment, "environment": facts});
        night(0, [time("s/a", value)]).and(head)
    };
    all.enumerate().map(variant).collect()
}

#[test]
fn variants_without_an_order_are_each_held_against_the_first() {
    let flags = (0..64).map(|bits: usize| {
        let facts =
            (0..6).map(|flag| (format!("env.F{flag}"), json!((bits >> flag & 1).to_string())));
        (Value::Object(facts.collect()), if bits & 4 == 0 { 10.0 } else { 13.0 })
    });
    let summary = ResultsFixture::with(variants(flags)).output("report e -o report.html");
    assert_says(&summary, &["30% slower", "with F2=1 than with F2=0"]);
    assert!(
        !summary.contains("slower at")
            && !summary.contains("are worse")
            && !summary.contains("fixed"),
        "{summary}"
    );

    let third =
        (0..4).map(|at| (json!({"env.N": at.to_string()}), if at == 2 { 15.0 } else { 10.0 }));
    let fixture = ResultsFixture::with(variants(third));
    let summary = fixture.output("report e -o report.html");
    assert_says(&summary, &["50% slower", "with N=2 than with N=0", "| N=2 |"]);
    assert!(!summary.contains("fixed") && !summary.contains("first shows"), "{summary}");
}

#[test]
fn the_uploads_of_the_first_release_are_not_compared_with_later_ones() {
    let run = |(at, (tool, value)): (usize, (&str, f64))| {
        let copy = |name| time(name, value).and(json!({"params": {"bytes": 4096}}));
        night(at, [copy("pcie/h2d_single"), copy("pcie/d2h_single")])
            .and(json!({"source": {"kind": "measured", "tool": tool}}))
    };
    let runs =
        [("hipsight 0.1.0", 10.0), ("hipsight 0.2.0", 13.0)].into_iter().enumerate().map(run);
    let fixture = ResultsFixture::with(runs);
    assert_eq!(problems(&fixture, ""), ["regressed pcie/d2h_single[bytes=4096] node7 n001"]);
    let upload = &fixture.json("diff latest")["rows"][1];
    assert_says(upload["reason"].as_str().unwrap(), &["changed how this is measured"]);
}
