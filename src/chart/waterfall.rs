//! From one total to another, with a floating bar for each part of the difference.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame;
use super::palette::Palette;
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};

const LABEL_HEIGHT: i32 = 15;
const BAR_HEIGHT: i32 = 11;
const PITCH: i32 = LABEL_HEIGHT + BAR_HEIGHT + 3;

#[derive(Clone, Debug)]
pub struct Waterfall {
    pub unit: String,
    pub rows: Vec<WaterfallRow>,
}

#[derive(Clone, Debug)]
pub struct WaterfallRow {
    pub label: String,
    /// Where the bar starts and ends. That of a total starts at zero.
    pub span: [f64; 2],
    pub figure: String,
    pub colour: Palette,
}

impl Waterfall {
    pub(super) fn height(&self) -> i32 {
        PITCH * self.rows.len() as i32 + frame::X_AXIS_HEIGHT + 2
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let scale = Scale::zero_based(&self.unit, self.rows.iter().flat_map(|row| row.span));
        let widest = self.rows.iter().map(|row| text_width(&row.figure)).max().unwrap_or(0);
        let frame = frame::rows(area, &scale, widest + 14)?;
        let across = |value: f64| frame.backend_coord(&(value.max(0.0), 0.0)).0;
        for (index, row) in (0..).zip(&self.rows) {
            let top = PITCH * index + LABEL_HEIGHT;
            let [start, end] = row.span.map(across);
            if (index as usize) + 1 < self.rows.len() {
                let ends = [(end, top + BAR_HEIGHT), (end, top + PITCH)];
                frame::stroke(area, ends[0], ends[1], Palette::Muted.dashed(1))?;
            }
            // A part that adds next to nothing is still seen in its place.
            let corners =
                [(start.min(end), top), (start.max(end).max(start.min(end) + 1), top + BAR_HEIGHT)];
            area.draw(&Rectangle::new(corners, row.colour.fill(1.0)))?;
            let label = shorten(&row.label, WIDTH / 2);
            frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (8, top - 7))?;
            let at = (WIDTH - 1, top - 7);
            frame::write(area, &row.figure, frame::bold(Palette::Text), HPos::Right, at)?;
        }
        Ok(())
    }
}
