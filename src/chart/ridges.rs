//! Distributions, one above another on one axis: a histogram of the samples, a mark for each
//! round's median beneath it, and the percentiles.

use std::ops::Range;

use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame};
use super::histogram::{FEWEST_SAMPLES, Histogram};
use super::palette::Palette;
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};

#[derive(Clone, Debug)]
pub struct Ridges {
    pub unit: String,
    pub ridges: Vec<Ridge>,
}

#[derive(Clone, Debug)]
pub struct Ridge {
    pub label: String,
    pub colour: Palette,
    pub samples: Vec<f64>,
    /// Drawn as markers under the histogram, such as each round's median.
    pub marks: Vec<f64>,
    /// Drawn as labelled lines, such as `("p50", 7.4)`. The first is the figure that is quoted.
    pub figures: Vec<(&'static str, f64)>,
}

impl Ridges {
    pub(super) fn height(&self) -> i32 {
        self.row_height() * self.ridges.len() as i32 + frame::X_AXIS_HEIGHT
    }

    fn row_height(&self) -> i32 {
        let is_dense = self.ridges.iter().any(|ridge| ridge.samples.len() >= FEWEST_SAMPLES);
        match (is_dense, self.ridges.len()) {
            (true, 1) => 150,
            (true, 2) => 101,
            (true, _) => 76,
            (false, _) => 50,
        }
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let histograms: Vec<_> = self.ridges.iter().map(Ridge::histogram).collect();
        let ends = histograms.iter().flatten().flat_map(|all| [all.range.start, all.range.end]);
        let marked = self.ridges.iter().flat_map(Ridge::marked_values);
        let scale = Scale::around(&self.unit, ends.chain(marked));
        let mut frame = frame::rows(area, &scale, 16)?;
        for (index, (ridge, histogram)) in (0..).zip(self.ridges.iter().zip(&histograms)) {
            let top = self.row_height() * index;
            ridge.draw_labels(area, &scale, top + 10)?;
            let heights = f64::from(top + 22)..f64::from(top + self.row_height() - 16);
            ridge.draw(area, &mut frame, histogram.as_ref(), heights)?;
        }
        Ok(())
    }
}

impl Ridge {
    pub const FEWEST_FOR_HISTOGRAM: usize = FEWEST_SAMPLES;

    /// It goes as far into the tail as the figures do.
    fn histogram(&self) -> Option<Histogram> {
        Histogram::of(&self.samples, if self.figures.len() > 1 { 99 } else { 95 })
    }

    fn marked_values(&self) -> impl Iterator<Item = f64> {
        self.marks.iter().copied().chain(self.figures.iter().map(|&(_, value)| value))
    }

    fn draw_labels(&self, area: &Area, scale: &Scale, y: i32) -> Drawn {
        let figure = |&(name, value): &(&str, f64)| format!("{name} {}", scale.figure(value));
        let figures = self.figures.iter().map(figure).join(" · ");
        let label = shorten(&self.label, WIDTH - 24 - text_width(&figures));
        frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (8, y))?;
        frame::write(area, &figures, frame::bold(Palette::Text), HPos::Right, (WIDTH - 1, y))
    }

    fn draw(
        &self,
        area: &Area,
        frame: &mut Frame,
        histogram: Option<&Histogram>,
        Range { start: top, end: base }: Range<f64>,
    ) -> Drawn {
        let Range { start, end } = frame.x_range();
        let ground = PathElement::new([(start, base), (end, base)], Palette::Grid.solid(1));
        frame.draw_series([ground])?;
        let outline = histogram.map(|histogram| histogram.outline(base, top + 2.0));
        frame.draw_series(outline.map(|outline| Polygon::new(outline, self.colour.fill(0.6))))?;
        let bottom = if histogram.is_some() { base } else { base + 9.0 };
        frame.draw_series(self.figures.iter().enumerate().map(|(index, &(_, value))| {
            let style = if index == 0 { Palette::Text.solid(1) } else { Palette::Text.dashed(1) };
            PathElement::new([(value, top), (value, bottom)], style)
        }))?;
        let height = if histogram.is_some() { base + 7.0 } else { base };
        let mut marks = self.marks.iter().map(|&mark| frame.backend_coord(&(mark, height)));
        marks.try_for_each(|at| frame::marker(area, self.colour, at))
    }
}
