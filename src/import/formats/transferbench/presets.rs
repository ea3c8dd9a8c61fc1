//! The matrices of the `p2p` and `a2a` presets. Their row and column totals and their averages
//! follow from the cells, and are not stored.

use super::{case, device, rate, setting};
use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::matrix::Matrix;
use crate::import::number::figure;

/// What the lines above a matrix say of it.
#[derive(Default)]
struct Heading {
    /// The size of a copy in both matrices of `p2p`, and in `a2a`.
    p2p_bytes: String,
    bytes: String,
    /// `gfx` or `dma`.
    executor: String,
    /// `dma` or `nic`. An excerpt of `a2a` does not say, so the default has no param.
    a2a_executor: Option<&'static str>,
    /// The setting, under which early versions still call the benchmark GFX.
    uses_dma: bool,
    is_remote_read: bool,
    /// From the title of a `p2p` matrix, and cleared once that matrix is read.
    is_bidirectional: Option<bool>,
}

impl Heading {
    fn update(&mut self, line: &Line) {
        let p2p_size =
            pattern!(r"^(?:Bytes Per Direction[ ,]|Performing copies in each direction of )(\d+)");
        let size = pattern!(r"(?:\[|^- Copying )(\d+) bytes (?:per|between)");
        let title = pattern!(
            r"^(Uni|Bi)directional copy peak bandwidth GB/s \[(Local|Remote) read[^(]*(?:\(GPU-Executor: (\w+)\))?"
        );
        if let Some([bytes]) = line.fields(p2p_size) {
            self.p2p_bytes = bytes.into();
        } else if let Some([bytes]) = line.fields(size) {
            self.bytes = bytes.into();
        } else if let Some(["USE_DMA_EXEC", value]) = setting(line) {
            self.uses_dma = value != "0";
        } else if let Some([kind]) = line.fields(pattern!(r"^GPU-(\w+) All-To-All benchmark")) {
            self.a2a_executor = match kind.to_ascii_lowercase().as_str() {
                "rdma" => Some("nic"),
                kind => (kind == "dma" || self.uses_dma).then_some("dma"),
            };
        } else if let Some([direction, read, executor]) = line.fields(title) {
            self.is_bidirectional = Some(direction.eq_ignore_ascii_case("bi"));
            self.is_remote_read = read.eq_ignore_ascii_case("remote");
            self.executor = executor.to_ascii_lowercase();
        }
    }
}

pub fn read(lines: &[Line], draft: &mut Draft) {
    let header = pattern!(r"^(?:SRC(?:\+EXE)?\\?(?:EXE\+)?DST|D/D) [CG]PU ?\d");
    let mut heading = Heading::default();
    for table in lines.chunk_by(|_, next| !next.is(header)) {
        if table[0].is(header) {
            read_table(table, &mut heading, draft);
        }
        for line in table {
            heading.update(line);
            read_total(line, &heading, draft);
        }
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
    let name = if header.is(pattern!(r"\(Rnk\)")) {
        "a2a_rank_mean"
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
    if name.starts_with("a2a") && table.iter().filter_map(total).count() < 2 {
        draft.lacks("The a2a summary ends before its totals.".into());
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
    let is_p2p = name.starts_with("p2p");
    let executor =
        if is_p2p { heading.executor.as_str() } else { heading.a2a_executor.unwrap_or_default() };
    let read = if is_p2p && heading.is_remote_read { "remote" } else { "" };
    let bytes = if is_p2p { &heading.p2p_bytes } else { &heading.bytes };
    let params = [("bytes", bytes.as_str()), ("executor", executor), ("read", read)];
    // The rows of SHOW_ITERATIONS and of several ranks (min, max, sd) do not match.
    let row = pattern!(r"^([CG]PU \d+) ?(->|<->|<-|AVG)?[ ,]((?:N/A|\d).*)");
    let rows = table.iter().take_while(|line| !line.is(pattern!("^(?:Averages|RTotal)")));
    for line in rows {
        let Some([from, arrow, cells]) = line.fields(row) else { continue };
        let suffix = match (name, arrow) {
            ("p2p_bidirectional", "->") => "_out",
            ("p2p_bidirectional", "<-") => "_back",
            _ => "",
        };
        let from = device(from);
        let cells: Vec<_> = cells.split(' ').collect();
        for (to, value) in matrix.row(&format!("{from}{suffix}"), &cells, line, draft) {
            if is_device(&to) || to == "nic" {
                let case = case(&format!("{name}{suffix}"), &params);
                draft.add(rate(case.with_param("from", &*from).with_param("to", to), value));
            }
        }
    }
}

/// The timer and the rate of all of `a2a`'s transfers together.
fn total(line: &Line) -> Option<(String, f64)> {
    let total = pattern!(r"^Aggregate bandwidth \((CPU|GPU|Tx Thread) Timed\): (\S+) GB/s");
    let [timer, value] = line.fields(total)?;
    Some((timer.to_ascii_lowercase().replace(' ', "_"), figure(value)?))
}

/// People quote the totals without their matrix.
fn read_total(line: &Line, heading: &Heading, draft: &mut Draft) {
    let Some((timer, value)) = total(line) else { return };
    let executor = heading.a2a_executor.unwrap_or_default();
    let params = [("bytes", heading.bytes.as_str()), ("executor", executor), ("timer", &timer)];
    draft.add(rate(case("a2a_total", &params), value));
}
