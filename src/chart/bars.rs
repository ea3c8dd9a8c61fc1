//! Horizontal bars from zero. A label sits above its bars, so a long one fits a narrow screen.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame};
use super::palette::Palette;
use super::parts::{Key, Limit, Spread};
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};
use crate::units::significant;

const LABEL_HEIGHT: i32 = 20;
const BAR_PITCH: i32 = 15;
const ROW_GAP: i32 = 6;

#[derive(Clone, Debug)]
pub struct Bars {
    /// The axis title.
    pub unit: String,
    pub rows: Vec<BarRow>,
    pub legend: Vec<Key>,
}

#[derive(Clone, Debug)]
pub struct BarRow {
    pub label: String,
    /// One for each overlaid run, in the legend's order.
    pub bars: Vec<(Palette, Spread)>,
    pub limit: Option<Limit>,
}

impl BarRow {
    fn height(&self) -> i32 {
        LABEL_HEIGHT + BAR_PITCH * self.bars.len() as i32 + ROW_GAP
    }
}

impl Bars {
    pub(super) fn height(&self) -> i32 {
        self.rows.iter().map(BarRow::height).sum::<i32>() + frame::X_AXIS_HEIGHT
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let spreads = || self.rows.iter().flat_map(|row| &row.bars).map(|(_, spread)| spread);
        let limits = self.rows.iter().filter_map(|row| Some(row.limit.as_ref()?.value));
        let scale = Scale::zero_based(&self.unit, spreads().map(|s| s.reach()).chain(limits));
        let figures = spreads().map(|spread| text_width(&significant(spread.value))).max();
        let frame = frame::rows(area, &scale, figures.unwrap_or(0) + 14)?;
        let mut top = 0;
        for row in &self.rows {
            draw_row(area, &frame, row, top)?;
            top += row.height();
        }
        Ok(())
    }
}

fn draw_row(area: &Area, frame: &Frame, row: &BarRow, top: i32) -> Drawn {
    let x = |value: f64| frame.backend_coord(&(value, 0.0)).0;
    let limit_width = row.limit.as_ref().map_or(0, |limit| text_width(&limit.label) + 10);
    let label = shorten(&row.label, WIDTH - 10 - limit_width);
    frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (8, top + 10))?;
    for (index, (colour, spread)) in row.bars.iter().enumerate() {
        let middle = top + LABEL_HEIGHT + BAR_PITCH * index as i32 + 6;
        let end = x(spread.value).max(x(0.0) + 1);
        area.draw(&Rectangle::new([(x(0.0), middle - 6), (end, middle + 6)], colour.fill(1.0)))?;
        if x(spread.high) - x(spread.low) > 1 {
            frame::stroke(
                area,
                (x(spread.low), middle),
                (x(spread.high), middle),
                Palette::Text.solid(1),
            )?;
        }
        frame::write(
            area,
            &significant(spread.value),
            frame::bold(Palette::Text),
            HPos::Right,
            (WIDTH - 1, middle),
        )?;
    }
    if let Some(limit) = &row.limit {
        let at = x(limit.value);
        let bottom = top + row.height() - ROW_GAP;
        frame::stroke(area, (at, top + LABEL_HEIGHT - 3), (at, bottom), Palette::Limit.solid(2))?;
        let left = (at - limit_width / 2).max(text_width(&label) + 16).min(WIDTH - limit_width);
        frame::write(
            area,
            &limit.label,
            frame::font(Palette::Limit),
            HPos::Left,
            (left, top + 10),
        )?;
    }
    Ok(())
}
