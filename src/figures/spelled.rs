//! The text around a matched number: whether the match has all of it, and which unit stands beside it.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, bail, ensure};

use crate::units::{self, Dimension, Kind};

/// How many bytes before and after a number are looked at.
const CONTEXT: usize = 48;
/// How many different words beside the numbers are remembered, so as not to parse each again.
const MOST_REMEMBERED: usize = 256;

/// Turns a number in its printed unit into one in the stated unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion {
    None,
    Times(f64),
    /// This divided by the number, as from `s/it` to `it/s`.
    Reciprocal(f64),
}

impl Conversion {
    pub fn apply(self, number: f64) -> f64 {
        // Twelve digits hide the error of the factor: 1.9 s is 1900 ms, not 1899.9999999999998.
        let rounded = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
        match self {
            Self::None | Self::Times(1.0) => number,
            Self::Times(factor) => rounded(number * factor),
            Self::Reciprocal(factor) => rounded(factor / number),
        }
    }
}

/// Reads the numbers of one figure.
pub struct Spelled {
    stated: String,
    dimension: Dimension,
    pub is_positive: bool,
    remembered: HashMap<String, Conversion>,
}

impl Spelled {
    pub fn new(stated: &str) -> Self {
        Self {
            stated: stated.into(),
            dimension: Dimension::of(stated),
            is_positive: units::is_positive(stated),
            remembered: HashMap::new(),
        }
    }

    /// The number in `group`, and how to convert it. The group may hold its unit too. `unit` is what
    /// the pattern captured as such.
    pub fn read(
        &mut self,
        text: &[u8],
        group: Range<usize>,
        unit: Option<&str>,
    ) -> Result<(String, Conversion)> {
        let part = |range: Range<usize>| String::from_utf8_lossy(&text[range]);
        let captured = part(group.clone());
        let before = part(group.start.saturating_sub(CONTEXT)..group.start);
        let after = part(group.end..text.len().min(group.end + CONTEXT));
        let Some(number) = pattern!(r"^\s*([-+]?[.,]?\d(?:\d|[.,']\d| \d{3}\b)*(?:e[-+]?\d+)?)")
            .captures(&captured)
        else {
            bail!("the pattern matched `{:.80}`, which is no number", captured.trim());
        };
        let digits = number.get(1).expect("the group is not optional");
        let before = format!("{before}{}", &captured[..digits.start()]);
        let inside = captured[digits.end()..].trim_end_matches(['.', ',', ';', ' ', '\t', '\r']);
        let after = format!("{}{after}", &captured[digits.end()..]);
        let digits = digits.as_str();

        if self.dimension.kinds() == [Kind::Time, Kind::Count]
            && pattern!(r"^\s?(?:h|m|min)\s?\d").is_match(inside)
            && let Ok(time) = humantime::parse_duration(&format!("{digits}{inside}"))
        {
            let seconds = Conversion::Times(1.0 / self.dimension.scale);
            return Ok((format!("{:e}", time.as_secs_f64()), seconds));
        }
        ensure!(
            pattern!(r"^[\s\pL%/]*$").is_match(inside),
            "the pattern matched `{:.80}`, which is no number",
            captured.trim()
        );
        ensure!(
            !is_cut(&before, digits, &after),
            "the pattern matched only `{digits}` of a number"
        );
        let beside = unit.map(str::trim).filter(|unit| !unit.is_empty());
        Ok((digits.into(), self.conversion(beside.unwrap_or_else(|| word_after(&after)))?))
    }

    fn conversion(&mut self, word: &str) -> Result<Conversion> {
        if let Some(&known) = self.remembered.get(word) {
            return Ok(known);
        }
        let conversion = self.convert_from(word)?;
        if self.remembered.len() < MOST_REMEMBERED {
            self.remembered.insert(word.into(), conversion);
        }
        Ok(conversion)
    }

    /// What is counted does not matter here: the user may well call tqdm's `it/s` `images/s`.
    fn convert_from(&self, word: &str) -> Result<Conversion> {
        let Self { stated, dimension: to, .. } = self;
        let (multiplier, unit) = match word.split_once(' ').unwrap_or((word, "")) {
            (letter @ ("k" | "K" | "M" | "G"), unit) => (letter, unit),
            _ => ("", word),
        };
        let factor = Dimension::of(&format!("{multiplier}B")).scale;
        let from = Dimension::of(unit);
        let [amount, per] = from.kinds();
        let has_strokes = from.per.is_some() && to.per.is_some();
        Ok(if [amount, per] == [Kind::Count; 2] {
            // It is no unit, but a multiplier is one: `1.2k`.
            match multiplier.is_empty() || stated.starts_with(multiplier) {
                true => Conversion::None,
                false => Conversion::Times(factor / to.scale),
            }
        } else if [amount, per] == to.kinds() {
            Conversion::Times(factor * from.scale / to.scale)
        } else if [per, amount] == to.kinds() && has_strokes {
            Conversion::Reciprocal(1.0 / (factor * from.scale * to.scale))
        } else {
            bail!("the figure is in {word}, which does not convert to the stated `{stated}`");
        })
    }
}

/// Whether the text goes on with more of the same number, on either side.
fn is_cut(before: &str, digits: &str, after: &str) -> bool {
    let whole_digits = digits.bytes().take_while(u8::is_ascii_digit).count();
    // A comma also separates fields. `1,012.5` is one number, but `3,12.5` and `0.5,125` are two.
    let follows_thousands = whole_digits == 3
        && pattern!(r"(?:^|[^\d.,])[1-9]\d{0,2}(?:[,']\d{3})*[,']$").is_match(before);
    let is_whole = whole_digits == digits.len();
    let precedes_comma = is_whole
        && !before.ends_with(',')
        && pattern!(r"^[,']\d+(?:$|[^\d,.]|[,.](?:$|\D))|^(?:[,']\d{3})+(?:\.\d|$|\D)")
            .is_match(after);
    let follows_decimal_comma =
        is_whole && !after.starts_with(',') && pattern!(r"(?:^|[^\d.,])\d+,$").is_match(before);
    // The minutes of `1:02.5` or `1m2.5s` would be lost, unless there are none.
    let follows_minutes = pattern!(r"(?:^|[^\w.])0*[1-9]\d*(?:m|min |min|h|h )$").is_match(before)
        && pattern!(r"^\s?(?:s|sec|m|min)\b").is_match(after)
        || whole_digits == 2 && pattern!(r"(?:^|[^\w.])0*[1-9]\d*:(?:\d\d:)?$").is_match(before);
    let has_sign = digits.starts_with(['-', '+']);
    // A hyphen after a word or another hyphen is no minus sign.
    !has_sign && pattern!(r"(?:\d|(?:^|[^.\pL])\.|\de[-+]?|(?:^|[^\w-])-)$").is_match(before)
        || pattern!(r"^(?:\d|\.\d|\.?e[-+]?\d|:\d\d\b|\s?(?:m|min|h)\s?[\d.]+\s?(?:s|sec|m|min)\b)")
            .is_match(after)
        || follows_thousands
        || precedes_comma
        || follows_decimal_comma
        || follows_minutes
}

/// What may be a unit at the start of `after`, with any multiplier before it. A word that labels the
/// next number, as in `mean 12.5 min 11.0`, is none.
fn word_after(after: &str) -> &str {
    let word = pattern!(r"^[ \t]{0,2}((?-i:[kKMG] )?\pL+(?:(?: ?/ ?| per )\pL+)?)").captures(after);
    let Some(word) = word.and_then(|word| word.get(1)) else { return "" };
    let rest = &after[word.end()..];
    let is_label = pattern!(r"^(?:[\d_/]|\s?[:=])").is_match(rest) && word.start() > 0
        || word.as_str().eq_ignore_ascii_case("min") && pattern!(r"^[\s.]+[-+]?\d").is_match(rest);
    if is_label { "" } else { word.as_str() }
}
