//! Input that could be misread without a word: pooled, dropped, or taken for something else.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::folder::{Folder, fixture, import, in_project};

const COPY: &str = "nvbandwidth/device_to_host_memcpy_ce[from=gpu1,to=cpu0]";
const TRIAD: &str = "babelstream/triad[bytes=268435456,precision=double]";

fn nvbandwidth(command: &str, rate: &str) -> String {
    format!("{command}\n{}", fixture("nvbandwidth.txt").replace("12.75", rate))
}

#[test]
fn commands_with_other_sizes_give_a_result_each() {
    let log = [
        nvbandwidth("$ ./nvbandwidth -b 1 | tee a.log", "11.25"),
        nvbandwidth("$ ./nvbandwidth -b 2 -t 0", "12.25"),
        nvbandwidth("$ ./nvbandwidth --bufferSize=1 > b.log", "13.25"),
    ];
    let bundle = import(log.concat());
    assert_eq!(bundle.rounds(&COPY.replace('[', "[bytes=1048576,")), [[11.25], [13.25]]);
    assert_eq!(bundle.rounds(&COPY.replace('[', "[bytes=2097152,")), [[12.25]]);

    assert_eq!(import(&log[0]).rounds(COPY), [[11.25]]);
    let folder = Folder::new();
    folder.write("a", &log[0]).write("b", &log[1]);
    folder.import(&["--merge", "a", "b"]).code(2).stderr(contains("option.bytes"));
}

#[test]
fn any_option_that_differs_keeps_two_runs_apart() {
    let first = fixture("babelstream.txt");
    let second = first.replace("1400000", "1500000");
    for (commands, id) in [
        (["Running on device 0", "Running on device 1"], TRIAD.replace(",p", ",device=1,p")),
        (
            ["$ ./stream", "$ export HIP_VISIBLE_DEVICES=1\n$ ./stream"],
            TRIAD.replace(",p", ",device=1,p"),
        ),
        (["+ numactl -N 0 ./stream", "+ numactl -N 1 ./stream"], TRIAD.replace('[', "[N=1,")),
    ] {
        let bundle = import(format!("{}\n{first}{}\n{second}", commands[0], commands[1]));
        assert_eq!(bundle.rounds(&id), [[1500.000125]]);
    }
    let same = import(format!("$ cat run1\n{first}$ cat run2\n{second}"));
    assert_eq!(same.rounds(TRIAD).len(), 2);
}

#[test]
fn the_fixtures_of_any_two_tools_can_share_a_log() {
    let names = "transferbench.csv rccl_tests.txt osu.txt nvbandwidth.txt rocprof.csv \
        rocblas_bench.csv plain.csv llama_bench.csv hyperfine.json llama_bench.txt";
    let names: Vec<&str> = names.split(' ').collect();
    let counts: Vec<usize> = names.iter().map(|name| import(fixture(name)).results.len()).collect();
    for (pair, counts) in names.windows(2).zip(counts.windows(2)) {
        for log in [fixture(pair[0]) + &fixture(pair[1]), fixture(pair[1]) + &fixture(pair[0])] {
            let folder = Folder::new();
            folder.write("a", log).import(&["a"]).success().stderr(contains("left out").not());
            let found: usize = folder.bundles().iter().map(|bundle| bundle.results.len()).sum();
            assert_eq!(found, counts[0] + counts[1], "{pair:?}");
        }
    }
}

#[test]
fn a_part_that_cannot_be_read_is_named() {
    let table =
        "bytes iters peak mean\n2 1000 11.25 10.75\n4 1000 22.25 21.75\n8 1000 44.25 43.75\n";
    let json = r#"{"runs": [{"test": "a", "seconds": 1.5}]}"#;
    let folder = Folder::new();
    folder.write("a", format!("{table}{json}\n{}", fixture("babelstream.txt")));
    let warning = contains("Lines 2 to 4 look like a table").and(contains("JSON at line 5"));
    folder.import(&["a"]).success().stderr(warning);
    assert_eq!(folder.bundle().results.len(), 5);
}

#[test]
fn json_of_another_tool_is_called_that() {
    let folder = Folder::new();
    folder.write("a", r#"{"schema": "v2", "benchmarks": [{"name": "a", "score": 1.5}]}"#);
    folder.import(&["a"]).code(2).stderr(contains("looks like JSON of another kind"));
}

#[test]
fn windows_1252_keeps_its_letters_and_its_units() {
    let names = import(b"name;value;unit\r\nGr\xf6\xdfe;1,5;ms\r\nGr\xfc\xdfe;100,5;ms\r\n");
    assert_eq!(
        [names.rounds("custom/Größe"), names.rounds("custom/Grüße")],
        [[[1500.0]], [[100_500.0]]]
    );

    let folder = Folder::new();
    folder.write("a.csv", "name,round,value,unit\na,1,1.5,µs\na,2,1.5,µs\na,3,1.51,µs\n");
    folder.write(
        "b.csv",
        b"name,round,value,unit\na,1,150.0,\xb5s\na,2,150.0,\xb5s\na,3,150.01,\xb5s\n",
    );
    folder.hipsight("diff").args(["a.csv", "b.csv", "--fail-on-regression"]).assert().code(1);

    let llama = fixture("llama_bench.txt");
    assert_eq!(import(Vec::from_iter(llama.chars().map(|c| c as u8))), import(llama));
}

#[test]
fn a_count_may_be_zero_and_a_time_may_not() {
    let csv =
        "name,value,unit,better\nallocs,0,allocs/op,lower\ndrift,-2.5,ppm,lower\nhalo,0,us,\n";
    let bundle = import(csv);
    assert_eq!(
        [bundle.rounds("custom/allocs"), bundle.rounds("custom/drift")],
        [[[0.0]], [[-2.5]]]
    );
    assert_eq!(
        ["allocs", "halo"].map(|name| &bundle.result(&format!("custom/{name}"))["status"]),
        ["ok", "failed"]
    );
}

#[test]
fn a_spreadsheet_s_sums_and_number_formats_change_nothing() {
    let csv = "name,value,unit\nhalo,1.5,us\ntotal,2.5,us\n";
    assert_eq!(import(csv).rounds("custom/total"), [[2.5]]);
    assert_eq!(import(format!("{csv}Total,4,\n")), import(csv));
    let llama = fixture("llama_bench.csv");
    assert_eq!(
        import(llama.replace(",512,", ",512.0,").replace(",2048,", ",2 048,")),
        import(llama)
    );
}

#[test]
fn two_spellings_of_a_name_draw_a_warning() {
    let bundle = import("name,value,unit\nhalo,1.5,us\nHalo,2.5,us\n");
    assert!(bundle.notes().contains("are read as two cases"));
}

#[test]
fn a_quoted_field_may_hold_line_breaks() {
    let csv = "name,value,unit,note\n\"halo\nexchange\",1.5,us,\"cold,\n\n# \"\"first\"\"\nrun\"\n3.5\" disk,2.5,us,\n";
    let bundle = import(csv);
    assert_eq!(bundle.rounds("custom/halo exchange"), [[1.5]]);
    assert_eq!(bundle.rounds("custom/3.5\" disk"), [[2.5]]);
    let folder = Folder::new();
    folder.write("a", "name,value,unit\n\"halo,1,us\nsolve,2,us\n");
    folder.import(&["a"]).code(2).stderr(contains("line 2 has a quote that is not closed"));
}

#[test]
fn the_example_in_the_manual_draws_no_warning_and_can_be_shown_at_once() {
    let manual = fs::read_to_string(in_project("docs/importing.md")).unwrap();
    let example = manual.split("```csv\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new();
    folder.write("a.csv", example).import(&["a.csv"]).success().stderr("");
    folder.hipsight("show").assert().success().stdout(contains("halo"));
}

#[test]
fn meta_is_stored_and_can_be_queried() {
    let folder = Folder::new();
    folder.write("a", fixture("plain.csv"));
    for commit in ["commit=4f2a", "commit=9c1d"] {
        folder.import(&["a", "--meta", commit]).success();
    }
    let mut diff = folder.hipsight("diff");
    let diff =
        diff.args(["meta.commit=4f2a", "meta.commit=9c1d", "--format", "json"]).assert().success();
    let diff: Value = serde_json::from_slice(&diff.get_output().stdout).unwrap();
    assert_eq!(diff["environment"][0]["candidate"], "9c1d");
    folder.import(&["a", "--meta", "HF_TOKEN=opensesame"]).code(2).stderr(contains("secret"));
}
