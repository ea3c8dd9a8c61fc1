//! `hipsight.toml`.

use predicates::str::contains;
use serde_json::json;

use crate::reader::{assert_says, changes, checked, nights, on_host, words};
use crate::results_fixture::{And, ResultsFixture};

fn with_settings(settings: impl AsRef<[u8]>, level: impl Fn(usize) -> f64) -> ResultsFixture {
    let fixture = ResultsFixture::with(nights(20, level));
    fixture.write("hipsight.toml", settings);
    fixture
}

fn step(night: usize) -> f64 {
    if night < 14 { 10.0 } else { 11.0 }
}

#[test]
fn a_note_and_its_ticket_go_with_the_event() {
    let settings = "ticket_link = 'https://t.example/{ticket}'\n\
                    [[note]]\nrun = 'n014'\ntext = 'A new executor.'\nticket = 'GPU-12'";
    let fixture = with_settings(settings, step);
    fixture.run("site").success().stderr("");
    assert_says(
        &fixture.read("site/index.html"),
        &["A new executor.", "href=\"https://t.example/GPU-12\""],
    );
    assert_says(&fixture.read("site/feed.xml"), &["A new executor. GPU-12"]);
}

#[test]
fn the_smallest_change_holds_for_steps_too() {
    let fixture = with_settings("smallest_change = '15%'", step);
    fixture.run("site").success();
    assert!(changes(&fixture).is_empty());
}

#[test]
fn a_pinned_baseline_shows_creep_that_no_diff_does() {
    let fixture = with_settings("[[baseline]]\nrun = 'n000'", |night| 10.0 + night as f64 * 0.04);
    fixture.run("site").success();
    assert!(!words(&fixture, "diffs/n019").contains("slower"));
    assert_says(&words(&fixture, "index"), &["slower on node7", "Against the pinned baseline"]);
    assert_says(&words(&fixture, "pinned/"), &["7.9% slower"]);
}

#[test]
fn a_budget_flags_the_series_that_is_over_it() {
    for (budget, is_over) in [(10.5, true), (11.5, false)] {
        let fixture = with_settings(format!("[budgets]\n's/*' = {budget}"), step);
        fixture.run("site").success();
        assert_eq!(words(&fixture, "index").contains("1 over budget"), is_over);
    }
}

#[test]
fn an_excluded_run_keeps_its_page_and_is_no_baseline() {
    let level = |night| if night == 18 { 30.0 } else { 10.0 };
    let fixture =
        with_settings("[[exclude]]\nrun = 'n018'\nreason = 'A build shared the node.'", level);
    fixture.run("site").success();
    assert_says(&words(&fixture, "runs/n018"), &["A build shared the node."]);
    assert_says(&words(&fixture, "diffs/n019"), &["No result is found to be better or worse"]);
}

#[test]
fn a_setting_that_names_nothing_gets_a_warning() {
    let fixture = with_settings("[budgets]\n's/typo' = 1\n[[baseline]]\nrun = 'n01'", step);
    fixture.run("site").success().stderr(contains("`n01`")).stderr(contains("`s/typo`"));
}

#[test]
fn every_setting_shows_on_the_pages_that_it_concerns() {
    let versioned = nights(20, step).into_iter().enumerate().map(|(night, run)| {
        run.and(json!({"runtime": {"version": if night < 14 { "7.1" } else { "7.2" }}}))
    });
    let fixture = ResultsFixture::with(versioned);
    let settings = "[budgets]\n's/a' = 12\n[[note]]\nrun = 'n003'\ntext = 'New fans.'\n\
                    [[exclude]]\nrun = 'n005'\nreason = 'A build ran.'\n\
                    [[accept]]\nmetric = 's/a'\nrun = 'n014'\nreason = 'It saves memory.'";
    fixture.write("hipsight.toml", settings);
    fixture.run("site").success().stderr("");
    for page in ["history/", "versions.html", "versions/"] {
        assert_says(&words(&fixture, page), &["New fans.", "A build ran.", "It saves memory."]);
    }
    for page in ["history/", "runs/n019"] {
        assert_says(&words(&fixture, page), &["1 budget met", "11.0 µs 12.0 µs met"]);
    }
    assert_says(&words(&fixture, "index"), &["1 budget met 1 problem accepted 1 run excluded"]);
}

#[test]
fn the_start_of_an_id_names_the_run_of_every_host() {
    let of_host = |host: &'static str| {
        nights(20, step).into_iter().map(move |run| {
            let id = format!("{}-{host}", run["id"].as_str().unwrap());
            on_host(host, run).and(json!({"id": id}))
        })
    };
    let fixture = ResultsFixture::with(of_host("ash").chain(of_host("elm")));
    let settings = "[[baseline]]\nrun = 'n001'\n[[note]]\nrun = 'n003'\ntext = 'New fans.'\n\
                    [[exclude]]\nrun = 'n005'\nreason = 'A build ran.'\n\
                    [[accept]]\nmetric = 's/a'\nrun = 'n014'\nreason = 'Known.'";
    fixture.write("hipsight.toml", settings);
    fixture.run("site").success().stderr("");
    for host in ["ash", "elm"] {
        assert_says(
            &words(&fixture, &format!("history/{host}")),
            &["New fans.", "A build ran.", "pinned"],
        );
    }
    assert_eq!(checked(&fixture, "")["accepted"][0]["hosts"], json!(["ash", "elm"]));

    // A start that fits every run accepts only what had begun by the first.
    fixture.write("hipsight.toml", "[[accept]]\nmetric = 's/a'\nrun = 'n'\nreason = 'Known.'");
    assert_eq!(checked(&fixture, "")["status"], "problems");
}

#[test]
fn the_file_is_read_as_editors_save_it() {
    let text = "# Ours\r\n\r\n\ttitle = \"Équipe <GPU>\"\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), marked.into_bytes(), utf16] {
        let fixture = with_settings(bytes, step);
        fixture.run("site").success();
        assert_says(&fixture.read("site/index.html"), &["Équipe &#60;GPU&#62;"]);
    }
}

#[test]
fn a_file_that_could_be_misread_is_refused_by_name() {
    let refusals: [(&[u8], &str); 5] = [
        (b"[[accept]]\nmetric = '*'\nreason = 'known'", "needs a `run`"),
        (b"[[accept]]\nreason = 'known'", "needs a `metric` or a `host`"),
        (b"smallest_change = 2", "2.5%"),
        (b"smallest_change = '2,5%'", "2.5%"),
        (b"Title = 'x'", "unknown field `Title`"),
    ];
    for (settings, cause) in refusals {
        let fixture = with_settings(settings, step);
        fixture.refuses("site", "hipsight.toml");
        fixture.refuses("site", cause);
    }
}
