//! Finds a CSV table in a log or a spreadsheet's export, whatever its separator.

use anyhow::{Context, Result, bail};

use super::draft::Draft;
use super::limits;
use super::line::{Line, excerpt};
use super::notation::{Notation, is_number};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

/// A quoted field with more lines is taken for a quote that was not closed.
const MAX_FIELD_LINES: usize = 50;

pub struct Table<'a> {
    /// The column names in lower case, with `_` for a space.
    pub header: Vec<String>,
    pub rows: Vec<Row<'a>>,
    separator: u8,
    notation: Notation,
}

pub struct Row<'a> {
    pub line: &'a Line,
    /// A later line than `line` if a field holds a line break.
    last: &'a Line,
    /// One for each column.
    pub cells: Vec<String>,
}

impl Row<'_> {
    /// Whether the file ends in this cell, so that nothing shows it to be whole.
    pub fn may_be_cut(&self, column: usize) -> bool {
        self.last.is_open && column + 1 == self.cells.len() && !self.last.text.ends_with('"')
    }
}

impl<'a> Table<'a> {
    /// Every table in `lines` whose header has the `required` columns, with the lines that it spans.
    pub fn spans(lines: &'a [Line], required: &[&str]) -> Vec<&'a [Line]> {
        let is_header = |line: &Line| separator(line, required).is_some();
        lines.chunk_by(|_, next| !is_header(next)).filter(|span| is_header(&span[0])).collect()
    }

    /// Reads a span. Lines of the log among its rows are passed over, and a short row is noted.
    pub fn read(span: &'a [Line], required: &[&str], draft: &mut Draft) -> Result<Self> {
        let separator = separator(&span[0], required).context("the table has no header")?;
        let mut records = records(span, separator, draft)?.into_iter();
        let header = records.next().map(|row| row.cells).unwrap_or_default();
        let header: Vec<_> = header.iter().map(|name| column_name(name)).collect();
        let mut rows = Vec::new();
        for mut row in records {
            let has_number = row.cells.iter().any(|cell| is_number(cell));
            // The header of another tool's table ends this one.
            let filled = row.cells.iter().filter(|cell| !cell.is_empty()).count();
            let is_names = row
                .cells
                .iter()
                .all(|cell| !cell.contains(' ') && !cell.starts_with(char::is_numeric));
            if is_names
                && !has_number
                && filled >= 3
                && row.cells.len() != header.len()
                && !row.line.is_last
            {
                break;
            }
            let extra = row.cells.iter().skip(header.len()).any(|cell| !cell.is_empty());
            if extra && has_number {
                bail!(
                    "line {} has more fields than the header, as if its decimal commas were \
                     separators: {}",
                    row.line.number,
                    excerpt(&row.line.flat),
                );
            } else if row.cells.len() < header.len() {
                if has_number || (row.line.is_open && row.cells.len() > 1) {
                    draft.leave_out(row.line);
                }
            } else if !extra && row.cells.iter().any(|cell| !cell.is_empty()) {
                row.cells.truncate(header.len());
                rows.push(row);
            }
        }
        if let [.., above, last] = rows.as_slice()
            && is_total(last, above)
        {
            rows.pop();
        }
        let notation = notation(&rows, separator, |_| true);
        Ok(Self { header, rows, separator, notation })
    }

    /// Lets only some columns say how numbers are written, where the others hold any text.
    pub fn with_numbers_in(mut self, names: &[&str]) -> Self {
        let wanted: Vec<_> = names.iter().filter_map(|name| self.column(name)).collect();
        self.notation = notation(&self.rows, self.separator, |column| wanted.contains(&column));
        self
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|column| column == name)
    }

    /// The cell of `row` under `name`; empty if there is no such column.
    pub fn cell<'r>(&self, row: &'r Row, name: &str) -> &'r str {
        self.column(name).map_or("", |column| &row.cells[column])
    }

    pub fn number(&self, row: &Row, name: &str) -> Result<f64> {
        let place = || format!("line {}, column {name}", row.line.number);
        self.notation.parse(self.cell(row, name)).with_context(place)
    }

    /// The cell as text, with a number in one spelling: `2,048` and `2048.0` are `2048`.
    pub fn plain_cell(&self, row: &Row, name: &str) -> Result<String> {
        let cell = self.cell(row, name);
        if is_number(cell) { Ok(self.number(row, name)?.to_string()) } else { Ok(cell.into()) }
    }

    /// Whether the file may have been cut inside the cell of `row` under any of `names`.
    pub fn may_be_cut(&self, row: &Row, names: &[&str]) -> bool {
        names.iter().filter_map(|name| self.column(name)).any(|column| row.may_be_cut(column))
    }
}

/// A spreadsheet's row of sums, which leaves cells empty that a row of data fills.
fn is_total(row: &Row, above: &Row) -> bool {
    let is_label =
        |cell: &String| pattern!(r"^(?:(?:grand )?totals?|sum|average):?$").is_match(cell);
    let has_gaps = row
        .cells
        .iter()
        .zip(&above.cells)
        .any(|(cell, other)| cell.is_empty() && !other.is_empty());
    row.cells.iter().find(|cell| !cell.is_empty()).is_some_and(is_label) && has_gaps
}

fn notation(rows: &[Row], separator: u8, is_numeric: impl Fn(usize) -> bool) -> Notation {
    // A cell that is cut off is no evidence: 1.234,5 may have become 1.23.
    let cells = rows.iter().flat_map(|row| {
        row.cells.iter().enumerate().filter(|(at, _)| is_numeric(*at) && !row.may_be_cut(*at))
    });
    Notation::of(cells.map(|(_, cell)| cell.as_str()), separator)
}

/// The sentence for a row that [`Row::may_be_cut`].
pub fn missing_line_end(row: &Row) -> String {
    format!(
        "Line {} has no line end, so its last field may be cut off and was not read. If it is \
         whole, end the line.",
        row.line.number
    )
}

/// The separator under which `line` is a header with the `required` columns.
fn separator(line: &Line, required: &[&str]) -> Option<u8> {
    // Most lines of a large file are spared the splitting.
    let first_word = required[0].split('_').next()?;
    if !line.flat.to_ascii_lowercase().contains(first_word) {
        return None;
    }
    SEPARATORS.into_iter().find(|&separator| {
        let names = || line.text.split(char::from(separator)).map(column_name);
        required.iter().all(|wanted| names().any(|name| name == *wanted))
    })
}

fn column_name(cell: &str) -> String {
    cell.trim().trim_matches(['"', '#', '`']).trim().to_lowercase().replace(' ', "_")
}

/// The lines of a table, with those of one record joined where a quoted field holds a line break.
fn logical_lines<'a>(
    span: &'a [Line],
    separator: u8,
    draft: &mut Draft,
) -> Result<Vec<(String, Row<'a>)>> {
    let mut rows = Vec::new();
    let mut lines = span.iter();
    while let Some(line) = lines.next() {
        if !rows.is_empty() && line.text.trim_start().starts_with('#') {
            continue;
        }
        if pattern!(r#"^\s*(?:[\[{]\s*)*"\w+": "#).is_match(&line.text) {
            // The JSON of another tool.
            break;
        }
        let mut text = line.text.clone();
        let mut last = line;
        let mut is_open = ends_in_quotes(&line.text, separator);
        let mut ahead = lines.clone();
        while is_open
            && let Some(next) =
                ahead.next().filter(|next| next.number - line.number < MAX_FIELD_LINES)
        {
            text.extend([" ", &next.text]);
            last = next;
            is_open = ends_in_quotes(&format!("\"{}", next.text), separator);
        }
        if !is_open {
            lines = ahead;
            rows.push((text, Row { line, last, cells: Vec::new() }));
        } else if line.text.contains(char::from(separator)) && line.is_last {
            draft.leave_out(line);
        } else if line.text.contains(char::from(separator)) {
            bail!("line {} has a quote that is not closed", line.number);
        }
    }
    Ok(rows)
}

/// Whether a quoted field is still open at the end of `text`. As in any CSV, a quote opens one only
/// at the start of a field, and closes it only at the end.
fn ends_in_quotes(text: &str, separator: u8) -> bool {
    let mut is_open = false;
    for piece in text.split(char::from(separator)) {
        let inner = if is_open { Some(piece) } else { piece.strip_prefix('"') };
        let Some(inner) = inner.map(str::trim_end) else { continue };
        let closing_quotes = inner.len() - inner.trim_end_matches('"').len();
        is_open = inner.matches('"').count() % 2 == 0 || closing_quotes % 2 == 0;
    }
    is_open
}

fn records<'a>(span: &'a [Line], separator: u8, draft: &mut Draft) -> Result<Vec<Row<'a>>> {
    let (texts, rows): (Vec<String>, Vec<Row>) =
        logical_lines(span, separator, draft)?.into_iter().unzip();
    let text = texts.join("\n");
    limits::CSV_FIELDS.check(text.matches(char::from(separator)).count())?;
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut reader = builder.from_reader(text.as_bytes());
    let rows = reader.records().zip(rows).map(|(record, row)| {
        let cells: Vec<_> = record?.iter().map(String::from).collect();
        if cells.iter().any(|cell| cell.contains('\n')) {
            bail!("line {} has a quote that is not closed", row.line.number);
        }
        Ok(Row { cells, ..row })
    });
    rows.collect()
}
