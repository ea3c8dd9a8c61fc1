//! Each PyFR graph beside the distribution of its launch times, and the RK4 step against its target.

use crate::chart::dag::Dag;
use crate::chart::plan::names;
use crate::chart::plan::{Entry, Planned, Pool, shapes};
use crate::chart::{Chart, Plot};

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let launches = pool.take(|result| result.name == "launch_call");
    let mut charts: Vec<Planned> =
        launches.iter().map(|entry| shapes::distribution(entry, pool.runs)).collect();
    if pool.runs.len() == 1 {
        charts.extend(launches.iter().filter_map(|entry| drawing(entry.text("graph"))));
    }
    let rk4 =
        pool.take(|result| result.name == "rk4_launch" && result.unit.as_deref() == Some("us"));
    let label = |entry: &Entry| match entry.text("method") {
        "graph" => "as graphs".into(),
        "stream" => "as plain launches".into(),
        _ => names::params(entry.result),
    };
    charts.extend(shapes::bars("RK4 step, per launch", &rk4, pool.runs, &label));
    charts
}

fn drawing(graph: &str) -> Option<Planned> {
    let topology = super::shapes::pyfr(graph)?;
    let note = format!("{} nodes, each waiting for those on its left", topology.0.len());
    let plot = Plot::Dag(Dag(topology));
    Some(shapes::planned(Chart { title: format!("The shape of {graph}"), note, plot }, []))
}
