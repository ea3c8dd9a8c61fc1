//! `run -- COMMAND`.

use std::fs;

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::fixture::{Run, RunFixture, double, is_gone, wait_until};

const RATE: &str = r"--metric 'rate:tok/s:higher=rate (\S+)'";

#[test]
fn a_commands_figures_get_alternating_rounds_a_verdict_and_a_report() {
    let fixture = RunFixture::new();
    let bench =
        fixture.script("bench", r#"echo $RATE >>order; echo "rate $RATE"; echo rate $RATE.5 >&2"#);
    let run = fixture.run(&format!("run --vary RATE=123456,100000 {RATE} -- {bench} --flag"));
    run.success().stdout(contains("regressed"));
    assert!(fixture.read("order").starts_with("123456\n100000\n100000\n123456\n"));

    let [baseline, candidate] = &fixture.bundles()[..] else { panic!("two variants") };
    assert_eq!(baseline.named("rate")["rounds"], json!(vec![[123456.0, 123456.5]; 7]));
    assert_eq!(candidate.named("wall_time")["rounds"].as_array().unwrap().len(), 7);
    assert_eq!(candidate.results.len(), 3);
    assert_eq!(candidate.json["run"]["program"], json!([bench, "--flag"]));
    assert!(candidate.json["device"].is_null() && candidate.json["runtime"].is_null());
    fixture.run(&format!("diff {} --fail-on-regression", candidate.id())).code(1);
    fixture.run(&format!("report {} {} -o report.html", baseline.id(), candidate.id())).success();
    assert!(fixture.read("report.html").contains("--flag"));
}

#[test]
fn an_importer_reads_the_output_where_no_metric_is_given() {
    let fixture = RunFixture::new();
    fixture.write("out.txt", include_str!("../import/fixtures/babelstream.txt"));
    fixture.run("run --no-site --rounds 2 -- sh -c 'echo loading >&2; cat out.txt'").success();
    let run = fixture.bundle();
    assert!(run.results.len() > 3);
    assert!(run.results.keys().all(|id| id.contains("command=sh-") && run.rounds(id) == 2));

    let run = fixture.run("run --no-site --rounds 1 -- sleep 0.05").success();
    run.stderr(contains("only the wall time is measured"));
    let slept = fixture.bundles().into_iter().find(|run| run.results.len() == 2).unwrap();
    assert!(slept.named("wall_time")["rounds"][0][0].as_f64().unwrap() >= 0.05);
    assert!(slept.results.keys().all(|id| id.contains("command=sleep-")));
}

#[test]
fn a_pattern_that_matches_nothing_stops_the_run_after_one_round() {
    let fixture = RunFixture::new();
    let run = fixture.run(&format!("run --no-site {RATE} -- sh -c 'echo >>starts; echo speed 5'"));
    run.code(2).stderr(
        contains("matches nothing in the output. Last output: speed 5").and(contains("rate")),
    );
    assert_eq!(fixture.read("starts"), "\n");
}

#[test]
fn a_command_that_fails_is_a_failed_case_with_its_last_output() {
    let fixture = RunFixture::new().with("HF_TOKEN", "hunter2hunter2");
    let body = r#"echo rate 5; [ $BAD = 0 ] || { echo "no model for $HF_TOKEN $2" >&2; exit 3; }"#;
    let bench = fixture.script("bench", body);
    let run =
        fixture.run(&format!("run --no-site --vary BAD=0,1 {RATE} -- {bench} --api-key swordfish"));
    run.code(1).stdout(contains("broken")).stderr(contains("swordfish").not());
    let broken = &fixture.bundles()[1];
    broken.assert_only(
        "failed",
        "(exit status: 3). Last output: rate 5 | no model for redacted redacted",
        |_| true,
    );
    assert!(!broken.json.to_string().contains("swordfish"));

    fixture
        .run("run -- no-such-program")
        .code(2)
        .stderr(contains("cannot start `no-such-program`"));
    fixture.run(&format!("run {RATE}")).code(2).stderr(contains("COMMAND"));
    fixture.run("run python x.py").code(2).stderr(contains("put `--` before it"));
    fixture.run("run -- 'echo hi'").code(2).stderr(contains("sh -c"));
    fixture.run("run --suite pcie -- true").code(2);
}

/// A command that hangs, with a child in a process group of its own.
fn hanging(fixture: &RunFixture) -> String {
    fixture.script("hang", "echo loading weights; setsid sleep 600 & echo $! >>child; wait")
}

#[test]
fn a_command_that_hangs_is_stopped_with_all_that_it_started() {
    let fixture = RunFixture::new();
    // On a busy machine, the command may not have begun within a short time.
    for seconds in [1, 4, 16, 64] {
        let _ = fs::remove_dir_all(fixture.path("results"));
        fixture.run(&format!("run --no-site --timeout {seconds} -- {}", hanging(&fixture))).code(1);
        let Ok(child) = fixture.read("child").trim().parse() else { continue };
        let reason = format!("--timeout of {seconds} s. Last output: loading weights");
        fixture.bundle().assert_only("failed", &reason, |_| true);
        assert_eq!(fixture.bundle().json["run"]["failure"]["kind"], "timeout");
        return assert!(is_gone(child));
    }
    panic!("the command never began");
}

#[test]
fn no_part_of_a_command_outlives_a_run_that_is_interrupted_or_killed() {
    for signal in [Signal::INT, Signal::KILL] {
        let fixture = RunFixture::new();
        let mut run = fixture.start(&format!("run --no-site -- {}", hanging(&fixture)), "log");
        wait_until(|| fixture.read("child").ends_with('\n'));
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), (signal == Signal::INT).then_some(130));
        wait_until(|| is_gone(fixture.read("child").trim().parse().unwrap()));
        assert!(fixture.bundles().is_empty());
    }
}

/// A program that opens these libraries, prints which file gave it HIP, and ends only once hipsight has
/// read its maps again, so that no speed of the machine can hide them.
const OPENER: &str = r#"
import ctypes, os, sys, time

for name in sys.argv[1:]:
    ctypes.CDLL(name)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "hip" in line.split("/")[-1]},
      file=open("opened", "w"), flush=True)

def bytes_read() -> int:
    return int(open(f"/proc/{os.getppid()}/io").readline().split()[1])

size = len(open("/proc/self/maps").read())
start = bytes_read()
while bytes_read() < start + 2 * size:
    time.sleep(0.01)
"#;

/// Runs `OPENER` for one round.
fn opening(fixture: &RunFixture, flags: &str, libraries: &str) -> (Assert, Run) {
    fixture.write("open.py", OPENER);
    let _ = fs::remove_dir_all(fixture.path("results"));
    let line = format!("run --no-site --rounds 1 {flags} -- python3 open.py {libraries}");
    (fixture.run(&line).success(), fixture.bundle())
}

/// A copy of the double.
fn library(fixture: &RunFixture, name: &str) -> String {
    fixture.write(name, fs::read(double() + "/lib/libamdhip64.so.7").unwrap());
    fixture.path(name).display().to_string()
}

#[test]
fn the_runtime_that_a_command_really_loads_is_recorded() {
    let fixture = RunFixture::new();
    let rocm = format!("--rocm '{}'", double());
    let (said, stored) = opening(&fixture, &rocm, "libamdhip64.so.7");
    said.stderr(contains("effect").not());
    assert!(stored.fact("lib.amdhip64.path").unwrap().ends_with("double/lib/libamdhip64.so.7"));
    assert_eq!(stored.json["runtime"], json!({"platform": "rocm", "version": "7.2.53211"}));
    assert_eq!(stored.json["device"]["name"], "Test Double");

    let own = library(&fixture, "own/libamdhip64.so.7");
    let (said, stored) = opening(&fixture, &rocm, &own);
    said.stderr(contains(format!("did not take effect: the command loaded {own}")));
    assert_eq!(stored.fact("lib.amdhip64.path"), Some(&*own));
    assert_eq!(stored.json["runtime"], json!({"platform": "rocm"}));
    let doubt = json!({"kind": "other_runtime", "chosen": double(), "loaded": own});
    assert_eq!(stored.json["doubts"], json!([doubt]));

    let (said, stored) = opening(&fixture, &rocm, "");
    said.stderr(contains("was not seen to load HIP"));
    assert_eq!(stored.fact("lib.amdhip64.path"), None);
}

#[test]
fn a_program_that_opens_hip_by_name_gets_the_local_build() {
    let fixture = RunFixture::new();
    let installed = library(&fixture, "rocm/lib/libamdhip64.so");
    let local = library(&fixture, "build/libamdhip64.so.7.2");
    let flags = format!("--rocm rocm --hip-lib {local}");
    let (_, stored) = opening(&fixture, &flags, "libamdhip64.so");
    assert_eq!(fixture.read("opened").trim(), local);
    assert_eq!(stored.fact("lib.amdhip64.path"), Some(&*local));
    assert!(stored.json["doubts"].is_null() && stored.json["runtime"]["local_build"] == true);

    // By its path it gets a second copy, and the run does not pass for one of the local build.
    let (_, stored) = opening(&fixture, &flags, &installed);
    assert_eq!(stored.fact("lib.amdhip64.path"), Some(&*installed));
    assert!(
        stored.json["doubts"][0]["loaded"] == installed
            && stored.json["runtime"]["local_build"].is_null()
    );
}

#[test]
fn another_hip_on_the_chosen_hsa_runtime_is_a_mixed_stack() {
    let fixture = RunFixture::new();
    library(&fixture, "7/lib/libamdhip64.so.7");
    library(&fixture, "7/lib/libhsa-runtime64.so.1");
    let old = library(&fixture, "6/lib/libamdhip64.so.6");
    let (said, _) = opening(&fixture, "--rocm 7", &format!("{old} libhsa-runtime64.so.1"));
    said.stderr(contains(format!("took effect only in part: the command also loaded {old}")));
}

#[test]
fn the_libraries_of_rocm_s_wheels_are_found() {
    let fixture = RunFixture::new();
    let packages = "venv/lib/python3.12/site-packages";
    library(&fixture, &format!("{packages}/_rocm_sdk_core/lib/libamdhip64.so.7"));
    library(&fixture, &format!("{packages}/_rocm_sdk_libraries_gfx94X_dcgpu/lib/librocblas.so.5"));
    let (_, stored) = opening(&fixture, "--rocm venv", "libamdhip64.so.7 librocblas.so.5");
    assert!(stored.json["doubts"].is_null());
}

#[test]
fn a_command_sees_only_the_gpu_that_is_named_and_else_holds_them_all() {
    let fixture = RunFixture::new().with("HIP_VISIBLE_DEVICES", "4,6");
    let line = format!("run --no-site --rounds 1 --rocm '{}'", double());
    fixture
        .run(&format!("{line} --device 0,1 -- sh -c 'echo $HIP_VISIBLE_DEVICES >>seen'"))
        .success();
    assert_eq!(fixture.read("seen"), "4\n6\n");

    let mut first = fixture.start(&format!("{line} -- {}", hanging(&fixture)), "first");
    wait_until(|| !fixture.read("child").is_empty());
    let mut second = fixture.start(&format!("{line} --device 1 -- true"), "second");
    wait_until(|| fixture.read("second").contains("Waiting for another run on the GPU"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(second.wait().unwrap().success());
}

#[test]
fn an_imported_figure_that_a_variant_drops_fails_there() {
    let fixture = RunFixture::new();
    fixture.write("out.txt", include_str!("../import/fixtures/babelstream.txt"));
    let line = "run --no-site --rounds 2 --vary V=1,2 -- sh -c '[ $V = 1 ] && cat out.txt; true'";
    fixture.run(line).code(1).stdout(contains("broken"));
    fixture.bundles()[1].assert_only("failed", "output lacks it", |id| !id.starts_with("program/"));
}

#[test]
fn a_filter_that_leaves_no_figure_is_refused() {
    let fixture = RunFixture::new();
    for command in ["run", "bisect"] {
        let line =
            format!("{command} --no-site --vary V=1,2 {RATE} --filter 'graph/*' -- echo rate 5");
        fixture.run(&line).code(2).stderr(contains("no --filter matches a figure"));
    }
}

#[test]
fn only_a_loader_error_that_concerns_the_runtime_stops_a_run() {
    let fixture = RunFixture::new();
    let line = format!("run --no-site --rounds 1 --rocm '{}'", double());
    let script =
        fixture.script("bench", "echo 'x: error while loading shared libraries' >&2; exit $1");
    fixture.run(&format!("{line} -- {script} 0")).success();
    fixture.run(&format!("{line} -- {script} 127")).code(2).stderr(contains("cannot load this"));
    for (name, cause) in [("empty.so", "cannot load this runtime"), ("a b.so", "has a space")] {
        fixture.write(name, "");
        fixture.run(&format!("{line} --hip-lib '{name}' -- true")).code(2).stderr(contains(cause));
    }
}
