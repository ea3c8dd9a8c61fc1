//! Numbers as people read them.

mod conversion;
pub mod typed;

pub use conversion::{Dimension, Kind, conversion, is_positive};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GIB: usize = 1 << 30;

/// The units of time, each a thousand times the one before.
const TIMES: [&str; 4] = ["ns", "µs", "ms", "s"];

/// The unit in which a person would say a figure that is stored in another.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub symbol: &'a str,
    /// It is this power of ten larger than the stored unit.
    power: i32,
}

impl<'a> Unit<'a> {
    /// A time gets the unit that puts `value` between 1 and 1,000. Any other unit stays.
    pub fn suited_to(value: f64, stored: &'a str) -> Self {
        let stored = symbol(stored);
        let position = TIMES.iter().position(|&time| time == stored);
        let Some((position, (_, exponent))) = position.zip(three_digits(value)) else {
            return Self { symbol: stored, power: 0 };
        };
        let suited = (position as i32 + exponent.div_euclid(3)).clamp(0, TIMES.len() as i32 - 1);
        Self { symbol: TIMES[suited as usize], power: 3 * (suited - position as i32) }
    }

    /// How many of the stored unit make one of this.
    pub fn size(self) -> f64 {
        10f64.powi(self.power)
    }

    /// A stored value in this unit, to three significant digits and without the symbol.
    pub fn number(self, value: f64) -> String {
        let Some((digits, exponent)) = three_digits(value) else { return value.to_string() };
        let mut text = String::with_capacity(16);
        text.extend((value < 0.0).then_some('-'));
        let [first, second, third] =
            [100, 10, 1].map(|place| char::from(b'0' + (digits / place % 10) as u8));
        match exponent - self.power {
            exponent @ -4..0 => {
                text.push_str(&"0.000"[..(1 - exponent) as usize]);
                text.extend([first, second, third]);
            }
            0 => text.extend([first, '.', second, third]),
            1 => text.extend([first, second, '.', third]),
            2 => text.extend([first, second, third]),
            exponent @ 3..=11 => text += &grouped(digits * 10i64.pow(exponent as u32 - 2)),
            exponent => text += &format!("{first}.{second}{third}e{exponent}"),
        }
        text
    }
}

/// The three leading digits of `value`, rounded, and the power of ten of the first.
fn three_digits(value: f64) -> Option<(i64, i32)> {
    let size = Some(value.abs()).filter(|size| size.is_normal())?;
    let exponent = size.log10().floor() as i32;
    // A whole power of ten is exact, and its reciprocal is not.
    let power = 10f64.powi(exponent.abs());
    let scaled = if exponent < 0 { size * power * 100.0 } else { size * 100.0 / power };
    let scaled = if scaled.is_finite() { scaled } else { size / power * 100.0 };
    Some(match scaled.round() as i64 {
        1000.. => (100, exponent + 1),
        digits => (digits, exponent),
    })
}

/// Three significant digits, with thousands separators: `0.0412`, `7.40`, `18,800`.
pub fn significant(value: f64) -> String {
    Unit { symbol: "", power: 0 }.number(value)
}

/// A whole number with thousands separators.
pub fn grouped(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A size in binary units: `1 B`, `4 KiB`, `2.35 MiB`.
pub fn size(bytes: f64) -> String {
    let scales = [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")];
    let (scale, unit) = scales.into_iter().find(|&(s, _)| bytes >= s as f64).unwrap_or((1, "B"));
    let scaled = bytes / scale as f64;
    if scaled.fract() == 0.0 && scaled < 1e6 {
        format!("{scaled} {unit}")
    } else {
        format!("{} {unit}", significant(scaled))
    }
}

/// A fraction as a percentage, with a decimal only below ten: `2%`, `8.4%`, `11%`, `1,250%`.
pub fn percent(fraction: f64) -> String {
    let percent = fraction * 100.0;
    match percent.abs() {
        0.0 => "0%".into(),
        ..9.95 => format!("{}%", format!("{percent:.1}").trim_end_matches(".0")),
        ..1e9 => format!("{}%", grouped(percent.round() as i64)),
        _ => format!("{percent:.1e}%"),
    }
}

/// A change, for a column: `+8.0%`, `-11%`.
pub fn signed_percent(change: f64) -> String {
    match (change * 100.0).abs() {
        ..0.05 => "0.0%".into(),
        ..9.95 => format!("{:+.1}%", change * 100.0),
        _ => format!("{}{}", if change > 0.0 { "+" } else { "" }, percent(change)),
    }
}

/// `2.5%` as 0.025. A bare number is refused: `0.5` could mean a half or half a percent.
pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|digits| digits.trim().parse::<f64>().ok());
    let percent = number.filter(|percent| (0.0..100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("write a percentage below 100, such as 2.5%")
}

/// A unit as it is printed. Bundles spell `µs` in ASCII.
pub fn symbol(unit: &str) -> &str {
    if unit == "us" { "µs" } else { unit }
}

/// `8.20 µs`, `15.4 ms`, `3,050 GB/s`.
pub fn quantity(value: f64, unit: &str) -> String {
    let unit = Unit::suited_to(value, unit);
    let number = unit.number(value);
    if unit.symbol.is_empty() { number } else { number + " " + unit.symbol }
}

/// `14.9 – 16.0 ms`, in the unit that suits `typical`.
pub fn range([low, high]: [f64; 2], typical: f64, unit: &str) -> String {
    let unit = Unit::suited_to(typical, unit);
    format!("{} – {} {}", unit.number(low), unit.number(high), unit.symbol).trim_end().into()
}

pub fn is_time(unit: &str) -> bool {
    TIMES.contains(&symbol(unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        let shown = [0.04123, 7.4, 99.96, 999.6, 18_787.0, -1234.0, 1e300].map(significant);
        assert_eq!(shown, ["0.0412", "7.40", "100", "1,000", "18,800", "-1,230", "1.00e300"]);
    }

    #[test]
    fn a_time_gets_the_unit_that_a_person_would_say() {
        let figures = [(15_400.0, "us"), (999.6, "us"), (0.45, "us"), (0.0041, "s"), (4e3, "s")];
        let shown = figures.map(|(value, unit)| quantity(value, unit));
        assert_eq!(shown, ["15.4 ms", "1.00 ms", "450 ns", "4.10 ms", "4,000 s"]);
        assert_eq!([quantity(0.0, "us"), quantity(15_400.0, "GB/s")], ["0 µs", "15,400 GB/s"]);
        assert_eq!(range([980.0, 1100.0], 1010.0, "us"), "0.980 – 1.10 ms");
    }

    #[test]
    fn percentages_keep_a_decimal_below_ten() {
        assert_eq!([0.02, 0.084, 0.0996, 12.5].map(percent), ["2%", "8.4%", "10%", "1,250%"]);
        assert_eq!([0.08, -0.11, -0.0001].map(signed_percent), ["+8.0%", "-11%", "0.0%"]);
    }

    #[test]
    fn sizes_use_binary_units() {
        let shown = [1.0, 4096.0, 2_459_136.0, 2_147_483_648.0].map(size);
        assert_eq!(shown, ["1 B", "4 KiB", "2.35 MiB", "2 GiB"]);
    }
}
