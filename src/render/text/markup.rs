//! What Markdown and Jira's markup have in common.

/// A tracker's language. Parameters named `text` are escaped; the others are markup already.
pub trait Markup {
    /// The most characters that the tracker takes in one comment.
    fn longest_comment(&self) -> usize;
    fn text(&self, text: &str) -> String;
    fn code(&self, text: &str) -> String;
    fn strong(&self, markup: &str) -> String;
    fn heading(&self, markup: &str) -> String;
    fn table(&self, columns: &[(&str, Align)], rows: &[Vec<String>]) -> String;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// Neither language starts or ends an emphasis between two letters or digits.
pub(super) fn is_inside_word(characters: &[char], index: usize) -> bool {
    let neighbours = [index.wrapping_sub(1), index + 1].map(|index| characters.get(index));
    neighbours.iter().all(|neighbour| neighbour.is_some_and(|c| c.is_alphanumeric()))
}
