//! The commands, their flags, their exit statuses and the ids of their results.

use regex::Regex;

use crate::COMMANDS;
use crate::fixture::{ReleaseFixture, assert_kept};

/// What the help of `command` says of each flag and argument: its spellings, whether it takes a
/// value, its choices and its default.
fn flags(help: &str) -> Vec<String> {
    let start = Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+|[<\[][A-Z]+[>\]])( <)?").unwrap();
    let choices = Regex::new(r"\[(?:possible values|alias|aliases): ([^\]]+)\]").unwrap();
    let default = Regex::new(r"\[default: (\w+)\]").unwrap();
    let entries: Vec<_> = start.captures_iter(help).collect();
    let mut lines = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let end = entries.get(index + 1).map_or(help.len(), |next| next.get_match().start());
        let words = help[entry.get_match().end()..end].split_whitespace();
        let text = Vec::from_iter(words).join(" ");
        let flag = if entry[2].starts_with('-') { &entry[2] } else { "ARGUMENT" };
        lines.push(format!("{flag}{}", if entry.get(3).is_some() { " VALUE" } else { "" }));
        lines.extend(entry.get(1).map(|short| format!("{flag} is {}", short.as_str())));
        lines.extend(default.captures(&text).map(|found| format!("{flag} default {}", &found[1])));
        for found in choices.captures_iter(&text) {
            lines.extend(found[1].split(", ").map(|choice| format!("{flag} allows {choice}")));
        }
    }
    lines
}

#[test]
fn every_command_keeps_its_flags() {
    let fixture = ReleaseFixture::new();
    let observed = COMMANDS.split(' ').flat_map(|command| {
        let help = fixture.output(&format!("{command} -h"));
        flags(&help).into_iter().map(move |flag| format!("{command} {flag}"))
    });
    assert_kept("flags.txt", observed);
}

const COMMAND_LINES: &str = "\
--version
--no-such-flag
completions bash
list
list --results absent
list --cases --suite graph,pcie --size 10MiB --filter 'pcie/*'
show
show latest~1 --all
show nightly -o nightly.txt
show night-0
show host=ash,rocm=7.1
show absent
diff latest
diff latest --fail-on-regression
diff night-07
diff night-07 --fail-on-regression
diff night-07 --fail-on-regression --filter 'pcie/*'
diff night-07 --fail-on-regression --filter 'graph/*' --smallest-change 90%
diff night-07 --fail-on-regression --format junit -o junit.xml
diff rocm=7.1,host=ash rocm=7.2,host=ash --format markdown --all
diff night-06 night-07 --format jira
diff night-06 night-07 --format html -o diff.html
diff night-06 partial --fail-on-regression
diff variant-2 --fail-on-regression
diff night-01
diff night-06 night-07 -o results/0.json
diff FIXTURES/graph.txt FIXTURES/graph.txt
report night-06 night-07 -o a.html --ticket GPU-12 --title T --note N --redact --format jira
report variant-0 variant-1 variant-2 -o b.html --summary markdown
report night-07 -o c.html --filter 'graph/*' --chart c.png
report night-07
site --out public --keep-pages 2
import FIXTURES/graph.txt --results new --device-name X --partition CPX --runtime rocm-6.3.1
import FIXTURES/graph.txt --results new --merge --label a --date 2026-03-01 --source https://a.example
import hipsight.toml --results new
import absent.txt --results new
--smoke --filter 'host/memcpy*' --no-site --results new
run --smoke --filter 'host/memcpy*' --rounds 2 --timeout 90s --label a --results new --out pages
run --smoke --filter 'host/memcpy*' --vary A=0,1 --wrap env --no-site --results new
run --smoke --filter 'nothing/*' --no-site --results new
run --smoke --rocm absent --no-site --results new
run --suite absent";

#[test]
fn command_lines_keep_their_exit_statuses() {
    let fixture = ReleaseFixture::new();
    let status = |line| format!("{line} -> {}", fixture.run(line).status.code().unwrap());
    assert_kept("exit-statuses.txt", COMMAND_LINES.lines().map(status));
}

#[test]
fn every_mode_keeps_its_cases() {
    let fixture = ReleaseFixture::new();
    for (mode, flags) in [
        ("default", ""),
        ("quick", "--quick"),
        ("smoke", "--smoke"),
        ("trace", "--trace"),
        ("simulator", "--simulator simulator.json"),
    ] {
        let cases = fixture.output(&format!("list --cases {flags}"));
        assert_kept(&format!("cases-{mode}.txt"), cases.lines().map(String::from));
    }
}

const IMPORTED: &str = "babelstream.csv babelstream.txt coherency.txt google_benchmark.json \
    graph.txt hip_tests.txt nvbandwidth.json nvbandwidth.txt pcie_probe.txt plain.csv \
    rocm_bandwidth_test_early.txt rocm_bandwidth_test_matrix.txt rocm_bandwidth_test_sweep.txt \
    simulator.csv transferbench.csv transferbench_newer_presets.txt transferbench_presets.txt \
    transferbench_tests.txt";

#[test]
fn imported_results_keep_their_ids_and_units() {
    let fixture = ReleaseFixture::new();
    let results = |file| fixture.shown(&format!("FIXTURES/{file}"), &["id", "unit", "better"]);
    assert_kept("imported.txt", IMPORTED.split(' ').flat_map(results));
}
