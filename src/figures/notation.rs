//! Numbers as spreadsheets and programs write them: 1234.5, 1,234.5, 1234,5, 1.234,5 or 1 234,5.
//!
//! A number such as 1,234 does not say which it is. The other numbers of its table or its figure
//! decide, or it is refused.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// How one table, or one figure throughout a run, writes its numbers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Notation {
    /// The decimal mark that goes with its separator.
    usual: char,
    /// A program printed it, in a locale that has no decimal comma.
    usually_groups: bool,
    /// The marks that some number certainly uses before decimals, and between thousands.
    decimal: Vec<char>,
    grouping: Vec<char>,
    /// The first ambiguous number with each mark, and whether that was taken as its decimal mark.
    decided: Vec<(Printed, bool)>,
}

/// A number whose value may depend on the notation.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Printed {
    /// With an ambiguous mark taken as the decimal one.
    pub value: f64,
    ambiguous_mark: Option<char>,
}

impl Printed {
    pub fn is_ambiguous(&self) -> bool {
        self.ambiguous_mark.is_some()
    }

    fn in_thousands(self) -> f64 {
        (self.value * 1e3).round()
    }

    fn doubt(self) -> String {
        let text = format!("{:.3}", self.value)
            .replace('.', &self.ambiguous_mark.unwrap_or('.').to_string());
        format!("{text:?} is ambiguous: it could be {} or {}", self.value, self.in_thousands())
    }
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
    Notation::printed(true).parse(text.trim()).ok().filter(|number| number.is_finite())
}

impl Notation {
    /// Of a table, from all its cells.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let usual = if separator == b';' { ',' } else { '.' };
        let mut notation = Self { usual, ..Self::printed(false) };
        cells.filter_map(classify).for_each(|reading| notation.learn(&reading));
        notation
    }

    /// Of a figure that a program prints, before any of its numbers is known.
    pub fn printed(usually_groups: bool) -> Self {
        let (decimal, grouping, decided) = Default::default();
        Self { usual: '.', usually_groups, decimal, grouping, decided }
    }

    /// The same in a locale such as `de_DE.UTF-8`, which may have a decimal comma.
    pub fn in_locale(locale: &str) -> Self {
        let language = locale.split(['_', '.']).next().unwrap_or_default();
        Self::printed(
            ["", "C", "POSIX", "en", "he", "hi", "ja", "ko", "th", "zh"].contains(&language),
        )
    }

    fn learn(&mut self, reading: &Reading) {
        if let Reading::Certain { decimal, grouping } = reading {
            self.decimal.extend(decimal.filter(|mark| !self.decimal.contains(mark)));
            self.grouping.extend(grouping.filter(|mark| !self.grouping.contains(mark)));
        }
    }

    /// A cell of the table.
    pub fn parse(&self, cell: &str) -> Result<f64> {
        let (printed, _) = printed(cell)?;
        match self.is_decimal(printed) {
            Some(true) => Ok(printed.value),
            Some(false) => Ok(printed.in_thousands()),
            None => bail!(
                "{}; save the file with commas between its fields, a decimal point and no thousands \
                 separators",
                printed.doubt()
            ),
        }
    }

    /// One more number of the figure, whose value [`Self::decide`] gives once its round is read.
    pub fn read(&mut self, number: &str) -> Result<Printed> {
        let (printed, reading) = printed(number)?;
        self.learn(&reading);
        Ok(printed)
    }

    pub fn decide(&mut self, printed: Printed) -> Result<f64> {
        let is_decimal = self.is_decimal(printed).with_context(|| unsure(printed))?;
        let is_known =
            |(other, _): &(Printed, bool)| other.ambiguous_mark == printed.ambiguous_mark;
        if printed.is_ambiguous() && !self.decided.iter().any(is_known) {
            self.decided.push((printed, is_decimal));
        }
        Ok(if is_decimal { printed.value } else { printed.in_thousands() })
    }

    /// Fails if the numbers that came since speak against how an earlier one was decided.
    pub fn check(&self) -> Result<()> {
        for &(printed, was_decimal) in &self.decided {
            ensure!(self.is_decimal(printed) == Some(was_decimal), unsure(printed));
        }
        Ok(())
    }

    /// Whether the number's ambiguous mark, if it has one, is its decimal mark.
    fn is_decimal(&self, printed: Printed) -> Option<bool> {
        let Some(mark) = printed.ambiguous_mark else { return Some(true) };
        match (self.decimal.as_slice(), self.grouping.contains(&mark)) {
            ([], false) if mark == self.usual => Some(true),
            (&[decimal], false) if decimal == mark => Some(true),
            (decimal, true) if !decimal.contains(&mark) => Some(false),
            ([] | ['.'], false) if self.usually_groups => Some(false),
            _ => None,
        }
    }
}

fn unsure(printed: Printed) -> String {
    format!(
        "{}. Have it printed with a decimal point and no thousands separators, as LC_ALL=C does",
        printed.doubt()
    )
}

fn printed(text: &str) -> Result<(Printed, Reading)> {
    let not_a_number = || format!("{text:?} is not a number");
    let reading = classify(text).with_context(not_a_number)?;
    let (decimal, ambiguous_mark) = match reading {
        Reading::Certain { decimal, .. } => (decimal, None),
        Reading::Ambiguous(mark) => (Some(mark), Some(mark)),
    };
    let plain = text.chars().filter_map(|c| match c {
        _ if Some(c) == decimal => Some('.'),
        '.' | ',' | ' ' | '\'' => None,
        _ => Some(c),
    });
    let value = plain.collect::<String>().parse().ok().with_context(not_a_number)?;
    Ok((Printed { value, ambiguous_mark }, reading))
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
