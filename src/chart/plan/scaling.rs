//! Speed-up beside the ideal line, over host threads and over the simulator's own.

use super::names;
use super::shapes::Sweep;
use super::{Entry, Planned, Pool, group_by};

const AXES: [(&str, &str); 2] = [("threads", "host threads"), ("sim_threads", "simulator threads")];

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    for (x, threads) in AXES {
        let times = pool.take(|result| {
            result.unit.as_deref() == Some("us")
                && result.params.get(x).is_some_and(|count| count.as_number().is_some())
        });
        let line = |entry: &Entry| {
            let name = entry.result.name.replace('_', " ");
            match names::params_without(entry.result, &[x]) {
                others if others.is_empty() => name,
                others => format!("{name}, {others}"),
            }
        };
        let mut speed_ups = Vec::new();
        for (_, kernel) in group_by(&times, |entry| line(entry)) {
            let Some(alone) = kernel.iter().find(|entry| entry.number(x) == Some(1.0)) else {
                continue;
            };
            speed_ups.extend(
                kernel.iter().map(|entry| entry.inverted(|run| Some(alone.spread(run)?.value))),
            );
        }
        let title = format!("Speed-up by {threads}");
        let sweep = Sweep { title, x, derived: Some("speed-up"), ideal: true, line: &line };
        charts.extend(sweep.charts(&speed_ups, pool.runs));
        let sweep = Sweep {
            title: format!("Wall time by {threads}"),
            derived: None,
            ideal: false,
            ..sweep
        };
        charts.extend(sweep.charts(&times, pool.runs));
    }
    charts
}
