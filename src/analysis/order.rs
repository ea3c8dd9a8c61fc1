//! The order in which people expect versions and ids.

use std::cmp::Ordering;

/// Compares runs of digits as numbers: `7.2` < `7.14` < `10.0`, and `bytes=512` < `bytes=4096`.
pub fn natural(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    /// Without leading zeros a longer number is a larger one, so no number is too long to compare.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    Text(&'a [u8]),
}

fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|chunk| {
        if !chunk[0].is_ascii_digit() {
            return Piece::Text(chunk);
        }
        let digits = &chunk[chunk.iter().take_while(|&&digit| digit == b'0').count()..];
        Piece::Number { length: digits.len(), digits }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_numbers() {
        let mut versions = ["10.0", "7.14", "7.2.4", "7.2", "6.4.3"];
        versions.sort_by(|a, b| natural(a, b));
        assert_eq!(versions, ["6.4.3", "7.2", "7.2.4", "7.14", "10.0"]);
    }
}
