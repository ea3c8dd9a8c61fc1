//! Reads a printed matrix row by row, so that no figure lands in the wrong cell or loses digits.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::draft::Draft;
use super::line::Line;
use super::number::figure;

pub struct Matrix {
    columns: Vec<String>,
    /// How many decimals the tool's versions print, narrowed to one count by the first figure.
    decimals: RangeInclusive<usize>,
    rows: HashSet<String>,
}

impl Matrix {
    pub fn new(columns: Vec<String>, decimals: RangeInclusive<usize>) -> Self {
        Self { columns, decimals, rows: HashSet::new() }
    }

    /// The figures of the row called `label`, each with its column. `N/A` cells have none.
    ///
    /// Spaces may have been collapsed, so a row with a cell too few or too many cannot be aligned
    /// and is left out. At the end of the file a short row is cut off, and its first cells are right.
    pub fn row(
        &mut self,
        label: &str,
        cells: &[&str],
        line: &Line,
        draft: &mut Draft,
    ) -> Vec<(String, f64)> {
        let whole = self.whole_cells(cells, line);
        if whole == 0 && cells.first().is_none_or(|cell| figure(cell).is_none()) {
            return Vec::new();
        }
        let fits = whole == self.columns.len() && whole == cells.len();
        let is_cut = line.is_last && cells.len() <= self.columns.len();
        if !(fits || is_cut) || !self.rows.insert(label.into()) {
            draft.leave_out(line);
            return Vec::new();
        }
        if !fits {
            draft.lacks(format!("The file ends inside the row of line {}.", line.number));
        }
        let cells = self.columns.iter().zip(&cells[..whole]);
        cells.filter_map(|(column, cell)| Some((column.clone(), figure(cell)?))).collect()
    }

    /// How many leading cells are whole. Only the last can be cut, and then it lacks decimals.
    fn whole_cells(&mut self, cells: &[&str], line: &Line) -> usize {
        let fewest = if line.is_last { *self.decimals.end() } else { *self.decimals.start() };
        let mut seen = None;
        for (index, cell) in cells.iter().enumerate() {
            if cell.eq_ignore_ascii_case("N/A") {
                continue;
            }
            let decimals = cell.split_once(['.', ',']).map_or(0, |(_, digits)| digits.len());
            let is_short = index + 1 == cells.len() && decimals < seen.unwrap_or(fewest);
            if figure(cell).is_none() || is_short {
                return index;
            }
            seen = Some(decimals);
            self.decimals = decimals..=decimals;
        }
        cells.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn is_square(&self) -> bool {
        self.rows.len() == self.columns.len()
    }

    /// For a square matrix: the columns that have had no row.
    pub fn missing_rows(&self) -> Vec<&str> {
        let missing = self.columns.iter().filter(|column| !self.rows.contains(*column));
        missing.map(String::as_str).collect()
    }
}
