//! `bisect`.

use std::process::Command;
use std::time::{Duration, Instant};

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::fixture::{Run, RunFixture, double, wait_until};

const COPY: &str = "pcie/h2d_async[bytes=4096]";
const SLOW: &str = "DOUBLE_COPY_NS=1100";
const SOUND: &str = "DOUBLE_COPY_NS=1000";

/// Makes the installs `b1`, `b2` and so on: the double with one setting built in, or for `""` a
/// library that does not load. Returns their names.
pub fn builds(fixture: &RunFixture, settings: &[&str]) -> String {
    fixture.write("build.c", "int putenv(char*); __attribute__((constructor)) static void set(void) { putenv(SETTING); }");
    let build = |(index, setting): (usize, &&str)| {
        let library = format!("b{}/lib/libamdhip64.so.7", index + 1);
        fixture.write(&library, "");
        if !setting.is_empty() {
            Command::new("cc")
                .current_dir(fixture.path(""))
                .args(["-shared", "-fPIC", "build.c", "-o", &library, "-Wl,--no-as-needed"])
                .args([format!("-DSETTING={setting:?}"), double() + "/lib/libamdhip64.so.7"])
                .assert()
                .success();
        }
        format!("b{}", index + 1)
    };
    settings.iter().enumerate().map(build).collect::<Vec<_>>().join(" ")
}

fn bisect(fixture: &RunFixture, arguments: &str) -> Assert {
    fixture.run(&format!("bisect --no-site --format json {arguments}"))
}

fn answer(ended: &Assert) -> Value {
    serde_json::from_slice(&ended.get_output().stdout).unwrap()
}

fn contract(answer: &Value) -> Value {
    json!([answer["last_good"], answer["first_bad"], answer["skipped"]])
}

#[test]
fn the_first_slow_build_is_named_and_its_pair_makes_a_report() {
    let fixture = RunFixture::new();
    let builds = builds(&fixture, &[SOUND, SOUND, "", SOUND, SLOW, SLOW, SLOW]);
    let steady = "graph/device_time[graph=graph_5]";
    let ended = bisect(&fixture, &format!("{builds} --smoke --filter {COPY} --filter {steady}"));
    let answer = answer(&ended);
    ended.success().stderr(contains("b4 (4 of 7) is good").and(contains("Step 4: confirming")));
    assert_eq!(contract(&answer), json!(["b4", "b5", []]));

    let ids = [0, 1].map(|side| answer["runs"][side].as_str().unwrap());
    let last = fixture.bundles().into_iter().find(|run| run.id() == ids[1]).unwrap();
    assert_eq!(Vec::from_iter(last.results.keys()), [COPY], "only what differs is measured");
    let place = "A bisection of 7 builds led to these two, at places 4 and 5 of its list.";
    let summary = fixture.run(&format!("report {} {} -o report.html", ids[0], ids[1])).success();
    summary.stdout(contains(place).and(contains("could not be judged").not()));
    assert!(fixture.read("report.html").contains(place));
    assert!(fixture.read("report.html").contains("b5/lib/libamdhip64.so.7"));

    let words = last.json["run"]["command"].as_array().unwrap()[1..].iter().flat_map(Value::as_str);
    let again = fixture.run(&format!("{} --no-site", shlex::try_join(words).unwrap()));
    again.success().stdout(contains("regressed"));
}

#[test]
fn a_build_that_does_not_run_is_skipped_and_named_where_it_could_be_the_one() {
    let fixture = RunFixture::new();
    let builds = builds(&fixture, &["", SOUND, "DOUBLE_CRASH=hipMemcpyHtoDAsync", "", SLOW, SLOW]);
    let libraries = builds.replace(' ', "/lib/libamdhip64.so.7 ");
    let ended = bisect(&fixture, &format!("{libraries} --smoke --filter {COPY}")).success();
    let answer = answer(&ended).to_string().replace("/lib/libamdhip64.so.7", "");
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert_eq!(contract(&answer), json!(["b2", "b5", ["b1", "b3", "b4"]]));
    assert_eq!(answer["also_possible"], json!(["b3", "b4"]));
    let summary = fixture.run("report latest -o report.html").success();
    summary
        .stdout(contains("places 2 and 5 of its list. 2 builds between them could not be judged"));
}

#[test]
fn a_broken_check_is_told_from_a_build_that_fails_in_another_way() {
    let fixture = RunFixture::new();
    let wrong = "DOUBLE_FAULT=corrupt_upload";
    let builds = builds(
        &fixture,
        &[SOUND, SOUND, "DOUBLE_FAIL=hipStreamCreateWithFlags", SOUND, wrong, wrong],
    );
    let ended = bisect(&fixture, &format!("{builds} --smoke --filter {COPY}"));
    assert_eq!(contract(&answer(&ended.success())), json!(["b4", "b5", ["b3"]]));
}

#[test]
fn builds_that_are_alike_or_get_better_have_no_culprit() {
    for costs in ["1000,1000,1000", "1100,1000,1000"] {
        let flags = format!("--rocm '{}' --smoke --filter {COPY}", double());
        let ended = bisect(&RunFixture::new(), &format!("{flags} --vary DOUBLE_COPY_NS={costs}"));
        assert_eq!(contract(&answer(&ended.code(2))), json!([null, null, []]));
    }
}

#[test]
fn a_command_is_bisected_for_a_slowdown_or_a_failure() {
    let fixture = RunFixture::new();
    let bench = fixture.script("bench", r#"[ $COST = crash ] && exit 1; echo "took $COST""#);
    let flags = format!(r"--metric 'step:ms:lower=took (\d+)' --filter '*step*' -- {bench}");
    let ended = fixture.run(&format!("bisect --vary COST=50,50,crash,50,55,55 {flags}")).success();
    let culprit = contains("The first bad build is COST=55 (5 of 6)");
    ended.stdout(culprit.and(contains("Skipped COST=crash: ")).and(contains("hipsight report ")));
    assert!(fixture.path("site/index.html").exists());

    let ended = bisect(&fixture, &format!("--vary COST=50,50,crash,crash {flags}")).success();
    assert_eq!(answer(&ended)["first_bad_position"], 3);
}

#[test]
fn an_interrupted_bisection_goes_on_where_it_was() {
    let fixture = RunFixture::new();
    let body = r#"echo $BUILD >>starts; [ $BUILD = 4 -a ! -e hung ] && touch hung && sleep 600
        echo "took $((BUILD < 5 ? 50 : 60))""#;
    let line = format!(
        r"bisect --no-site --vary BUILD=1,2,3,4,5,6 --metric 'step:ms:lower=took (\d+)' --filter '*step*' -- {}",
        fixture.script("bench", body)
    );
    let mut first = fixture.start(&line, "log");
    wait_until(|| fixture.path("hung").exists());
    kill_process(Pid::from_child(&first), Signal::INT).unwrap();
    assert_eq!(first.wait().unwrap().code(), Some(130));

    fixture.write("starts", "");
    let culprit = || contains("The first bad build is BUILD=5");
    fixture.run(&line).success().stderr(contains("Going on after 2 steps")).stdout(culprit());
    assert!(!fixture.read("starts").contains(['3', '6']));
    fixture.run(&line).success().stderr(contains("Going on").not()).stdout(culprit());
}

#[test]
fn a_list_that_cannot_be_meant_is_refused() {
    let fixture = RunFixture::new();
    bisect(&fixture, ".").code(2).stderr(contains("at least two builds"));
    bisect(&fixture, ". missing").code(2).stderr(contains("cannot find the build missing"));
    bisect(&fixture, ". . --vary A=1,2").code(2).stderr(contains("either as BUILDs or"));
    bisect(&fixture, ". . --rounds 2").code(2).stderr(contains("at least 3 rounds"));
    bisect(&fixture, ". . --filter nothing").code(2).stderr(contains("no case matches"));
}

fn bisect_script(body: &str) -> Assert {
    bisect_script_in(&RunFixture::new(), body)
}

/// Bisects a script over `V=1` to `V=6`. It prints its figure as `t=N`.
fn bisect_script_in(fixture: &RunFixture, body: &str) -> Assert {
    let flags = r"--vary V=1,2,3,4,5,6 --metric 't:ms:lower=t=(\d+)' --filter 'program/t*'";
    bisect(fixture, &format!("{flags} -- {}", fixture.script("bench", body)))
}

#[test]
fn a_command_is_skipped_where_it_asks_for_that_or_fails_in_another_way() {
    let ended =
        bisect_script("case $V in 2) exit 127;; 3|6) exit 125;; 5) exit 1;; esac; echo t=1");
    let answer = answer(&ended.success());
    assert_eq!(contract(&answer), json!(["V=4", "V=5", ["V=2", "V=3", "V=6"]]));
    assert!(answer["skip_reasons"][0].as_str().unwrap().contains("exit status: 127"));
}

#[test]
fn one_stray_failure_at_the_bad_end_does_not_hide_a_slowdown() {
    let body = "[ $V = 6 -a ! -e failed ] && touch failed && exit 1; echo t=$((V > 1 ? 20 : 10))";
    assert_eq!(answer(&bisect_script(body).success())["first_bad"], "V=2");
}

#[test]
fn a_count_that_is_zero_in_the_good_builds_is_followed() {
    let flags = r"--vary V=1,2,3,4,5,6 --metric 'n:retries:lower=n=(\d+)' --filter 'program/n*'";
    let line = format!("{flags} -- sh -c 'echo n=$((V > 3 ? 20 : 0))'");
    let ended = bisect(&RunFixture::new(), &line).success();
    assert_eq!(contract(&answer(&ended)), json!(["V=3", "V=4", []]));
}

#[test]
fn an_answer_without_a_culprit_says_what_may_be_wrong_with_the_question() {
    let summary = |ended: Assert| answer(&ended.code(2))["summary"].to_string();
    assert!(summary(bisect_script("echo t=$((V > 3 ? 10 : 20))")).contains("reverse order"));
    let mistyped = bisect(&RunFixture::new(), "--vary V=1,2,3 -- no-such-program");
    assert!(summary(mistyped).contains("nothing ran: cannot start `no-such-program`"));

    let fixture = RunFixture::new();
    let builds = builds(&fixture, &[SOUND, SLOW]);
    // It lasts until the worker, its parent, has read more than its list of libraries.
    let lasts = r#"count() { sed -n 's/^rchar: //p' /proc/$PPID/io; }
        end=$(($(count) + 3 * $(wc -c </proc/$$/maps))); while [ $(count) -lt $end ]; do sleep 0.01; done"#;
    let lasts = fixture.script("lasts", lasts);
    let own = format!("echo >>starts; LD_PRELOAD={}/lib/libamdhip64.so.7 exec {lasts}", double());
    let ended = bisect(&fixture, &format!("{builds} -- {}", fixture.script("own", &own)));
    assert!(answer(&ended)["warnings"].to_string().contains("did not take effect"));
    assert!(summary(ended).contains("does not use the builds"));
    assert_eq!(fixture.read("starts").len(), 2, "one round");
}

#[test]
fn the_build_from_which_on_none_starts_is_the_first_bad_one() {
    let fixture = RunFixture::new();
    let crashes = "DOUBLE_CRASH=hipInit";
    let builds = builds(&fixture, &[SOUND, SOUND, crashes, crashes]);
    let ended = fixture.run(&format!("bisect --no-site {builds} --smoke --filter {COPY}"));
    let culprit = contains("The first bad build is b3 (3 of 4): from there on, no build runs");
    ended.success().stdout(culprit.and(contains("hipInit")).and(contains("For a report").not()));
}

#[test]
fn the_advice_to_name_a_metric_is_given_once() {
    let fixture = RunFixture::new();
    let ended = bisect(&fixture, "--vary V=1,2,3,4 -- sh -c '[ $V -lt 3 ]'").success();
    let progress = String::from_utf8_lossy(&ended.get_output().stderr);
    assert!(progress.contains("Step 2"));
    assert_eq!(progress.matches("only the wall time is measured").count(), 1);
}

#[test]
fn the_latest_report_is_of_the_answer_even_if_all_between_the_ends_was_skipped() {
    let fixture = RunFixture::new();
    bisect_script_in(&fixture, "case $V in 1|6) echo t=$V;; *) exit 125;; esac").success();
    let summary = fixture.run("report latest -o report.html").success();
    summary.stdout(contains("with V=6 than with V=1").and(contains("4 builds between")));
}

#[test]
fn a_pair_that_is_not_confirmed_is_not_reported_as_found() {
    let fixture = RunFixture::new();
    let ended = bisect_script_in(&fixture, "echo t=$((1000 + V * 12))").code(2);
    assert!(answer(&ended)["summary"].to_string().contains("No single bad build"));
    fixture.run("report latest -o report.html").success().stdout(contains("bisection").not());
}

#[test]
fn last_builds_that_ask_to_be_skipped_are_not_called_bad() {
    let ended = bisect_script("[ $V -gt 4 ] && exit 125; echo t=1").code(2);
    assert_eq!(contract(&answer(&ended)), json!([null, null, ["V=5", "V=6"]]));
}

#[test]
fn a_step_that_is_only_part_of_the_slowdown_says_so() {
    let warnings = |body| answer(&bisect_script(body).success())["warnings"].to_string();
    let two_steps = warnings("echo t=$((V > 4 ? 200 : V > 1 ? 130 : 100))");
    assert!(two_steps.contains("only about 70% of the difference"), "{two_steps}");
    assert_eq!(warnings("echo t=$((V > 4 ? 200 : 100))"), "[]");
}

/// A line of shell that counts the starts of all builds, in `$N`.
const COUNT: &str = "echo >>starts; N=$(wc -l <starts)";

/// Bisects a script over `V=1` to `V=8`, with further flags.
fn bisect_eight(fixture: &RunFixture, flags: &str, body: &str) -> Assert {
    let list = r"--vary V=1,2,3,4,5,6,7,8 --metric 't:ms:lower=t=(\d+)' --filter 'program/t*'";
    bisect(fixture, &format!("{list} {flags} -- {}", fixture.script("bench", body)))
}

fn states(builds: &Value) -> Vec<&str> {
    builds.as_array().unwrap().iter().map(|build| build["state"].as_str().unwrap()).collect()
}

#[test]
fn equal_builds_of_a_flaky_command_have_no_culprit() {
    // The third and fourth start are the last build's, which then fails twice in a row.
    for fails in ["$((N % 20)) = 1", "$N = 3 -o $N = 4 -o $((N % 20)) = 0"] {
        let body = format!("{COUNT}; [ {fails} ] && exit 1; echo t=100");
        let answer = answer(&bisect_eight(&RunFixture::new(), "", &body).code(2));
        assert_eq!(contract(&answer), json!([null, null, []]), "{fails}");
        assert!(answer["summary"].as_str().unwrap().contains("the command is flaky"), "{answer}");
        assert!(answer["flaky"]["failed"].as_u64().unwrap() >= 3);
    }
}

#[test]
fn a_failed_start_discards_no_build() {
    for offset in [1, 17] {
        let body =
            format!("{COUNT}; [ $((N % 20)) = {offset} ] && exit 1; echo t=$((V < 4 ? 100 : 150))");
        let answer = answer(&bisect_eight(&RunFixture::new(), "", &body).success());
        assert_eq!(contract(&answer), json!(["V=3", "V=4", []]), "start {offset} of 20 fails");
        assert!(answer["warnings"].to_string().contains("the command is flaky"));
    }
}

#[test]
fn the_build_from_which_on_a_command_fails_now_and_then_is_found_and_reported_as_broken() {
    let fixture = RunFixture::new();
    let body =
        "echo >>starts$V; [ $V -gt 4 -a $(($(wc -l <starts$V) % 3)) = 0 ] && exit 1; echo t=100";
    let answer = answer(&bisect_eight(&fixture, "", body).success());
    assert_eq!(contract(&answer), json!(["V=4", "V=5", []]));
    assert!(answer["summary"].as_str().unwrap().contains("fails now and then"));
    fixture.run("diff latest").stdout(contains("broken"));
}

#[test]
fn a_first_step_that_overstates_the_slowdown_calls_no_bad_build_good() {
    let fixture = RunFixture::new();
    let body = format!("{COUNT}; echo t=$((V < 3 ? 100 : N <= 14 ? 137 : 115))");
    let ended = bisect_eight(&fixture, "", &body).success();
    let answer = answer(&ended);
    assert_eq!(contract(&answer), json!(["V=2", "V=3", []]));
    assert_eq!(answer["warnings"], json!([]), "the step is the whole change");
    assert!(!states(&answer["builds"])[2..].iter().any(|state| state.contains("good")));
    ended.stderr(predicate::str::is_match(r"V=[3-8] \(. of 8\) is good").unwrap().not());
}

#[test]
fn unsure_ends_are_measured_until_they_differ() {
    // Each build goes through 11 values from 70 to 130, and is 10% slower from the sixth on.
    let body = "echo >>starts$V; N=$(wc -l <starts$V)
        echo t=$(((70 + (N * (V + 2)) % 11 * 6) * (V < 6 ? 100 : 110)))";
    let ended = bisect_eight(&RunFixture::new(), "--budget 1h", body).success();
    assert_eq!(contract(&answer(&ended)), json!(["V=5", "V=6", []]));
    ended.stderr(contains("Step 3: V=8 (8 of 8) may still be worse"));
}

#[test]
fn ends_that_stay_unsure_get_the_whole_budget() {
    let body = "echo >>starts$V; echo t=$((1 << ($(wc -l <starts$V) * (V + 2)) % 11))";
    let start = Instant::now();
    let ended = bisect_eight(&RunFixture::new(), "--budget 2s", body).code(2);
    assert!(start.elapsed() >= Duration::from_secs(2));
    assert!(answer(&ended)["summary"].as_str().unwrap().contains("The budget is spent"));
}

#[test]
fn a_build_that_times_out_is_bad_where_the_last_is_only_slow() {
    let body = "[ $V = 2 ] && sleep 600; echo t=$((V < 3 ? 100 : 150))";
    let flags = r"--vary V=1,2,3 --metric 't:ms:lower=t=(\d+)' --filter 'program/t*'";
    // On a busy machine, a sound build may time out too.
    for seconds in [2, 8, 32] {
        let fixture = RunFixture::new();
        let bench = fixture.script("bench", body);
        let ended = bisect(&fixture, &format!("{flags} --timeout {seconds} -- {bench}"));
        let has_failed = |run: &Run| !run.json["run"]["failure"].is_null();
        if !fixture.bundles().iter().any(|run| has_failed(run) && run.fact("env.V") != Some("2")) {
            return assert_eq!(contract(&answer(&ended.success())), json!(["V=1", "V=2", []]));
        }
    }
    panic!("the sound builds always timed out");
}

#[test]
fn every_step_stores_the_bisection_and_a_build_that_exits_with_125_as_skipped() {
    let fixture = RunFixture::new();
    let body = "[ $V = 4 ] && exit 125; echo t=$((V < 7 ? 100 : 150))";
    let answer = answer(&bisect_eight(&fixture, "", body).success());
    let mut runs = fixture.bundles();
    let stored = |run: &Run| run.json["experiment"]["bisection"].clone();
    runs.sort_by_key(|run| stored(run)["step"].as_u64());
    assert!(runs.iter().all(|run| stored(run)["id"] == answer["id"]));

    let declined = runs.iter().find(|run| stored(run)["position"] == 4).unwrap();
    declined.assert_only("skipped", "125", |_| true);
    let [earlier @ .., _, last] = &runs[..] else { panic!("too few runs") };
    assert!(earlier.iter().all(|run| stored(run)["outcome"].is_null()));
    let last = stored(last);
    assert_eq!(last["outcome"], json!({"kind": "found", "last_good": 6, "first_bad": 7}));
    assert_eq!(last["builds"], answer["builds"]);
    let states = states(&last["builds"]);
    assert_eq!(
        [0, 1, 3, 5, 6, 7].map(|at| states[at]),
        ["good", "untested", "skipped", "good", "bad", "bad"]
    );
}

#[test]
fn the_earliest_of_two_changes_is_named_and_the_other_is_listed() {
    let fixture = RunFixture::new();
    let body = "echo t=$((V < 6 ? 100 : 300)) u=$((V < 3 ? 100 : 110))";
    let answer = answer(&bisect_eight(
        &fixture,
        r"--metric 'u:ms:lower=u=(\d+)' --filter 'program/u*'",
        body,
    ));
    assert_eq!(contract(&answer), json!(["V=2", "V=3", []]));
    assert!(answer["unexplained"][0].as_str().unwrap().starts_with("program/t"));
}

#[test]
fn a_noisy_slowdown_is_followed_before_an_earlier_growth_of_memory() {
    let fixture = RunFixture::new();
    let body = "[ $V -gt 2 ] && dd if=/dev/zero of=/dev/null bs=64M count=1
        echo >>starts$V; N=$(wc -l <starts$V); noise=$((N > 7 ? 0 : (N * (V + 2) % 7 - 3) * 20))
        echo t=$(((V < 6 ? 100 : 120) + noise))";
    let answer = answer(&bisect_eight(&fixture, "--filter 'program/peak_memory*'", body).success());
    assert_eq!(contract(&answer), json!(["V=5", "V=6", []]));
    assert!(answer["unexplained"][0].as_str().unwrap().starts_with("program/peak_memory"));
}
