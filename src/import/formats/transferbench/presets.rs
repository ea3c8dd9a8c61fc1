//! The matrices of the `p2p`, `a2a` and `scaling` presets. Their row and column totals and their
//! averages follow from the cells, and are not stored.

use super::{case, device, rate};
use crate::import::draft::Draft;
use crate::import::matrix::Matrix;
use crate::import::number::figure;
use crate::import::text::Line;

/// What the lines above a matrix say of it.
#[derive(Default)]
struct Heading {
    /// The size of a copy in both matrices of `p2p`, and in the other presets.
    p2p_bytes: String,
    bytes: String,
    /// `gfx` or `dma`.
    executor: String,
    is_remote_read: bool,
    /// From the title of a `p2p` matrix, which is used up by that matrix.
    is_bidirectional: Option<bool>,
    /// The GPU that `scaling` copies from.
    source: String,
}

impl Heading {
    fn update(&mut self, line: &Line) {
        let p2p_size =
            pattern!(r"^(?:Bytes Per Direction[ ,]|Performing copies in each direction of )(\d+)");
        let size = pattern!(r"(?:\[|^- Copying )(\d+) bytes (?:per|between|from GPU (\d+) )");
        let title = pattern!(
            r"^(Uni|Bi)directional copy peak bandwidth GB/s \[(Local|Remote) read[^(]*(?:\(GPU-Executor: (\w+)\))?"
        );
        if let Some([bytes]) = line.fields(p2p_size) {
            self.p2p_bytes = bytes.into();
        } else if let Some([bytes, source]) = line.fields(size) {
            self.bytes = bytes.into();
            self.source = source.into();
        } else if let Some([direction, read, executor]) = line.fields(title) {
            self.is_bidirectional = Some(direction.eq_ignore_ascii_case("bi"));
            self.is_remote_read = read.eq_ignore_ascii_case("remote");
            self.executor = executor.to_ascii_lowercase();
        }
    }
}

pub fn read(lines: &[Line], draft: &mut Draft) {
    let header = pattern!(r"^(?:SRC(?:\+EXE)?\\?(?:EXE\+)?DST|D/D|NumCUs) [CG]PU ?\d");
    let mut heading = Heading::default();
    for table in lines.chunk_by(|_, next| !next.is(header)) {
        if table[0].is(header) {
            read_table(table, &mut heading, draft);
        }
        table.iter().for_each(|line| heading.update(line));
    }
    if heading.is_bidirectional.is_some() {
        draft.lacks("The last p2p matrix is missing.".into());
    }
}

fn read_table(table: &[Line], heading: &mut Heading, draft: &mut Draft) {
    let header = &table[0];
    let column = pattern!(r"[CG]PU ?\d+|NIC(?:\(\d+ QP\))?|STotal|Actual");
    let columns = column.find_iter(&header.flat).map(|name| device(name.as_str())).collect();
    let mut matrix = Matrix::new(columns, 2..=3);
    let has_arrows = table.iter().any(|line| line.is(pattern!(r"^[CG]PU \d+ (?:->|<-)")));
    let has_back_arrows = table.iter().any(|line| line.is(pattern!(r"^[CG]PU \d+ <-")));
    let title = heading.is_bidirectional.take();
    let name = if header.is(pattern!("^NumCUs")) {
        return read_scaling(table, matrix, heading, draft);
    } else if header.is(pattern!(r"\(Rnk\)")) {
        return draft.lacks("An a2a matrix over several ranks is not read.".into());
    } else if title == Some(true) || has_back_arrows {
        "p2p_bidirectional"
    } else if title == Some(false) || header.is(pattern!("EXE")) {
        "p2p_unidirectional"
    } else if !has_arrows && header.is(pattern!("^SRC")) {
        "a2a"
    } else {
        return draft.lacks(format!("The matrix at line {} has no title.", header.number));
    };
    read_rows(name, table, &mut matrix, heading, draft);
    let missing: Vec<_> = matrix.missing_rows().into_iter().filter(|row| is_device(row)).collect();
    if !missing.is_empty() {
        draft.lacks(format!("The {name} matrix has no row for {}.", missing.join(", ")));
    }
    if name == "a2a" {
        read_totals(table, heading, draft);
    }
}

fn is_device(column: &str) -> bool {
    column.starts_with("cpu") || column.starts_with("gpu")
}

fn read_rows(
    name: &str,
    table: &[Line],
    matrix: &mut Matrix,
    heading: &Heading,
    draft: &mut Draft,
) {
    let is_p2p = name != "a2a";
    let executor = if is_p2p { heading.executor.as_str() } else { "" };
    let read = if is_p2p && heading.is_remote_read { "remote" } else { "" };
    let bytes = if is_p2p { &heading.p2p_bytes } else { &heading.bytes };
    let params = [("bytes", bytes.as_str()), ("executor", executor), ("read", read)];
    // The rows of SHOW_ITERATIONS (min, max, sd) do not match.
    let row = pattern!(r"^([CG]PU \d+) ?(->|<->|<-)?[ ,]((?:N/A|\d).*)");
    let rows = table.iter().take_while(|line| !line.is(pattern!("^(?:Averages|RTotal)")));
    for line in rows {
        let Some([from, arrow, cells]) = line.fields(row) else { continue };
        let suffix = match (name, arrow) {
            ("p2p_bidirectional", "->") => "_out",
            ("p2p_bidirectional", "<-") => "_back",
            _ => "",
        };
        let (from, cells) = (device(from), cells.split(' ').collect::<Vec<_>>());
        for (to, value) in matrix.row(&format!("{from}{suffix}"), &cells, line, draft) {
            if is_device(&to) || to == "nic" {
                let case = case(&format!("{name}{suffix}"), &params);
                draft.add(rate(case.with_param("from", &*from).with_param("to", to), value));
            }
        }
    }
}

fn read_totals(table: &[Line], heading: &Heading, draft: &mut Draft) {
    for timer in ["GPU", "CPU"] {
        let total = pattern!(r"^Aggregate bandwidth \(([CG]PU) Timed\): (\S+) GB/s");
        let mut totals = table.iter().filter_map(|line| line.fields(total));
        let found = totals.find(|[printed, _]| printed.eq_ignore_ascii_case(timer));
        let params = [("bytes", heading.bytes.as_str()), ("timer", &timer.to_ascii_lowercase())];
        match found.and_then(|[_, value]| figure(value)) {
            Some(value) => draft.add(rate(case("a2a_total", &params), value)),
            None => draft.lacks(format!("The a2a summary lacks its {timer}-timed total.")),
        }
    }
}

fn read_scaling(table: &[Line], mut matrix: Matrix, heading: &Heading, draft: &mut Draft) {
    let is_end = |line: &Line| line.is(pattern!("^Best "));
    let source =
        if heading.source.is_empty() { String::new() } else { format!("gpu{}-", heading.source) };
    let rows = table.iter().take_while(|line| !is_end(line));
    for line in rows.filter(|line| line.is(pattern!(r"^\d+ \d"))) {
        let words = line.words();
        for (to, value) in matrix.row(words[0], &words[1..], line, draft) {
            let path = format!("{source}{to}");
            let params = [("bytes", heading.bytes.as_str()), ("cus", words[0]), ("path", &path)];
            draft.add(rate(case("scaling", &params), value));
        }
    }
    if !table.iter().any(is_end) {
        draft.lacks("The scaling table ends before its last row.".into());
    }
}
