//! The benchmarks, written once for both vendors. `docs/suites.md` describes each result.

mod batch;
mod bench;
mod case;
mod coherency;
mod contents;
mod graph;
mod host;
mod kernels;
mod pcie;
mod problem;
mod sampling;
mod scaling;
mod shelf;
mod team;

pub use bench::{Bench, Target};
pub use case::{Case, Limits, Plan};
pub use kernels::{Code, Source};
pub use sampling::Samples;

type Suite = (&'static str, fn(&Plan) -> Vec<Case>);

/// In the order in which they run. `pcie` is first because it needs a process that has not yet
/// copied anything to the GPU.
const SUITES: [Suite; 6] = [
    ("pcie", pcie::cases),
    ("graph", graph::cases),
    ("batch", batch::cases),
    ("coherency", coherency::cases),
    ("scaling", scaling::cases),
    (HOST, host::cases),
];

/// The one suite that needs no GPU.
pub const HOST: &str = "host";

pub fn names() -> [&'static str; SUITES.len()] {
    SUITES.map(|(name, _)| name)
}

pub fn cases(plan: &Plan) -> Vec<Case> {
    SUITES.iter().flat_map(|(_, cases)| cases(plan)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::bundle::Mode;

    #[test]
    fn no_plan_has_an_id_twice() {
        for mode in [Mode::Full, Mode::Quick, Mode::Smoke, Mode::Trace] {
            let sizes = vec![1, 4096, 4096, 2_459_136, 512 << 20];
            let cases = cases(&Plan { mode, sizes, gpus: 3, simulator: false });
            let ids: BTreeSet<String> = cases.iter().map(|case| case.result.id()).collect();
            assert_eq!(ids.len(), cases.len(), "{mode:?}");
        }
    }
}
