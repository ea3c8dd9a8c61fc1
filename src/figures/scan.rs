//! Matches patterns in a stream of any length, through a window of fixed size.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use crate::bundle::secrets;

/// How much is read at a time.
const BLOCK: usize = 1 << 20;
/// A match may span lines, up to this length.
const LONGEST_MATCH: usize = 64 << 10;
const LONGEST_EXCERPT: usize = 200;

/// Calls `found` with a pattern's index, the window and each of its matches there, in order.
pub fn scan(
    source: impl Read,
    patterns: &[&Regex],
    mut found: impl FnMut(usize, &[u8], &Captures),
) -> io::Result<()> {
    let mut source = BufReader::new(source);
    let mut window = Vec::new();
    // Where each pattern goes on.
    let mut starts = vec![0; patterns.len()];
    loop {
        let block = read_block(&mut source)?;
        window.extend_from_slice(&without_escapes(&block));
        // A match that begins later may go on in the next block.
        let complete = match block.is_empty() {
            true => window.len(),
            false => window.len().saturating_sub(LONGEST_MATCH),
        };
        for (index, (pattern, start)) in patterns.iter().zip(&mut starts).enumerate() {
            while *start < complete
                && let Some(captures) = pattern.captures_at(&window, *start)
                && captures.get_match().start() < complete
            {
                let whole = captures.get_match();
                *start = whole.end() + usize::from(whole.is_empty());
                found(index, &window, &captures);
            }
            *start = complete.max(*start);
        }
        if block.is_empty() {
            return Ok(());
        }
        // The text before a match is kept too, for `^` and for the line that an error shows.
        let passed = complete.saturating_sub(LONGEST_MATCH);
        window.drain(..passed);
        starts.iter_mut().for_each(|start| *start -= passed);
    }
}

/// The next block, which ends with a line unless that is very long. It is empty at the end.
pub fn read_block(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    source.take(BLOCK as u64).read_to_end(&mut block)?;
    source.take(BLOCK as u64).read_until(b'\n', &mut block)?;
    Ok(block)
}

/// Without colours and cursor movements. A stray escape in binary output must not swallow the text
/// after it, as it would in a terminal.
pub fn without_escapes(text: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let source = r"(?-u)\x1b(?:\[[0-9;:?]*[@-~]|\][ -~]*(?:\x07|\x1b\\)|\(B)";
        Regex::new(source).expect("the pattern is valid")
    });
    ESCAPE.replace_all(text, &[][..])
}

/// The line around a position, for a message.
pub fn excerpt(text: &[u8], position: usize) -> String {
    let is_end = |byte: &u8| b"\r\n".contains(byte);
    let start = text[..position].iter().rposition(is_end).map_or(0, |end| end + 1);
    let length = text[start..].iter().position(is_end).unwrap_or(text.len() - start);
    shortened(&secrets::mask_text(String::from_utf8_lossy(&text[start..][..length]).trim()))
}

/// A line that is fit for a message. It is cut between words where it can be, since half of a secret
/// would no longer be recognised.
pub fn shortened(line: &str) -> String {
    let mut printable = line.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = printable.by_ref().take(LONGEST_EXCERPT).collect();
    match printable.next() {
        Some(_) => format!("{}...", start.rsplit_once(' ').map_or(&*start, |(words, _)| words)),
        None => start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figures::pattern::compile;

    #[test]
    fn every_match_is_found_once_wherever_the_blocks_end() {
        let entry = |index: usize| {
            format!("{}\x1b[1mtotal\x1b[0m\n  {index}\n", "noise\n".repeat(index % 700))
        };
        let text: String = (0..2000).map(entry).collect();
        assert!(text.len() > 3 * BLOCK);
        let mut seen = Vec::new();
        let pattern = compile(r"^total\s+(\d+)$").unwrap();
        scan(text.as_bytes(), &[&pattern], |_, _, found| seen.push(found[1].to_vec())).unwrap();
        assert_eq!(seen, Vec::from_iter((0..2000).map(|index| index.to_string().into_bytes())));
    }
}
