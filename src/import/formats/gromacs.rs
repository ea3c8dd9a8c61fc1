//! The end of GROMACS's `md.log`, or of what `gmx mdrun` prints.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::{Better, Measurement};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

const SUITE: &str = "gromacs";
const TOOL: &str = "GROMACS";
const NS_PER_DAY: Unit = Unit::new("ns/day", Better::Higher);

inventory::submit!(Tool { suite: SUITE, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    let starts =
        |line: &Line| line.is(pattern!(r"^:-\) GROMACS|^starting mdrun")) || is_header(line);
    text.runs_with(is_header, starts).map(read_run).try_for_each(found)
}

pub fn is_header(line: &Line) -> bool {
    line.is(pattern!(r"^\(ns/day\) \(hour/ns\)"))
}

fn read_run(lines: &[Line]) -> Draft {
    let mut draft = Draft::new(TOOL);
    let field = |pattern| lines.iter().find_map(|line| line.whole_fields::<1>(pattern));
    field(pattern!(r"^(?::-\) GROMACS - \S+ mdrun,|GROMACS(?:: \S+ mdrun,)? version:?) (\d\S*)"))
        .inspect(|[version]| draft.set_version(version));
    let settings = [
        ("system", pattern!(r"^starting mdrun '(.*)'$")),
        ("ranks", pattern!(r"^Using (\d+) MPI (?:thread|process)")),
        ("threads", pattern!(r"^Using (\d+) OpenMP thread")),
    ];
    for (name, pattern) in settings {
        field(pattern).inspect(|[value]| draft.set_setting(name, value));
    }
    let gpu = pattern!(r"^\d+: (?:name: )?([^,]+), (?:compute cap|architecture|vendor)");
    let gpus = lines.iter().filter_map(|line| line.fields(gpu)).map(|[name]| name);
    draft.set_gpus(&gpus.collect_vec());

    let row = lines.iter().skip_while(|line| !is_header(line)).nth(1);
    let rate = row.and_then(|line| line.fields(pattern!(r"^Performance: (\d+[.,]\d{3})(?: |$)")));
    match rate.and_then(|[rate]| figure(rate)) {
        Some(rate) => {
            draft.add(
                Quantity::new(Measurement::new(SUITE, "performance"), NS_PER_DAY).measured(rate),
            );
        }
        None => draft.lacks("The line with the performance is cut off.".into()),
    }
    draft
}
