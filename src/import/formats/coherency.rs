//! `hc_coherency`, the reference of the `coherency` suite: pass-or-fail checks.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::Status;
use crate::catalog::Metric;
use crate::import::draft::{Draft, without_figure};
use crate::import::line::Line;
use crate::import::number::figure;
use crate::import::text::Text;
use crate::suites::coherency::metrics::{
    CROSS_STREAM, PEER_COPY, PEER_KERNEL, SAME_STREAM, ZERO_COPY,
};
use crate::units::MIB;

/// The count in the program's source, which it prints as 76.29 MB.
const ELEMENTS: u64 = 20_000_000;

/// Each check, and the words that announce it. The first three need one GPU.
const CHECKS: [(Metric, &str); 5] = [
    (SAME_STREAM, "same-stream copy"),
    (CROSS_STREAM, "cross-stream copy"),
    (ZERO_COPY, "zero-copy read"),
    (PEER_COPY, "av0.copy->gpu1"),
    (PEER_KERNEL, "av0.kernel->gpu1"),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let runs = text.runs(pattern!(r"buffer size = \S+ MB$"));
    runs.filter(|run| run.iter().any(|line| check(line).is_some()))
        .map(read_run)
        .try_for_each(found)
}

fn check(line: &Line) -> Option<Metric> {
    let [words] = line.fields(pattern!(r"^test: running (.*)"))?;
    let words = words.to_ascii_lowercase();
    CHECKS.into_iter().find(|(_, sign)| words.contains(sign)).map(|(metric, _)| metric)
}

fn read_run(lines: &[Line]) -> Draft {
    let mut draft = Draft::new("hc_coherency");
    let elements = elements(&lines[0]);
    let case = |metric: Metric| metric.result().with_param("elements", elements);
    let mut running = None;
    for line in lines {
        if let Some(metric) = check(line) {
            running = Some(metric);
        } else if line.is(pattern!(r"^test: passed$")) {
            running.take().into_iter().for_each(|metric| draft.add(case(metric)));
        } else if let Some([index, value, expected]) =
            line.fields(pattern!(r"^i=(\d+), ptr\[\]\((-?\d+)\) != expected \((-?\d+)\)"))
            && let Some(metric) = running.take()
        {
            let reason = format!("element {index} is {value}, not {expected}");
            draft.add(without_figure(case(metric), Status::Failed, &reason));
        } else if let Some([reason]) =
            line.fields(pattern!(r"^warning: (found only \d+ accelerators|gpu0/1 are not peers)"))
        {
            for (metric, _) in &CHECKS[3..] {
                draft.add(without_figure(case(*metric), Status::Skipped, reason));
            }
        }
    }
    let has_result = |name: &&str| draft.bundle.results.iter().any(|result| result.name == *name);
    let expected = CHECKS[..3].iter().map(|(metric, _)| *metric).chain(running);
    let names = expected.map(|metric| metric.name).unique();
    let missing: Vec<_> = names.filter(|name| !has_result(name)).collect();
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
