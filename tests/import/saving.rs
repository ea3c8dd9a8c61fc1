//! A file gives the same bundle however it was saved, or is refused with the reason.

use std::fs;

use predicates::str::contains;

use crate::folder::{Folder, fixture, import, in_project};

pub type Saving = (&'static str, fn(&str) -> Vec<u8>);

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().flat_map(|line| (change(line) + "\n").into_bytes()).collect()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

fn words(line: &str, gap: &str) -> String {
    line.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(gap)
}

const ANY_FILE: [Saving; 18] = [
    ("crlf", |text| text.replace('\n', "\r\n").into()),
    ("cr", |text| text.replace('\n', "\r").into()),
    ("bom", |text| format!("\u{feff}{text}").into()),
    ("utf16le", |text| utf16(text, u16::to_le_bytes)),
    ("utf16be", |text| utf16(text, u16::to_be_bytes)),
    ("colour", |text| each_line(text, |line| format!("\x1b[1;32m{line}\x1b[0m"))),
    ("prompt", |text| format!("me@node7:~$ ./bench -n 3\n{text}me@node7:~$ ").into()),
    ("log", |text| format!("[INFO] job 12 on {{node7}}\n{text}done, in 3.5 s\nexit 0\n").into()),
    ("stamps", |text| each_line(text, |line| format!("2026-03-01T10:15:00.1234567Z {line}"))),
    ("open-mpi", |text| each_line(text, |line| format!("[1,0]<stdout>:{line}"))),
    ("srun", |text| each_line(text, |line| format!("[10:15:00] 0: {line}"))),
    ("fence", |text| format!("Results:\n```text\n{text}```\n").into()),
    ("jira", |text| format!("{{code:none}}{}{{code}}\n", text.trim_end()).into()),
    ("logger", |text| each_line(text, |line| format!("10:15:00 - bench - INFO - {line}"))),
    ("quote", |text| each_line(text, |line| format!("> {line}"))),
    ("collapsed", |text| each_line(text, |line| words(line, " "))),
    ("no-break-spaces", |text| text.replace(' ', "\u{a0}").into()),
    ("blank-lines", |text| text.replace('\n', "\n  \n").into()),
];

pub const TEXT: [Saving; 3] = [
    ("tabs", |text| each_line(text, |line| words(line, "\t"))),
    ("comment", |text| each_line(text, |line| format!("# {line}"))),
    ("no-line-end", |text| text.trim_end().into()),
];

const CSV: [Saving; 7] = [
    ("padded", |text| each_line(text, |line| format!("{line},"))),
    ("title", |text| format!("Nightly figures, week 9\n,,\n{text}").into()),
    ("semicolons", |text| text.replace(',', ";").into()),
    ("decimal-commas", |text| text.replace(',', ";").replace('.', ",").into()),
    ("tab-separated", |text| text.replace(',', "\t").into()),
    ("quoted", |text| {
        let quote = |line: &str| format!("\"{}\"", line.replace(',', "\",\""));
        each_line(text, quote)
    }),
    ("header-case", |text| {
        let is_header = |line: &str| line.contains(',') && !line.contains(char::is_numeric);
        each_line(text, |line| if is_header(line) { line.to_uppercase() } else { line.into() })
    }),
];

/// Equal bundles have one id, so the folder must end up with a single file.
pub fn assert_same_however_saved(name: &str, text: &str, savings: &[Saving]) {
    let folder = Folder::new();
    folder.write("original", text);
    let mut files = vec!["original"];
    for (how, save) in ANY_FILE.iter().chain(savings) {
        // Three decimals everywhere and semicolons is the ambiguous form that is tested below.
        if (name, *how) != ("transferbench.csv", "semicolons") {
            folder.write(how, save(text));
            files.push(how);
        }
    }
    let output = folder.import(&files).append_context("fixture", name.to_string()).success();
    let report = String::from_utf8_lossy(&output.get_output().stdout);
    let report = report
        .lines()
        .filter(|line| !line.contains("already stored"))
        .collect::<Vec<_>>()
        .join("\n");
    assert_eq!(folder.bundles().len(), 1, "{name}:\n{report}");
}

#[test]
fn every_format_survives_every_way_of_saving() {
    let mut count = 0;
    for entry in fs::read_dir(in_project("tests/import/fixtures")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let savings: &[Saving] = match name.rsplit('.').next() {
            Some("txt") => &TEXT,
            Some("csv") => &CSV,
            Some("json" | "log") => &[],
            _ => continue,
        };
        assert_same_however_saved(&name, &fixture(&name), savings);
        count += 1;
    }
    assert!(count > 10);
}

#[test]
fn a_bundle_survives_every_way_of_saving() {
    let bundle = serde_json::to_string_pretty(&import(fixture("nvbandwidth.txt")).json).unwrap();
    assert_same_however_saved("bundle", &(bundle + "\n"), &[]);
}

#[test]
fn headers_are_read_in_any_letter_case() {
    for (name, header) in [
        ("babelstream.txt", "Function    MBytes/sec  Min (sec)"),
        ("pcie_probe.txt", "size      | H2D   | async"),
        ("rocm_bandwidth_test_sweep.txt", "Data Size      Avg Time(us)"),
        ("rocm_bandwidth_test_matrix.txt", "Unidirectional copy peak bandwidth GB/s"),
        ("transferbench_presets.txt", "SRC+EXE\\DST    CPU 00       GPU 00"),
        ("nvbandwidth.txt", "memcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)"),
    ] {
        let text = fixture(name);
        let original = import(&text);
        assert!(text.contains(header));
        for changed in [header.to_uppercase(), header.to_lowercase()] {
            assert_eq!(import(text.replace(header, &changed)), original, "{changed}");
        }
    }
}

#[test]
fn an_ambiguous_csv_is_refused_with_its_line() {
    for (file, reason) in [
        ("name;value;unit\nhalo;1.234;us\n", r#"line 2, column value: "1.234" is ambiguous"#),
        ("name,value,unit\nhalo,\"1,234\",us\n", "it could be 1.234 or 1234"),
        ("name,value,unit\nhalo,1,25,us\n", "line 2 has more fields than the header"),
        ("name,value,unit\nhalo,about 3,us\n", r#""about 3" is not a number"#),
        ("name,value,unit\nlink,100,Gb/s\n", "needs a column better"),
        ("name,value,unit\nhalo,1,us\nhalo,2,GB/s\n", "in two units"),
        ("name,value,value,unit\nhalo,1,2,us\n", "two columns"),
    ] {
        let folder = Folder::new();
        folder.write("a.csv", file).import(&["a.csv"]).code(2).stderr(contains(reason));
        assert_eq!(folder.bundles(), []);
    }
}

#[test]
fn an_address_in_another_column_does_not_decide_the_decimal_mark() {
    let bundle = import("name,value,unit,peer\nping,1.234,us,192.168.100.200\n");
    assert_eq!(bundle.rounds("custom/ping[peer=192.168.100.200]"), [[1.234]]);
}

#[test]
fn a_remark_does_not_split_a_case() {
    let bundle = import("name,sample,value,unit,Notes\nhalo,1,2,us,cold\nhalo,2,3,us,\n");
    assert_eq!(bundle.rounds("custom/halo"), [[2.0, 3.0]]);
}

#[test]
fn a_last_field_without_a_line_end_is_read_only_if_it_must_be_whole() {
    assert_eq!(import("name,value,unit\nhalo,12.5,us").rounds("custom/halo"), [[12.5]]);
    let bundle = import("name,unit,value\nhalo,us,12.5\nhalo,us,13");
    assert_eq!(bundle.rounds("custom/halo"), [[12.5]]);
    assert!(bundle.is_partial() && bundle.notes().contains("Line 3 has no line end"));
}
