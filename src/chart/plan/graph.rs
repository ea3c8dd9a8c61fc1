//! Each PyFR graph beside the distribution of its launch times, and the RK4 step against its target.

use super::names;
use super::{Entry, Planned, Pool, shapes};
use crate::chart::dag::{Dag, Node, NodeKind};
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
    use NodeKind::{Copy, Empty, Kernel};
    // A row is a number of like nodes, and the nodes that each of them waits for.
    let rows: &[(usize, NodeKind, &[usize])] = match graph {
        "graph_3" => &[
            (2, Kernel, &[]),
            (1, Kernel, &[0]),
            (1, Kernel, &[1]),
            (1, Kernel, &[2]),
            (1, Kernel, &[3]),
            (6, Kernel, &[4, 5]),
            (1, Empty, &[6, 7, 8]),
            (1, Empty, &[9, 10, 11]),
            (3, Kernel, &[12, 13]),
        ],
        "graph_5" => &[(2, Kernel, &[]), (1, Kernel, &[0]), (1, Kernel, &[1])],
        "graph_7" => &[(2, Kernel, &[]), (1, Copy, &[0]), (1, Copy, &[1]), (3, Kernel, &[2, 3])],
        _ => return None,
    };
    let nodes = rows
        .iter()
        .flat_map(|&(count, kind, after)| vec![Node { kind, after: after.into() }; count]);
    let dag = Dag(nodes.collect());
    let note = format!("{} nodes, each waiting for those on its left", dag.0.len());
    let chart = Chart { title: format!("The shape of {graph}"), note, plot: Plot::Dag(dag) };
    Some(shapes::planned(chart, []))
}
