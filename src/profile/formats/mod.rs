//! The traces that profilers write. Each is read as a stream, also through gzip.

mod chrome;
mod csv_trace;
mod json;
mod rocprof_json;
mod sqlite;

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::events::Events;
use crate::units::{GIB, KIB};

/// So much of a file's start tells its format.
pub const HEAD_BYTES: usize = 64 * KIB;
/// Of a trace as text. Events that are passed over take no memory, but they do take time.
const MOST_BYTES: usize = 8 * GIB;
const GZIP: &[u8] = b"\x1f\x8b";

enum Format {
    Chrome,
    RocprofJson,
    Csv,
    Sqlite,
}

/// Whether a file that starts with these [`HEAD_BYTES`] is a profiler's trace.
pub fn is_trace(head: &[u8]) -> bool {
    match head.starts_with(GZIP) {
        true => format_of(&start_of(&mut decoded(MultiGzDecoder::new(head))).0).is_some(),
        false => format_of(&start_of(&mut decoded(head)).0).is_some(),
    }
}

/// As UTF-8 if it has a byte-order mark, and otherwise as it is.
fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

pub fn read(mut input: impl Read, path: Option<&Path>, events: &mut Events) -> Result<()> {
    let (head, outcome) = start_of(&mut input);
    outcome?;
    let is_gzip = head.starts_with(GZIP);
    let mut input = Cursor::new(head).chain(input);
    match is_gzip {
        true => read_plain(&mut MultiGzDecoder::new(input), None, events),
        false => read_plain(&mut input, path, events),
    }
}

fn read_plain(input: &mut dyn Read, path: Option<&Path>, events: &mut Events) -> Result<()> {
    let mut input = decoded(input).take(MOST_BYTES as u64);
    let (head, outcome) = start_of(&mut input);
    outcome.context(CUT_OFF)?;
    let format = format_of(&head).context("it is no trace that hipsight knows")?;
    let mut whole = head.as_slice().chain(&mut input);
    let mut stream = BufReader::with_capacity(HEAD_BYTES, &mut whole as &mut dyn Read);
    events.begin_file();
    let outcome = match format {
        Format::Chrome => chrome::read(stream, events),
        Format::RocprofJson => rocprof_json::read(stream, events),
        Format::Csv => csv_trace::read(stream, events),
        Format::Sqlite => sqlite::read(&mut stream as &mut dyn BufRead, path, events),
    };
    if input.limit() == 0 {
        bail!("it is over the limit of {} GiB for a trace", MOST_BYTES / GIB);
    }
    outcome
}

/// What a reader is given. serde_json takes one byte at a time, which only this type makes fast.
type Stream<'a> = BufReader<&'a mut dyn Read>;

const CUT_OFF: &str = "the trace is cut off or damaged";

/// As much of the head as there is before any error.
fn start_of(input: &mut impl Read) -> (Vec<u8>, io::Result<usize>) {
    let mut head = Vec::new();
    let outcome = input.take(HEAD_BYTES as u64).read_to_end(&mut head);
    (head, outcome)
}

fn format_of(head: &[u8]) -> Option<Format> {
    if head.starts_with(b"SQLite format 3\0") {
        return Some(Format::Sqlite);
    }
    let text = String::from_utf8_lossy(head);
    let text = text.trim_start();
    let has_key = |key: &str| {
        let mut rests = text.split(key).skip(1);
        rests.any(|rest| rest.strip_prefix('"').is_some_and(|it| it.trim_start().starts_with(':')))
    };
    match text.chars().next()? {
        '{' if has_key("\"rocprofiler-sdk-tool") => Some(Format::RocprofJson),
        '{' if has_key("\"traceEvents") || has_key("\"deviceProperties") => Some(Format::Chrome),
        '[' if has_key("\"ph") && has_key("\"ts") => Some(Format::Chrome),
        _ => csv_trace::header(text).map(|_| Format::Csv),
    }
}

/// AMD's tools give a grid in work-items.
fn blocks(grid: Option<[u64; 3]>, workgroup: Option<[u64; 3]>) -> Option<u64> {
    let along = grid?.into_iter().zip(workgroup?).map(|(items, size)| items.div_ceil(size.max(1)));
    Some(along.fold(1, u64::saturating_mul))
}
