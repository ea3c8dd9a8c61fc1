//! The OSU micro-benchmarks. The first figure of each row is read: the latency or the bandwidth.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

const SUITE: &str = "osu";
const TOOL: &str = "OSU micro-benchmarks";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    let title = pattern!(r"^OSU (?:MPI)?(\w*)(?:-(\w+))? (.+?) Test(?: v(\S*))?$");
    for run in text.runs(title) {
        let Some([model, accelerator, test, version]) = run[0].fields(title) else { continue };
        let mut draft = Draft::new(TOOL);
        if !version.is_empty() {
            draft.set_version(version);
        }
        if pattern!("^(?:rocm|cuda)$").is_match(accelerator) {
            draft.set_platform(accelerator);
        }
        let words =
            [model, test].into_iter().flat_map(|words| words.split(|c: char| !c.is_alphanumeric()));
        let name = words.filter(|word| !word.is_empty()).map(str::to_lowercase).join("_");
        read_tables(Measurement::new(SUITE, &name), run, &mut draft);
        found(draft)?;
    }
    Ok(())
}

/// What the header above the current rows says.
struct Header {
    unit: Unit,
    /// A barrier has no size.
    has_sizes: bool,
}

/// One run has a table for each data type.
fn read_tables(mut case: Measurement, lines: &[Line], draft: &mut Draft) {
    let mut header = None;
    let mut last_size = None;
    for line in lines {
        if let Some([size, unit]) = line.fields(pattern!(r"^(Size )?[a-z ]*?\(?(us|MB/s)\b")) {
            header = Unit::parse(&unit.to_lowercase())
                .map(|unit| Header { unit, has_sizes: !size.is_empty() });
            last_size = None;
        } else if let Some((key, value)) = param(line) {
            case.params.remove(key);
            case.params.extend(value.map(|value| (key.into(), value.into())));
            last_size = None;
        } else if let Some(Header { unit, has_sizes }) = header
            && line.is(pattern!(r"^\d[\d.,]*(?: \d\S*)*(?: Pass| Fail)?$"))
        {
            let words = line.words();
            let size = has_sizes.then(|| words[0].parse::<u64>().ok());
            // Sizes only grow, so anything else is the output of the next program.
            if last_size.is_some_and(|last| size.flatten() <= last) || size == Some(None) {
                header = None;
                continue;
            }
            last_size = Some(size.flatten());
            let mut case = case.clone();
            case.params.extend(size.flatten().map(|size| ("bytes".into(), size.into())));
            let quantity = Quantity::new(case, unit).reduced_to("mean");
            let printed = words
                .get(usize::from(has_sizes))
                .filter(|word| pattern!(r"[.,]\d\d+$").is_match(word));
            match printed.and_then(|word| figure(word)) {
                None => draft.leave_out(line),
                Some(_) if line.is(pattern!(" Fail$")) => {
                    draft.add(quantity.failed("the data is wrong"))
                }
                Some(0.0) => draft.add(quantity.skipped("the figure is rounded to zero")),
                Some(value) => draft.add(quantity.measured(value)),
            }
        }
    }
}

/// A param that a comment sets. Its value is `None` for the default, which not all versions print.
fn param(line: &Line) -> Option<(&'static str, Option<String>)> {
    let buffers = pattern!(r"^Send Buffer on (\w+) \(\w+\) and Receive Buffer on (\w+) ");
    if let Some([from, to]) = line.fields(buffers) {
        let path = format!("{from}-{to}").to_lowercase();
        Some(("buffers", (path != "host-host").then_some(path)))
    } else if let Some([name]) = line.fields(pattern!(r"^Datatype: MPI_(\w+)\.")) {
        Some(("type", Some(name.to_lowercase()).filter(|name| name != "char")))
    } else {
        let [pairs] = line.fields(pattern!(r"^\[ pairs: (\d+) \]"))?;
        Some(("pairs", Some(pairs.into())))
    }
}
