//! A matrix of figures, shaded by how much better or worse each is than a reference.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Plane};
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
        let left = self.label_width();
        let cell_width = self.cell_width();
        let size = (cell_width * self.columns.len() as i32, CELL_HEIGHT * self.rows.len() as i32);
        let body = area.clone().shrink((left, HEADER_HEIGHT), size);
        let grid = frame::grid(&body, (self.columns.len(), self.rows.len()));
        for ((x, y), cell) in self.cells() {
            cell.iter().try_for_each(|cell| cell.draw_shade(&grid, (x, y)))?;
            let (text, font) = match cell {
                Some(cell) if cell.marked => (&*cell.text, frame::bold(Palette::Text)),
                Some(cell) => (&*cell.text, frame::font(Palette::Text)),
                None => ("–", frame::font(Palette::Muted)),
            };
            frame::label(&grid, text, font, HPos::Center, (x + 0.5, y + 0.5))?;
        }

        let muted = || frame::font(Palette::Muted);
        let titles_at = HEADER_HEIGHT - 12;
        frame::write(area, &self.column_title, muted(), HPos::Center, (left + size.0 / 2, 9))?;
        frame::write(area, &self.row_title, muted(), HPos::Right, (left - 8, titles_at))?;
        let middle = |index: usize| grid.map_coordinate(&(index as f64 + 0.5, index as f64 + 0.5));
        let font = || frame::font(Palette::Text);
        for (column, label) in self.columns.iter().enumerate() {
            let at = (middle(column).0, titles_at);
            frame::write(area, &shorten(label, cell_width), font(), HPos::Center, at)?;
        }
        for (row, (label, _)) in self.rows.iter().enumerate() {
            let at = (left - 8, middle(row).1);
            frame::write(area, &shorten(label, WIDEST_ROW_LABEL), font(), HPos::Right, at)?;
        }
        Ok(())
    }

    /// Each cell with its column and row.
    fn cells(&self) -> impl Iterator<Item = ((f64, f64), &Option<Cell>)> {
        self.rows.iter().enumerate().flat_map(|(row, (_, cells))| {
            cells.iter().enumerate().map(move |(column, cell)| ((column as f64, row as f64), cell))
        })
    }
}

impl Cell {
    fn draw_shade(&self, grid: &Plane, (x, y): (f64, f64)) -> Drawn {
        // Half or double gets the full shade, which is still pale enough to read text on.
        let opacity = 0.08 + 0.42 * self.merit.log2().abs().min(1.0);
        let fill = match self.merit {
            ..0.97 => Palette::Bad.fill(opacity),
            1.03.. => Palette::Good.fill(opacity),
            _ => Palette::Muted.fill(0.1),
        };
        for style in [fill].into_iter().chain(self.marked.then(|| Palette::Bad.solid(2))) {
            let mut rectangle = Rectangle::new([(x, y), (x + 1.0, y + 1.0)], style);
            rectangle.set_margin(1, 1, 1, 1);
            grid.draw(&rectangle)?;
        }
        Ok(())
    }
}
