//! tqdm's progress bars. Nearly every Python program draws some, so they are read only from a log
//! that has no other figures.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::{Better, Measurement};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

const TOOL: &str = "tqdm";
const ITERATIONS_PER_S: Unit = Unit::new("it/s", Better::Higher);

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// A bar as one line draws it.
struct Bar {
    /// Without its numbers, so that `Epoch 1` and `Epoch 2` are samples of one result.
    name: String,
    /// A bar is redrawn within one line of the file.
    line: usize,
    done: u64,
    total: Option<u64>,
    per_second: f64,
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    let mut draft = Draft::new(TOOL);
    let drawn = text.lines.iter().filter_map(bar);
    // Nested bars are drawn in turns, so each is followed on its own.
    let by_bar = drawn.into_group_map_by(|bar| (bar.name.clone(), bar.total));
    for (_, states) in by_bar.into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b)) {
        let is_same_pass =
            |a: &Bar, b: &Bar| a.done < b.done || a.done == b.done && a.line == b.line;
        // The last state of a pass has its mean rate. Those before it have a moving average.
        for last in states.chunk_by(is_same_pass).filter_map(<[_]>::last) {
            last.add_to(&mut draft);
        }
    }
    if draft.bundle.results.is_empty() { Ok(()) } else { found(draft) }
}

fn bar(line: &Line) -> Option<Bar> {
    let shape = pattern!(
        r"^(.*?)(?:\d+% (?:.*? )?(\d+)/(\d+)|(\d+) ?[a-z]+) \[[\d:]+(?:<[\d:?]+)?, ?(\d+[.,]\d\d) ?([a-z]+)/([a-z]+)[,\]]"
    );
    let [label, done, total, count, rate, above, below] = line.fields(shape)?;
    let is_preparation = pattern!(r"load|fetch|captur|resolv|extract").is_match(label);
    let rate = figure(rate).filter(|_| !is_preparation && !above.ends_with('B'))?;
    let words = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let name = words.take(8).join("_").to_lowercase();
    Some(Bar {
        name: if name.is_empty() { "progress".into() } else { name },
        line: line.number,
        done: done.parse().or(count.parse()).ok()?,
        total: total.parse().ok(),
        // Below one a second, it prints the seconds of an iteration.
        per_second: if above == "s" && below != "s" { rate.recip() } else { rate },
    })
}

impl Bar {
    fn add_to(&self, draft: &mut Draft) {
        let mut case = Measurement::new(TOOL, &self.name);
        case.params.extend(self.total.map(|total| ("steps".into(), total.into())));
        if self.total.is_some_and(|total| self.done < total) {
            let name = &self.name;
            draft.note(format!(
                "The bar of {name} is unfinished, so its rate is that of its last steps."
            ));
        }
        draft.add_sample(Quantity::new(case, ITERATIONS_PER_S).measured(self.per_second));
    }
}
