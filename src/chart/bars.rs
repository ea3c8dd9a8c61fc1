//! Horizontal bars from zero. A label sits above its bars, so a long one fits a narrow screen.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame};
use super::palette::Palette;
use super::parts::{Key, Limit, Spread};
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};

const LABEL_HEIGHT: i32 = 20;
const BAR_PITCH: i32 = 15;
const ROW_GAP: i32 = 6;

#[derive(Clone, Debug)]
pub struct Bars {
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

    /// Its name, and its limit as a labelled line.
    fn draw_labels(&self, area: &Area, frame: &mut Frame, scale: &Scale, top: i32) -> Drawn {
        let caption = self.limit.as_ref().map(|limit| limit.caption(scale));
        let caption_width = caption.as_deref().map_or(0, |caption| text_width(caption) + 10);
        let label = shorten(&self.label, WIDTH - 10 - caption_width);
        frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (8, top + 10))?;
        let Some((limit, caption)) = self.limit.as_ref().zip(caption) else { return Ok(()) };
        let heights = [top + LABEL_HEIGHT - 3, top + self.height() - ROW_GAP];
        let ends = heights.map(|height| (limit.value, f64::from(height)));
        frame.draw_series([PathElement::new(ends, Palette::Limit.solid(2))])?;
        let centred = frame.backend_coord(&ends[0]).0 - caption_width / 2;
        let left = centred.max(text_width(&label) + 16).min(WIDTH - caption_width);
        frame::write(area, &caption, frame::font(Palette::Limit), HPos::Left, (left, top + 10))
    }
}

/// The one value of a chart that has a single bar, which a page shows as a number.
pub struct SingleValue<'a> {
    pub label: &'a str,
    pub unit: &'a str,
    pub spread: Spread,
    pub limit: Option<&'a Limit>,
}

impl Bars {
    pub fn single_value(&self) -> Option<SingleValue<'_>> {
        let [BarRow { label, bars, limit }] = &self.rows[..] else { return None };
        let [(_, spread)] = bars[..] else { return None };
        Some(SingleValue { label, unit: &self.unit, spread, limit: limit.as_ref() })
    }

    pub(super) fn height(&self) -> i32 {
        self.rows.iter().map(BarRow::height).sum::<i32>() + frame::X_AXIS_HEIGHT
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let limits = self.rows.iter().filter_map(|row| Some(row.limit.as_ref()?.value));
        let reaches = self.bars().map(|(_, _, spread)| spread.reach());
        let scale = Scale::zero_based(&self.unit, reaches.chain(limits));
        let figures: Vec<_> =
            self.bars().map(|(middle, _, spread)| (middle, scale.figure(spread.value))).collect();
        let widest = figures.iter().map(|(_, figure)| text_width(figure)).max().unwrap_or(0);
        let mut frame = frame::rows(area, &scale, widest + 14)?;
        frame.draw_series(self.bars().map(|(middle, colour, spread)| {
            let corners = [(0.0, f64::from(middle - 6)), (spread.value, f64::from(middle + 6))];
            Rectangle::new(corners, colour.fill(1.0))
        }))?;
        let spread_out = self.bars().filter(|(_, _, spread)| spread.low < spread.high);
        frame.draw_series(spread_out.map(|(middle, _, spread)| {
            let ends = [spread.low, spread.high].map(|end| (end, f64::from(middle)));
            PathElement::new(ends, Palette::Text.solid(1))
        }))?;
        for (middle, figure) in &figures {
            let at = (WIDTH - 1, *middle);
            frame::write(area, figure, frame::bold(Palette::Text), HPos::Right, at)?;
        }
        self.placed().try_for_each(|(top, row)| row.draw_labels(area, &mut frame, &scale, top))
    }

    /// Each row with its distance from the top.
    fn placed(&self) -> impl Iterator<Item = (i32, &BarRow)> {
        self.rows.iter().scan(0, |bottom, row| {
            *bottom += row.height();
            Some((*bottom - row.height(), row))
        })
    }

    /// Each bar with the distance of its middle from the top.
    fn bars(&self) -> impl Iterator<Item = (i32, Palette, Spread)> {
        self.placed().flat_map(|(top, row)| {
            let middles = (0..).map(move |index| top + LABEL_HEIGHT + BAR_PITCH * index + 6);
            middles.zip(&row.bars).map(|(middle, &(colour, spread))| (middle, colour, spread))
        })
    }
}
