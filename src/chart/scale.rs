//! Axes: a range, a title and round tick values.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::text::{WIDTH, text_width};
use crate::units::{self, Unit};

/// Values that span more than this factor are drawn on a logarithmic axis.
const LOG_FROM: f64 = 150.0;
const MOST_TICKS: usize = 6;
/// No axis is shorter, so that its ticks stay well inside the range of `f64`.
const SMALLEST: f64 = 1e-100;

#[derive(Clone, Debug)]
pub struct Scale {
    pub title: String,
    /// That of the values, as it is stored. Empty on an axis of params or dates.
    unit: String,
    range: Range<f64>,
    pub(super) log: bool,
    /// The range as it is spaced on the page: its logarithms, if the axis is logarithmic.
    pub(super) spacing: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// A linear axis that starts at zero, as bars need.
    pub fn zero_based(unit: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values.into_iter().chain([0.0]));
        Self::linear(unit, low, if high > low { high + (high - low) * 0.04 } else { low + 1.0 })
    }

    /// From zero, or logarithmic where the small values would otherwise vanish.
    pub fn fitting(unit: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        if low < SMALLEST || high / low <= LOG_FROM {
            return Self::zero_based(unit, [low, high]);
        }
        let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
        let range = 10f64.powi(*decades.start())..10f64.powi(*decades.end());
        let every = decades.clone().count().div_ceil(MOST_TICKS);
        let is_time = units::is_time(unit);
        let tick = |power| {
            let value = 10f64.powi(power);
            let suited = Unit::suited_to(value, unit);
            let number = tick_label(value / suited.size(), value / suited.size());
            (value, if is_time { format!("{number} {}", suited.symbol) } else { number })
        };
        let title = format!("{}, log scale", if is_time { "time" } else { unit });
        let ticks = decades.step_by(every).map(tick).collect();
        Self { unit: unit.into(), ..Self::logarithmic(&title, range, ticks) }
    }

    /// Close around the values, but at least 10% wide, so that a change of 1% looks small.
    pub fn around(unit: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let margin = ((high - low) * 0.06).max(high.abs() * 0.05 - (high - low) / 2.0);
        let margin = if margin > 0.0 { margin } else { 1.0 };
        let floor = if low >= 0.0 { 0.0 } else { f64::MIN };
        Self::linear(unit, (low - margin).max(floor), high + margin)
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
        Self::logarithmic(title, low / margin..high * margin, ticks)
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
        Self { title: title.into(), ticks, ..Self::bare(range) }
    }

    pub(super) fn logarithmic(title: &str, range: Range<f64>, ticks: Vec<(f64, String)>) -> Self {
        let spacing = range.start.ln()..range.end.ln();
        Self { title: title.into(), log: true, spacing, ticks, ..Self::bare(range) }
    }

    /// An axis without a title or ticks.
    pub(super) fn bare(range: Range<f64>) -> Self {
        let spacing = range.clone();
        Self {
            title: String::new(),
            unit: String::new(),
            range,
            spacing,
            log: false,
            ticks: Vec::new(),
        }
    }

    /// A value as it is written inside the plot. A time has its unit, which may not be the axis's.
    pub(super) fn figure(&self, value: f64) -> String {
        if units::is_time(&self.unit) {
            units::quantity(value, &self.unit)
        } else {
            units::significant(value)
        }
    }

    pub(super) fn unit(&self) -> &str {
        if self.unit.is_empty() { &self.title } else { &self.unit }
    }

    pub(super) fn ticks(&self) -> &[(f64, String)] {
        &self.ticks
    }

    pub(super) fn widest_label(&self) -> i32 {
        self.ticks.iter().map(|(_, label)| text_width(label)).max().unwrap_or(0)
    }

    fn linear(unit: &str, low: f64, high: f64) -> Self {
        let high = high.max(low + SMALLEST);
        let suited = Unit::suited_to(high.abs().max(low.abs()), unit);
        // plotters compares ticks with a fixed tolerance, so it gets a range of moderate numbers.
        let decade = 10f64.powf((high - low).log10().floor());
        let ticks = RangedCoordf64::from(low / decade..high / decade).key_points(MOST_TICKS + 1);
        let step = if let [first, second, ..] = ticks[..] { second - first } else { 1.0 };
        let shown = decade / suited.size();
        let tick = |tick: f64| (tick * decade, tick_label(tick * shown, step * shown));
        let title =
            if units::is_time(unit) { format!("time, {}", suited.symbol) } else { unit.into() };
        let ticks = ticks.into_iter().map(tick).collect();
        Self { title, unit: unit.into(), ticks, ..Self::bare(low..high) }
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
        _ if tick.abs() < step * 1e-6 => "0".into(),
        exponent @ -5..0 => format!("{tick:.*}", -exponent as usize),
        0.. if tick.abs() < 1e8 => units::grouped(tick.round() as i64),
        _ => format!("{tick:.1e}"),
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value beyond the range is drawn at its end.
    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let Range { start, end } = self.range;
        let value = value.max(start.min(end)).min(start.max(end));
        let place = if self.log { value.ln() } else { value };
        RangedCoordf64::from(self.spacing.clone()).map(&place, pixels)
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
        assert_eq!(labels(&Scale::zero_based("", [39.2, 73.0])), ["0", "20", "40", "60"]);
        assert_eq!(labels(&Scale::around("", [8.2, 8.21])), ["7.8", "8.0", "8.2", "8.4", "8.6"]);
        assert_eq!(
            labels(&Scale::fitting("", [40.0, 18_787.0])),
            ["10", "100", "1,000", "10,000", "100,000"]
        );
    }

    #[test]
    fn an_axis_of_time_has_the_unit_that_a_person_would_say() {
        let linear = Scale::zero_based("µs", [15_400.0]);
        assert_eq!(
            (linear.title.as_str(), labels(&linear)),
            ("time, ms", vec!["0", "5", "10", "15"])
        );
        let log = Scale::fitting("µs", [40.0, 18_787.0]);
        assert_eq!(labels(&log), ["10 µs", "100 µs", "1 ms", "10 ms", "100 ms"]);
    }

    #[test]
    fn sizes_get_powers_of_two() {
        let scale = Scale::swept("", &[4096.0, 2_459_136.0, 2_147_483_648.0], true);
        assert_eq!(labels(&scale), ["4 KiB", "64 KiB", "1 MiB", "16 MiB", "256 MiB"]);
    }

    #[test]
    fn absurd_values_stay_inside_the_plot() {
        for values in
            [[0.0, 0.0], [-5.0, 1e308], [1e-320, 1.0], [1e-320, 2e-320], [f64::NAN, f64::INFINITY]]
        {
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
