//! The facts that a maintainer asks for first: GPU, runtime, driver and kernel.

use itertools::Itertools;

use crate::bundle::Bundle;
use crate::wording::label;

/// A longer series of values is given by its ends.
const MOST_VALUES: usize = 4;

type Fact = fn(&Bundle) -> Option<String>;

/// When a fact is listed, as unknown, although no run has it.
#[derive(Clone, Copy)]
enum Expected {
    Always,
    WithGpu,
    Never,
}

const FACTS: [(&str, Expected, Fact); 7] = [
    ("GPU", Expected::Always, gpu),
    ("Runtime", Expected::WithGpu, |run| label::runtime(&run.runtime)),
    ("Driver", Expected::WithGpu, |run| run.environment.get("driver.version").cloned()),
    ("Kernel", Expected::Always, |run| run.environment.get("os.kernel").cloned()),
    ("CPU", Expected::Never, |run| run.environment.get("cpu.model").cloned()),
    ("PCIe link", Expected::Never, link),
    ("Host", Expected::Never, |run| run.host.clone()),
];

/// Each fact with its value, or its values in order where the runs differ: `ROCm 7.1 → ROCm 7.2`.
pub fn facts(runs: &[Bundle]) -> Vec<(&'static str, String)> {
    let describe = |(name, expected, fact): (_, Expected, Fact)| {
        let is_expected = match expected {
            Expected::Always => true,
            Expected::WithGpu => !runs.iter().all(Bundle::is_without_gpu),
            Expected::Never => false,
        };
        let values = runs.iter().map(fact).dedup().collect_vec();
        let is_listed = is_expected || values.iter().any(Option::is_some);
        let mut values =
            values.iter().map(|value| value.as_deref().unwrap_or("unknown")).collect_vec();
        if values.len() > MOST_VALUES {
            values.splice(1..values.len() - 1, ["…"]);
        }
        is_listed.then(|| (name, values.join(" → ")))
    };
    FACTS.into_iter().filter_map(describe).collect()
}

fn gpu(run: &Bundle) -> Option<String> {
    let memory = run.environment.get("gpu.memory").cloned();
    let parts = [Some(label::device_name(run)), run.device.arch.clone(), memory];
    Some(parts.into_iter().flatten().unique().join(", "))
}

fn link(run: &Bundle) -> Option<String> {
    let parts = ["link.speed", "link.width"].into_iter().filter_map(|key| run.environment.get(key));
    Some(parts.format(" ").to_string()).filter(|link| !link.is_empty())
}
