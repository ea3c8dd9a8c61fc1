//! What a command prints.
//!
//! It is set aside while the command runs, and read afterwards a block at a time. To match patterns at
//! once would slow a command that prints much, and so enter its time.

use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use tempfile::SpooledTempFile;

use crate::bundle::{self, Answer, MAX_BYTES, Measurement};
use crate::figures::notation::Notation;
use crate::figures::{
    AnswerPattern, Notations, Pattern, Reader, read_block, thinned, without_escapes,
};
use crate::runner::protocol::Start;
use crate::runner::worker::place::Additions;
use crate::{import, units};

/// More than this goes to a temporary file.
const IN_MEMORY: usize = 4 * units::MIB;
/// So that a command in an endless loop does not fill the disk.
const MOST_BYTES: u64 = 8 * units::GIB as u64;
/// For messages.
const END_BYTES: u64 = 8 << 10;
/// How long a pipe may stay open and silent after the command. A daemon may have been handed it.
const GRACE: Duration = Duration::from_secs(5);
/// The importers read an output whole up to this many blocks, and a longer one in parts of that size.
const BLOCKS_AT_ONCE: usize = 2;
/// Of a part without figures, this much is kept, since it may end with the head of a table.
const CARRIED_BYTES: usize = 64 << 10;

/// Empties a pipe in the background, so that its writer never waits.
pub struct Spool {
    file: Arc<Mutex<SpooledTempFile>>,
    end: Receiver<Result<()>>,
}

impl Spool {
    pub fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let file = Arc::new(Mutex::new(SpooledTempFile::new(IN_MEMORY)));
        let (sender, end) = mpsc::channel();
        let shared = Arc::clone(&file);
        let mut copy = move || {
            let mut block = vec![0; 1 << 16];
            let mut total = 0;
            while let Ok(length @ 1..) = pipe.read(&mut block) {
                total += length as u64;
                ensure!(
                    total <= MOST_BYTES,
                    "the command printed over {}",
                    units::size(MOST_BYTES as f64)
                );
                let mut file = shared.lock().unwrap_or_else(PoisonError::into_inner);
                file.write_all(&block[..length]).with_context(|| {
                    format!("cannot keep the command's output in {}", env::temp_dir().display())
                })?;
            }
            Ok(())
        };
        thread::spawn(move || sender.send(copy()));
        Self { file, end }
    }

    pub fn finish(self) -> Result<SpooledTempFile> {
        match self.end.recv_timeout(GRACE) {
            Ok(copied) => copied?,
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(std::mem::replace(&mut file, SpooledTempFile::new(IN_MEMORY)))
    }
}

pub fn head(output: &mut SpooledTempFile) -> Result<String> {
    output.rewind()?;
    some_text(output)
}

/// It begins with a whole word, since half of a secret would not be recognised.
pub fn tail(output: &mut SpooledTempFile) -> Result<String> {
    let length = output.seek(SeekFrom::End(0))?;
    output.seek(SeekFrom::Start(length.saturating_sub(END_BYTES)))?;
    let text = some_text(output)?;
    let rest = text.split_once('\n').or(text.split_once(' ')).map_or("", |(_, rest)| rest);
    Ok(if length > END_BYTES { rest.into() } else { text })
}

fn some_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(END_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The figures and the answer in standard output and standard error.
pub fn read(
    outputs: &mut [SpooledTempFile; 2],
    start: &Start,
    additions: &Additions,
) -> Result<(Vec<Measurement>, Answer, Notations)> {
    let patterns: Vec<Pattern> = start.metrics.iter().cloned().map(Pattern::new).try_collect()?;
    let same: Option<AnswerPattern> = start.same.as_deref().map(str::parse).transpose()?;
    let mut locales =
        ["LC_ALL", "LC_NUMERIC", "LANG"].into_iter().filter_map(|name| additions.get(name));
    let locale = locales.find(|locale| !locale.is_empty()).unwrap_or_default();
    let fresh = Notation::in_locale(&locale.to_string_lossy());
    let mut reader =
        Reader::new(&patterns, same.as_ref(), &start.notations, &fresh, fastrand::u64(..));
    for output in outputs.iter_mut() {
        output.rewind()?;
        reader.read(output)?;
    }
    let (figures, answer, notations) = reader.finish()?;
    if !patterns.is_empty() {
        return Ok((figures, answer, notations));
    }
    let [stdout, stderr] = outputs;
    stdout.rewind()?;
    stderr.rewind()?;
    let figures = imported(stderr.chain(&b"\n"[..]).chain(stdout)).map_err(|error| {
        anyhow!("cannot read the command's output: {error:#}. --metric says where it has a figure")
    })?;
    Ok((figures, answer, notations))
}

/// The importers need a text whole, so the parts of a long one that add no figure are left out.
fn imported(source: impl Read) -> Result<Vec<Measurement>> {
    let mut source = BufReader::new(source);
    let mut kept = String::new();
    let mut carried = String::new();
    let mut results = Vec::new();
    while let Some(part) = next_part(&mut source)? {
        let text = [&*kept, &carried, &part].concat();
        bundle::check_limit(text.len(), MAX_BYTES, "bytes among its figures")?;
        let found = import::results(&text)?;
        if found == results {
            let start = part.floor_char_boundary(part.len().saturating_sub(CARRIED_BYTES));
            carried = part[start..].split_once('\n').map_or("", |(_, rest)| rest).into();
        } else {
            (kept, carried, results) = (text, String::new(), found);
        }
    }
    let thin = |result: Measurement| Measurement {
        rounds: vec![thinned(result.rounds.concat())],
        ..result
    };
    Ok(results.into_iter().map(thin).collect())
}

/// Without its binary lines. `None` at the end.
fn next_part(source: &mut BufReader<impl Read>) -> Result<Option<String>> {
    let blocks: Vec<Vec<u8>> = (0..BLOCKS_AT_ONCE).map(|_| read_block(source)).try_collect()?;
    let bytes = blocks.concat();
    let plain = without_escapes(&bytes);
    let is_text = |line: &&[u8]| !line.iter().any(|byte| matches!(byte, 0..=6 | 14..=26));
    let text = plain.split_inclusive(|&byte| byte == b'\n').filter(is_text).collect_vec().concat();
    Ok((!bytes.is_empty()).then(|| String::from_utf8_lossy(&text).into_owned()))
}
