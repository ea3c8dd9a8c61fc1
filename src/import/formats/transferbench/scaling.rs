//! The `scaling` and `schmoo` presets, which have a row for each count of compute units.

use super::{case, device, rate, unpadded};
use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::matrix::Matrix;

const SCHMOO_COLUMNS: [&str; 6] =
    ["local_read", "local_write", "local_copy", "remote_read", "remote_write", "remote_copy"];

pub fn read(lines: &[Line], draft: &mut Draft) {
    let scaling = pattern!(r"^NumCUs [CG]PU ?\d");
    let schmoo =
        pattern!("^Local Read Local Write Local Copy Remote Read Remote Write Remote Copy");
    let mut above: &[Line] = &[];
    for table in lines.chunk_by(|_, next| !next.is(scaling) && !next.is(schmoo)) {
        if table[0].is(scaling) {
            read_scaling(above, table, draft);
        } else if table[0].is(schmoo) {
            read_schmoo(above, table, draft);
        }
        above = table;
    }
}

fn read_scaling(above: &[Line], table: &[Line], draft: &mut Draft) {
    let title = pattern!(r"^- Copying (\d+) bytes from GPU (\d+) ");
    let [bytes, source] =
        above.iter().rev().find_map(|line| line.fields(title)).unwrap_or_default();
    let source = if source.is_empty() { String::new() } else { format!("gpu{source}-") };
    let columns = pattern!(r"[CG]PU ?\d+").find_iter(&table[0].flat);
    let matrix = Matrix::new(columns.map(|name| device(name.as_str())).collect(), 2..=3);
    let end = table.iter().position(|line| line.is(pattern!("^Best ")));
    for (cus, to, value) in cells(&table[..end.unwrap_or(table.len())], matrix, draft) {
        let params = [("bytes", bytes), ("cus", cus), ("path", &format!("{source}{to}"))];
        draft.add(rate(case("scaling", &params), value));
    }
    if end.is_none() {
        draft.lacks("The scaling table ends before its last row.".into());
    }
}

fn read_schmoo(above: &[Line], table: &[Line], draft: &mut Draft) {
    let title = pattern!(r"^Bytes to transfer: (\d+) ");
    let [bytes] = above.last().and_then(|line| line.fields(title)).unwrap_or_default();
    // The last of the paths under the column names is the remote copy.
    let remote_copy = pattern!(r"^#?CUs (?:\S+ ){5}[a-z](\d\d)->G\d\d->[a-z](\d\d)$");
    let gpus = table.get(1).and_then(|line| line.fields(remote_copy));
    let path =
        gpus.map(|[local, remote]| format!("gpu{}-gpu{}", unpadded(local), unpadded(remote)));
    let matrix = Matrix::new(SCHMOO_COLUMNS.map(String::from).into(), 3..=3);
    for (cus, column, value) in cells(table, matrix, draft) {
        let params =
            [("bytes", bytes), ("cus", cus), ("path", path.as_deref().unwrap_or_default())];
        draft.add(rate(case(&format!("schmoo_{column}"), &params), value));
    }
}

/// Each figure, with its count of compute units and its column.
fn cells<'a>(
    table: &'a [Line],
    mut matrix: Matrix,
    draft: &mut Draft,
) -> Vec<(&'a str, String, f64)> {
    let mut cells = Vec::new();
    for line in table.iter().filter(|line| line.is(pattern!(r"^\d+ \d"))) {
        let words = line.words();
        let row = matrix.row(words[0], &words[1..], line, draft);
        cells.extend(row.into_iter().map(|(column, value)| (words[0], column, value)));
    }
    cells
}
