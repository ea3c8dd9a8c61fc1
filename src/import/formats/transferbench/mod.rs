//! TransferBench: the tests of a configuration, and its presets.
//! Every figure is a mean over iterations, even under a title that says "peak".

mod hbm;
mod healthcheck;
mod presets;
mod scaling;
mod transfers;

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::Unit;
use crate::import::text::Text;

const SUITE: &str = "transferbench";
const TOOL: &str = "TransferBench";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    let banner = pattern!(r"(?:^|\()TransferBench v\.? ?(\d[\w.]*)");
    for lines in text.runs(banner) {
        let lines: Vec<_> = lines.iter().map(without_separators).collect();
        let mut draft = Draft::new(TOOL);
        transfers::read(&lines, &mut draft)?;
        presets::read(&lines, &mut draft);
        scaling::read(&lines, &mut draft);
        hbm::read(&lines, &mut draft);
        healthcheck::read(&lines, &mut draft);
        let version = lines[0].whole_fields(banner);
        if version.is_none() && draft.bundle.results.is_empty() && draft.bundle.notes.is_empty() {
            continue;
        }
        version.inspect(|[version]| draft.set_version(version));
        if !draft.has_measurement() {
            draft.note(
                "Of its presets, p2p, a2a, a2a_n, scaling, schmoo, hbm, healthcheck and the sweeps are read.".into(),
            );
        }
        for [name, value] in lines.iter().filter_map(setting) {
            draft.set_fact(&format!("env.{name}"), value);
        }
        found(draft)?;
    }
    Ok(())
}

/// The name and value of an environment variable, as text or under `OUTPUT_TO_CSV`.
fn setting(line: &Line) -> Option<[&str; 2]> {
    let text = pattern!(r"^((?-i:[A-Z][A-Z0-9_]+)) = (\S+) : ");
    line.fields(text).or_else(|| line.fields(pattern!(r"^((?-i:[A-Z]+_[A-Z0-9_]+)) (-?\d+),\D")))
}

/// `OUTPUT_TO_CSV` keeps the layout, and puts a comma beside the padding between its columns.
fn without_separators(line: &Line) -> Line {
    let flat = pattern!(r"(?: ?, )+,?|(?: ,)+").replace_all(&line.flat, " ");
    Line { flat: flat.trim_end().into(), text: line.text.clone(), ..*line }
}

fn rate(case: Measurement, value: f64) -> Measurement {
    Quantity::new(case, Unit::GB_PER_S).reduced_to("mean").measured(value)
}

/// A case, with those of `params` that the file gives.
fn case(name: &str, params: &[(&str, &str)]) -> Measurement {
    let known = params.iter().filter(|(_, value)| !value.is_empty());
    known.fold(Measurement::new(SUITE, name), |case, (key, value)| case.with_param(key, *value))
}

/// A number as its digits, without the zeros that some versions pad it with.
fn unpadded(digits: &str) -> String {
    digits.parse::<u64>().map_or_else(|_| digits.into(), |number| number.to_string())
}

/// `GPU 03` or `G03` as `gpu3`.
fn device(printed: &str) -> String {
    let name = printed.to_ascii_lowercase();
    let (kind, index) =
        name.split_at(name.find(|c: char| !c.is_alphabetic()).unwrap_or(name.len()));
    match ["cpu", "gpu", "dma"].into_iter().find(|known| [&known[..1], known].contains(&kind)) {
        Some(kind) => format!("{kind}{}", unpadded(index.trim())),
        None if kind == "nic" => kind.into(),
        None => name,
    }
}
