//! The sums of `nsys stats` for CUDA's calls, kernels and copies, as text and as CSV.

use anyhow::Result;

use super::Found;
use super::profile_sums::Sums;
use super::rocprof::add_times;
use super::torch_table::cells;
use crate::bundle::profile::Kind;
use crate::catalog::Tool;
use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::number::Unit;
use crate::import::table::Table;
use crate::import::text::Text;
use crate::profile::names::kind_of;

const TOOL: &str = "nsys";
const TOTAL: &str = "total_time_(ns)";
/// The titles of the count and of the name in the table of each kind. Other reports have other titles,
/// but for that of the system's calls, whose names tell it apart.
const TABLES: [(Kind, &str, &str); 4] = [
    (Kind::Call, "num_calls", "name"),
    (Kind::Kernel, "instances", "name"),
    (Kind::Copy, "count", "operation"),
    (Kind::Copy, "operations", "operation"),
];

inventory::submit!(Tool { suite: TOOL, name: "Nsight Systems" });

/// A name, its count and its total time in nanoseconds.
type Row = (String, f64, f64);

pub fn read(text: &Text, found: Found) -> Result<()> {
    let header = pattern!(r"^Time ?\(%\).Total Time \(ns\)");
    for lines in text.lines.chunk_by(|_, next| !next.is(header)).filter(|it| it[0].is(header)) {
        let mut draft = Draft::new(TOOL);
        draft.set_platform("cuda");
        let is_text = cells(&lines[0]).len() > 2;
        let read =
            if is_text { text_rows(lines, &mut draft) } else { csv_rows(lines, &mut draft)? };
        let Some((kind, rows)) = read else { continue };
        let mut sums = Sums::default();
        for (name, calls, total) in
            rows.iter().filter(|row| kind != Kind::Call || kind_of(&row.0) == kind)
        {
            // The mean is printed to a tenth of a nanosecond.
            add_times(name, Unit::NS, (total / calls * 10.0).round() / 10.0, *total, &mut draft);
            sums.add(kind, name, *calls, total / 1e3);
        }
        if draft.has_measurement() {
            sums.finish(&mut draft);
            found(draft)?;
        }
    }
    Ok(())
}

fn table_of(titles: &[String]) -> Option<(Kind, &'static str, &'static str)> {
    let fits = |(_, count, name): &(Kind, &str, &str)| {
        titles.get(2).is_some_and(|it| it == count) && titles.last().is_some_and(|it| it == name)
    };
    TABLES.into_iter().find(fits).filter(|_| !titles.iter().any(|title| title == "gridxyz"))
}

fn text_rows(lines: &[Line], draft: &mut Draft) -> Option<(Kind, Vec<Row>)> {
    let titles: Vec<String> =
        cells(&lines[0]).iter().map(|it| it.to_lowercase().replace(' ', "_")).collect();
    let (kind, ..) = table_of(&titles)?;
    // Both figures are whole numbers, so any mark in them groups thousands.
    let whole = |word: &str| word.replace([',', '.', '\''], "").parse::<f64>().ok();
    let row = |line: &Line| {
        let words: Vec<&str> = line.flat.splitn(titles.len(), ' ').collect();
        let name = words.get(titles.len() - 1).filter(|_| !line.is_open)?;
        Some((name.to_string(), whole(words[2]).filter(|&calls| calls > 0.0)?, whole(words[1])?))
    };
    let body = lines[1..].iter().filter(|line| line.is(pattern!(r"\w")));
    let mut rows = Vec::new();
    for line in body.take_while(|line| line.is(pattern!(r"^\d+[.,]\d "))) {
        match row(line) {
            Some(row) => rows.push(row),
            None => draft.leave_out(line),
        }
    }
    Some((kind, rows))
}

fn csv_rows(lines: &[Line], draft: &mut Draft) -> Result<Option<(Kind, Vec<Row>)>> {
    let table = Table::read(lines, &[TOTAL], draft)?;
    let Some((kind, count, name)) = table_of(&table.header) else { return Ok(None) };
    let table = table.with_numbers_in(&[TOTAL, count]);
    let row = |row| {
        Ok((table.cell(row, name).into(), table.number(row, count)?, table.number(row, TOTAL)?))
    };
    Ok(Some((kind, table.rows.iter().map(row).collect::<Result<_>>()?)))
}
