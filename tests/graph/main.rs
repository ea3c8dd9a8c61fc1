//! `run --graph`, through the real binary and on the test double of HIP.

#[allow(dead_code)]
#[path = "../run/fixture.rs"]
mod fixture;

use std::collections::BTreeSet;

use predicates::prelude::*;
use predicates::str::contains;

use self::fixture::{Run, RunFixture, double};

/// Written for these tests, in the plain format of `hipGraphDebugDotPrint`.
const STEP: &str = include_str!("step.dot");

fn with_step() -> RunFixture {
    let fixture = RunFixture::new();
    fixture.write("step.dot", STEP);
    fixture
}

fn graph_names(run: &Run) -> BTreeSet<&str> {
    run.results.values().filter_map(|result| result["params"]["graph"].as_str()).collect()
}

/// The text of every file in a folder of the fixture whose name ends so.
fn contents(fixture: &RunFixture, folder: &str, ending: &str) -> String {
    let files = walkdir::WalkDir::new(fixture.path(folder)).into_iter().flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().ends_with(ending));
    files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
fn a_dump_gets_the_cases_of_a_built_in_graph() {
    let built_in = RunFixture::new();
    built_in.smoke("--filter 'graph/*graph_3*'").success();
    let fixture = with_step();
    fixture
        .smoke("--graph step.dot")
        .success()
        .stdout(contains("has 8 nodes and 7 edges").and(contains("a spin of 4 µs for 2 kernels")));
    let run = fixture.bundle();
    let name = graph_names(&run).pop_first().unwrap();
    let passed = run.with_status("ok").into_keys().map(|id| id.replace(name, "graph_3"));
    assert_eq!(passed.collect::<BTreeSet<_>>(), built_in.bundle().results.into_keys().collect());
    assert_eq!(run.results[&format!("graph/device_time[graph={name}]")]["ceiling"], 8.0);
    assert_eq!(run.json["run"]["filtered"], true, "it must not stand for a whole run");
}

#[test]
fn the_runtime_gets_the_shape_of_the_dump() {
    let fixture = with_step();
    fixture.run(&format!("run --trace --no-site --rocm '{}' --graph step.dot", double())).success();
    assert_eq!(
        contents(&fixture, "results", ".dot"),
        "copy(1024)\nfill(640)\nspin(400) 0 1\ncopy(4096) 2\nspin(400) 3\nempty 4\ncopy(33) 5\nempty 6\n"
    );
}

#[test]
fn a_wrong_copy_in_the_graph_fails_its_cases() {
    let fixture = with_step().with("DOUBLE_FAULT", "corrupt_upload");
    fixture.smoke("--graph step.dot").code(1);
    fixture.bundle().assert_only("failed", "bytes are wrong", |_| true);
}

#[test]
fn an_id_follows_the_shape_and_not_how_the_file_was_saved() {
    let fixture = with_step();
    let ids = |dump: &[u8]| {
        fixture.write("step.dot", dump);
        fixture.run("list --cases --graph step.dot").success().get_output().stdout.clone()
    };
    let original = ids(STEP.as_bytes());
    assert!(String::from_utf8_lossy(&original).contains("[graph=step-737dd8bf04a8]"));

    let marked = format!("\u{feff}{}", STEP.replace('\n', "\r\n"));
    let utf_16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let renamed = STEP.replace("flux", "other").replace("graph_4", "graph_9");
    for same in [marked.as_bytes(), &utf_16, renamed.as_bytes()] {
        assert_eq!(ids(same), original);
    }
    let moved_edge = STEP.replace(r#"_1" -> "graph_4_node_2"#, r#"_1" -> "graph_4_node_3"#);
    for other in [moved_edge, STEP.replace("1024", "1025"), STEP.replace("HOST", "EMPTY")] {
        assert_ne!(ids(other.as_bytes()), original);
    }
}

#[test]
fn several_dumps_and_other_suites_share_a_run() {
    let fixture = with_step();
    fixture.write("<b>.dot", "digraph { a -> b }");
    fixture
        .smoke("--graph step.dot --graph '<b>.dot' --graph ./step.dot --suite coherency")
        .success();
    let run = fixture.bundle();
    let stems: Vec<_> =
        graph_names(&run).iter().map(|name| name.split('-').next().unwrap()).collect();
    assert_eq!(stems, ["_b_", "step"]);
    assert_eq!(run.results.len(), 2 * 7 + 5);
}

#[test]
fn the_page_draws_the_shape_and_names_the_stand_ins() {
    let fixture = with_step();
    fixture.smoke("--graph step.dot").success();
    std::fs::remove_file(fixture.path("step.dot")).unwrap();
    fixture.run("site").success();
    let pages = contents(&fixture, "site", ".html");
    for text in ["The shape of step-", "memset", "an empty node for 1 host node"] {
        assert!(pages.contains(text), "{text}");
    }
}

#[test]
fn a_dump_that_cannot_be_measured_is_refused_before_any_run() {
    let fixture = RunFixture::new();
    fixture.write("cycle.dot", STEP.replace(r#"-> "graph_4_node_4"#, r#"-> "graph_4_node_0"#));
    fixture.write("cut.dot", &STEP[..STEP.len() / 2]);
    let huge = std::fs::File::create(fixture.path("huge.dot")).unwrap();
    huge.set_len(1 << 32).unwrap();
    for (file, cause) in [
        ("cycle.dot", "has a cycle"),
        ("cut.dot", "cut off"),
        ("huge.dot", "limit of 64 MiB"),
        ("absent.dot", "No such file"),
    ] {
        fixture
            .smoke(&format!("--graph {file}"))
            .code(2)
            .stderr(contains(file).and(contains(cause)));
    }
    assert!(fixture.bundles().is_empty());
}

#[test]
fn a_worker_does_not_need_the_file() {
    let fixture = with_step();
    let wrapper = fixture.script("wrapper", r#"rm -f step.dot; cd /; exec "$@""#);
    fixture.smoke(&format!("--graph step.dot --wrap {wrapper}")).success();
    assert_eq!(fixture.bundle().with_status("ok").len(), 7);
}

#[test]
#[ignore = "needs the cluster that .ci/slurm starts"]
fn a_slurm_node_does_not_need_the_file() {
    let fixture = with_step();
    fixture.smoke("--graph step.dot --slurm '--nodes 2 --chdir /'").success();
    let passed: Vec<_> = fixture.bundles().iter().map(|run| run.with_status("ok").len()).collect();
    assert_eq!(passed, [7, 7]);
}
