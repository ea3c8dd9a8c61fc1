//! The findings about graphs: whether the RK4 step meets its target, and whether graphs are faster
//! than plain launches.

use super::metrics::SUITE;
use crate::analysis::derived::Derived;
use crate::analysis::figure::Figure;
use crate::analysis::findings::{ALIKE, Finding, is_gpu_timed, times};
use crate::bundle::Bundle;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_gpu_timed(run) {
        return Vec::new();
    }
    [target(run), against_streams(run)].into_iter().flatten().collect()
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

fn against_streams(run: &Bundle) -> Option<Finding> {
    let derived = Derived::of(run);
    let mut graphs = as_graphs(run, "rk4_launch").chain(as_graphs(run, "round_trip"));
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
    use crate::analysis::findings::testing::assert_says;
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
}
