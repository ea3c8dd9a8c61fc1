//! Related results side by side: by size or node count as lines, and the rest as bars.

use super::metrics::*;
use crate::catalog::Metric;
use crate::chart::plan::shapes::{self, Sweep};
use crate::chart::plan::{Entry, Planned, Pool, names};
use crate::wording::label;

/// Each chart's title, the param along its axis if it has lines, and its metrics, which share a unit.
const CHARTS: [(&str, Option<&str>, &[Metric]); 7] = [
    (
        "Frequent calls",
        None,
        &[KERNEL_LAUNCH, EVENT_RECORD, EVENT_QUERY, STREAM_QUERY, STREAM_WAIT],
    ),
    (
        "Allocating memory",
        Some("bytes"),
        &[MALLOC, MALLOC_ASYNC, HOST_MALLOC, HOST_REGISTER, MALLOC_MANAGED],
    ),
    (
        "Freeing memory",
        Some("bytes"),
        &[FREE, FREE_ASYNC, HOST_FREE, HOST_UNREGISTER, FREE_MANAGED],
    ),
    ("Capturing and updating a graph", Some("nodes"), &[GRAPH_CAPTURE, GRAPH_UPDATE]),
    ("Starting a process", None, &[LIBRARY_LOAD, INIT, FIRST_TOUCH]),
    ("Loading a module and launching its kernel", None, &[MODULE_LOAD, FIRST_LAUNCH]),
    ("Processor use, in percent of one core", None, &[IDLE_CPU, WAIT_CPU]),
];

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    for (title, axis, metrics) in CHARTS {
        let mut entries = Vec::new();
        for metric in metrics {
            let unit = metric.unit.map(|(unit, _)| unit);
            entries.extend(
                pool.take(|result| result.name == metric.name && result.unit.as_deref() == unit),
            );
        }
        // A quick run has one size, through which no line can be drawn.
        let is_swept = |x: &&str| entries.iter().any(|entry| entry.text(x) != entries[0].text(x));
        charts.extend(match axis.filter(is_swept) {
            Some(x) => {
                let line = |entry: &Entry| names::title(entry.result);
                Sweep { title: title.into(), x, derived: None, ideal: false, line: &line }
                    .charts(&entries, pool.runs)
            }
            None => shapes::bars(title, &entries, pool.runs, &|entry| label::result(entry.result)),
        });
    }
    charts
}
