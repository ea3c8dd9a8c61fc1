//! Each graph beside the distribution of its launch times, and the RK4 step against its target.

use super::shapes::pyfr;
use super::user;
use crate::chart::dag::Dag;
use crate::chart::plan::{Entry, Planned, Pool, names, shapes};
use crate::chart::{Chart, Plot};
use crate::topology::NamedGraph;
use crate::wording::label;

const MAX_DRAWN_NODES: usize = 600;

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let launches = pool.take(|result| result.name == "launch_call");
    let users = pool.runs.last().map(|run| user::all_stored(run.results)).unwrap_or_default();
    let mut charts: Vec<Planned> = users.into_iter().map(drawing).collect();
    charts.extend(launches.iter().map(|entry| shapes::distribution(entry, pool.runs)));
    if pool.runs.len() == 1 {
        let built_in = launches.iter().filter_map(|entry| {
            let name = entry.text("graph");
            Some(NamedGraph { name: name.into(), topology: pyfr(name)? })
        });
        charts.extend(built_in.map(drawing));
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

fn drawing(NamedGraph { name, mut topology }: NamedGraph) -> Planned {
    let mut nodes = label::count(topology.0.len(), "node");
    if topology.0.len() > MAX_DRAWN_NODES {
        nodes = format!("the first {MAX_DRAWN_NODES} of {nodes}");
        topology.0.truncate(MAX_DRAWN_NODES);
    }
    let note = format!("{nodes}, each waiting for those on its left");
    let plot = Plot::Dag(Dag(topology));
    shapes::planned(Chart { title: format!("The shape of {name}"), note, plot }, [])
}
