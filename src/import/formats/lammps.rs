//! The summary that LAMMPS prints after each `run` of an input script.

use anyhow::Result;

use super::Found;
use crate::bundle::{Better, Measurement};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

const SUITE: &str = "lammps";
const TOOL: &str = "LAMMPS";
const STEPS_PER_S: Unit = Unit::new("timesteps/s", Better::Higher);

inventory::submit!(Tool { suite: SUITE, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    let banner = pattern!(r"^LAMMPS \((\d[^)]*)\)");
    for run in text.runs(banner).filter(|run| run.iter().any(is_summary)) {
        let mut draft = Draft::new(TOOL);
        run[0].fields(banner).inspect(|[version]| draft.set_version(version));
        add_runs(run, &mut draft);
        found(draft)?;
    }
    Ok(())
}

pub fn is_summary(line: &Line) -> bool {
    line.is(pattern!(r"^Loop time of \S+ on |^Performance: .* timesteps/s"))
}

/// A script's runs are different work, such as warming up and production. A minimisation has no rate.
fn add_runs(lines: &[Line], draft: &mut Draft) {
    let size = pattern!(r"^Loop time of \S+ on (\d+) procs for (\d+) steps with (\d+) atoms");
    let mut instances = Instances::default();
    let mut case = Measurement::new(SUITE, "performance");
    for line in lines {
        if let Some([processes, steps, atoms]) = line.fields(size) {
            case = case.with_param("procs", processes).with_param("steps", steps);
            case = case.with_param("atoms", atoms);
        } else if let Some([rate]) = line.fields(pattern!(r"^Performance:.* (\S+) timesteps/s")) {
            let quantity = Quantity::new(instances.number(case.clone()), STEPS_PER_S);
            draft.add(quantity.measured(figure(rate).unwrap_or(f64::NAN)));
        } else if line.is_last && line.is(pattern!(r"^Performance: \d")) {
            draft.leave_out(line);
        }
    }
}
