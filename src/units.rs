//! Numbers as people read them.

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GIB: usize = 1 << 30;

/// Three significant digits, with thousands separators: `0.0412`, `7.40`, `18,800`.
pub fn significant(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let scientific = format!("{value:.2e}");
    let rounded: f64 = scientific.parse().unwrap_or(value);
    match rounded.abs().log10().floor() as i32 {
        exponent @ -4..=2 => format!("{rounded:.*}", (2 - exponent) as usize),
        3..=11 => grouped(rounded as i64),
        _ => scientific,
    }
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

/// `8.20 µs`.
pub fn quantity(value: f64, unit: &str) -> String {
    format!("{} {}", significant(value), symbol(unit)).trim_end().into()
}

pub fn is_time(unit: &str) -> bool {
    matches!(unit, "ns" | "us" | "µs" | "ms" | "s")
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
