//! A real Slurm with three nodes on loopback, which `.ci/slurm` starts.

use itertools::Itertools;
use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{RunFixture, smoke, wait_until};

/// Each node works in a folder in which there is no `results`.
const SRUN: &str = "--slurm '--nodes 3 --chdir /'";

fn places(fixture: &RunFixture) -> Vec<String> {
    let place =
        |run: crate::fixture::Run| format!("{} {}", run.json["host"], run.json["device"]["index"]);
    let mut places: Vec<_> = fixture.bundles().into_iter().map(place).collect();
    places.sort();
    places.iter().map(|place| place.replace('"', "")).collect()
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn every_gpu_of_every_node_is_collected() {
    let fixture = RunFixture::new();
    fixture.smoke(&format!("{SRUN} --device all '--label=-a b'")).success();
    assert_eq!(
        places(&fixture),
        ["node1 0", "node1 1", "node2 0", "node2 1", "node3 0", "node3 1"]
    );
    for run in fixture.bundles() {
        assert_eq!(run.with_status("ok").len(), run.results.len());
        assert_eq!(run.json["label"], "-a b");
    }
    fixture.smoke("--slurm '--nodes 99'").code(2).stderr(contains("started hipsight on no node"));
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn nodes_that_fail_are_reported_and_the_rest_are_kept() {
    let fixture = RunFixture::new();
    let body = r#"[ "$SLURMD_NODENAME" = node1 ] && export DOUBLE_DEVICES=0
        [ "$SLURMD_NODENAME" = node2 ] && kill -KILL $PPID
        exec "$@""#;
    let run =
        fixture.smoke(&format!("{SRUN} --suite pcie --wrap {}", fixture.script("wrapper", body)));
    let first = contains("node1 failed: HIP 7.2.53211 finds no device");
    run.code(2).stderr(first.and(contains("node2 failed: it ended before it had finished")));
    assert_eq!(places(&fixture), ["node3 0"]);
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn ctrl_c_brings_back_what_a_node_had_finished() {
    let fixture = RunFixture::new().with("DOUBLE_HANG", "hipGraphLaunch");
    let mut run = fixture.start(&smoke("--slurm '--nodelist node2'"), "log");
    wait_until(|| !fixture.logged("hang").is_empty());
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(places(&fixture), ["node2 0"]);
    assert_eq!(fixture.bundle().json["run"]["partial"], true);
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn an_allocation_with_many_tasks_still_gets_one_a_node() {
    let fixture = RunFixture::new().with("SLURM_NTASKS", "6").with("SLURM_NPROCS", "6");
    fixture.smoke("--suite coherency --slurm '--nodes 3 --overcommit'").success();
    assert_eq!(places(&fixture), ["node1 0", "node2 0", "node3 0"]);
    let invocations =
        fixture.bundles().into_iter().map(|run| run.json["run"]["invocation"].clone());
    assert!(invocations.map(|id| id.as_str().unwrap().to_owned()).all_equal());
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn a_users_command_runs_on_every_node() {
    let fixture = RunFixture::new();
    let metric = r"--metric 'node::lower=node(\d)' --meta rack=7";
    fixture.run(&format!("run --no-site {SRUN} {metric} -- printenv SLURMD_NODENAME")).success();
    assert_eq!(fixture.bundles().len(), 3);
    for run in fixture.bundles() {
        let figure = run.results.values().find(|result| result["name"] == "node").unwrap();
        assert_eq!(run.json["host"], format!("node{}", figure["rounds"][6][0].as_f64().unwrap()));
        assert_eq!(run.fact("meta.rack"), Some("7"));
    }
}
