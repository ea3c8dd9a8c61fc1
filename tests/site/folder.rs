//! What a build does to its folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::reader::{assert_current, assert_says, built, changes, files, night, nights, words};
use crate::results_fixture::{And, ResultsFixture, time};

fn start_build(fixture: &ResultsFixture) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hipsight"));
    command.arg("site").current_dir(fixture.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().unwrap()
}

#[test]
fn the_same_bundles_give_the_same_bytes_wherever_they_lie() {
    let runs = nights(12, |night| if night < 6 { 10.0 } else { 12.0 });
    let elsewhere = ResultsFixture::with([]);
    for (index, run) in runs.iter().rev().enumerate() {
        elsewhere.write(&format!("other/{index}/run.json"), run.to_string());
    }
    elsewhere.run("site --results other").success();
    assert!(files(&built(runs).path("site")) == files(&elsewhere.path("site")));
}

#[test]
fn a_build_from_the_cache_equals_a_first_one_after_every_kind_of_change() {
    let fixture = built(nights(40, |night| if night < 20 { 10.0 } else { 12.0 }));
    assert!(fixture.path("site/.hipsight/cache").exists());
    let store = |index, value| {
        fixture.write(
            &format!("results/n{index:03}.json"),
            night(index, [time("s/a", value)]).to_string(),
        );
    };
    let edits: [(&dyn Fn(), &str); 8] = [
        (&|| store(40, 15.0), ""),
        (&|| store(7, 99.0), ""),
        (&|| fs::remove_file(fixture.path("results/n010.json")).unwrap(), ""),
        (&|| fixture.write("hipsight.toml", "[[exclude]]\nrun = 'n020'\nreason = 'busy'"), ""),
        (&|| fs::remove_file(fixture.path("site/runs/n003.csv")).unwrap(), ""),
        (&|| fixture.write("site/.hipsight/cache", "damaged"), ""),
        (&|| (), "--keep-pages 3"),
        (&|| store(41, 15.0), "--keep-pages 3"),
    ];
    for (edit, flags) in edits {
        edit();
        fixture.run(&format!("site {flags}")).success();
        assert_current(&fixture, flags);
    }
}

#[test]
fn adding_a_run_leaves_the_pages_of_old_runs_untouched() {
    let fixture = built(nights(40, |_| 10.0));
    let page = fixture.path("site/runs/n005.html");
    fs::File::open(&page).unwrap().set_modified(UNIX_EPOCH).unwrap();
    fixture.write("results/new.json", night(40, [time("s/a", 10.0)]).to_string());
    fixture.run("site").success();
    assert_eq!(page.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
    assert!(fixture.path("site/diffs/n040.html").exists());
}

#[test]
fn stale_pages_go_and_the_files_of_others_stay() {
    let fixture = built(nights(3, |_| 10.0));
    for name in ["site/CNAME", "site/runs/mine.html", "site/diffs/mine.html"] {
        fixture.write(name, "mine");
    }
    fs::remove_file(fixture.path("results/n002.json")).unwrap();
    fixture.run("site").success();
    let files = files(&fixture.path("site"));
    assert!(!files.keys().any(|name| name.contains("n002")));
    assert_eq!(files.values().filter(|text| *text == "mine").count(), 3);
}

#[test]
fn a_file_of_another_is_never_overwritten() {
    let fixture = ResultsFixture::with(nights(1, |_| 10.0));
    fixture.write("site/index.html", "mine");
    for _ in 0..2 {
        fixture.refuses("site", "index.html was not written by hipsight");
    }
    assert_eq!(fixture.read("site/index.html"), "mine");
}

#[test]
fn a_site_inside_the_results_is_not_read_as_runs() {
    let fixture = ResultsFixture::with(nights(2, |_| 10.0));
    for _ in 0..2 {
        fixture
            .run("site --out results/site")
            .stdout("results/site/index.html: 2 runs\n")
            .stderr("");
    }
}

#[test]
fn kept_pages_are_the_newest_and_history_keeps_every_run() {
    let fixture = ResultsFixture::with(nights(20, |night| if night < 8 { 10.0 } else { 12.0 }));
    fixture.run("site --keep-pages 2").success();
    let mut pages = files(&fixture.path("site"));
    pages.retain(|name, _| name.contains("/n0") && name.ends_with(".html"));
    let wanted = ["diffs/n018.html", "diffs/n019.html", "runs/n018.html", "runs/n019.html"];
    assert_eq!(Vec::from_iter(pages.keys()), wanted);
    assert_says(&words(&fixture, "history/"), &["20 runs"]);
    assert_eq!(changes(&fixture)[0]["run"], "n008");
}

/// A folder in the place of a file stops a build just there, with its list of files announced and
/// only some of them written. A killed build also leaves a part of a file in the staging folder.
#[test]
fn a_build_that_stopped_half_way_is_mended_by_the_next() {
    let fixture = built(nights(34, |_| 10.0));
    for (index, blocked) in ["index.html", "runs/n017.html", "diffs/n033.html"].iter().enumerate() {
        let added = format!("results/n{:03}.json", 40 + index);
        fixture.write(&added, night(40 + index, [time("s/a", 10.0)]).to_string());
        let blocked = fixture.path(&format!("site/{blocked}"));
        fs::remove_file(&blocked).unwrap();
        fs::create_dir(&blocked).unwrap();
        fixture.refuses("site", "cannot write");
        assert_says(
            &fixture.read("site/.hipsight/files"),
            &[&format!("runs/n{:03}.html", 40 + index)],
        );

        fs::remove_dir(&blocked).unwrap();
        fixture.write("site/.hipsight/staging/file-1", "<!doctype ht");
        // What the stopped build wrote for this run must go too.
        fixture.write(&format!("site/runs/n{:03}.html", 40 + index), "written just before");
        fs::remove_file(fixture.path(&added)).unwrap();
        fixture.run("site").success();
        assert_current(&fixture, "");
    }
}

#[test]
fn twenty_builds_at_once_lose_no_run() {
    let fixture = ResultsFixture::with([]);
    let add_and_build = |run: serde_json::Value| {
        fixture.write("results/.new", run.to_string());
        let name = format!("results/{}.json", run["id"].as_str().unwrap());
        fs::rename(fixture.path("results/.new"), fixture.path(&name)).unwrap();
        start_build(&fixture)
    };
    let builds: Vec<Child> = nights(20, |_| 10.0).into_iter().map(add_and_build).collect();
    for mut build in builds {
        assert!(build.wait().unwrap().success());
    }
    assert_says(&words(&fixture, "index"), &["20 runs"]);
    assert_current(&fixture, "");
}

#[test]
fn most_of_a_site_is_dropped_only_when_a_flag_asks_for_it() {
    let fixture = built(nights(3, |_| 10.0));
    fs::create_dir(fixture.path("empty")).unwrap();
    fixture.write("other/n000.json", fixture.read("results/n000.json"));
    let before = files(&fixture.path("site"));
    fixture.refuses("site --results resluts", "resluts is not a folder");
    fixture.refuses("site --results empty", "lacks 3 of the 3 runs");
    for results in ["site", "site --allow-shrink"] {
        fixture.refuses(&format!("site --results {results}"), "no run but the site's own copies");
    }
    fixture.refuses("site --results other", "lacks 2 of the 3 runs");
    fixture.refuses("site --results site/runs --allow-shrink", "the site's own copies");
    let run = "run --smoke --filter 'host/memcpy*' --results resluts";
    fixture.run(run).stderr(predicates::str::contains("the site is left as it is"));
    assert!(files(&fixture.path("site")) == before);

    fixture.run("site --results other --allow-shrink").success();
    assert!(!fixture.path("site/runs/n001.html").exists());
}

#[test]
fn a_large_bundle_is_shared_with_the_site_and_no_build_harms_it() {
    let large = |run: serde_json::Value| run.and(json!({"padding": "x".repeat(200_000)}));
    let fixture = built(nights(2, |_| 10.0).into_iter().map(large));
    let stored = files(&fixture.path("results"));
    let inode = |name| fs::metadata(fixture.path(name)).unwrap().ino();
    assert_eq!(inode("site/runs/n000.json"), inode("results/n000.json"));
    for flags in ["", "--keep-pages 1", ""] {
        fixture.run(&format!("site {flags}")).success();
        assert_current(&fixture, flags);
    }
    assert!(files(&fixture.path("results")) == stored);
}
