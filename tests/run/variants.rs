//! Alternating runs, further rounds, and the simulator's threads.

use predicates::prelude::*;
use predicates::str::contains;

use crate::bisect::builds;
use crate::fixture::{RunFixture, double};

const COPY: &str = "pcie/h2d_async[bytes=4096]";

#[test]
fn variants_alternate_and_the_variable_that_matters_is_named() {
    let fixture = RunFixture::new();
    let run = fixture.smoke(&format!("--rounds 6 --filter {COPY} --vary DOUBLE_COPY_NS=1000,1250"));
    run.success().stdout(contains("regressed").and(contains("DOUBLE_COPY_NS")));
    let order: Vec<bool> = fixture.logged("start")[2..].iter().map(|&cost| cost == 1250).collect();
    assert_eq!(order, [0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0].map(|variant| variant == 1));

    let [baseline, candidate] = &fixture.bundles()[..] else { panic!("two variants") };
    assert_eq!(baseline.json["experiment"]["id"], candidate.json["experiment"]["id"]);
    assert_eq!(candidate.fact("env.DOUBLE_COPY_NS"), Some("1250"));
    let ids = [baseline, candidate].map(|run| run.json["id"].as_str().unwrap());
    fixture.run(&format!("diff {} {} --fail-on-regression", ids[0], ids[1])).code(1);
}

#[test]
fn among_several_builds_the_first_that_changed_is_named() {
    let fixture = RunFixture::new();
    let costs = [1000, 1001, 2000, 2002].map(|cost| format!("DOUBLE_COPY_NS={cost}"));
    let builds = builds(&fixture, &costs.each_ref().map(String::as_str)).replace('b', "--rocm b");
    let run = fixture.run(&format!("run --smoke --no-site --rounds 5 --filter {COPY} {builds}"));
    let onset = contains("1 result first changes at --rocm b3");
    run.success().stdout(onset.and(contains("No change is found at").count(2)));
}

#[test]
fn the_values_of_a_variable_have_no_order_so_each_is_held_against_the_first() {
    let flags = format!("--rounds 5 --filter {COPY} --vary DOUBLE_COPY_NS=1000,2000,1001,2002");
    let differs = contains("1 result differs from the baseline with DOUBLE_COPY_NS=200").count(2);
    let same = contains("No change of its own is found with DOUBLE_COPY_NS=1001");
    RunFixture::new().smoke(&flags).success().stdout(differs.and(same));
}

#[test]
fn variants_that_are_the_same_get_a_warning() {
    let fixture = RunFixture::new();
    std::os::unix::fs::symlink(double(), fixture.path("link")).unwrap();
    let warning = || contains("turn out to be the same");
    fixture.smoke(&format!("--filter {COPY} --rocm link")).success().stderr(warning());
    fixture
        .smoke(&format!("--filter {COPY} --wrap '' --wrap nice"))
        .success()
        .stderr(warning().not());
}

#[test]
fn precision_gives_further_rounds_to_noisy_cases_alone() {
    let steady = "scaling/vector_add_full[n=4096]";
    let flags = format!("--rounds 4 --filter {COPY} --filter {steady} --precision 3%");
    let fixture = RunFixture::new().with("DOUBLE_JITTER", "5");
    fixture.smoke(&flags).success();
    let run = fixture.bundle();
    assert!(run.rounds(COPY) > 4);
    assert_eq!(run.rounds(steady), 4);

    let fixture = RunFixture::new().with("DOUBLE_JITTER", "80");
    fixture
        .smoke(&format!("{flags} --budget 0.001s"))
        .success()
        .stderr(contains("the budget is spent"));
    assert!(fixture.bundle().rounds(COPY) <= 5);
}

/// The stand-in for rocjitsu maps a library of its name, and crashes with two threads.
#[test]
fn the_simulator_runs_with_each_thread_count_and_is_stored_as_simulated() {
    let fixture = RunFixture::new();
    std::fs::copy(double() + "/lib/libamdhip64.so.7", fixture.path("librocjitsu.so")).unwrap();
    fixture.write("config.json", r#"{"num_threads": 1, "vm": {}}"#);
    let body = r#"grep -q '"num_threads": 2' "$2" && echo 'lost a wave' >&2 && kill -SEGV $$
        shift 3; LD_PRELOAD=$PWD/librocjitsu.so exec "$@""#;
    fixture.script("bin/rocjitsu", body);
    let line =
        format!("run --no-site --suite scaling --simulator config.json --rocm '{}'", double());
    fixture.run(&line).code(1);

    let run = fixture.bundle();
    assert_eq!(run.json["source"]["kind"], "simulated");
    let reason = "lost a wave: with more than one thread, rocjitsu needs";
    run.assert_only("failed", reason, |id| id.contains("sim_threads=2"));
    assert_eq!(
        (run.results.len(), run.rounds("scaling/matmul_tiled[n=128,sim_threads=8]")),
        (24, 3)
    );
    let id = run.json["id"].as_str().unwrap();
    fixture.run(&format!("show {id} --format rocjitsu-csv")).success().stdout(contains("\n8,"));
    fixture.run("run --simulator missing.json").code(2).stderr(contains("missing.json"));
}

/// Like a container engine, this wrapper starts the worker with none of our variables.
#[test]
fn a_varied_variable_reaches_a_worker_whose_wrapper_clears_the_environment() {
    let fixture = RunFixture::new();
    let wrap = "env -i HSA_XNACK=1 HIPSIGHT_SYSROOT=machine";
    let flags = format!("--filter {COPY} --vary DOUBLE_COPY_NS=1024,2048 --vary HSA_XNACK=");
    fixture.smoke(&format!("{flags} --wrap '{wrap}'")).success();
    let [baseline, candidate] = &fixture.bundles()[..] else { panic!("two variants") };
    assert_eq!([baseline, candidate].map(|run| &run.results[COPY]["rounds"][0][0]), [4.0, 2.0]);
    assert_eq!(candidate.fact("env.DOUBLE_COPY_NS"), Some("2048"));
    assert_eq!(candidate.fact("env.HSA_XNACK"), None);
}
