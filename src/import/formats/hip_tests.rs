//! The performance lines of hip-tests, among them `hipMemcpyBatchAsync`, the reference of the
//! `batch` suite. Bandwidth and ratio follow from the times, so only the mean time is kept.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::{Line, groups};
use crate::import::number::{Unit, binary_size, figure};
use crate::import::text::Text;
use crate::suites::batch::metrics::COPY;

const TOOL: &str = "hip-tests";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// Two pointer patterns of five shapes.
const BATCH_CASES_A_DIRECTION: usize = 10;

pub fn read(text: &Text, found: Found) -> Result<()> {
    let is_ours = pattern!(r"Average time: \S+ ms, Standard|^Performance_\w+/");
    let is_progress = |line: &Line| line.is(pattern!(r"\[\d+(?:%| ?/ ?\d+)\]$")) && !line.is_last;
    let mut lines =
        text.lines.iter().filter(|line| line.is(is_ours) && !is_progress(line)).peekable();
    while lines.peek().is_some() {
        let mut draft = Draft::new(TOOL);
        // The harness has no banner: a case that comes again starts the next run.
        let mut seen = HashSet::new();
        while let Some(line) =
            lines.next_if(|line| read_line(line).is_none_or(|result| seen.insert(result.id())))
        {
            match read_line(line) {
                Some(result) => draft.add(result),
                None => draft.leave_out(line),
            }
        }
        note_missing_batch_cases(&mut draft);
        found(draft)?;
    }
    Ok(())
}

fn read_line(line: &Line) -> Option<Measurement> {
    // The harness ends a name with its counts of iterations and warm-ups.
    let harness = pattern!(r#"^(.+?)(?:/\d+/\d+)?[ ,;"]*Average time: (\S+) ms"#);
    let short = pattern!(r"^(Performance_\w+/.* copies) (\S+) ms");
    let [name, mean] = line.fields(harness).or_else(|| line.fields(short))?;
    // Progress text stays before the name where a log has lost the carriage return.
    let name = name.rfind("Performance_").map_or(name, |start| &name[start..]);
    let case = batch_case(name).unwrap_or_else(|| Measurement::new(TOOL, name));
    Some(Quantity::new(case, Unit::MS).reduced_to("mean").measured(figure(mean)?))
}

fn batch_case(name: &str) -> Option<Measurement> {
    let shape = pattern!(
        r"^Performance_hipMemcpyBatchAsync_(D2D|P2P|(?:H2D|D2H)_(?:Pageable|Pinned))/(base|broadcast) \w+/(\d+) ([KM]B)/(\d+) copies$"
    );
    let [direction, pointers, size, unit, copies] = groups(&shape.captures(name)?);
    let case = COPY
        .result()
        .with_param("direction", direction.to_ascii_lowercase())
        .with_param("pattern", pointers.to_ascii_lowercase())
        .with_param("bytes", binary_size(size, unit)?)
        .with_param("copies", copies)
        .with_param("method", "batch");
    Some(case)
}

fn note_missing_batch_cases(draft: &mut Draft) {
    let mut counts = BTreeMap::new();
    for direction in draft.bundle.results.iter().filter_map(|result| result.params.get("direction"))
    {
        *counts.entry(direction.clone()).or_insert(0) += 1;
    }
    for (direction, count) in counts.into_iter().filter(|(_, n)| *n < BATCH_CASES_A_DIRECTION) {
        let all = BATCH_CASES_A_DIRECTION;
        draft.lacks(format!("The batch copy has {count} of its {all} {direction} cases."));
    }
}
