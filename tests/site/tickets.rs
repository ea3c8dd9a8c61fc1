//! A problem's id, and its report.

use serde_json::{Value, json};

use crate::reader::{assert_says, built, checked, files, night, of_gpu, on_host, upload, words};
use crate::results_fixture::{And, ResultsFixture, check, time};

/// Graph launch becomes `factor` times as slow with ROCm 7.2, on the eighth night.
fn upgraded(host: &str, nights: usize, factor: f64) -> Vec<Value> {
    let run = |index: usize| {
        let (version, level) = if index < 8 { ("7.1", 10.0) } else { ("7.2", 10.0 * factor) };
        let launch = time("graph/launch_call", level * (1.0 + (index * 7 % 5) as f64 / 1000.0));
        let facts = json!({
            "runtime": {"platform": "rocm", "version": version},
            "environment": {"lib.amdhip64.path": format!("/opt/rocm-{version}/lib/libamdhip64.so")},
        });
        let launch = launch.and(json!({"params": {"graph": "graph_3"}}));
        on_host(host, night(index, [launch]).and(facts))
    };
    (0..nights).map(run).collect()
}

fn first_id(fixture: &ResultsFixture) -> String {
    checked(fixture, "")["problems"][0]["id"].as_str().unwrap().into()
}

#[test]
fn an_id_outlasts_further_runs_further_hosts_and_a_further_step() {
    let id = first_id(&ResultsFixture::with(upgraded("ash", 11, 1.2)));
    let later = [upgraded("ash", 20, 1.2), upgraded("elm", 20, 1.5)].concat();
    assert_eq!(first_id(&ResultsFixture::with(later)), id);
    let broken = [check("s/a", "failed"), check("s/b", "failed")];
    let report = checked(&ResultsFixture::with([night(0, broken)]), "");
    assert_ne!(report["problems"][0]["id"], report["problems"][1]["id"]);
}

#[test]
fn the_page_of_a_problem_is_its_whole_ticket() {
    let runs = [upgraded("ash", 14, 1.2), upgraded("elm", 14, 1.1), upgraded("oak", 14, 1.0)];
    let fixture = ResultsFixture::with(runs.concat());
    fixture.write("hipsight.toml", "[[note]]\nrun = 'ash-n008'\ntext = 'A new executor.'");
    fixture.run("site --keep-pages 0").success();
    let id = first_id(&fixture);
    let path = format!("problems/{id}.html");
    assert_says(&fixture.read("site/index.html"), &[&path]);
    let phrases = [
        "Graph launch (graph_3) regressed on ash and elm",
        "8 runs before the change and 6 with it",
        "runs on oak, where this is not found",
        "10.0 µs 12.0 µs +20% 2026-01-09",
        "10.0 µs 11.0 µs +9.9% 2026-01-09",
        "runtime.version 7.1 7.2",
        "A new executor.",
        "Expect 10.0 µs for ROCm 7.1 and 12.0 µs for ROCm 7.2",
        "hipsight run --rocm /opt/rocm-7.1 --rocm /opt/rocm-7.2 --filter",
        "hipsight bisect /opt/rocm-7.1 BETWEEN /opt/rocm-7.2 --filter",
        "[[accept]]",
    ];
    assert_says(&words(&fixture, "problems/"), &phrases);

    let line = format!("report --problem {id} -o {id}.html --chart c.png --reproducer r.hip");
    assert_says(&fixture.output(&line), &["became 20% slower on ash", "hipsight bisect", &id]);
    assert_says(&fixture.read("r.hip"), &["hipGraphLaunch"]);
    assert_says(&fixture.read(&format!("{id}.html")), &["[[accept]]", "hipsight-bundle"]);
    let diff = fixture.json(&format!("diff site/{path} --results none"));
    assert_eq!([&diff["baseline"]["id"], &diff["candidate"]["id"]], ["ash-n007", "ash-n008"]);
}

#[test]
fn the_entry_in_a_report_accepts_its_problem_and_the_page_stays() {
    let fixture = built(upgraded("ash", 14, 1.2));
    let id = first_id(&fixture);
    let page = fixture.read(&format!("site/problems/{id}.html")).replace("&#34;", "\"");
    let entry = &page[page.find("[[accept]]").unwrap()..];
    fixture.write("hipsight.toml", &entry[..entry.find("</pre>").unwrap()]);
    assert_eq!(checked(&fixture, "")["accepted"][0]["id"], id);
    fixture.run("site").success();
    assert_says(&words(&fixture, "problems/"), &["Accepted: WHY IT MAY STAY"]);
    assert_says(&words(&fixture, "history/"), &["Accepted: WHY IT MAY STAY"]);
}

#[test]
fn the_diff_of_the_first_night_points_to_the_problem() {
    let fixture = built(upgraded("ash", 14, 1.2));
    let link = format!("../problems/{}.html", first_id(&fixture));
    assert_says(&fixture.read("site/diffs/ash-n008.html"), &[&link]);
    assert!(!fixture.read("site/diffs/ash-n009.html").contains(&link));
}

#[test]
fn a_redacted_report_names_no_host() {
    let runs =
        [upgraded("kestrel", 14, 1.2), upgraded("merlin", 14, 1.1), upgraded("osprey", 14, 1.0)];
    let renamed = runs
        .concat()
        .into_iter()
        .zip(0..)
        .map(|(run, id)| run.and(json!({"id": format!("r{id}")})));
    let fixture = ResultsFixture::with(renamed);
    let summary =
        fixture.output(&format!("report --problem {} -o r.html --redact", first_id(&fixture)));
    let all = summary + &fixture.read("r.html");
    assert_says(&all, &["20% slower"]);
    assert!(!["kestrel", "merlin", "osprey"].iter().any(|host| all.contains(host)));
}

#[test]
fn every_kind_of_problem_has_a_report() {
    let gpu = |index: usize| {
        let run = night(9, [upload(if index == 2 { 25.0 } else { 50.0 })]);
        of_gpu(index, run.and(json!({"environment": {"gpu.serial": format!("S-{index}")}})))
    };
    let mut runs = Vec::from_iter((0..6).map(gpu));
    runs.push(on_host("ash", night(8, [check("s/a", "ok"), check("s/b", "ok"), time("s/c", 1.0)])));
    runs.push(on_host("ash", night(9, [check("s/a", "failed"), time("s/c", 1.0)])));
    runs.push(on_host("elm", night(0, [check("s/d", "ok")])));
    let fixture = ResultsFixture::with(runs);
    fixture.write("hipsight.toml", "[budgets]\n's/c' = 0.5");
    fixture.run("site").success();
    for (kind, phrase) in [
        ("broken", "S a fails on ash"),
        ("vanished", "S b no longer runs on ash"),
        ("over_budget", "500 ns 1.00 µs +100%"),
        ("outlier", "Serial number S-2"),
        ("overdue", "To measure it again, run this on elm"),
    ] {
        assert_says(&words(&fixture, &format!("problems/{kind}")), &[phrase]);
    }
    let pages = files(&fixture.path("site/problems"));
    assert_eq!(pages.len(), checked(&fixture, "")["problems"].as_array().unwrap().len());
    fixture.refuses("report --problem regressed-0 -o r.html", "has no problem `regressed-0`");
    fixture.refuses("report latest --problem x -o r.html", "cannot be used with");
}

#[test]
fn the_command_that_check_prints_writes_the_report() {
    let fixture = ResultsFixture::with(upgraded("ash", 14, 1.2));
    std::fs::rename(fixture.path("results"), fixture.path("our runs")).unwrap();
    let printed = fixture.run("check --results 'our runs'").code(1).get_output().stdout.clone();
    let printed = String::from_utf8(printed).unwrap();
    let line =
        printed.lines().find_map(|line| line.strip_prefix("  For a ticket: hipsight ")).unwrap();
    assert_says(&fixture.output(line), &["became 20% slower on ash"]);
}

#[test]
fn the_commands_fit_what_changed() {
    let summary = |key: &str| {
        let run = |index: usize| {
            let (value, level) = if index < 8 { ("aaa", 10.0) } else { ("bbb", 13.0) };
            let head = json!({"environment": {key: value}, "run": {"program": ["./bench"]}});
            night(index, [time("program/step", level)]).and(head)
        };
        let fixture = ResultsFixture::with((0..12).map(run));
        fixture.output(&format!("report --problem {} -o r.html", first_id(&fixture)))
    };
    let by_commit =
        ["hipsight run --git aaa --git bbb", "hipsight bisect --git aaa..bbb -- ./bench"];
    assert_says(&summary("git.commit"), &by_commit);
    let by_kernel = summary("os.kernel");
    assert_says(&by_kernel, &["os.kernel from aaa to bbb", "To measure it again"]);
    assert!(!by_kernel.contains("OLD") && !by_kernel.contains("bisect"), "{by_kernel}");
}

#[test]
fn a_host_on_which_it_is_accepted_is_not_called_sound() {
    let fixture =
        ResultsFixture::with([upgraded("ash", 14, 1.2), upgraded("elm", 14, 1.2)].concat());
    fixture.write("hipsight.toml", "[[accept]]\nhost = 'elm'\nrun = 'elm-n008'\nreason = 'Known.'");
    let report = checked(&fixture, "");
    assert_ne!(report["problems"][0]["id"], report["accepted"][0]["id"]);
    let summary = fixture.output(&format!("report --problem {} -o r.html", first_id(&fixture)));
    assert!(summary.contains("slower on ash") && !summary.contains("not found"), "{summary}");
}
