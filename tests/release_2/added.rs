//! What release 2 added: `check`, `bisect`, a user's own command and more importers.

use serde_json::Value;

use crate::fixture::{ReleaseFixture, assert_kept, files_in};
use crate::formats::members;

const COMMAND_LINES: &str = "\
check
check host=fir
check host=oak
check host=absent
check host=fir --expect-gpus 8
check host=ash --max-age 36h
check --results absent
check --format markdown
check --format junit -o check.xml
check --format html -o check.html
report night-06 night-07 -o a.html --reproducer slow.hip
report stored.html -o b.html --reproducer slow.sh
diff stored.html --fail-on-regression
site --allow-shrink
run --rounds 1 --meta commit=abc --no-confirm --no-site --results new -- true
run --rounds 1 --no-site --results new -- false
run --rounds 3 --metric 'n:ms:lower=n=([0-9]+)' --budget 1s --no-site --results new -- echo n=5
bisect --vary N=1,1,1 --filter 'program/n*' --metric 'n:ms:lower=([0-9]+)' --no-site --results new -- sh -c 'echo $N'
bisect absent";

#[test]
fn its_new_command_lines_keep_their_exit_statuses() {
    let fixture = ReleaseFixture::new();
    let status = |line| format!("{line} -> {}", fixture.run(line).status.code().unwrap());
    assert_kept("added-exit-statuses.txt", COMMAND_LINES.lines().map(status));
}

#[test]
fn check_keeps_its_problems_and_their_keys() {
    let fixture = ReleaseFixture::new();
    let report: Value = serde_json::from_slice(&fixture.run("check --format json").stdout).unwrap();
    let listed = ["problems", "accepted"].into_iter().flat_map(|list| {
        report[list].as_array().unwrap().iter().map(move |problem| {
            let [kind, metric, hosts, run] =
                ["kind", "metric", "hosts", "run"].map(|key| &problem[key]);
            format!(
                "{list}: {kind} {metric} {hosts} {run} {} {}",
                problem["change"], problem["ticket"]
            )
        })
    });
    let xml = String::from_utf8(fixture.run("check --format junit").stdout).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let outcome = case.first_element_child().map(|child| child.tag_name().name());
        format!("junit: {} {outcome:?}", case.attribute("name").unwrap())
    });
    assert_kept("check.txt", listed.chain(cases).chain(members(&report, "check")));
}

#[test]
fn bisect_and_a_command_keep_their_ids_and_keys() {
    let fixture = ReleaseFixture::new();
    let flags = "--vary N=10,10.01,20,20.01 --filter 'program/n*' --metric 'n:ms:lower=([0-9.]+)' --no-site";
    let line = format!("bisect {flags} --results new --format json -- sh -c 'echo $N'");
    let answer: Value = serde_json::from_str(&fixture.output(&line)).unwrap();
    let builds = ["last_good", "first_bad", "first_bad_position"]
        .map(|key| format!("{key} {}", answer[key]));
    let bundle = files_in(&fixture.path("new")).into_iter().find(|file| file.ends_with(".json"));
    let ids = fixture.shown(&format!("new/{}", bundle.unwrap()), &["id", "unit", "better"]);
    assert_kept("bisect.txt", builds.into_iter().chain(ids).chain(members(&answer, "bisect")));
}

const IMPORTED: &str = "hipblaslt_bench.log hyperfine.json llama_bench.csv llama_bench.json \
    llama_bench.txt nccl_tests_early.txt nvbench.json nvbench_early.json osu.txt \
    pytest_benchmark.json rccl_tests.txt rocblas_bench.csv rocprof.csv rocprof_summary.txt \
    transferbench_health.txt";

#[test]
fn its_new_importers_keep_their_ids_and_units() {
    let fixture = ReleaseFixture::new();
    let results = |file| fixture.shown(&format!("FIXTURES/{file}"), &["id", "unit", "better"]);
    assert_kept("added-imported.txt", IMPORTED.split_whitespace().flat_map(results));
}
