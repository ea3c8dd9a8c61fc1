//! What Markdown and Jira's markup have in common.

use itertools::Itertools;

use super::plain::plain;

/// A tracker's language. Parameters named `text` are escaped; the others are markup already.
pub trait Markup {
    /// The most characters that the tracker takes in one comment.
    fn longest_comment(&self) -> usize;
    fn text(&self, text: &str) -> String;
    fn code(&self, text: &str) -> String;
    /// A line for a shell, outside any table. It is not escaped, so that it runs as it is printed.
    fn command(&self, line: &str) -> String;
    fn strong(&self, markup: &str) -> String;
    fn heading(&self, markup: &str) -> String;
    fn table(&self, columns: &[(&str, Align)], rows: &[Vec<String>]) -> String;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// `line` without control characters other than line breaks. `None` if it holds what looks like a tag
/// or a macro, which a tracker should never be given unescaped.
pub(super) fn verbatim(line: &str) -> Option<String> {
    let opens_tag = |(first, next): (char, char)| {
        matches!(first, '<' | '{') && (next.is_alphabetic() || next == '/')
    };
    let has_tag = line.replace("${", "").chars().tuple_windows().any(opens_tag);
    (!has_tag && !line.contains("{noformat")).then(|| line.split('\n').map(plain).join("\n"))
}

/// Neither language starts or ends an emphasis between two letters or digits.
pub(super) fn is_inside_word(characters: &[char], index: usize) -> bool {
    let neighbours = [index.wrapping_sub(1), index + 1].map(|index| characters.get(index));
    neighbours.iter().all(|neighbour| neighbour.is_some_and(|c| c.is_alphanumeric()))
}
