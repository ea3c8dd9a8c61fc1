//! A matrix of figures, shaded by how much better or worse each is than a reference.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame;
use super::palette::Palette;
use super::text::{WIDTH, shorten, text_width};

const HEADER_HEIGHT: i32 = 42;
const CELL_HEIGHT: i32 = 26;
const WIDEST_ROW_LABEL: i32 = 170;

#[derive(Clone, Debug)]
pub struct Heat {
    pub row_title: String,
    pub column_title: String,
    pub columns: Vec<String>,
    /// Each row's label and a cell for every column. An empty cell was not measured.
    pub rows: Vec<(String, Vec<Option<Cell>>)>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    /// How many times better than the reference: below 1 is worse.
    pub merit: f64,
    /// Framed and bold, so that it stands out without colour too.
    pub marked: bool,
}

impl Heat {
    pub(super) fn size(&self) -> (i32, i32) {
        let width = self.label_width() + self.cell_width() * self.columns.len() as i32;
        (width.max(WIDTH), HEADER_HEIGHT + CELL_HEIGHT * self.rows.len() as i32 + 2)
    }

    fn label_width(&self) -> i32 {
        let labels = self.rows.iter().map(|(label, _)| label).chain([&self.row_title]);
        labels.map(|label| text_width(label)).max().unwrap_or(0).min(WIDEST_ROW_LABEL) + 8
    }

    fn cell_width(&self) -> i32 {
        let cells = self.rows.iter().flat_map(|(_, cells)| cells.iter().flatten());
        let texts = cells.map(|cell| &cell.text).chain(&self.columns);
        let needed = texts.map(|text| text_width(text)).max().unwrap_or(0).min(80) + 5;
        needed.max((WIDTH - self.label_width()) / self.columns.len().max(1) as i32)
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let (left, width) = (self.label_width(), self.cell_width());
        let muted = || frame::font(Palette::Muted);
        let middle = left + width * self.columns.len() as i32 / 2;
        frame::write(area, &self.column_title, muted(), HPos::Center, (middle, 9))?;
        frame::write(area, &self.row_title, muted(), HPos::Right, (left - 8, HEADER_HEIGHT - 12))?;
        for (column, label) in (0..).zip(&self.columns) {
            let at = (left + width * column + width / 2, HEADER_HEIGHT - 12);
            frame::write(
                area,
                &shorten(label, width),
                frame::font(Palette::Text),
                HPos::Center,
                at,
            )?;
        }
        for (row, (label, cells)) in (0..).zip(&self.rows) {
            let top = HEADER_HEIGHT + CELL_HEIGHT * row;
            let at = (left - 8, top + CELL_HEIGHT / 2);
            frame::write(
                area,
                &shorten(label, WIDEST_ROW_LABEL),
                frame::font(Palette::Text),
                HPos::Right,
                at,
            )?;
            for (column, cell) in (0..).zip(cells) {
                draw_cell(area, cell.as_ref(), (left + width * column, top), width)?;
            }
        }
        Ok(())
    }
}

fn draw_cell(area: &Area, cell: Option<&Cell>, (left, top): (i32, i32), width: i32) -> Drawn {
    let middle = (left + width / 2, top + CELL_HEIGHT / 2);
    let Some(cell) = cell else {
        return frame::write(area, "–", frame::font(Palette::Muted), HPos::Center, middle);
    };
    let corners = [(left + 1, top + 1), (left + width - 1, top + CELL_HEIGHT - 1)];
    // Half or double is the full shade, which is still pale enough to read text on.
    let strength = cell.merit.log2().abs().min(1.0);
    let fill = match cell.merit {
        merit if merit < 0.97 => Palette::Bad.fill(0.08 + 0.42 * strength),
        merit if merit > 1.03 => Palette::Good.fill(0.08 + 0.42 * strength),
        _ => Palette::Muted.fill(0.1),
    };
    area.draw(&Rectangle::new(corners, fill))?;
    if cell.marked {
        area.draw(&Rectangle::new(corners, Palette::Bad.solid(2)))?;
    }
    let font = if cell.marked { frame::bold(Palette::Text) } else { frame::font(Palette::Text) };
    frame::write(area, &cell.text, font, HPos::Center, middle)
}
