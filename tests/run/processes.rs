//! Signals, other runs and bad disks lose nothing.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};

use crate::lab::{Lab, Run, double, smoke, wait_until};

/// A run that has got as far as the first graph launch, and the process id of its worker.
fn stuck(lab: &Lab, flags: &str) -> (Child, i32) {
    let before = lab.logged("hang").len();
    let run = lab.start(&smoke(flags), "stuck.log");
    wait_until(|| lab.logged("hang").len() > before);
    (run, lab.logged("hang")[before])
}

fn is_gone(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok().is_none_or(|stat| stat.contains(") Z "))
}

#[test]
fn ctrl_c_stops_the_worker_and_stores_what_finished() {
    let lab = Lab::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut run, worker) = stuck(&lab, "");
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert!(is_gone(worker));

    let stored = lab.bundle();
    assert_eq!(stored.json["run"]["partial"], true);
    assert_eq!(stored.rounds("pcie/d2d[bytes=4096]"), 1);
    assert_eq!(stored.with_status("ok").len(), stored.results.len());
}

#[test]
fn a_killed_run_leaves_no_worker_even_behind_a_wrapper() {
    let lab = Lab::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let wrapper = lab.script("wrapper", r#"echo starting; "$@"; echo done"#);
    for flags in [String::new(), format!("--wrap '{wrapper}'")] {
        let (mut run, worker) = stuck(&lab, &flags);
        run.kill().unwrap();
        run.wait().unwrap();
        wait_until(|| is_gone(worker));
    }
    assert!(lab.bundles().is_empty());
}

#[test]
fn a_kill_at_any_moment_leaves_whole_bundles_and_a_site_that_mends() {
    let lab = Lab::new();
    let line = format!("run --smoke --suite pcie --rocm '{}'", double());
    let start = std::time::Instant::now();
    lab.run(&line).success();
    let whole = start.elapsed();
    for twentieths in 1..=20 {
        let mut run = lab.start(&line, "killed.log");
        std::thread::sleep(whole * twentieths / 20);
        run.kill().unwrap();
        run.wait().unwrap();
    }
    lab.run("site").success().stderr("");
    lab.run("site --out fresh").success();
    assert_eq!(lab.read("site/index.html"), lab.read("fresh/index.html"));
    assert!(lab.bundles().iter().all(|run| run.rounds("pcie/d2d[bytes=4096]") == 1));
}

#[test]
fn a_second_run_on_one_gpu_waits_and_says_so() {
    let lab = Lab::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut first, _) = stuck(&lab, "--suite graph");
    lab.smoke("--filter 'pcie/d2d*' --device 1").success();

    let mut second = lab.start(&smoke("--suite pcie"), "second.log");
    wait_until(|| lab.read("second.log").contains("Waiting for another run on the GPU"));
    std::thread::sleep(Duration::from_millis(300));
    assert!(!lab.read("second.log").contains("Round 1"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(lab.bundles().len(), 2);
}

#[test]
fn a_case_on_two_gpus_waits_for_the_other_one_too() {
    let lab = Lab::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let (mut first, _) = stuck(&lab, "--suite graph");
    let start = |suite: &str| {
        let run = lab.start(&smoke(&format!("--suite {suite} --device 1")), suite);
        wait_until(|| ["Waiting", "Round 1"].iter().any(|word| lab.read(suite).contains(word)));
        (run, lab.read(suite))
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
    let lab = Lab::new();
    let start = |number| {
        let flags = format!("--label run-{number}-end --device {}", number % 2);
        let line = format!("run --smoke --filter 'pcie/d2d*' --rocm '{}' {flags}", double());
        lab.start(&line, &format!("{number}.log"))
    };
    let runs: Vec<Child> = (0..20).map(start).collect();
    for (number, mut run) in runs.into_iter().enumerate() {
        assert!(run.wait().unwrap().success(), "{}", lab.read(&format!("{number}.log")));
    }
    assert_eq!(lab.bundles().len(), 20);
    let index = lab.read("site/index.html");
    lab.run("site --out fresh").success();
    assert_eq!(index, lab.read("fresh/index.html"));
}

#[test]
fn a_disk_that_takes_nothing_is_found_before_measuring() {
    let lab = Lab::new();
    lab.smoke("--results /proc/results")
        .code(2)
        .stderr(contains("cannot store runs in /proc/results"));

    // A limit on the size of files stands in for a full disk.
    let hipsight = env!("CARGO_BIN_EXE_hipsight");
    let limited =
        lab.script("limited", &format!("trap '' XFSZ; ulimit -f 8; exec '{hipsight}' \"$@\""));
    let mut command = assert_cmd::Command::new(limited);
    command.current_dir(lab.path("")).env("DOUBLE_LOG", lab.path("double.log"));
    let run = command.args(shell_words::split(&smoke("")).unwrap()).assert();
    run.code(2).stderr(contains("cannot store runs in results"));
    assert!(lab.logged("start").is_empty());
}

#[test]
fn measurements_outlive_a_results_folder_that_fails_meanwhile() {
    let lab = Lab::new();
    let spoiler = lab.script("spoiler", r#"rm -rf results; touch results; exec "$@""#);
    let run = lab.smoke(&format!("--suite pcie --wrap '{spoiler}'")).code(2);
    let said = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    let rescued =
        said.split_once("the measurements are in ").unwrap().1.split_once(", for").unwrap().0;
    assert_eq!(Run::read(rescued.as_ref()).rounds("pcie/d2d[bytes=4096]"), 1);

    fs::remove_file(lab.path("results")).unwrap();
    lab.run(&format!("import '{rescued}'")).success();
    assert_eq!(lab.bundle().json, Run::read(rescued.as_ref()).json);
}

#[test]
fn rounds_outlive_a_worker_that_can_no_longer_be_started() {
    let lab = Lab::new();
    // It serves the probe and one round.
    let wrapper = lab.script("wrapper", r#"[ -e used ] && rm "$0"; touch used; exec "$@""#);
    let run = lab.smoke(&format!("--suite pcie --rounds 3 --wrap '{wrapper}'"));
    run.code(2).stderr(contains("cannot start"));
    let stored = lab.bundle();
    assert_eq!(stored.json["run"]["partial"], true);
    assert_eq!(stored.rounds("pcie/d2d[bytes=4096]"), 1);
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_run_is_stored() {
    let lab = Lab::new();
    for line in
        [smoke("--suite pcie"), "list --cases".into(), "completions zsh".into(), "doctor".into()]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = lab.command(&line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.success() && !said.contains("pipe"), "{line}: {said}");
    }
    assert_eq!(lab.bundles().len(), 1);
}
