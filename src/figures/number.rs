//! Printed figures, and their units.

use crate::bundle::Better;
use crate::units;

/// The one rule for what a measurement can give. A time or a rate `is_positive`, and one of zero
/// means that the measurement failed.
pub fn is_valid(value: f64, is_positive: bool) -> bool {
    value.is_finite() && (value > 0.0 || !is_positive)
}

/// A figure in a tool's text. No tool groups thousands, so a comma is a decimal mark.
pub fn figure(word: &str) -> Option<f64> {
    let is_plain = word.starts_with(|c: char| c.is_ascii_digit());
    word.replace(',', ".").parse().ok().filter(|value: &f64| is_plain && value.is_finite())
}

/// Every word as a figure, or nothing.
pub fn figures<const N: usize>(words: [&str; N]) -> Option<[f64; N]> {
    words.into_iter().map(figure).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// `value` × 10^`places`, by moving the point: 1.1931 ms is 1193.1 us, not 1193.1000000000001.
pub fn shift(value: f64, places: i32) -> f64 {
    let moved = format!("{value}e{places}");
    moved.parse().unwrap_or(value)
}

/// A unit as it is stored, and how to get there from the one that was printed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub name: &'static str,
    pub better: Better,
    /// A count or a difference may be zero or less, which no time or bandwidth can.
    pub may_be_zero: bool,
    power_of_two: i32,
    power_of_ten: i32,
}

impl Unit {
    pub const US: Self = Self::new("us", Better::Lower);
    pub const MS: Self = Self { power_of_ten: 3, ..Self::US };
    pub const NS: Self = Self { power_of_ten: -3, ..Self::US };
    pub const SECONDS: Self = Self { power_of_ten: 6, ..Self::US };
    pub const TFLOPS: Self = Self::new("TFLOP/s", Better::Higher);
    pub const GFLOPS: Self = Self { power_of_ten: -3, ..Self::TFLOPS };
    pub const GB_PER_S: Self = Self::new("GB/s", Better::Higher);
    pub const BYTES_PER_S: Self = Self { power_of_ten: -9, ..Self::GB_PER_S };

    pub const fn new(name: &'static str, better: Better) -> Self {
        Self { name, better, may_be_zero: false, power_of_two: 0, power_of_ten: 0 }
    }

    /// A unit of the user's own, whose values may be anything.
    pub const fn unknown(better: Better) -> Self {
        Self { may_be_zero: true, ..Self::new("", better) }
    }

    /// The same for one that has this name, which may say that it is a time or a rate.
    pub fn named(name: &str, better: Better) -> Self {
        Self { may_be_zero: !units::is_positive(name), ..Self::unknown(better) }
    }

    /// A time, a bandwidth or a rate of arithmetic. `Gb/s` counts bits and is none of them.
    pub fn parse(printed: &str) -> Option<Self> {
        match printed.to_lowercase().as_str() {
            "ns" | "nsec" | "nanoseconds" => Some(Self::NS),
            "us" | "µs" | "μs" | "usec" | "microseconds" => Some(Self::US),
            "ms" | "msec" | "milliseconds" => Some(Self::MS),
            "s" | "sec" | "seconds" => Some(Self::SECONDS),
            "gflop/s" | "gflops" => Some(Self::GFLOPS),
            "tflop/s" | "tflops" => Some(Self::TFLOPS),
            _ if printed.contains("b/") && printed.contains(char::is_uppercase) => None,
            rate => Self::per_second(rate.strip_suffix("/s").or(rate.strip_suffix("/sec"))?),
        }
    }

    /// That many bytes a second, from `MB`, `GiBytes` and the like.
    pub fn per_second(size: &str) -> Option<Self> {
        let size = size.to_ascii_lowercase();
        let prefix = size.strip_suffix("bytes").or(size.strip_suffix('b'))?;
        let letter = prefix.strip_suffix('i').unwrap_or(prefix);
        let step = ["", "k", "m", "g", "t"].iter().position(|known| *known == letter)? as i32;
        Some(if letter == prefix {
            Self { power_of_ten: 3 * step - 9, ..Self::GB_PER_S }
        } else {
            Self { power_of_two: 10 * step, ..Self::BYTES_PER_S }
        })
    }

    pub fn convert(self, printed: f64) -> f64 {
        shift(printed * 2f64.powi(self.power_of_two), self.power_of_ten)
    }
}

/// `4 KB` as the GPU tools mean it: 4,096 bytes.
pub fn binary_size(count: &str, unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    let step = ['b', 'k', 'm', 'g'].iter().position(|letter| unit.starts_with(*letter))?;
    count.parse::<u64>().ok()?.checked_mul(1 << (10 * step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_convert_without_loss() {
        for (value, unit, expected) in [
            (1.1931, "ms", 1193.1),
            (649.879, "ns", 0.649879),
            (1724827.354, "MBytes/sec", 1724.827354),
            (1.5, "GiB/s", 1.610612736),
            (2.0, "mib/s", 0.002097152),
        ] {
            assert_eq!(Unit::parse(unit).unwrap().convert(value), expected, "{unit}");
        }
    }

    #[test]
    fn bits_are_not_bytes() {
        assert_eq!(["Gb/s", "Gbit/s", "Gbps"].map(Unit::parse), [None; 3]);
    }

    #[test]
    fn only_finite_unsigned_words_are_figures() {
        assert_eq!(["12,5", "1.29e+06"].map(figure), [Some(12.5), Some(1.29e6)]);
        assert_eq!(["inf", "NaN", "-1", "1e999", "1,234.5", "28.5Killed"].map(figure), [None; 6]);
    }
}
