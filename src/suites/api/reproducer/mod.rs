//! Fills in the reproducers' sources, of which there is one for each file of `measure`.

use itertools::Itertools;

use super::kernels::{ModuleSize, SMALL_MODULE};
use super::metrics::{
    FIRST_UPLOAD, HOST_REGISTER, HOST_UNREGISTER, KERNEL_ACCESS, LAUNCH_BESIDE_WAIT,
    LEAST_PROCESSOR_USE, MANAGED_FIRST_ACCESS, OTHER_WORK_MICROS, PREFETCH,
};
use crate::bundle::{Measurement, Mode};
use crate::catalog::Metric;
use crate::harness::Plan;
use crate::harness::kernels::BASIC;
use crate::suites::reproducer::{Reproducer, text};

/// Only the source that has a result's name gives any code for it.
const SOURCE: &str = concat!(
    include_str!("shared.hip"),
    include_str!("start_up.hip"),
    include_str!("calls.hip"),
    include_str!("graphs.hip"),
    include_str!("waiting.hip"),
    include_str!("overlap.hip"),
    include_str!("transfers.hip"),
    include_str!("allocation.hip"),
    include_str!("managed.hip"),
);

pub fn reproducer(result: &Measurement) -> Option<Reproducer> {
    let plans = [Mode::Full, Mode::Quick, Mode::Smoke].map(|mode| Plan { mode, ..Plan::default() });
    plans.iter().flat_map(super::measure::cases).find(|case| case.result.id() == result.id())?;

    let is = |metric: Metric| metric.name == result.name;
    let is_large = text(result, "module") == Some("large");
    let module = if is_large { ModuleSize::Large } else { ModuleSize::Small }.source();
    let module_lines =
        module.0.text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let mut reproducer = Reproducer::new(SOURCE);
    // Both kernel sources define `thread_index`, which only the cases on managed memory use.
    if ![PREFETCH, MANAGED_FIRST_ACCESS, KERNEL_ACCESS].into_iter().any(is) {
        reproducer = reproducer.with_kernels(BASIC);
    }
    let reproducer = reproducer
        .with_kernels(SMALL_MODULE)
        .with_flag("has_threads", is(LAUNCH_BESIDE_WAIT))
        .with_flag(
            "maps_memory",
            [FIRST_UPLOAD, HOST_REGISTER, HOST_UNREGISTER].into_iter().any(is),
        )
        .with(
            "module_source",
            module_lines.map(|line| format!("{:?}", format!("{line}\n"))).join("\n    "),
        )
        .with("other_work_micros", OTHER_WORK_MICROS)
        .with("least_processor_use", format!("{LEAST_PROCESSOR_USE:.1}"));
    Some(reproducer)
}
