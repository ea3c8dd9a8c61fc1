//! How much room a chart and its text take.

/// A chart is laid out for a phone, where its text keeps its size, and is scaled up from there.
pub const WIDTH: i32 = 400;

/// A generous estimate in pixels, since the reader's font is not known.
pub fn text_width(text: &str) -> i32 {
    let tenths = text.chars().map(|character| match character {
        ' ' | '.' | ',' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' | '·' => 43,
        'A'..='Z' | 'm' | 'w' | '%' | '×' => 92,
        character if character > '\u{2e7f}' => 130,
        _ => 72,
    });
    tenths.sum::<i32>() / 10
}

/// `text`, with its middle left out if it is wider than `width`. Long names differ at their ends.
pub fn shorten(text: &str, width: i32) -> String {
    let full = text_width(text);
    if full <= width {
        return text.into();
    }
    let characters: Vec<char> = text.chars().collect();
    let kept = (characters.len() * width.max(0) as usize / full as usize).saturating_sub(2) / 2;
    let head = &characters[..kept];
    let tail = &characters[characters.len() - kept..];
    head.iter().chain(&['…']).chain(tail).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_keeps_both_its_ends() {
        assert_eq!(shorten("short", 100), "short");
        let short = shorten("BM_reduce<double>/threads:16/size:1048576", 150);
        assert!(
            short.starts_with("BM_red") && short.ends_with("1048576") && text_width(&short) <= 150
        );
    }
}
