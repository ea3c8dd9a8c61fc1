//! `hipGraphPyFRCouette`, the reference of the `graph` suite.

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Metric;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figure, figures};
use crate::import::text::Text;
use crate::suites::graph::metrics;

const GRAPHS: [&str; 3] = ["graph_3", "graph_5", "graph_7"];

/// The metric and aggregate of each figure in a row: inst, first, avg, p50, p99 and dev_avg.
/// The program instantiates once, cold, and its "first" follows ten warm-ups.
const REPEATED: [(Metric, Option<&str>); 6] = [
    (metrics::FIRST_INSTANTIATE, None),
    (metrics::WARM_FIRST_LAUNCH, None),
    (metrics::LAUNCH_CALL_MEAN, Some("mean")),
    (metrics::LAUNCH_CALL, Some("median")),
    (metrics::LAUNCH_CALL_P99, Some("p99")),
    (metrics::DEVICE_TIME, Some("mean")),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let title = pattern!(r"PyFR Couette-Flow (?:Graph Launch|Step Sim|Single Iter)");
    let is_ours =
        |line: &Line| line.is(title) || line.is(pattern!(r"^graph_\d+ \(|^Per-launch ?:.*target"));
    // Each run of the program starts with this section, so a pasted copy of a run is recognised.
    let runs = text.runs(pattern!(r"PyFR Couette-Flow Graph Launch"));
    let mut drafts = runs.filter(|run| run.iter().any(is_ours)).map(|run| {
        let mut draft = Draft::new("hipGraphPyFRCouette");
        for section in run.chunk_by(|_, next| !next.is(title)) {
            read_graphs(section, &mut draft);
            read_step(section, &mut draft);
        }
        draft
    });
    drafts.try_for_each(found)
}

/// A case of the suite. Kernels of another length than its 4 µs are other work, with another id.
fn case(metric: Metric, section: &[Line]) -> Measurement {
    let length = pattern!(r"^Kernel (?:stub|duration) ?: (\d+) us");
    match section.iter().take(3).find_map(|line| line.fields(length)) {
        None | Some(["4"]) => metric.result(),
        Some([length]) => metric.result().with_param("kernel_us", length),
    }
}

fn read_graphs(section: &[Line], draft: &mut Draft) {
    let is_repeated = section[0].is(pattern!("Couette-Flow Graph Launch"));
    let is_single = section[0].is(pattern!("Couette-Flow Single Iter"));
    let mut missing = if is_repeated || is_single { GRAPHS.to_vec() } else { Vec::new() };
    for line in section {
        let Some([graph]) = line.fields(pattern!(r"^(graph_\d+) \(")) else { continue };
        let row = pattern!(
            r"inst= ?(\S+) us first= ?(\S+) us avg= ?(\S+) us p50= ?(\S+) us p99= ?(\S+) us dev_avg= ?(\S+) us"
        );
        let Some(values) = line.fields(row).and_then(figures) else {
            draft.leave_out(line);
            continue;
        };
        let graph = graph.to_ascii_lowercase();
        missing.retain(|name| *name != graph);
        let time =
            |metric| Quantity::new(case(metric, section).with_param("graph", &*graph), Unit::US);
        let [instantiate, first, mean, p50, p99, device] = values;
        let is_one_sample = mean == p50 && p50 == p99;
        if is_single && is_one_sample {
            draft.add(time(metrics::SINGLE_INSTANTIATE).measured(instantiate));
            draft.add(time(metrics::SINGLE_FIRST_LAUNCH).measured(first));
            draft.add(time(metrics::SINGLE_LAUNCH_CALL).measured(p50));
            draft.add(time(metrics::SINGLE_DEVICE_TIME).measured(device));
        } else if is_repeated || !is_one_sample {
            for ((metric, aggregate), value) in REPEATED.into_iter().zip(values) {
                let aggregate = aggregate.map(String::from);
                draft.add(Measurement { aggregate, ..time(metric).measured(value) });
            }
        } else {
            let number = line.number;
            draft.lacks(format!("Line {number} has no title to say whether it timed one launch."));
        }
    }
    if !missing.is_empty() {
        draft.lacks(format!("A section of the graph program lacks {}.", missing.join(", ")));
    }
}

fn read_step(section: &[Line], draft: &mut Draft) {
    let per_launch = pattern!(r"^Per-launch ?: (\S+) us(?: \(target: < (\S+) us\))?");
    let is_titled = section[0].is(pattern!("Couette-Flow Step Sim"));
    let mut is_missing = is_titled;
    for [time, target] in section.iter().filter_map(|line| line.fields(per_launch)) {
        let Some(time) = figure(time).filter(|_| is_titled || !target.is_empty()) else { continue };
        let case = case(metrics::RK4_LAUNCH, section).with_param("method", "graph");
        let result = Quantity::new(case, Unit::US).reduced_to("mean").measured(time);
        draft.add(Measurement { target: figure(target), ..result });
        is_missing = false;
    }
    if is_missing {
        draft.lacks("The RK4 step has no per-launch figure.".into());
    }
}
