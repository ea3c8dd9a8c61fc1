//! The statistics of `rocprof --stats` and `rocprofv3 --stats`, as CSV and as the printed summary:
//! for each kernel or API function, the mean time of a call and the total time of all calls.

use std::collections::HashSet;

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figures};
use crate::import::table::{Table, missing_line_end};
use crate::import::text::Text;

const TOOL: &str = "rocprof";
const COLUMNS: [&str; 4] = ["totaldurationns", "averagens", "calls", "name"];

inventory::submit!(Tool { suite: TOOL, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    for span in Table::spans(&text.lines, &COLUMNS) {
        found(read_csv(span)?)?;
    }
    read_summary(&text.lines).into_iter().try_for_each(found)
}

fn new_draft() -> Draft {
    let mut draft = Draft::new(TOOL);
    draft.set_platform("rocm");
    draft
}

fn add(name: &str, unit: Unit, mean: f64, total: f64, draft: &mut Draft) {
    // The first rocprof keeps the suffix of a kernel's descriptor.
    let name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    let mean_time = Quantity::new(Measurement::new(TOOL, name), unit).reduced_to("mean");
    let total_time = Quantity::new(Measurement::new(TOOL, &format!("{name}/total")), unit);
    for (quantity, value) in [(mean_time, mean), (total_time.reduced_to("sum"), total)] {
        draft.add_sample(match value {
            0.0 => quantity.skipped("it is shorter than the timer's resolution"),
            value => quantity.measured(value),
        });
    }
}

fn read_csv(span: &[Line]) -> Result<Draft> {
    let mut draft = new_draft();
    let table = Table::read(span, &COLUMNS, &mut draft)?;
    // A row of units has no count.
    for row in table.rows.iter().filter(|row| table.number(row, "calls").is_ok()) {
        let name = table.cell(row, "name");
        if table.may_be_cut(row, &COLUMNS) {
            draft.lacks(missing_line_end(row));
        } else if !["", "Total"].contains(&name) {
            let mean = table.number(row, "averagens")?;
            add(name, Unit::NS, mean, table.number(row, "totaldurationns")?, &mut draft);
        }
    }
    Ok(draft)
}

/// The tables of `rocprofv3 --summary`, whose mean has four digits and is computed anew.
fn read_summary(lines: &[Line]) -> Vec<Draft> {
    let header = pattern!(r"^NAME DOMAIN CALLS DURATION \((\w+)\) AVERAGE");
    let row = pattern!(r"^(.+) (?-i:[A-Z][A-Z_]+) (\d+) (\S+) \d\S* \d");
    let mut drafts: Vec<Draft> = Vec::new();
    let mut seen = HashSet::new();
    for table in lines.chunk_by(|_, next| !next.is(header)) {
        let Some(unit) = table[0].fields(header).and_then(|[unit]| Unit::parse(unit)) else {
            continue;
        };
        let mut draft = new_draft();
        let rows = table[1..].iter().filter(|line| line.is(pattern!(r"\w")));
        for [name, calls, total] in rows.map_while(|line| line.fields(row)) {
            // With a summary for each domain, the overall one repeats their rows.
            let is_new = seen.insert([name, calls, total]);
            if let Some([calls, total]) = figures([calls, total]).filter(|_| is_new) {
                add(name, unit, total / calls, total, &mut draft);
            }
        }
        drafts.extend(draft.has_measurement().then_some(draft));
    }
    drafts
}
