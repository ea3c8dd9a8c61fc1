//! The findings about graphs: whether the RK4 step meets its target, and whether graphs are faster
//! than plain launches.

use itertools::Itertools;

use super::metrics::{DEVICE_TIME, LAUNCH_CALL, RK4_LAUNCH, ROUND_TRIP, SUITE};
use super::user;
use crate::analysis::derived::Derived;
use crate::bundle::Bundle;
use crate::bundle::figure::{Figure, is_gpu_timed};
use crate::stats::thresholds::ALIKE;
use crate::wording::findings::{Finding, times};
use crate::wording::label;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    let timed = run.results.iter().filter(|result| result.suite == SUITE && is_gpu_timed(run));
    let (of_users, built_in): (Vec<_>, Vec<_>) =
        timed.filter_map(Figure::of).partition(|figure| figure.result.shape.is_some());
    let of_users = of_users.into_iter().into_group_map_by(|figure| figure.text("graph"));
    let derived = Derived::of(run);

    let mut findings = Vec::from_iter(target(&built_in));
    findings.extend(against_streams(&built_in, &derived));
    for graph in user::all_stored(&run.results) {
        if let Some(figures) = of_users.get(&Some(&*graph.name)) {
            findings.extend(launch_cost(figures, &graph.name));
            findings.extend(against_streams(figures, &derived));
        }
        findings.push(Finding::new(SUITE, user::description(&graph)));
    }
    findings
}

fn launch_cost(figures: &[Figure], graph: &str) -> Option<Finding> {
    let named = |name| figures.iter().find(|figure| figure.result.name == name);
    let call = named(LAUNCH_CALL.name).map(|call| format!("{} in the call", call.quantity()));
    let device = named(DEVICE_TIME.name).map(|device| {
        let floor = device
            .result
            .ceiling
            .map(|floor| format!(", where its critical path allows {}", device.in_unit(floor)));
        format!("{} on the GPU{}", device.quantity(), floor.unwrap_or_default())
    });
    let costs = call.into_iter().chain(device).collect_vec();
    let text = format!("A launch of {graph} takes {}.", label::list(&costs));
    (!costs.is_empty()).then(|| Finding::new(SUITE, text))
}

fn as_graphs<'a>(figures: &[Figure<'a>], name: &str) -> impl Iterator<Item = Figure<'a>> {
    let is_wanted =
        move |figure: &Figure| figure.result.name == name && figure.is("method", "graph");
    figures.iter().copied().filter(is_wanted)
}

fn target(figures: &[Figure]) -> Option<Finding> {
    let launch = as_graphs(figures, RK4_LAUNCH.name).next()?;
    let is_met = launch.meets_target()?;
    let text = format!(
        "An RK4 step takes {} a launch, {} its target of {}.",
        launch.quantity(),
        if is_met { "under" } else { "over" },
        launch.in_unit(launch.result.target?)
    );
    Some(Finding::new(SUITE, text).concern_if(!is_met))
}

/// Answers for the first work that was launched both as a graph and plainly.
fn against_streams(figures: &[Figure], derived: &Derived) -> Option<Finding> {
    let mut graphs = as_graphs(figures, RK4_LAUNCH.name).chain(as_graphs(figures, ROUND_TRIP.name));
    let (graph, stream) =
        graphs.find_map(|graph| Some((graph, derived.sibling(&graph, "method", "stream")?)))?;
    let work = graph.text("graph").unwrap_or("the RK4 step");
    let figures = format!("{} against {}", graph.quantity(), stream.quantity());
    let ratio = stream.value / graph.value;
    let text = if ratio >= ALIKE {
        format!("Graphs beat plain launches: {work} is {} as fast ({figures}).", times(ratio))
    } else if ratio <= 1.0 / ALIKE {
        format!(
            "Plain launches beat graphs: as graphs, {work} takes {} as long ({figures}).",
            times(1.0 / ratio)
        )
    } else {
        format!("Graphs and plain launches are level on {work} ({figures}).")
    };
    Some(Finding::new(SUITE, text).concern_if(ratio <= 1.0 / ALIKE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};
    use crate::bundle::Measurement;
    use crate::wording::findings::testing::{assert_says, lines};

    #[test]
    fn rk4_is_compared_with_its_target_and_with_plain_launches() {
        let rk4 = |graph| {
            let graph =
                Measurement { target: Some(75.0), ..time("graph/rk4_launch method=graph", graph) };
            [graph, time("graph/rk4_launch method=stream", 60.0)]
        };
        assert_says(
            &findings(&run(rk4(20.0))),
            "takes 20.0 µs a launch, under its target of 75.0 µs.\nGraphs beat plain",
        );
        assert_says(&findings(&run(rk4(61.0))), "Graphs and plain launches are level");
        assert_says(
            &findings(&run(rk4(90.0))),
            "over its target of 75.0 µs.\n! Plain launches beat graphs",
        );
    }

    #[test]
    fn a_graph_of_the_user_gets_its_costs_and_its_stand_ins() {
        let result = |name: &str, value| Measurement {
            shape: Some("k k^1 host^1 copy0^1 upload9000000^4".into()),
            ceiling: Some(8.0),
            ..time(&format!("graph/{name} graph=mine"), value)
        };
        assert_eq!(
            lines(&findings(&run([result("launch_call", 9.0), result("device_time", 20.0)]))),
            "A launch of mine takes 9.00 µs in the call and 20.0 µs on the GPU, where its critical \
             path allows 8.00 µs.\n\
             The graph mine has 5 nodes and 4 edges. Stand-ins: a spin of 4 µs for 2 \
             kernels; 4 KiB for 1 size that the dump does not give; 4 MiB for 1 larger size; an \
             empty node for 1 host node.\n"
        );
    }
}
