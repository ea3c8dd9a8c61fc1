//! Times and sizes as people type them, on the command line or in `hipsight.toml`.

use std::time::Duration;

use anyhow::{Context, Result};

/// `90` is seconds, and letter case does not matter, so `10M` is minutes.
pub fn duration(text: &str) -> Result<Duration> {
    let text = text.to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = Some(&text[number.len()..]).filter(|unit| !unit.is_empty()).unwrap_or("s");
    // humantime refuses fractions such as `.5m` and `0.001h`, so it is asked for their unit alone.
    let (count, span) = match number.trim().parse::<f64>() {
        Ok(count) => (count, format!("1{unit}")),
        Err(_) => (1.0, text.clone()),
    };
    let seconds = humantime::parse_duration(&span).ok().map(|span| count * span.as_secs_f64());
    let seconds = seconds.filter(|seconds| (1e-3..1e15).contains(seconds));
    seconds.map(Duration::from_secs_f64).context("give a time such as 90s, 10m or 1h")
}

/// `64K` and `64KiB` are binary, and `64kB` is decimal.
pub fn size(text: &str) -> Result<usize> {
    let units = match text.ends_with(['b', 'B']) {
        true => parse_size::Config::new().with_decimal(),
        false => parse_size::Config::new().with_binary(),
    };
    // parse-size wants a digit first, which `.5M` and `+1M` lack.
    let bytes = units.parse_size(format!("0{}", text.trim().trim_start_matches('+'))).ok();
    let bytes = bytes.filter(|bytes| (1..10u64.pow(15)).contains(bytes));
    bytes.map(|bytes| bytes as usize).context("give a size such as 2459136, 64KiB, 10MiB or 1GB")
}

/// `0.01` or `1%`.
pub fn share(text: &str) -> Result<f64> {
    let share = super::parse_percent(text).ok().or(text.trim().parse().ok());
    share
        .filter(|share: &f64| share.is_finite() && *share >= 0.0)
        .context("give a share such as 1e-4 or 1%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_binary_unless_its_unit_is_decimal() {
        let sizes = [
            ("2459136", 2_459_136),
            ("1e6", 1_000_000),
            ("+7B", 7),
            ("64K", 65_536),
            (".5k", 512),
            ("64KiB", 65_536),
            ("1.5 mib", 1_572_864),
            ("2.35M", 2_464_154),
            ("1g", 1 << 30),
            ("64kb", 64_000),
            ("2MB", 2_000_000),
        ];
        for (text, bytes) in sizes {
            assert_eq!(size(text).ok(), Some(bytes), "{text}");
        }
        for text in ["0", "-1", "1x", "", "inf", "1e30"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_is_in_seconds_unless_it_has_a_unit() {
        let times = [
            ("90", 90.0),
            ("1e2s", 100.0),
            ("1.5m", 90.0),
            (".5 MIN", 30.0),
            ("10M", 600.0),
            ("0.001h", 3.6),
            ("1h 30m", 5400.0),
            ("250ms", 0.25),
        ];
        for (text, seconds) in times {
            assert_eq!(duration(text).ok(), Some(Duration::from_secs_f64(seconds)), "{text}");
        }
        for text in ["0", "-1", "inf", "nan", "", "s", "3 parsecs"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
