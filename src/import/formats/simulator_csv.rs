//! The CSV of `rocjitsu_scaling`, the reference of the `scaling` suite: a simulation's wall time
//! in ms, the median of three, for each count of simulator threads.

use anyhow::Result;

use super::Found;
use crate::catalog::Metric;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::Unit;
use crate::import::table::{Table, missing_line_end};
use crate::import::text::Text;
use crate::suites::scaling::metrics::{MATMUL_MATRIX, MATMUL_TILED, VECTOR_ADD};

const REQUIRED: [&str; 2] = ["threads", "vector_add"];

/// Each column, with its metric and its size.
const KERNELS: [(&str, Metric, u32); 3] = [
    ("vector_add", VECTOR_ADD, 16_384),
    ("matmul_tiled", MATMUL_TILED, 128),
    ("matmul_mfma", MATMUL_MATRIX, 64),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    Table::spans(&text.lines, &REQUIRED).into_iter().try_for_each(|span| found(read_table(span)?))
}

fn read_table(span: &[Line]) -> Result<Draft> {
    let mut draft = Draft::new("rocjitsu_scaling");
    let table = Table::read(span, &REQUIRED, &mut draft)?;
    let mut missing: Vec<_> = (1..=8).map(|threads: u32| threads.to_string()).collect();
    for row in &table.rows {
        // A row of units or totals has no count.
        let Ok(threads) = table.number(row, "threads") else { continue };
        missing.retain(|count| *count != threads.to_string());
        for (column, metric, n) in KERNELS.into_iter().filter(|(c, ..)| table.column(c).is_some()) {
            let case = metric.result().with_param("n", n);
            let time = Quantity::new(case.with_param("sim_threads", threads), Unit::MS);
            if table.may_be_cut(row, &["threads", column]) {
                draft.lacks(missing_line_end(row));
            } else if table.cell(row, column).is_empty() || table.number(row, column)? == -1.0 {
                draft.add(time.failed("the simulation gave no time"));
            } else {
                draft.add(time.reduced_to("median").measured(table.number(row, column)?));
            }
        }
    }
    if !missing.is_empty() {
        draft
            .lacks(format!("The simulator's table has no row for {} threads.", missing.join(", ")));
    }
    Ok(draft)
}
