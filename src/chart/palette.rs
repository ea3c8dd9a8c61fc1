//! The colours of a chart, named by what they are for. `static/chart.css` gives each its value in
//! the light and the dark theme.

use plotters::style::{Color, RGBAColor, RGBColor, ShapeStyle};
use serde::{Serialize, Serializer};

/// The colours and the type of every chart.
pub const STYLESHEET: &str = include_str!("../../static/chart.css");

/// How many series can be told apart before colours and markers repeat.
pub const SERIES_COLOURS: usize = 6;

const CLASSES: [&str; 6 + SERIES_COLOURS] =
    ["text", "muted", "grid", "limit", "bad", "good", "s0", "s1", "s2", "s3", "s4", "s5"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    Text,
    Muted,
    Grid,
    /// A ceiling, a target or an ideal.
    Limit,
    Bad,
    Good,
    Series(usize),
}

impl Serialize for Palette {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.class())
    }
}

impl Palette {
    pub fn class(self) -> &'static str {
        CLASSES[self.index()]
    }

    /// plotters passes only RGB to its backend, so the red channel holds the index of the class.
    pub(super) fn rgb(self) -> RGBColor {
        RGBColor(self.index() as u8, 0, 0)
    }

    pub(super) fn class_of((red, _, _): (u8, u8, u8)) -> &'static str {
        CLASSES[usize::from(red) % CLASSES.len()]
    }

    pub(super) fn fill(self, opacity: f64) -> ShapeStyle {
        self.rgb().mix(opacity).filled()
    }

    pub(super) fn solid(self, width: u32) -> ShapeStyle {
        self.rgb().stroke_width(width)
    }

    /// The canvas draws a translucent stroke as a dashed one.
    pub(super) fn dashed(self, width: u32) -> ShapeStyle {
        RGBAColor(self.index() as u8, 0, 0, 0.5).stroke_width(width)
    }

    fn index(self) -> usize {
        match self {
            Self::Text => 0,
            Self::Muted => 1,
            Self::Grid => 2,
            Self::Limit => 3,
            Self::Bad => 4,
            Self::Good => 5,
            Self::Series(index) => 6 + index % SERIES_COLOURS,
        }
    }
}
