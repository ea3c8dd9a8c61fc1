//! Axes: a range, a title and round tick values.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::text::{WIDTH, text_width};
use crate::units;

/// Values that span more than this factor are drawn on a logarithmic axis.
const LOG_FROM: f64 = 150.0;
const MOST_TICKS: usize = 6;

#[derive(Clone, Debug)]
pub struct Scale {
    pub title: String,
    range: Range<f64>,
    log: bool,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// A linear axis that starts at zero, as bars need.
    pub fn zero_based(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values.into_iter().chain([0.0]));
        Self::linear(title, low, if high > low { high + (high - low) * 0.04 } else { low + 1.0 })
    }

    /// From zero, or logarithmic where the small values would otherwise vanish.
    pub fn fitting(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        if low > 0.0 && high / low > LOG_FROM {
            let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
            let every = decades.clone().count().div_ceil(MOST_TICKS);
            let range = 10f64.powi(*decades.start())..10f64.powi(*decades.end());
            let ticks = decades.step_by(every).map(|power| 10f64.powi(power));
            let ticks = ticks.map(|tick| (tick, tick_label(tick, tick))).collect();
            return Self { title: format!("{title}, log scale"), range, log: true, ticks };
        }
        Self::zero_based(title, [low, high])
    }

    /// Close around the values, but never so close that a change of 1% looks like a cliff.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let margin = ((high - low) * 0.06).max(high.abs() * 0.05 - (high - low) / 2.0);
        let margin = if margin > 0.0 { margin } else { 1.0 };
        let floor = if low >= 0.0 { 0.0 } else { f64::MIN };
        Self::linear(title, (low - margin).max(floor), high + margin)
    }

    /// An axis for a param. Sizes, and counts that double, are logarithmic with ticks at powers of 2.
    pub fn swept(title: &str, values: &[f64], is_size: bool) -> Self {
        let (low, high) = extent(values.iter().copied());
        if low < 1.0 || high / low < 16.0 {
            let label = |value: f64| if is_size { units::size(value) } else { value.to_string() };
            let ticks = values.iter().map(|&value| (value, label(value))).collect();
            return Self::labelled(title, low..high, ticks);
        }
        let powers = low.log2().ceil() as i32..=high.log2().floor() as i32;
        let every = powers.clone().count().div_ceil(if is_size { 5 } else { 8 });
        let label = |tick| if is_size { units::size(tick) } else { tick_label(tick, 1.0) };
        let ticks = powers.step_by(every).map(|power| 2f64.powi(power));
        let margin = (high / low).powf(0.03);
        let ticks = ticks.map(|tick| (tick, label(tick))).collect();
        Self { title: title.into(), range: low / margin..high * margin, log: true, ticks }
    }

    /// A linear axis with the caller's ticks, less those that would run into the one before.
    pub fn labelled(
        title: &str,
        Range { start, end }: Range<f64>,
        mut ticks: Vec<(f64, String)>,
    ) -> Self {
        let margin = if end > start { (end - start) * 0.04 } else { start.abs().max(1.0) };
        let range = start - margin..end + margin;
        let pixels = f64::from(WIDTH - 80) / (range.end - range.start);
        let mut taken = f64::MIN;
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ticks.retain(|(value, label)| {
            let half = f64::from(text_width(label)) / 2.0 + 6.0;
            let fits = value * pixels - half >= taken;
            if fits {
                taken = value * pixels + half;
            }
            fits
        });
        Self { title: title.into(), range, log: false, ticks }
    }

    /// An axis that only places things.
    pub(super) fn bare(range: Range<f64>) -> Self {
        Self { title: String::new(), range, log: false, ticks: Vec::new() }
    }

    pub(super) fn ticks(&self) -> &[(f64, String)] {
        &self.ticks
    }

    pub(super) fn widest_label(&self) -> i32 {
        self.ticks.iter().map(|(_, label)| text_width(label)).max().unwrap_or(0)
    }

    fn linear(title: &str, low: f64, high: f64) -> Self {
        let rough = (high - low) / (MOST_TICKS - 1) as f64;
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= rough * 0.85).unwrap_or(10.0)
            * decade;
        let first = (low / step).ceil();
        let ticks = (0..=MOST_TICKS).map(|index| (first + index as f64) * step);
        let ticks =
            ticks.take_while(|&tick| tick <= high).map(|tick| (tick, tick_label(tick, step)));
        Self { title: title.into(), range: low..high, log: false, ticks: ticks.collect() }
    }
}

/// The least and the greatest finite value, held far enough inside `f64` for sums not to overflow.
fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values = values.into_iter().filter(|value| value.is_finite());
    let values = values.map(|value| value.clamp(-1e100, 1e100)).map(|value| (value, value));
    values.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0))
}

/// A tick, with as many decimals as the distance between ticks needs.
fn tick_label(tick: f64, step: f64) -> String {
    match (step * 1.001).log10().floor() as i32 {
        _ if tick == 0.0 => "0".into(),
        exponent @ -5..0 => format!("{tick:.*}", -exponent as usize),
        0.. if tick.abs() < 1e8 => units::grouped(tick.round() as i64),
        _ => format!("{tick:.1e}"),
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (near, far): (i32, i32)) -> i32 {
        let place = |value: f64| if self.log { value.max(f64::MIN_POSITIVE).ln() } else { value };
        let (start, end) = (place(self.range.start), place(self.range.end));
        let share = ((place(*value) - start) / (end - start)).clamp(0.0, 1.0);
        near + (share * f64::from(far - near)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        // plotters asks a second time for a finer grid, which these charts do without.
        let wanted = !hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| wanted).map(|&(tick, _)| tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(&Scale::zero_based("", [39.2, 63.0])), ["0", "20", "40", "60"]);
        assert_eq!(labels(&Scale::around("", [8.2, 8.21])), ["7.8", "8.0", "8.2", "8.4", "8.6"]);
        assert_eq!(
            labels(&Scale::fitting("", [40.0, 18_787.0])),
            ["10", "100", "1,000", "10,000", "100,000"]
        );
    }

    #[test]
    fn sizes_get_powers_of_two() {
        let scale = Scale::swept("", &[4096.0, 2_459_136.0, 2_147_483_648.0], true);
        assert_eq!(labels(&scale), ["4 KiB", "64 KiB", "1 MiB", "16 MiB", "256 MiB"]);
    }

    #[test]
    fn absurd_values_stay_inside_the_plot() {
        for values in [[0.0, 0.0], [-5.0, 1e308], [1e-320, 1.0], [f64::NAN, f64::INFINITY]] {
            let scales = [
                Scale::fitting("", values),
                Scale::around("", values),
                Scale::swept("", &values, true),
            ];
            for (scale, value) in scales.iter().flat_map(|scale| values.map(|value| (scale, value)))
            {
                assert!((10..=90).contains(&scale.map(&value, (10, 90))), "{scale:?}");
            }
        }
    }
}
