//! The table that PyTorch's profiler prints with `key_averages().table()`.

use std::collections::HashSet;

use anyhow::Result;

use super::Found;
use super::profile_sums::Sums;
use crate::bundle::profile::Kind;
use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;
use crate::profile::names::kind_of;

/// Stands for the kernels that `row_limit` left out.
const REST: &str = "the kernels that the table leaves out";

struct Row<'a> {
    name: &'a str,
    on_host: f64,
    on_gpu: f64,
    calls: f64,
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    let header = pattern!(r"^Name Self CPU % .* # of Calls");
    let tables = text.lines.chunk_by(|_, next| !next.is(header));
    tables.filter(|table| table[0].is(header)).try_for_each(|table| found(read_table(table)))
}

fn read_table(lines: &[Line]) -> Draft {
    let mut draft = Draft::new("PyTorch profiler");
    let titles = cells(&lines[0]);
    let column = |title: &str| titles.iter().position(|own| *own == title);
    let row = |line| {
        let cells = cells(line);
        let cell = |title| cells.get(column(title)?).copied();
        Some(Row {
            name: cells.first()?,
            on_host: time(cell("Self CPU")?)?,
            on_gpu: cell("Self CUDA").and_then(time).unwrap_or(0.0),
            calls: figure(cell("# of Calls")?)?,
        })
    };
    let footer = pattern!(r"^Self (CPU|CUDA) time total: (\S+)$");
    let body = lines[1..].iter().take_while(|line| !line.is(footer));
    let rows: Vec<Row> = body.filter_map(row).collect();

    // An operator has the time of its kernels too, and an annotation has a row on either side.
    let on_host: HashSet<&str> =
        rows.iter().filter(|row| row.on_host > 0.0).map(|row| row.name).collect();
    let mut sums = Sums::default();
    for Row { name, on_host: host_time, on_gpu, calls } in rows {
        match kind_of(name) {
            _ if name == "ProfilerStep*" => sums.steps = Some(calls as u64).filter(|&it| it > 0),
            Kind::Call => sums.add(Kind::Call, name, calls, host_time),
            kind if on_gpu > 0.0 && !on_host.contains(name) => sums.add(kind, name, calls, on_gpu),
            _ => {}
        }
    }
    let totals: Vec<[&str; 2]> =
        lines.iter().filter_map(|line| line.whole_fields(footer)).take(2).collect();
    let all = totals.iter().find(|[side, _]| *side == "CUDA").and_then(|[_, total]| time(total));
    match all.map(|all| all - sums.on_gpu()) {
        // The table rounds each time to about a microsecond.
        Some(rest) if rest > 1e-3 * sums.on_gpu() => sums.add(Kind::Kernel, REST, 0.0, rest),
        None if column("Self CUDA").is_some() => {
            draft.lacks("The profiler's table is cut off.".into())
        }
        _ => {}
    }
    sums.finish(&mut draft);
    draft
}

/// A name has single spaces in it, and columns have at least two between them.
pub fn cells(line: &Line) -> Vec<&str> {
    line.text.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

/// In microseconds.
fn time(cell: &str) -> Option<f64> {
    let (number, unit) = cell.split_at(cell.find(char::is_alphabetic)?);
    Some(Unit::parse(unit)?.convert(figure(number)?))
}
