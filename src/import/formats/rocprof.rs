//! The statistics of `rocprof --stats` and `rocprofv3 --stats` and of `rocpd summary`, as CSV and as the printed summary:
//! for each kernel or API function, the mean time of a call and the total time of all calls.

use std::collections::HashSet;

use anyhow::Result;

use super::Found;
use super::profile_sums::Sums;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figures};
use crate::import::table::{Table, missing_line_end};
use crate::import::text::Text;
use crate::profile::names::kind_of;

const TOOL: &str = "rocprof";
/// The total, the mean, the count and the name: of `--stats`, and of `rocpd summary`.
const TABLES: [[&str; 4]; 2] = [
    ["totaldurationns", "averagens", "calls", "name"],
    ["duration_(nsec)", "average_(nsec)", "calls", "name"],
];

inventory::submit!(Tool { suite: TOOL, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    for columns in &TABLES {
        for span in Table::spans(&text.lines, columns) {
            found(read_csv(span, columns)?)?;
        }
    }
    read_summary(&text.lines).into_iter().try_for_each(found)
}

fn new_draft() -> Draft {
    let mut draft = Draft::new(TOOL);
    draft.set_platform("rocm");
    draft
}

/// The results of one row, under the name of the draft's tool.
pub fn add_times(name: &str, unit: Unit, mean: f64, total: f64, draft: &mut Draft) {
    // The first rocprof keeps the suffix of a kernel's descriptor.
    let name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    let mean_time = Quantity::new(Measurement::new(draft.tool, name), unit).reduced_to("mean");
    let total_time = Quantity::new(Measurement::new(draft.tool, &format!("{name}/total")), unit);
    for (quantity, value) in [(mean_time, mean), (total_time.reduced_to("sum"), total)] {
        draft.add_sample(match value {
            0.0 => quantity.skipped("it is shorter than the timer's resolution"),
            value => quantity.measured(value),
        });
    }
}

fn read_csv(span: &[Line], columns: &[&str; 4]) -> Result<Draft> {
    let mut draft = new_draft();
    let table = Table::read(span, columns, &mut draft)?;
    let mut sums = Sums::default();
    // A row of units has no count.
    for row in table.rows.iter().filter(|row| table.number(row, "calls").is_ok()) {
        let name = table.cell(row, "name");
        if table.may_be_cut(row, columns) {
            draft.lacks(missing_line_end(row));
        } else if !["", "Total"].contains(&name) {
            let total = table.number(row, columns[0])?;
            add_times(name, Unit::NS, table.number(row, columns[1])?, total, &mut draft);
            // The table of domains, such as HIP_API, only sums the others up.
            if !pattern!(r"^(?-i:[A-Z_]+_API\w*|KERNEL_DISPATCH|MEMORY_COPY)$").is_match(name) {
                sums.add(kind_of(name), name, table.number(row, "calls")?, total / 1e3);
            }
        }
    }
    sums.finish(&mut draft);
    Ok(draft)
}

/// The tables of `rocprofv3 --summary`, whose mean has four digits and is computed anew.
fn read_summary(lines: &[Line]) -> Vec<Draft> {
    let header = pattern!(r"^NAME DOMAIN CALLS DURATION \((\w+)\) AVERAGE");
    let row = pattern!(r"^(.+) ((?-i:[A-Z][A-Z_]+)) (\d+) (\S+) \d\S* \d");
    let mut drafts: Vec<Draft> = Vec::new();
    let mut seen = HashSet::new();
    for table in lines.chunk_by(|_, next| !next.is(header)) {
        let Some(unit) = table[0].fields(header).and_then(|[unit]| Unit::parse(unit)) else {
            continue;
        };
        let mut draft = new_draft();
        let rows = table[1..].iter().filter(|line| line.is(pattern!(r"\w")));
        let mut sums = Sums::default();
        for [name, domain, calls, total] in rows.map_while(|line| line.fields(row)) {
            // With a summary for each domain, the overall one repeats their rows.
            let is_new = seen.insert([name, calls, total]);
            if let Some([calls, total]) = figures([calls, total]).filter(|_| is_new) {
                add_times(name, unit, total / calls, total, &mut draft);
                if ["KERNEL", "HIP", "MEMORY_COPY"].iter().any(|start| domain.starts_with(start)) {
                    sums.add(kind_of(name), name, calls, unit.convert(total));
                }
            }
        }
        sums.finish(&mut draft);
        drafts.extend(draft.has_measurement().then_some(draft));
    }
    drafts
}
