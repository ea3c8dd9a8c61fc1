//! Signals, other runs and bad disks lose nothing.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{Run, RunFixture, double, is_gone, smoke, wait_until};

/// A run that has got as far as the first graph launch, and the process id of its worker.
fn stuck(fixture: &RunFixture, flags: &str) -> (Child, i32) {
    let before = fixture.logged("hang").len();
    let run = fixture.start(&smoke(flags), "stuck.log");
    wait_until(|| fixture.logged("hang").len() > before);
    (run, fixture.logged("hang")[before])
}

#[test]
fn ctrl_c_stops_the_worker_and_stores_what_finished() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut run, worker) = stuck(&fixture, "");
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert!(is_gone(worker));

    let stored = fixture.bundle();
    assert_eq!(stored.json["run"]["partial"], true);
    assert_eq!(stored.rounds("pcie/d2d[bytes=4096]"), 1);
    assert_eq!(stored.with_status("ok").len(), stored.results.len());
}

#[test]
fn a_killed_run_leaves_no_worker_even_behind_a_wrapper() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let wrapper = fixture.script("wrapper", r#"echo starting; "$@"; echo done"#);
    for flags in [String::new(), format!("--wrap '{wrapper}'")] {
        let (mut run, worker) = stuck(&fixture, &flags);
        run.kill().unwrap();
        run.wait().unwrap();
        wait_until(|| is_gone(worker));
    }
    assert!(fixture.bundles().is_empty());
}

#[test]
fn a_kill_at_any_moment_leaves_whole_bundles_and_a_site_that_mends() {
    let fixture = RunFixture::new();
    let line = format!("run --smoke --suite pcie --rocm '{}'", double());
    let start = std::time::Instant::now();
    fixture.run(&line).success();
    let whole = start.elapsed();
    for twentieths in 1..=20 {
        let mut run = fixture.start(&line, "killed.log");
        std::thread::sleep(whole * twentieths / 20);
        run.kill().unwrap();
        run.wait().unwrap();
    }
    fixture.run("site").success().stderr("");
    fixture.run("site --out fresh").success();
    assert_eq!(fixture.read("site/index.html"), fixture.read("fresh/index.html"));
    assert!(fixture.bundles().iter().all(|run| run.rounds("pcie/d2d[bytes=4096]") == 1));
}

#[test]
fn a_second_run_on_one_gpu_waits_and_says_so() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut first, _) = stuck(&fixture, "--suite graph");
    fixture.smoke("--filter 'pcie/d2d*' --device 1").success();

    let mut second = fixture.start(&smoke("--suite pcie"), "second.log");
    wait_until(|| fixture.read("second.log").contains("Waiting for another run on the GPU"));
    std::thread::sleep(Duration::from_millis(300));
    assert!(!fixture.read("second.log").contains("Round 1"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(fixture.bundles().len(), 2);
}

#[test]
fn a_case_on_two_gpus_waits_for_the_other_one_too() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut first, _) = stuck(&fixture, "--suite graph");
    let start = |suite: &str| {
        let run = fixture.start(&smoke(&format!("--suite {suite} --device 1")), suite);
        wait_until(|| ["Waiting", "Round 1"].iter().any(|word| fixture.read(suite).contains(word)));
        (run, fixture.read(suite))
    };
    let others = ["pcie", "batch", "coherency"].map(start);
    first.kill().unwrap();
    first.wait().unwrap();
    for (mut run, said) in others {
        assert!(run.wait().unwrap().success());
        assert!(said.contains("Waiting for another run on the GPU at 0000:c0:00"), "{said}");
    }
}

#[test]
fn twenty_runs_at_once_lose_nothing() {
    let fixture = RunFixture::new();
    let start = |number| {
        let flags = format!("--label run-{number}-end --device {}", number % 2);
        let line = format!("run --smoke --filter 'pcie/d2d*' --rocm '{}' {flags}", double());
        fixture.start(&line, &format!("{number}.log"))
    };
    let runs: Vec<Child> = (0..20).map(start).collect();
    for (number, mut run) in runs.into_iter().enumerate() {
        assert!(run.wait().unwrap().success(), "{}", fixture.read(&format!("{number}.log")));
    }
    assert_eq!(fixture.bundles().len(), 20);
    let index = fixture.read("site/index.html");
    fixture.run("site --out fresh").success();
    assert_eq!(index, fixture.read("fresh/index.html"));
}

#[test]
fn a_disk_that_takes_nothing_is_found_before_measuring() {
    let fixture = RunFixture::new();
    fixture
        .smoke("--results /proc/results")
        .code(2)
        .stderr(contains("cannot store runs in /proc/results"));

    // A limit on the size of files stands in for a full disk.
    let hipsight = env!("CARGO_BIN_EXE_hipsight");
    let limited =
        fixture.script("limited", &format!("trap '' XFSZ; ulimit -f 8; exec '{hipsight}' \"$@\""));
    let mut command = assert_cmd::Command::new(limited);
    command.current_dir(fixture.path("")).env("DOUBLE_LOG", fixture.path("double.log"));
    let run = command.args(shlex::split(&smoke("")).unwrap()).assert();
    run.code(2).stderr(contains("cannot store runs in results"));
    assert!(fixture.logged("start").is_empty());
}

#[test]
fn measurements_outlive_a_results_folder_that_fails_meanwhile() {
    let fixture = RunFixture::new();
    let spoiler = fixture.script("spoiler", r#"rm -rf results; touch results; exec "$@""#);
    let run = fixture.smoke(&format!("--suite pcie --wrap '{spoiler}'")).code(2);
    let said = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    let rescued =
        said.split_once("the measurements are in ").unwrap().1.split_once(", for").unwrap().0;
    assert_eq!(Run::read(rescued.as_ref()).rounds("pcie/d2d[bytes=4096]"), 1);

    fs::remove_file(fixture.path("results")).unwrap();
    fixture.run(&format!("import '{rescued}'")).success();
    assert_eq!(fixture.bundle().json, Run::read(rescued.as_ref()).json);
}

#[test]
fn rounds_outlive_a_worker_that_can_no_longer_be_started() {
    let fixture = RunFixture::new();
    // It serves the probe and one round.
    let wrapper = fixture.script("wrapper", r#"[ -e used ] && rm "$0"; touch used; exec "$@""#);
    let run = fixture.smoke(&format!("--suite pcie --rounds 3 --wrap '{wrapper}'"));
    run.code(2).stderr(contains("cannot start"));
    let stored = fixture.bundle();
    assert_eq!(stored.json["run"]["partial"], true);
    assert_eq!(stored.rounds("pcie/d2d[bytes=4096]"), 1);
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_run_is_stored() {
    let fixture = RunFixture::new();
    for line in
        [smoke("--suite pcie"), "list --cases".into(), "completions zsh".into(), "doctor".into()]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = fixture.command(&line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.success() && !said.contains("pipe"), "{line}: {said}");
    }
    assert_eq!(fixture.bundles().len(), 1);
}

#[test]
fn a_fifo_in_place_of_the_lock_file_is_refused() {
    let fixture = RunFixture::new();
    let lock = fixture.path("hipsight-gpu-0000-c0-00.lock");
    assert!(std::process::Command::new("mkfifo").arg(&lock).status().unwrap().success());
    let refusal = format!("cannot lock {}: it is not a regular file", lock.display());
    fixture.smoke("--filter 'pcie/d2d*'").code(2).stderr(contains(refusal));
}

#[test]
#[ignore = "needs the right to make a PID namespace"]
fn a_worker_that_is_process_1_ends_with_its_run() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let wrapper =
        fixture.script("container", r#"unshare -Urpf "$@"; [ -e killed ] && touch ended"#);
    let (mut run, worker) = stuck(&fixture, &format!("--suite graph --wrap '{wrapper}'"));
    assert_eq!(worker, 1);
    fixture.write("killed", "");
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until(|| fixture.path("ended").exists());
}
