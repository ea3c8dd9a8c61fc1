use std::fs;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;

use super::literal;
use crate::analysis::testing::{check, stopped, time};
use crate::bundle::{Measurement, Mode, Status};
use crate::catalog;
use crate::harness::Plan;
use crate::suites::graph::user;
use crate::suites::{cases, reproducer};

/// The result of every case that runs on a GPU, with a user's graph of every type of node.
fn gpu_results() -> Vec<Measurement> {
    let graphs =
        "mixed=k copy64^1 pitched0^1 upload8^3 download8^1 memset640^1,2 host^1;bare=empty;";
    let graphs = user::from_arguments(&[graphs.into()]).unwrap();
    let modes = [Mode::Full, Mode::Quick, Mode::Smoke, Mode::Trace];
    let plans = modes.into_iter().cartesian_product([Vec::new(), graphs]);
    let results = plans
        .flat_map(|(mode, graphs)| cases(&Plan { mode, graphs, gpus: 2, ..Plan::default() }))
        .map(|case| case.result);
    results
        .filter(|result| !catalog::is_control(&result.suite))
        .unique_by(Measurement::id)
        .collect()
}

fn program(result: &Measurement) -> String {
    let expected = [("before".into(), 7.4), ("after".into(), 8.25)];
    let expected = if result.is_check() { &[][..] } else { &expected };
    reproducer(result, expected).unwrap_or_else(|| panic!("{} has no reproducer", result.id()))
}

fn program_of(id: &str) -> String {
    program(gpu_results().iter().find(|result| result.id() == id).unwrap())
}

#[test]
fn every_case_on_a_gpu_has_a_program() {
    let missing = gpu_results().into_iter().filter(|result| reproducer(result, &[]).is_none());
    assert_eq!(missing.map(|result| result.id()).collect_vec(), [""; 0]);
}

#[test]
fn a_program_holds_only_what_its_case_needs() {
    let latency = program_of("pcie/latency[bytes=16,direction=d2h,mode=sync]");
    for needed in ["const size_t bytes = 16;", "to = pinned_memory(", "wall_time(", "hipMemcpy(to"]
    {
        assert!(latency.contains(needed), "{needed} in {latency}");
    }
    for needless in ["Async", "hipEvent", "hipStream", "pageable", "Peer", "__global__", "//if"] {
        assert!(!latency.contains(needless), "{needless} in {latency}");
    }
    assert!(program_of("graph/launch_call[graph=graph_7]").contains("hipMemcpy3DParms"));
    assert!(!program_of("graph/launch_call[graph=graph_5]").contains("hipMemcpy"));
}

#[test]
fn a_program_prints_the_figures_to_expect_or_the_failure() {
    let timed = program_of("graph/empty_kernels[streams=4]");
    assert!(
        timed.contains(r#"7.400, "us", "before");"#) && timed.contains(r#"8.250, "us", "after");"#)
    );
    let failed = stopped("coherency/zero_copy elements=8", Status::Failed, "index 3 is wrong");
    assert!(program(&failed).contains(r#""index 3 is wrong""#));
}

#[test]
fn a_program_says_when_the_figures_are_of_an_earlier_method() {
    const REMARK: &str = "not taken by this version of the method";
    assert!(program(&time("graph/launch_call graph=graph_7", 1.0)).contains(REMARK));
    assert!(!program_of("graph/launch_call[graph=graph_7]").contains(REMARK));
}

#[test]
fn a_result_that_is_no_case_of_ours_has_no_program() {
    for words in [
        "host/memcpy bytes=8",
        "mine/copy bytes=8",
        "pcie/h2d_single",
        "pcie/h2d_single bytes=8;abort()",
        "pcie/h2d_single bytes=0",
        "pcie/latency bytes=8 direction=sideways mode=sync",
        "pcie/h2d_async bytes=8",
        "graph/launch_call graph=unknown",
        "graph/launch_call_p99 graph=graph_3",
        "graph/shape shape=chain nodes=99999999999 method=graph",
        "batch/copy bytes=8 copies=2 direction=d2d pattern=base method=other",
    ] {
        assert_eq!(reproducer(&time(words, 1.0), &[]), None, "{words}");
    }
    assert_eq!(reproducer(&check("coherency/zero_copy"), &[]), None);
}

#[test]
fn text_from_a_bundle_stays_within_a_string() {
    assert_eq!(literal("a\"\\\n??/%sµ1"), r#""a\"\\ \?\?/%s\302\2651""#);
    let hostile = "\");abort();/*\n#error $unit //end \\";
    let harmless = "name";
    let programs = [hostile, harmless].map(|text| {
        let result = Measurement {
            status: Status::Failed,
            reason: Some(text.into()),
            ..time("pcie/h2d_single bytes=8", 1.0).with_param("note", text)
        };
        let program = reproducer(&result, &[(text.into(), 1.0)]).unwrap();
        Regex::new(r#""(?:[^"\\\n]|\\.)*""#).unwrap().replace_all(&program, "\"\"").into_owned()
    });
    assert_eq!(programs[0], programs[1]);
}

#[test]
#[ignore = "needs the hipcc that .ci/runtimes unpacks"]
fn every_kind_of_program_builds_for_gfx942() {
    let numbers_and_strings = Regex::new(r#"(?-u:\b)[0-9]+|"[^"\n]*""#).unwrap();
    let kinds: Vec<String> = (gpu_results().iter().map(program))
        .unique_by(|program| numbers_and_strings.replace_all(program, "").into_owned())
        .collect();
    // HIP's headers take most of a compiler's time, so the programs share one file. Each has its own
    // namespace, in which its own includes add nothing.
    let lines = kinds.iter().flat_map(|program| program.lines());
    let includes = lines.filter(|line| line.starts_with("#include")).unique().join("\n");
    let spaces =
        kinds.iter().enumerate().map(|(n, text)| format!("namespace program_{n} {{\n{text}}}"));
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{includes}\n{}\nint main() {{}}\n", spaces.format("\n"));
    fs::write(folder.path().join("all.hip"), source).unwrap();

    let hipcc = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/reproducers");
    let output = Command::new(hipcc).current_dir(&folder).arg("all.hip").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
