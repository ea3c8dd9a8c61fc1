//! GitHub's Markdown.

use super::markup::{Align, Markup, is_inside_word, verbatim};
use super::plain::plain;

pub struct Markdown;

impl Markup for Markdown {
    fn longest_comment(&self) -> usize {
        65_536
    }

    fn text(&self, text: &str) -> String {
        let characters: Vec<char> = plain(text).trim().chars().collect();
        let mut escaped = String::with_capacity(text.len());
        for (index, &character) in characters.iter().enumerate() {
            let before = &characters[..index];
            let after = &characters[index + 1..];
            let is_markup = match character {
                '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' => true,
                '_' => !is_inside_word(&characters, index),
                // These two would make links of bare addresses.
                ':' => after.first().is_some_and(|next| *next == '/' || next.is_alphabetic()),
                '.' if before.ends_with(&['w'; 3]) => true,
                // At the start of a line, these would make a list or a rule.
                '-' | '+' => index == 0 && after.first().is_none_or(|next| !next.is_ascii_digit()),
                '.' | ')' => before.iter().all(char::is_ascii_digit) && after.first() == Some(&' '),
                _ => false,
            };
            match character {
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '&' => escaped.push_str("&amp;"),
                // No escape stops a mention from notifying someone; a zero-width space does.
                '@' => escaped.push_str("@&#8203;"),
                _ if is_markup => escaped.extend(['\\', character]),
                _ => escaped.push(character),
            }
        }
        escaped
    }

    fn code(&self, text: &str) -> String {
        let is_harmless = |c: char| c.is_alphanumeric() || " _-+/.,=%[]'*?:\"$@;()~".contains(c);
        if text.chars().all(is_harmless) { format!("`{text}`") } else { self.text(text) }
    }

    fn command(&self, line: &str) -> String {
        let Some(line) = verbatim(line) else { return self.text(line) };
        let longest = line.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        if longest == 0 && !line.contains('\n') {
            return format!("`{line}`");
        }
        let fence = "`".repeat(longest.max(2) + 1);
        format!("\n{fence}sh\n{line}\n{fence}\n")
    }

    fn strong(&self, markup: &str) -> String {
        format!("**{markup}**")
    }

    fn heading(&self, markup: &str) -> String {
        format!("### {markup}")
    }

    fn table(&self, columns: &[(&str, Align)], rows: &[Vec<String>]) -> String {
        let titles: Vec<String> = columns.iter().map(|column| column.0.into()).collect();
        let rule =
            |column: &(&str, Align)| if column.1 == Align::Right { "--:" } else { "---" }.into();
        let rules: Vec<String> = columns.iter().map(rule).collect();
        let lines = [&titles, &rules].into_iter().chain(rows);
        lines.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
    }
}
