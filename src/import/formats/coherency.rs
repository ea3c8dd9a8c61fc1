//! `hc_coherency`, the reference of the `coherency` suite: pass-or-fail checks.

use anyhow::Result;

use super::Found;
use crate::bundle::{Measurement, Status};
use crate::import::draft::{Draft, without_figure};
use crate::import::number::figure;
use crate::import::text::{Line, Text};
use crate::units::MIB;

/// The count in the program's source, which it prints as 76.29 MB.
const ELEMENTS: u64 = 20_000_000;

/// Each check, and the words that announce it. The first three need one GPU.
const CHECKS: [(&str, &str); 5] = [
    ("same_stream", "same-stream copy"),
    ("cross_stream", "cross-stream copy"),
    ("zero_copy", "zero-copy read"),
    ("peer_copy", "av0.copy->gpu1"),
    ("peer_kernel", "av0.kernel->gpu1"),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let runs = text.runs(pattern!(r"buffer size = \S+ MB$"));
    runs.filter(|run| run.iter().any(|line| check(line).is_some()))
        .map(read_run)
        .try_for_each(found)
}

fn check(line: &Line) -> Option<&'static str> {
    let [words] = line.fields(pattern!(r"^test: running (.*)"))?;
    let words = words.to_ascii_lowercase();
    CHECKS.into_iter().find(|(_, sign)| words.contains(sign)).map(|(name, _)| name)
}

fn read_run(lines: &[Line]) -> Draft {
    let mut draft = Draft::new("hc_coherency");
    let elements = elements(&lines[0]);
    let case = |name| Measurement::new("coherency", name).with_param("elements", elements);
    let mut running = None;
    for line in lines {
        if let Some(name) = check(line) {
            running = Some(name);
        } else if line.is(pattern!(r"^test: passed$")) {
            running.take().into_iter().for_each(|name| draft.add(case(name)));
        } else if let Some([index, value, expected]) =
            line.fields(pattern!(r"^i=(\d+), ptr\[\]\((-?\d+)\) != expected \((-?\d+)\)"))
            && let Some(name) = running.take()
        {
            let reason = format!("element {index} is {value}, not {expected}");
            draft.add(without_figure(case(name), Status::Failed, &reason));
        } else if let Some([reason]) =
            line.fields(pattern!(r"^warning: (found only \d+ accelerators|gpu0/1 are not peers)"))
        {
            for (name, _) in &CHECKS[3..] {
                draft.add(without_figure(case(name), Status::Skipped, reason));
            }
        }
    }
    let has_result = |name: &&str| draft.bundle.results.iter().any(|result| result.name == *name);
    let is_due = |&(index, name): &(usize, &str)| index < 3 || running == Some(name);
    let due = CHECKS.into_iter().map(|(name, _)| name).enumerate().filter(is_due);
    let missing: Vec<_> = due.map(|(_, name)| name).filter(|name| !has_result(name)).collect();
    if !missing.is_empty() {
        draft.lacks(format!("The coherency test has no verdict for {}.", missing.join(", ")));
    }
    draft
}

fn elements(banner: &Line) -> u64 {
    let printed = banner.fields(pattern!(r"buffer size = (\S+) MB$"));
    match printed.and_then(|[mib]| figure(mib)) {
        None | Some(76.29) => ELEMENTS,
        Some(mib) => (mib * (MIB / size_of::<i32>()) as f64).round() as u64,
    }
}
