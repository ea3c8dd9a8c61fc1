//! Distributions, one above another on one axis: a histogram of the samples, a mark for each
//! round's median beneath it, and the percentiles.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame};
use super::palette::Palette;
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};
use crate::units::significant;

const BINS: usize = 64;
/// From this many samples up, the axis ends at p99 and not at p97.5.
const FEWEST_FOR_P99: usize = 1000;

#[derive(Clone, Debug)]
pub struct Ridges {
    /// The axis title.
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
        let dense =
            self.ridges.iter().any(|ridge| ridge.samples.len() >= Ridge::FEWEST_FOR_HISTOGRAM);
        match (dense, self.ridges.len()) {
            (true, 1) => 150,
            (true, _) => 88,
            (false, _) => 50,
        }
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let scale = Scale::around(&self.unit, self.ridges.iter().flat_map(Ridge::bounds));
        let frame = frame::rows(area, &scale, 16)?;
        for (index, ridge) in self.ridges.iter().enumerate() {
            let top = self.row_height() * index as i32;
            ridge.draw(area, &frame, &scale, top, top + self.row_height() - 16)?;
        }
        Ok(())
    }
}

impl Ridge {
    /// With fewer samples, a histogram would be noise.
    pub const FEWEST_FOR_HISTOGRAM: usize = 30;

    /// What the axis must hold. A long tail is cut, or one stall would flatten everything else.
    fn bounds(&self) -> Vec<f64> {
        let mut samples = self.samples.clone();
        samples.sort_unstable_by(f64::total_cmp);
        let cut =
            if samples.len() >= FEWEST_FOR_P99 { samples.len() / 100 } else { samples.len() / 40 };
        let ends = samples.first().into_iter().chain(samples.iter().rev().nth(cut));
        ends.chain(&self.marks)
            .chain(self.figures.iter().map(|(_, value)| value))
            .copied()
            .collect()
    }

    fn draw(&self, area: &Area, frame: &Frame, scale: &Scale, top: i32, base: i32) -> Drawn {
        let x = |value: f64| frame.backend_coord(&(value, 0.0)).0;
        let figures =
            self.figures.iter().map(|(name, value)| format!("{name} {}", significant(*value)));
        let figures = figures.collect::<Vec<_>>().join(" · ");
        let label = shorten(&self.label, WIDTH - 24 - text_width(&figures));
        frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (8, top + 10))?;
        frame::write(
            area,
            &figures,
            frame::bold(Palette::Text),
            HPos::Right,
            (WIDTH - 1, top + 10),
        )?;

        let range = scale.range();
        frame::stroke(area, (x(range.start), base), (x(range.end), base), Palette::Grid.solid(1))?;
        let is_dense = self.samples.len() >= Ridge::FEWEST_FOR_HISTOGRAM;
        if is_dense {
            let width = (range.end - range.start) / BINS as f64;
            let mut counts = [0usize; BINS];
            for sample in self.samples.iter().filter(|sample| range.contains(sample)) {
                counts[(((sample - range.start) / width) as usize).min(BINS - 1)] += 1;
            }
            let tallest = counts.into_iter().max().unwrap_or(0);
            for (bin, count) in counts.into_iter().enumerate().filter(|&(_, count)| count > 0) {
                let height = (count * (base - top - 24) as usize).div_ceil(tallest) as i32;
                let edge = |bin: usize| x(range.start + width * bin as f64);
                area.draw(&Rectangle::new(
                    [(edge(bin), base - height), (edge(bin + 1), base)],
                    self.colour.fill(0.6),
                ))?;
            }
        }
        for (index, &(_, value)) in self.figures.iter().enumerate() {
            let style = if index == 0 { Palette::Text.solid(1) } else { Palette::Text.dashed(1) };
            let bottom = if is_dense { base } else { base + 9 };
            frame::stroke(area, (x(value), top + 22), (x(value), bottom), style)?;
        }
        let y = if is_dense { base + 7 } else { base };
        self.marks.iter().try_for_each(|&mark| frame::marker(area, self.colour, (x(mark), y)))
    }
}
