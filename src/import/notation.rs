//! Numbers as spreadsheets write them: 1234.5, 1,234.5, 1234,5, 1.234,5 or 1 234,5.
//!
//! A cell such as 1,234 does not say which it is. The table's other cells decide, or it is refused.

use anyhow::{Context, Result, bail};

/// How one table writes its numbers.
pub struct Notation {
    /// The decimal mark that goes with its separator.
    usual: char,
    /// The marks that some cell certainly uses before decimals, and between thousands.
    decimal: Vec<char>,
    grouping: Vec<char>,
}

enum Reading {
    Certain {
        decimal: Option<char>,
        grouping: Option<char>,
    },
    /// One mark, with three digits after it.
    Ambiguous(char),
}

fn classify(cell: &str) -> Option<Reading> {
    let certain = |decimal, grouping| Some(Reading::Certain { decimal, grouping });
    let mark = |wanted| cell.contains(wanted).then_some(wanted);
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    if pattern!(r"^[1-9]\d{0,2}[.,]\d{3}$").is_match(digits) {
        mark('.').or(mark(',')).map(Reading::Ambiguous)
    } else if pattern!(r"^(?:\d+|\d{1,3}(?:[ ']\d{3})+|)(?:[.,]\d+|\b\.)?(?:e[-+]?\d+)?$")
        .is_match(digits)
    {
        certain(mark('.').or(mark(',')), None)
    } else if pattern!(r"^\d{1,3}(?:,\d{3})+(?:\.\d+)?$").is_match(digits) {
        certain(mark('.'), Some(','))
    } else if pattern!(r"^\d{1,3}(?:\.\d{3})+(?:,\d+)?$").is_match(digits) {
        certain(mark(','), Some('.'))
    } else {
        None
    }
}

pub fn is_number(cell: &str) -> bool {
    !cell.is_empty() && classify(cell).is_some()
}

/// A number that a program printed by itself. A point is its decimal mark, and a comma groups
/// thousands wherever it can: 1,234 is over a thousand, and 12,5 is twelve and a half.
pub fn parse_number(text: &str) -> Option<f64> {
    let notation = Notation { usual: '.', decimal: vec!['.'], grouping: vec![','] };
    notation.parse(text.trim()).ok().filter(|number| number.is_finite())
}

impl Notation {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let usual = if separator == b';' { ',' } else { '.' };
        let mut notation = Self { usual, decimal: Vec::new(), grouping: Vec::new() };
        for reading in cells.filter_map(classify) {
            if let Reading::Certain { decimal, grouping } = reading {
                notation.decimal.extend(decimal.filter(|mark| !notation.decimal.contains(mark)));
                notation.grouping.extend(grouping.filter(|mark| !notation.grouping.contains(mark)));
            }
        }
        notation
    }

    pub fn parse(&self, cell: &str) -> Result<f64> {
        let not_a_number = || format!("{cell:?} is not a number");
        let decimal = match classify(cell).with_context(not_a_number)? {
            Reading::Certain { decimal, .. } => decimal,
            Reading::Ambiguous(mark) => self.is_decimal(mark, cell)?.then_some(mark),
        };
        let plain = cell.chars().filter_map(|c| match c {
            _ if Some(c) == decimal => Some('.'),
            '.' | ',' | ' ' | '\'' => None,
            _ => Some(c),
        });
        plain.collect::<String>().parse().ok().with_context(not_a_number)
    }

    fn is_decimal(&self, mark: char, cell: &str) -> Result<bool> {
        match (self.decimal.as_slice(), self.grouping.contains(&mark)) {
            ([], false) if mark == self.usual => Ok(true),
            (&[decimal], false) if decimal == mark => Ok(true),
            (decimal, true) if !decimal.contains(&mark) => Ok(false),
            _ => bail!(
                "{cell:?} is ambiguous: it could be {} or {}; save the file with commas between \
                 its fields, a decimal point and no thousands separators",
                cell.replace(mark, "."),
                cell.replace(mark, ""),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(cells: &[&str], separator: u8) -> Option<f64> {
        Notation::of(cells.iter().copied(), separator).parse(cells[0]).ok()
    }

    #[test]
    fn a_cell_that_says_its_notation_is_read_in_any_table() {
        for cell in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1,2345E+03"] {
            assert_eq!([b',', b';'].map(|separator| first(&[cell], separator)), [Some(1234.5); 2]);
        }
    }

    #[test]
    fn the_other_cells_decide_an_ambiguous_one() {
        assert_eq!(first(&["1.234"], b','), Some(1.234));
        assert_eq!(first(&["1,234"], b';'), Some(1.234));
        assert_eq!(first(&["1.234", "0.5"], b';'), Some(1.234));
        assert_eq!(first(&["1.234", "2.000,5"], b';'), Some(1234.0));
        assert_eq!(first(&["1,234", "2,000,000"], b','), Some(1234.0));
    }

    #[test]
    fn a_printed_number_is_never_ambiguous() {
        let texts = ["1,234.5", "1,234", "1.234", "12,5", " 1e3", "-2."];
        assert_eq!(texts.map(parse_number), [1234.5, 1234.0, 1.234, 12.5, 1e3, -2.0].map(Some));
        assert_eq!(["", "fast", "1e999", "1.2.3"].map(parse_number), [None; 4]);
    }

    #[test]
    fn without_evidence_it_is_refused() {
        assert_eq!(first(&["1.234"], b';'), None);
        assert_eq!(first(&["1,234"], b'\t'), None);
        assert_eq!(first(&["1.234", "0,5"], b';'), None);
        assert_eq!(first(&["1,234", "0.5"], b','), None);
    }
}
