//! Lines of styled text that fit a width.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::render::text::plain::plain;
use crate::wording::Answer;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();

const GAP: &str = "  ";

/// The columns of the terminal, or of `COLUMNS`. A file or a pipe gets enough for any of our ids.
pub fn width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let actual = || terminal_size::terminal_size_of(std::io::stdout()).map(|size| size.0.0.into());
    asked.or_else(actual).unwrap_or(100).max(40)
}

/// A row of a table: a name that may be long, and cells that are short.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub cells: Vec<String>,
    /// Follows the cells, or takes lines of its own where it does not fit.
    pub remark: String,
    /// Stands in for an empty remark, where it fits.
    pub hint: String,
}

/// Replaces the control characters of all text that is written to it.
pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { text: String::new(), width }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str, style: Style) {
        self.blank_line();
        self.paragraph("", text, style);
    }

    /// Wraps `text` to the right of `prefix`.
    pub fn paragraph(&mut self, prefix: &str, text: &str, style: Style) {
        let prefix = plain(prefix);
        let indent = " ".repeat(display_width(&prefix));
        let options = Options::new(self.width)
            .word_separator(WordSeparator::Custom(words))
            .word_splitter(WordSplitter::NoHyphenation)
            .initial_indent(&prefix)
            .subsequent_indent(&indent);
        for line in textwrap::wrap(&plain(text), options) {
            let _ = writeln!(self.text, "{style}{}{style:#}", line.trim_end());
        }
    }

    /// The finding, and the command that it may end in.
    pub fn headline(&mut self, answer: &Answer) {
        match answer.rest() {
            [] | [_] => self.paragraph("", &answer.text(), STRONG),
            list => {
                self.paragraph("", answer.first(), STRONG);
                list.iter().for_each(|sentence| self.paragraph("- ", sentence, PLAIN));
            }
        }
        answer.command.iter().for_each(|command| self.command(Answer::LEAD_IN, command));
    }

    /// A line that is never wrapped, so that it can be copied.
    pub fn command(&mut self, lead_in: &str, command: &str) {
        let _ = writeln!(self.text, "{lead_in} {}", plain(command));
    }

    /// Right-aligned cells after each name, or under it where a line is too short for both.
    pub fn table(&mut self, entries: &[Entry]) {
        let cells = align(entries);
        let cells_width = cells.first().map_or(0, |cells| display_width(cells));
        let longest_name = entries.iter().map(|entry| display_width(&plain(&entry.name))).max();
        let name_width = longest_name.filter(|name| GAP.len() + name + cells_width <= self.width);
        for (entry, cells) in entries.iter().zip(cells) {
            let mut line = match name_width {
                Some(width) => pad(&entry.name, width, false) + &cells,
                None if cells_width == 0 => plain(&entry.name),
                None => {
                    self.paragraph(GAP, &entry.name, PLAIN);
                    format!("{GAP}{cells}")
                }
            };
            let remark = if entry.remark.is_empty() { &entry.hint } else { &entry.remark };
            let room = self.width.saturating_sub(display_width(&line) + 2 * GAP.len());
            let has_room = display_width(&plain(remark)) <= room;
            if has_room {
                line = format!("{line}{GAP}{remark}");
            }
            if !line.trim().is_empty() {
                self.paragraph(GAP, &line, PLAIN);
            }
            if !has_room && !entry.remark.is_empty() {
                self.paragraph("      ", &entry.remark, PLAIN);
            }
        }
    }
}

/// A line may end after a space, unless a unit follows, and between the params of a long id.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    const UNITS: [&str; 9] = ["ns", "µs", "ms", "s", "GB/s", "TFLOP/s", "KiB", "MiB", "GiB"];
    let starts_with_unit = |text: &str| {
        let rests = UNITS.iter().filter_map(|unit| text.strip_prefix(unit));
        rests.into_iter().any(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let may_break = |&(at, next): &(usize, char)| match line[..at].chars().next_back() {
        Some(' ') => next != ' ' && !starts_with_unit(&line[at..]),
        Some(',') => next.is_alphabetic(),
        _ => false,
    };
    let breaks = line.char_indices().filter(may_break).map(|(at, _)| at);
    let bounds: Vec<usize> = [0].into_iter().chain(breaks).chain([line.len()]).collect();
    Box::new((1..bounds.len()).map(move |end| Word::from(&line[bounds[end - 1]..bounds[end]])))
}

/// Each entry's cells as one string of a common width. A column that is all empty takes no room.
fn align(entries: &[Entry]) -> Vec<String> {
    let mut lines = vec![String::new(); entries.len()];
    for column in 0..entries.first().map_or(0, |entry| entry.cells.len()) {
        let cells = || entries.iter().map(|entry| &entry.cells[column]);
        let width =
            cells().map(|cell| display_width(&plain(cell))).max().filter(|&width| width > 0);
        if let Some(width) = width {
            lines
                .iter_mut()
                .zip(cells())
                .for_each(|(line, cell)| *line += &pad(cell, width + GAP.len(), true));
        }
    }
    lines
}

pub fn pad(text: &str, width: usize, to_the_right: bool) -> String {
    let text = plain(text);
    let padding = " ".repeat(width.saturating_sub(display_width(&text)));
    if to_the_right { padding + &text } else { text + &padding }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_ends_between_params_and_never_before_a_unit() {
        let mut page = Page::new(18);
        page.paragraph("", "a/b[key=value,other=1] is 1,200 µs", PLAIN);
        assert_eq!(page.finish(), "a/b[key=value,\nother=1] is\n1,200 µs\n");
    }
}
