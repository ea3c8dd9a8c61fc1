//! Bandwidth by size, under the link's ceiling.

use crate::chart::plan::shapes::Sweep;
use crate::chart::plan::{Entry, Planned, Pool};

/// Each chart's title, and the result and the label of each of its lines.
const CHARTS: [(&str, &[(&str, &str)]); 2] = [
    (
        "Host to device",
        &[
            ("h2d_async", "pinned, async"),
            ("h2d_sync", "pinned, sync"),
            ("h2d_pageable", "pageable"),
        ],
    ),
    (
        "Device to host",
        &[("d2h_async", "pinned, async"), ("d2h_before_h2d", "before any copy to the device")],
    ),
];

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    for (title, lines) in CHARTS {
        let mut entries = Vec::new();
        for (name, _) in lines {
            entries.extend(pool.take(|result| {
                let sized =
                    result.params.get("bytes").is_some_and(|bytes| bytes.as_number().is_some());
                result.name == *name
                    && sized
                    && result.params.len() == 1
                    && result.unit.as_deref() == Some("GB/s")
            }));
        }
        let line = |entry: &Entry| {
            let known = lines.iter().find(|(name, _)| *name == entry.result.name);
            known.map_or("", |(_, label)| label).to_string()
        };
        let sweep =
            Sweep { title: title.into(), x: "bytes", derived: None, ideal: false, line: &line };
        charts.extend(sweep.charts(&entries, pool.runs));
    }
    charts
}
