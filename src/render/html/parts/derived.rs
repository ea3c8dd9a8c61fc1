//! The tables that the reference programs print: a suite's figures side by side, with what follows
//! from them.

use super::{Cell, Table, Tone};
use crate::analysis::derived::{Derived, Distribution, THREAD_PARAMS, bandwidth};
use crate::analysis::figure::Figure;
use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::chart::plan::names;
use crate::units::{percent, significant, size};

const LAUNCHES_PER_STEP: f64 = 12.0;
/// The reference program reports the total time of this many steps.
const REFERENCE_STEPS: f64 = 2000.0;

pub fn tables(run: &Bundle, suite: &str) -> Vec<Table> {
    let results = run.results.iter().filter(|result| result.suite == suite);
    let figures: Vec<Figure> = results.filter_map(Figure::of).collect();
    match suite {
        "pcie" => vec![uploads(&figures)],
        "graph" => vec![graphs(&figures), rk4(&figures)],
        "batch" => vec![batches(&figures, &Derived::of(run))],
        "scaling" | "host" => {
            THREAD_PARAMS.map(|param| threads(&figures, param, &Derived::of(run))).into()
        }
        _ => Vec::new(),
    }
}

fn named<'a>(figures: &[&Figure<'a>], name: &str) -> Option<Figure<'a>> {
    figures.iter().find(|figure| figure.result.name == name).map(|&&figure| figure)
}

fn cell(figure: Option<Figure>) -> Cell {
    figure.map(|figure| Cell::new(figure.quantity())).unwrap_or_default()
}

fn times(ratio: Option<f64>) -> Cell {
    ratio.map(|ratio| Cell::new(format!("{}×", significant(ratio)))).unwrap_or_default()
}

fn uploads(figures: &[Figure]) -> Table {
    let mut sizes = group_by(figures, |figure| figure.number("bytes").map(|bytes| bytes as u64));
    sizes.sort_by_key(|&(bytes, _)| bytes);
    let row = |(bytes, figures): (Option<u64>, Vec<&Figure>)| {
        named(&figures, "h2d_sync")?;
        let cells = ["h2d_sync", "h2d_async", "h2d_single", "h2d_pageable"]
            .map(|name| cell(named(&figures, name)));
        Some([Cell::new(size(bytes? as f64))].into_iter().chain(cells).collect())
    };
    Table::default()
        .caption("Host to device: more GB/s and fewer µs are better")
        .numbers(["Size", "Pinned, sync", "Pinned, async", "One copy", "Pageable"])
        .rows(sizes.into_iter().filter_map(row))
}

fn graphs(figures: &[Figure]) -> Table {
    let row = |(graph, figures): (Option<&str>, Vec<&Figure>)| {
        let stored = |name| cell(named(&figures, name));
        let launch = named(&figures, "launch_call");
        // Another tool's mean or median is one number, which has no percentiles.
        let sampled = launch.filter(|launch| launch.result.aggregate.is_none());
        let calls = sampled.and_then(|launch| Some((launch, Distribution::of(launch.result)?)));
        let call = |pick: fn(Distribution) -> f64| {
            calls.map(|(launch, calls)| Cell::new(launch.in_unit(pick(calls))))
        };
        let device = named(&figures, "device_time");
        Some(vec![
            Cell::new(graph?),
            stored("instantiate"),
            stored("first_launch"),
            stored("warm_first_launch"),
            call(|calls| calls.mean).unwrap_or_default(),
            call(|calls| calls.p50).unwrap_or_else(|| cell(launch)),
            call(|calls| calls.p99).unwrap_or_default(),
            cell(device),
            device
                .and_then(|device| Some(Cell::new(device.in_unit(device.result.ceiling?))))
                .unwrap_or_default(),
        ])
    };
    Table::default()
        .caption("The PyFR graphs, with the launches of all rounds pooled: lower is better")
        .text(["Graph"])
        .numbers(["Instantiate", "First launch", "Warm first launch", "Launch mean", "p50", "p99"])
        .numbers(["Device time", "Critical path"])
        .rows(group_by(figures, |figure| figure.text("graph")).into_iter().filter_map(row))
}

fn rk4(figures: &[Figure]) -> Table {
    let row = |figure: &Figure| {
        let mean = Distribution::of(figure.result)?.mean;
        let step_ms = mean * LAUNCHES_PER_STEP / 1e3;
        let target = figure.result.target.zip(figure.meets_target()).map(|(target, met)| {
            let verdict = if met { Tone::Good.tag("met") } else { Tone::Bad.tag("missed") };
            Cell::new(figure.in_unit(target)).tags([verdict])
        });
        Some(vec![
            Cell::new(names::params(figure.result)),
            Cell::new(figure.quantity()),
            Cell::new(figure.in_unit(mean)),
            Cell::quantity(Some(step_ms), "ms"),
            Cell::quantity(Some(step_ms * REFERENCE_STEPS), "ms"),
            target.unwrap_or_default(),
        ])
    };
    let is_rk4 =
        |f: &&Figure| f.result.name == "rk4_launch" && f.result.unit.as_deref() == Some("us");
    Table::default()
        .caption("The RK4 step of 12 launches: lower is better")
        .text(["Method"])
        .numbers([
            "Per launch, median",
            "Per launch, mean",
            "Per step, mean",
            "Total for 2,000 steps",
            "Target",
        ])
        .rows(figures.iter().filter(is_rk4).filter_map(row))
}

fn batches(figures: &[Figure], derived: &Derived) -> Table {
    let copies = figures.iter().filter(|figure| figure.result.name == "copy");
    let row = |(case, figures): (String, Vec<&Figure>)| {
        let method = |method| figures.iter().find(|figure| figure.is("method", method)).copied();
        let timed = |figure: Option<&Figure>| {
            let rate = figure.and_then(bandwidth).map(|rate| format!("{} GB/s", significant(rate)));
            cell(figure.copied()).note(rate.unwrap_or_default())
        };
        let ratio = |name| times(method(name).and_then(|figure| derived.ratio(figure)));
        let [plain, batch, gather] = ["loop", "batch", "gather"].map(method).map(timed);
        vec![Cell::new(case), plain, batch, ratio("batch"), gather, ratio("gather")]
    };
    let cases = group_by(copies, |figure| names::params_without(figure.result, &["method"]));
    Table::default()
        .caption("A lower time, a higher bandwidth and a higher ratio are better")
        .text(["Copies"])
        .numbers(["Loop", "Batch call", "Loop ÷ batch", "Gather kernel", "Loop ÷ gather"])
        .rows(cases.into_iter().map(row))
        .folded("Time, bandwidth and ratio of each method")
}

fn threads(figures: &[Figure], param: &str, derived: &Derived) -> Table {
    let row = |figure: &Figure| {
        Some(vec![
            Cell::new(names::title(figure.result))
                .note(names::params_without(figure.result, &[param])),
            Cell::new(figure.text(param)?),
            Cell::new(figure.quantity()),
            times(derived.speed_up(figure)),
            Cell::new(derived.efficiency(figure).map(percent).unwrap_or_default()),
        ])
    };
    Table::default()
        .caption("A lower time and a higher speed-up are better")
        .text(["Work"])
        .numbers(["Threads", "Wall time", "Speed-up", "Efficiency"])
        .rows(figures.iter().filter_map(row))
        .folded(format!("Wall time, speed-up and efficiency by {}", names::axis(param)))
}
