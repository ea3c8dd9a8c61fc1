//! The small values that every kind of plot is made of.

use serde::Serialize;

use super::palette::Palette;
use super::scale::Scale;

/// A value, and the lowest and highest of the rounds behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// A labelled line: a ceiling, a target or a budget.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub value: f64,
    pub label: String,
}

/// An entry of a legend.
#[derive(Clone, Debug, Serialize)]
pub struct Key {
    pub label: String,
    pub colour: Palette,
    pub dashed: bool,
}

/// Text that the site's script shows when the pointer is near `at`.
pub(super) struct Tip {
    pub at: (i32, i32),
    pub text: String,
}

impl Spread {
    /// A figure that has no spread.
    pub fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }

    pub fn among<'a>(value: f64, rounds: impl IntoIterator<Item = &'a f64>) -> Self {
        let widen = |spread: Self, &round: &f64| Self {
            value,
            low: spread.low.min(round),
            high: spread.high.max(round),
        };
        rounds.into_iter().fold(Self::exact(value), widen)
    }

    /// How far an axis must reach to show it. The cap keeps one outlier from flattening a chart.
    pub fn reach(self) -> f64 {
        self.high.min(self.value * 1.5).max(self.value)
    }
}

impl Limit {
    pub fn new(name: &str, value: f64) -> Self {
        Self { value, label: name.into() }
    }

    /// `ceiling 63.0`. On an axis of shares, the limit is the whole, which needs no figure.
    pub(super) fn caption(&self, scale: &Scale) -> String {
        if scale.unit().starts_with("% of") {
            return self.label.clone();
        }
        format!("{} {}", self.label, scale.figure(self.value))
    }
}
