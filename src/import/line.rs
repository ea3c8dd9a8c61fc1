//! One line of a tool's output, and matching it against patterns.

use regex::{Captures, Regex};

use super::limits::ROW_BYTES;
use crate::bundle::secrets::mask_text;

/// A line that is not blank.
pub struct Line {
    /// Its place in the file, from 1.
    pub number: usize,
    /// As the tool printed it, for formats in which tabs and quotes matter.
    pub text: String,
    /// Its words with one space between them, without table borders or Markdown.
    pub flat: String,
    /// No line of its process follows.
    pub is_last: bool,
    /// The file ends inside it, so its last word may be cut short.
    pub is_open: bool,
}

impl Line {
    pub fn is(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.flat)
    }

    /// The groups of `pattern`, where one that took no part is empty.
    pub fn fields<const N: usize>(&self, pattern: &Regex) -> Option<[&str; N]> {
        pattern.captures(&self.flat).map(|found| groups(&found))
    }

    /// As [`Self::fields`], for a pattern that would also match the line cut short.
    pub fn whole_fields<const N: usize>(&self, pattern: &Regex) -> Option<[&str; N]> {
        self.fields(pattern).filter(|_| !self.is_open)
    }

    /// Whether it tells of a crash or an error. A key in JSON does not.
    pub fn is_fault(&self) -> bool {
        self.is(pattern!(
            r#"^HIP |^what\(\)|^[^"]*(?-u:\b)(?:fault|error|invalid|aborted|killed)(?-u:\b)"#
        ))
    }

    pub fn words(&self) -> Vec<&str> {
        self.flat.split(' ').collect()
    }
}

/// The start of a line, for a message.
pub fn excerpt(text: &str) -> String {
    // Half of a secret would no longer be recognised.
    let text = mask_text(&text[..text.floor_char_boundary(ROW_BYTES)]);
    let mut shown: String = text.chars().filter(|c| !c.is_control()).take(160).collect();
    if text.chars().nth(160).is_some() {
        shown.push('…');
    }
    shown
}

pub fn groups<'a, const N: usize>(found: &Captures<'a>) -> [&'a str; N] {
    std::array::from_fn(|index| found.get(index + 1).map_or("", |group| group.as_str()))
}
