//! The findings about graphs: whether the RK4 step meets its target, and whether graphs are faster
//! than plain launches.

use itertools::Itertools;

use super::metrics::{DEVICE_TIME, LAUNCH_CALL, SUITE};
use super::user;
use crate::analysis::derived::Derived;
use crate::analysis::figure::Figure;
use crate::analysis::findings::{ALIKE, Finding, is_gpu_timed, times};
use crate::analysis::label;
use crate::bundle::Bundle;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    let is_timed = is_gpu_timed(run);
    let mut findings = Vec::new();
    if is_timed {
        findings.extend(target(run));
        findings.extend(against_streams(run, |graph| graph.result.shape.is_none()));
    }
    for graph in user::all_stored(&run.results) {
        if is_timed {
            findings.extend(launch_cost(run, &graph.name));
            findings.extend(against_streams(run, |figure| figure.is("graph", &graph.name)));
        }
        findings.push(Finding::new(SUITE, user::description(&graph)));
    }
    findings
}

fn launch_cost(run: &Bundle, graph: &str) -> Option<Finding> {
    let of_graph =
        |name| Figure::named(run, SUITE, name).into_iter().find(|figure| figure.is("graph", graph));
    let call = of_graph(LAUNCH_CALL.name).map(|call| format!("{} in the call", call.quantity()));
    let device = of_graph(DEVICE_TIME.name).map(|device| {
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

fn as_graphs<'a>(run: &'a Bundle, name: &str) -> impl Iterator<Item = Figure<'a>> {
    Figure::named(run, SUITE, name).into_iter().filter(|figure| figure.is("method", "graph"))
}

fn target(run: &Bundle) -> Option<Finding> {
    let launch = as_graphs(run, "rk4_launch").next()?;
    let is_met = launch.meets_target()?;
    let text = format!(
        "An RK4 step takes {} a launch, {} its target of {}.",
        launch.quantity(),
        if is_met { "under" } else { "over" },
        launch.in_unit(launch.result.target?)
    );
    Some(Finding::new(SUITE, text).concern_if(!is_met))
}

/// Answers for the first wanted work that was launched both as a graph and plainly.
fn against_streams(run: &Bundle, is_wanted: impl Fn(&Figure) -> bool) -> Option<Finding> {
    let derived = Derived::of(run);
    let mut graphs =
        as_graphs(run, "rk4_launch").chain(as_graphs(run, "round_trip")).filter(is_wanted);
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
    use crate::analysis::findings::testing::{assert_says, lines};
    use crate::analysis::testing::{run, time};
    use crate::bundle::Measurement;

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
