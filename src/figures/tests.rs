//! Lines as programs print them, and what a pattern makes of each.

use super::*;

/// The samples, or why there are none.
fn read(unit: &str, pattern: &str, text: &str) -> Result<Vec<f64>, String> {
    let pattern: Pattern = format!("x:{unit}:lower={pattern}").parse().unwrap();
    let patterns = [pattern];
    let mut reader =
        Reader::new(&patterns, None, &Notations::new(), &notation::Notation::printed(true), 0);
    reader.read(text.as_bytes()).unwrap();
    let result = reader.finish().map_err(|error| error.to_string())?.0.remove(0);
    result.reason.map_or(Ok(result.rounds.concat()), Err)
}

#[test]
fn a_pattern_that_cannot_work_is_refused() {
    let own = ["wall_time:s:lower=(.)", "t:s:lower=(?<unit>.)"];
    let texts = ["t", "t:s=(.)", "t:s:less=(.)", ":s:lower=(.)", "t:s:lower=.", "t:s:lower=("];
    for text in texts.into_iter().chain(own) {
        assert!(text.parse::<Pattern>().is_err(), "{text}");
    }
}

#[test]
fn the_first_group_of_each_match_is_a_sample() {
    let text = "rate=1,234.5 \r\nno rate=9 \nrate=2e3 x\rrate=7 ";
    assert_eq!(read("tok/s", r"^rate=(\S+) (x)?$", text), Ok(vec![1234.5, 2000.0, 7.0]));
    assert!(read("tok/s", r"rate=(\S+)", "rate=n/a").unwrap_err().contains("`n/a`"));
}

#[test]
fn a_number_is_read_in_the_stated_unit() {
    let plain = r"t=([0-9.,]+)";
    for (unit, pattern, text, value) in [
        ("ms", plain, "t=1.9 s", 1900.0),
        ("ms", plain, "t=950us, more", 0.95),
        ("ms", plain, "t=12 ms/step", 12.0),
        ("s", plain, "t=2 min", 120.0),
        ("ms", r"t=(.+)", "t=1.9 seconds.", 1900.0),
        ("ms", r"\((?<unit>\w+)\): (\S+)", "time (s): 1.9", 1900.0),
        ("s", r"real\s+(\S+)", "real\t1m2.500s", 62.5),
        ("s", r"real\s+0m([0-9.]+)s", "real\t0m2.500s", 2.5),
        ("images/s", plain, "t=2.0it/s]", 2.0),
        ("it/s", plain, "t=2.5s/it]", 0.4),
        ("tok/s", plain, "t=1.2k tokens per second", 1200.0),
        ("tok/s", plain, "t=1.2K", 1200.0),
        ("MiB", plain, "t=512M", 512.0),
        ("GB/s", plain, "t=500 MB/s", 0.5),
        // These words are no units.
        ("ms", plain, "t=12.5 min 11.0 max 13.0", 12.5),
        ("ms", plain, "t=12.5 s=3", 12.5),
        ("ms", plain, "t=12.5 min/avg/max", 12.5),
        ("ms", plain, "t=12.5 Total", 12.5),
        ("ms", plain, "t=12.5\ns", 12.5),
    ] {
        assert_eq!(read(unit, pattern, text), Ok(vec![value]), "{text}");
    }
    for (unit, text) in [("ms", "t=5 GB/s"), ("tok/s", "t=5 s"), ("GB/s", "t=5 Gb/s")] {
        let refusal = read(unit, plain, text).unwrap_err();
        assert!(refusal.contains("does not convert") && refusal.ends_with(text), "{refusal}");
    }
}

#[test]
fn a_match_that_cuts_a_number_is_refused_with_its_line() {
    for (pattern, text) in [
        ("t=([0-9.]+)", "t=1.5e-05"),
        ("([0-9.]+) ms", "t=1.5e-05 ms"),
        ("([0-9.]+) ms", "t=1,012.5 ms"),
        ("t=([0-9.]+)", "t=1,012.5 ms"),
        ("t=([0-9.]+)", "t=12,5 ms"),
        ("([0-9.]+) ms", "t=12,5 ms"),
        ("([0-9.]+) ms", "t=-1 ms"),
        (r"t=(\d+)", "t=12.5"),
        (r"(\d+) ms", "t=12.5 ms"),
        (r"t.*(\d+) ms", "t=125 ms"),
        (r"([0-9.]+)s", "real 1m2.5s"),
        (r"real (\d+)", "real 1m2.5s"),
        (r"([0-9.]+)elapsed", "1:02.50elapsed"),
    ] {
        let refusal = read("ms", pattern, &format!("first\n{text}\nlast")).unwrap_err();
        assert!(refusal.contains("of a number") && refusal.ends_with(text), "{text}: {refusal}");
    }
}

#[test]
fn punctuation_and_other_fields_do_not_cut_a_number() {
    for (pattern, text) in [
        ("t=([0-9.]+)", "t=125."),
        ("t=([0-9.,]+)", "t=125, u=3"),
        (r"gemm,(\d+),", "gemm,125,300"),
        (r",(\d+)$", "gemm,0.5,125"),
        (r"^(\d+),", "125,0.5,7"),
        (r"(\d+)$", "rank0:125"),
        (r"(\d+)$", "run-125"),
        (r"(\d+)$", "done...125"),
        (r"(\d+)$", "step 1 125"),
        (r"(\d+)elapsed", "125elapsed"),
    ] {
        assert_eq!(read("ms", pattern, text), Ok(vec![125.0]), "{text}");
    }
}

#[test]
fn only_a_time_or_a_rate_must_be_positive() {
    for (unit, text) in
        [("ms", "t=1\nt=0"), ("tok/s", "t=-1"), ("it/s", "t=0s/it"), ("", "t=1e999")]
    {
        assert!(read(unit, r"t=(\S+)", text).unwrap_err().starts_with("the figure is"), "{text}");
    }
    assert_eq!(read("errors", r"t=(\S+)", "t=0\nt=-1"), Ok(vec![0.0, -1.0]));
}

#[test]
fn a_figure_has_one_notation() {
    let read = |text| read("ms", r"(\S+)", text);
    assert_eq!(read("1,050 0,950"), Ok(vec![1.05, 0.95]));
    assert_eq!(read("1,050 950.5"), Ok(vec![1050.0, 950.5]));
    assert_eq!(read("1,050 950"), Ok(vec![1050.0, 950.0]));
    assert_eq!(read("1.050 2.000,5"), Ok(vec![1050.0, 2000.5]));
    assert!(read("1,050 0,5 0.5").unwrap_err().contains("could be 1.05 or 1050"));
}
