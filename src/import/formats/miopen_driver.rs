//! MIOpenDriver with `-t 1`, which prints its command and then the time of each direction.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::{Measurement, Status};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity, without_figure};
use crate::import::line::{Line, excerpt};
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

const SUITE: &str = "miopen";
const TOOL: &str = "MIOpenDriver";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

/// Options that say how a problem is run, and not what it is.
const CONTROLS: [&str; 12] =
    ["F", "forw", "V", "verify", "w", "wall", "t", "time", "i", "iter", "s", "search"];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let command = pattern!(r"^\S*MIOpenDriver:? (\w+) (-.*)");
    for run in text.runs(command).filter(|run| run.iter().any(|line| time(line).is_some())) {
        let mut case = Measurement::new(SUITE, "");
        if let Some([operation, options]) = run[0].fields(command) {
            case = case.with_param("op", operation);
            for (flag, value) in options.split(' ').tuples() {
                let name = flag.trim_start_matches('-');
                if !CONTROLS.contains(&name) {
                    case = case.with_param(name, value);
                }
            }
        }
        let mut draft = Draft::new(TOOL);
        draft.set_platform("rocm");
        add_directions(run, &case, &mut draft);
        found(draft)?;
    }
    Ok(())
}

/// The direction with its operation, such as `Backward Data Conv`, and the milliseconds.
fn time(line: &Line) -> Option<[&str; 2]> {
    line.fields(pattern!(r"^GPU Kernel (?:Avg )?Time ([a-z ]+?)\.? Elapsed: (\S+) ms"))
}

fn add_directions(lines: &[Line], problem: &Measurement, draft: &mut Draft) {
    let case = |words: &str| Measurement {
        name: words.to_lowercase().replace(' ', "_"),
        ..problem.clone()
    };
    let solver = pattern!(r"^MIOpen ([a-z ]+?)\.? Algorithm: \d+, Solution: (\S+)");
    let mut instances = Instances::default();
    for line in lines {
        if let Some([direction, solution]) = line.whole_fields(solver) {
            draft.set_solution(&case(direction), solution);
        } else if let Some([direction, time]) = time(line) {
            let quantity = Quantity::new(instances.number(case(direction)), Unit::MS);
            draft.add(quantity.reduced_to("mean").measured(figure(time).unwrap_or(f64::NAN)));
        } else if line.is(pattern!(r"^(?:Forward|Backward) [a-z ]+ FAILED\b")) {
            let reason = excerpt(&line.flat);
            draft.add(without_figure(case("verification"), Status::Failed, &reason));
        }
    }
}
