//! `pcie_probe`, the reference of the `pcie` suite. The ceiling that it prints is a constant in its
//! source and not a fact of the machine, so it is not read.

use anyhow::Result;

use super::Found;
use crate::catalog::Metric;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figures};
use crate::import::text::Text;
use crate::suites::pcie::metrics::{H2D_ASYNC, H2D_PAGEABLE, H2D_SINGLE, H2D_SYNC, SLAB};
use crate::units::{self, MIB};

const SIZES: [usize; 7] = [SLAB, 3 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, 1024 * MIB, 2048 * MIB];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let header = pattern!(r"^size H2D async 1x xfer pageable");
    text.runs(header).filter(|lines| lines[0].is(header)).map(read_table).try_for_each(found)
}

fn read_table(lines: &[Line]) -> Draft {
    let mut draft = Draft::new("pcie_probe");
    let mut missing = SIZES.to_vec();
    for line in lines.iter().filter(|line| line.is(pattern!(r"^\d+[.,]\d+ MiB"))) {
        // The last figure has two decimals, unless the line is cut off.
        let row = pattern!(r"^(\S+) MiB (\S+) (\S+) (\S+) [uµ]s (\d+[.,]\d\d+)$");
        let Some([mib, sync, queued, single, pageable]) = line.fields(row).and_then(figures) else {
            draft.leave_out(line);
            continue;
        };
        let bytes = size(mib);
        missing.retain(|size| *size != bytes);
        let case = |metric: Metric| metric.result().with_param("bytes", bytes);
        let rate = |metric| Quantity::new(case(metric), Unit::GB_PER_S).reduced_to("mean");
        draft.add(rate(H2D_SYNC).measured(sync));
        draft.add(rate(H2D_ASYNC).measured(queued));
        draft.add(Quantity::new(case(H2D_SINGLE), Unit::US).measured(single));
        draft.add(rate(H2D_PAGEABLE).measured(pageable));
    }
    // After its last line, other sizes mean an edited program and not a cut.
    if !missing.is_empty() && !lines.iter().any(|line| line.is(pattern!(r"ceiling ="))) {
        let sizes: Vec<_> = missing.iter().map(|bytes| units::size(*bytes as f64)).collect();
        draft.lacks(format!("pcie_probe has no figures for {}.", sizes.join(", ")));
    }
    draft
}

/// The bytes behind a size that was printed to a thousandth of a MiB.
fn size(mib: f64) -> usize {
    let known = SIZES.into_iter().find(|bytes| (*bytes as f64 / MIB as f64 - mib).abs() < 0.0005);
    known.unwrap_or((mib * MIB as f64).round() as usize)
}
