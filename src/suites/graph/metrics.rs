//! The results of the `graph` suite.

use crate::bundle::Measurement;
use crate::catalog::{Headline, Metric, SuiteInfo};

pub const SUITE: &str = "graph";

pub const PROCESS_FIRST_LAUNCH: Metric =
    Metric::time(SUITE, "process_first_launch", "A process's first graph launch");
pub const INSTANTIATE: Metric = Metric::time(SUITE, "instantiate", "Graph instantiation");
pub const FIRST_LAUNCH: Metric = Metric::time(SUITE, "first_launch", "First graph launch");
pub const WARM_FIRST_LAUNCH: Metric =
    Metric::time(SUITE, "warm_first_launch", "Warm first graph launch");
pub const LAUNCH_CALL: Metric =
    Metric::time(SUITE, "launch_call", "Graph launch").with_headlines(&[Headline::FirstOf(&[
        Headline::With(&[("graph", "graph_3")]),
        Headline::With(&[]),
    ])]);
pub const DEVICE_TIME: Metric = Metric::time(SUITE, "device_time", "Graph time on the GPU");
pub const ROUND_TRIP: Metric = Metric::time(SUITE, "round_trip", "Launch and wait");
pub const RK4_LAUNCH: Metric = Metric::time(SUITE, "rk4_launch", "RK4 launch")
    .with_headlines(&[Headline::With(&[("method", "graph")])]);
pub const SHAPE: Metric = Metric::time(SUITE, "shape", "Launch by shape");
pub const EMPTY_KERNELS: Metric = Metric::time(SUITE, "empty_kernels", "Empty kernel launch");
pub const TRACED_LAUNCH: Metric = Metric::time(SUITE, "traced_launch", "Traced graph launch");

// Only an imported log of the reference program has these.
pub const FIRST_INSTANTIATE: Metric =
    Metric::time(SUITE, "first_instantiate", "First graph instantiation");
pub const LAUNCH_CALL_MEAN: Metric = Metric::time(SUITE, "launch_call_mean", "Mean graph launch");
pub const LAUNCH_CALL_P99: Metric =
    Metric::time(SUITE, "launch_call_p99", "Graph launch, 99th percentile");
pub const SINGLE_INSTANTIATE: Metric =
    Metric::time(SUITE, "single_instantiate", "Graph instantiation in a single iteration");
pub const SINGLE_FIRST_LAUNCH: Metric =
    Metric::time(SUITE, "single_first_launch", "First graph launch in a single iteration");
pub const SINGLE_LAUNCH_CALL: Metric =
    Metric::time(SUITE, "single_launch_call", "Graph launch in a single iteration");
pub const SINGLE_DEVICE_TIME: Metric =
    Metric::time(SUITE, "single_device_time", "Graph device time in a single iteration");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "what it costs to launch work",
    is_control: false,
    metrics: &[
        PROCESS_FIRST_LAUNCH,
        INSTANTIATE,
        FIRST_LAUNCH,
        WARM_FIRST_LAUNCH,
        LAUNCH_CALL,
        DEVICE_TIME,
        ROUND_TRIP,
        RK4_LAUNCH,
        SHAPE,
        EMPTY_KERNELS,
        TRACED_LAUNCH,
        FIRST_INSTANTIATE,
        LAUNCH_CALL_MEAN,
        LAUNCH_CALL_P99,
        SINGLE_INSTANTIATE,
        SINGLE_FIRST_LAUNCH,
        SINGLE_LAUNCH_CALL,
        SINGLE_DEVICE_TIME,
    ],
    reference,
};

/// In revision 2, `graph_7` has 3D copy nodes as in the reference program. It had 1D ones before.
/// A launch call has one revision more, for coming before the other cases.
pub fn revision(result: &Measurement) -> Option<u32> {
    let is = |param, value| result.params.get(param).is_some_and(|found| found.as_str() == value);
    let has_graph_7 = is("graph", "graph_7") || result.name == RK4_LAUNCH.name;
    let changes = u32::from(has_graph_7 && !is("method", "stream"))
        + u32::from(result.name == LAUNCH_CALL.name);
    (changes > 0).then_some(1 + changes)
}

/// All but the GPU's own time, and what happens once in a process.
pub fn is_host_bound(result: &Measurement) -> bool {
    [DEVICE_TIME, PROCESS_FIRST_LAUNCH, TRACED_LAUNCH].iter().all(|other| other.name != result.name)
}

fn reference(result: &Measurement) -> Option<String> {
    let case = match result.name.as_str() {
        "rk4_launch" => "StepSimulation",
        "shape" | "empty_kernels" => return None,
        _ if result.shape.is_some() => return None,
        _ => "IndividualGraphs",
    };
    Some(format!("hip-tests, Performance_PyFR_Couette_{case} (hipGraphPyFRCouette.cc)"))
}
