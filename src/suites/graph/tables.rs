//! The figures that the reference program prints.

use crate::analysis::derived::Distribution;
use crate::analysis::group::group_by;
use crate::bundle::figure::{Figure, first_named};
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, Measurement};
use crate::chart::plan::names;
use crate::stats::median;
use crate::table::{Cell, Table, Tone};

const LAUNCHES_PER_STEP: f64 = 12.0;
/// The reference program reports the total time of this many steps.
const REFERENCE_STEPS: f64 = 2000.0;

pub fn tables(_: &Bundle, figures: &[Figure]) -> Vec<Table> {
    vec![graphs(figures), rk4(figures)]
}

fn graphs(figures: &[Figure]) -> Table {
    let row = |(graph, figures): (Option<&str>, Vec<&Figure>)| {
        let stored = |name| Cell::figure(first_named(&figures, name));
        let launch = first_named(&figures, "launch_call");
        // Another tool's mean or median is one number, which has no distribution.
        let sampled = launch.filter(|launch| launch.result.aggregate.is_none());
        let call = |statistic: fn(&Measurement) -> Option<f64>| {
            let cell = |launch: Figure| Some(Cell::new(launch.in_unit(statistic(launch.result)?)));
            sampled.and_then(cell).unwrap_or_default()
        };
        let device = first_named(&figures, "device_time");
        Some(vec![
            Cell::new(graph?),
            stored("instantiate"),
            stored("first_launch"),
            stored("warm_first_launch"),
            call(|calls| Some(Distribution::of(calls)?.mean)),
            Cell::figure(launch),
            call(|calls| median(&Summary::of(calls).p99s)),
            Cell::figure(device),
            device
                .and_then(|device| Some(Cell::new(device.in_unit(device.result.ceiling?))))
                .unwrap_or_default(),
        ])
    };
    Table::default()
        .caption("The cost of each graph: lower is better")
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
