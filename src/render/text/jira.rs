//! Jira's wiki markup.

use super::markup::{Align, Markup, is_inside_word, verbatim};
use super::plain::plain;

pub struct Jira;

impl Markup for Jira {
    fn longest_comment(&self) -> usize {
        32_767
    }

    fn text(&self, text: &str) -> String {
        let characters: Vec<char> = plain(text).trim().chars().collect();
        let mut escaped = String::with_capacity(text.len());
        for (index, &character) in characters.iter().enumerate() {
            let after = &characters[index + 1..];
            let is_markup = match character {
                '{' | '}' | '[' | ']' | '|' | '*' | '^' | '~' | '!' | '?' | '#' => true,
                '_' | '-' | '+' => !is_inside_word(&characters, index),
                // `(x)` and `(on)` are icons.
                '(' => after.iter().take(4).any(|&later| later == ')'),
                _ => false,
            };
            match character {
                // Two backslashes are a line break, so one cannot escape another.
                '\\' => escaped.push_str("&#92;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '&' => escaped.push_str("&amp;"),
                // `://` makes a link, and `h1.` or `bq.` at the start of a line a heading or quote.
                ':' if after.first() == Some(&'/') => escaped.push_str("&#58;"),
                '.' if index == 2 && characters[0].is_alphabetic() => escaped.push_str("&#46;"),
                _ if is_markup => escaped.extend(['\\', character]),
                _ => escaped.push(character),
            }
        }
        escaped
    }

    fn code(&self, text: &str) -> String {
        ["{{", &self.text(text), "}}"].concat()
    }

    fn command(&self, line: &str) -> String {
        verbatim(line).map_or_else(
            || self.code(line),
            |line| format!("\n{{noformat}}\n{line}\n{{noformat}}\n"),
        )
    }

    fn strong(&self, markup: &str) -> String {
        format!("*{markup}*")
    }

    fn heading(&self, markup: &str) -> String {
        format!("h3. {markup}")
    }

    fn table(&self, columns: &[(&str, Align)], rows: &[Vec<String>]) -> String {
        let titles: Vec<&str> = columns.iter().map(|column| column.0).collect();
        // The spaces keep an empty cell from reading as the `||` of a title.
        let lines = rows.iter().map(|cells| format!("\n| {} |", cells.join(" | ")));
        format!("||{}||{}", titles.join("||"), lines.collect::<String>())
    }
}
