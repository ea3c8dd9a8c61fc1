//! The one place that undoes how people save text: line ends, colour codes, odd spaces, the
//! composition of accents, and whatever a log, a launcher or Markdown put before each line.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::command::{Options, Session};
use super::date::{self, Date};
use super::heading::Headings;
use super::json::{self, Object};
use super::limits;
use super::line::{Line, excerpt};
use super::prefix::Prefixes;

/// What one process printed after one command.
#[derive(Default)]
pub struct Text {
    /// The MPI rank or host that a launcher wrote before its lines.
    pub rank: Option<String>,
    /// Those of the command, if the file shows it.
    pub options: Options,
    pub headings: Headings,
    /// From the output of `date` on the first line of the process.
    pub started: Option<Date>,
    pub lines: Vec<Line>,
    /// The JSON objects among the lines.
    pub objects: Vec<Object>,
    /// The first line that tells of a crash or an error.
    pub fault: Option<String>,
}

impl Text {
    /// The lines, divided before each one that matches `banner`.
    pub fn runs<'a>(&'a self, banner: &'a Regex) -> impl Iterator<Item = &'a [Line]> {
        self.lines.chunk_by(|_, next| !next.is(banner))
    }

    /// The runs that have a line which `is_result`, for a tool that prints several lines which
    /// may each be its first. The first of them to follow a result starts the next run.
    pub fn runs_with(
        &self,
        is_result: impl Fn(&Line) -> bool + Copy,
        may_start: impl Fn(&Line) -> bool,
    ) -> impl Iterator<Item = &[Line]> {
        let mut has_result = false;
        let runs = self.lines.chunk_by(move |line, next| {
            has_result |= is_result(line);
            let starts = has_result && may_start(next);
            has_result &= !starts;
            !starts
        });
        runs.filter(move |run| run.iter().any(is_result))
    }

    pub fn objects_of(&self, is_wanted: fn(&Value) -> bool) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(move |object| is_wanted(&object.value))
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(line) = self.lines.last_mut() {
            line.is_last = true;
        }
        self.objects = json::objects(&self.lines)?;
        self.fault = self.lines.iter().find(|line| line.is_fault()).map(|line| excerpt(&line.flat));
        Ok(())
    }
}

/// A file's lines, apart for each command and for each rank that wrote to it.
pub fn streams(file: &str) -> Result<Vec<Text>> {
    divide(file, false)
}

/// The same, and apart under each heading.
pub fn sections(file: &str) -> Result<Vec<Text>> {
    divide(file, true)
}

fn divide(file: &str, at_headings: bool) -> Result<Vec<Text>> {
    let pieces: Vec<_> = pieces(file).take(limits::LINES.most + 1).collect();
    limits::LINES.check(pieces.len())?;
    let mut prefixes = Prefixes::of(pieces.iter().map(|piece| piece.text.as_ref()));

    let mut streams: Vec<Text> = Vec::new();
    let mut places = HashMap::new();
    let mut dates = HashMap::new();
    let mut session = Session::default();
    let mut options = Options::new();
    let mut previous = (0, None);
    let mut headings = Headings::default();
    let introductions = introductions(file);
    for &Piece { number, ref text, is_open } in &pieces {
        let (rank, text) = prefixes.strip(text);
        // A launcher labels a line once, however often it is rewritten.
        let rank = rank.or(previous.1.filter(|_| previous.0 == number));
        previous = (number, rank);
        let flat = flatten(text);
        if flat.is_empty() {
            continue;
        }
        if let Some(next) =
            (text.len() <= limits::COMMAND_BYTES).then(|| session.command(text)).flatten()
        {
            options = next;
            // A launcher's other processes are still in the middle of their output.
            places.retain(|other, _| rank.is_some() && *other != rank);
            continue;
        }
        if at_headings && rank.is_none() && headings.update(text, introductions.contains(&number)) {
            places.clear();
        }
        let started = *dates.entry(rank).or_insert_with(|| date::from_date_command(&flat));
        let place = *places.entry(rank).or_insert_with(|| {
            let rank = rank.map(String::from);
            let options = options.clone();
            let headings = headings.clone();
            streams.push(Text { rank, options, headings, started, ..Text::default() });
            streams.len() - 1
        });
        limits::STREAMS.check(place)?;
        let line = Line { number, text: text.into(), flat, is_last: false, is_open };
        streams[place].lines.push(line);
    }
    streams.iter_mut().try_for_each(Text::finish)?;
    Ok(streams)
}

/// The number of the last line of prose before each fenced block, and before each Markdown table if
/// it ends in a colon.
fn introductions(file: &str) -> HashSet<usize> {
    let mut above = HashSet::new();
    let mut prose = None;
    let mut is_inside = false;
    for (line, number) in lines(file).map(str::trim).zip(1..) {
        let is_fence = |mark: &&str| line.starts_with(mark) || is_inside && line.ends_with(mark);
        if ["```", "{code", "{code}", "{noformat}"].iter().any(is_fence) {
            above.extend(prose.take().map(|(number, _)| number));
            is_inside = !is_inside;
        } else if !is_inside && line.starts_with('|') {
            above
                .extend(prose.take().filter(|(_, has_colon)| *has_colon).map(|(number, _)| number));
        } else if !is_inside && !line.is_empty() {
            prose = Some((number, line.ends_with(':')));
        }
    }
    above
}

/// What stands between two line ends or carriage returns.
struct Piece<'a> {
    number: usize,
    text: Cow<'a, str>,
    is_open: bool,
}

/// With their line ends.
pub fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.split_inclusive(if file.contains('\n') { '\n' } else { '\r' })
}

fn pieces(file: &str) -> impl Iterator<Item = Piece<'_>> {
    let pieces = lines(file).zip(1..).flat_map(|(line, number)| {
        // Thousands of "[12%]" or "[12/1000]" can rewrite one line. The first may carry its prefix.
        let is_progress = |piece: &str| pattern!(r"\[\d+(?:%|/\d+)\]\s*\r$").is_match(piece);
        let pieces = line.split_inclusive('\r').enumerate();
        pieces.filter(move |(index, piece)| *index == 0 || !is_progress(piece)).map(
            move |(_, piece)| {
                let text = piece.trim_end_matches(['\r', '\n']);
                Piece {
                    number,
                    text: without_terminal_codes(without_fences(text)),
                    is_open: text.len() == piece.len(),
                }
            },
        )
    });
    pieces.filter(|piece| !piece.text.trim().is_empty())
}

/// Jira and HTML let a block open and close on the lines of its own text.
fn without_fences(line: &str) -> &str {
    let opening = pattern!(r"^(?:```|\{(?:code(?::[^}]*)?|noformat)\}|(?:<(?:pre|code)[^>]*>)+)");
    let line = &line[opening.find(line).map_or(0, |found| found.end())..];
    let closings = ["```", "{code}", "{noformat}", "</pre>", "</code>"];
    closings.iter().fold(line, |line, closing| line.strip_suffix(closing).unwrap_or(line))
}

fn without_terminal_codes(line: &str) -> Cow<'_, str> {
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t') && byte != b'[') {
        return line.into();
    }
    let plain = anstream::adapter::strip_str(line).to_string();
    // Pagers, syslog and browsers spell out the escape character or lose it.
    let spelled = pattern!(r"(?:\^\[|\\e|\\033|#033|\\x1b|[␛�])\[[0-9;]*[mK]");
    let plain = spelled.replace_all(&plain, "");
    let plain = plain.replace(['\u{feff}', '\u{200b}'], "").replace(['\u{a0}', '\u{202f}'], " ");
    if plain.is_ascii() { plain.into() } else { plain.nfc().collect() }
}

fn flatten(text: &str) -> String {
    if text.len() > limits::ROW_BYTES {
        return "…".into();
    }
    // A spreadsheet pads a line of prose with separators, and may quote it.
    let text = text
        .trim()
        .trim_start_matches(['#', ' ', '\t'])
        .trim_matches('`')
        .trim_end_matches([',', ';']);
    let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let mut text = Cow::from(unquoted.filter(|inner| !inner.contains('"')).unwrap_or(text));
    if text.contains(['&', '\\']) {
        let unescaped = pattern!(r"\\([\\_*#|<>\[\]])").replace_all(&text, "$1");
        text = unescaped.replace("&gt;", ">").replace("&lt;", "<").replace("&nbsp;", " ").into();
    }
    if text.contains("**") {
        text = pattern!(r"\*\*([^*]+)\*\*").replace_all(&text, "$1").into_owned().into();
    }
    let is_gap = |c: char| c.is_whitespace() || c == '|' || ('\u{2500}'..='\u{257f}').contains(&c);
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn flat_lines(text: &Text) -> Vec<&str> {
        text.lines.iter().map(|line| line.flat.as_str()).collect()
    }

    #[test]
    fn colour_goes_and_tabs_stay() {
        let streams = streams("\x1b[1;32mCopy\x1b[0m\t1.5\u{a0}us ^[[0m\r\n").unwrap();
        assert_eq!(streams[0].lines[0].text, "Copy\t1.5 us ");
        assert_eq!(flat_lines(&streams[0]), ["Copy 1.5 us"]);
    }

    #[test]
    fn interleaved_ranks_are_read_apart() {
        let streams = streams("0: a\n1: b\n0: 50%\rc\n1: d\n").unwrap();
        assert_eq!(flat_lines(&streams[0]), ["a", "50%", "c"]);
        assert_eq!(flat_lines(&streams[1]), ["b", "d"]);
    }

    #[test]
    fn only_a_line_without_its_end_is_open() {
        for (file, is_open) in [("a\nb", true), ("a\nb\n", false), ("a\r\nb\r", false)] {
            assert_eq!(streams(file).unwrap()[0].lines[1].is_open, is_open, "{file:?}");
        }
    }

    fn objects(file: &str) -> Vec<(Value, bool)> {
        let found = streams(file).unwrap().remove(0).objects;
        found.into_iter().map(|object| (object.value, object.is_cut)).collect()
    }

    #[test]
    fn braces_in_the_log_and_bare_tokens_do_no_harm() {
        let file = "oops {\n{{{}}}}\n{\"a\": [NaN,\nwarning: hot\n -Infinity, \"NaN }\",]} }";
        assert_eq!(objects(file), [(json!({"a": [null, null, "NaN }"]}), false)]);
    }

    #[test]
    fn a_cut_keeps_only_closed_objects() {
        let file = r#"{"rows": [{"time": 12.5}, {"time": 13"#;
        assert_eq!(objects(file), [(json!({"rows": [{"time": 12.5}]}), true)]);
    }
}
