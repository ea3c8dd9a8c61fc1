//! Warnings about a machine's setup. Each says how to fix the problem.

use std::fs::OpenOptions;

use super::affinity::{self, Placement};
use super::system::{entries, name};
use super::{Card, Facts, Link, Rate, Slot, System, Vendor, machine};
use crate::bundle::FlagKind;

/// A variable, the value at which it is harmless, and what it does otherwise.
const DISTORTING_VARIABLES: [(&str, &str, &str); 13] = [
    ("AMD_LOG_LEVEL", "0", "logs every call"),
    ("AMD_SERIALIZE_COPY", "0", "waits around every copy"),
    ("AMD_SERIALIZE_KERNEL", "0", "waits around every kernel"),
    ("AMD_DIRECT_DISPATCH", "1", "hands every launch to another thread"),
    ("HIP_LAUNCH_BLOCKING", "0", "waits for every launch"),
    ("HIP_TRACE_API", "0", "logs every call"),
    ("HSA_ENABLE_DEBUG", "0", "turns on the debugger's support"),
    ("HSA_ENABLE_SDMA", "1", "copies with kernels instead of the copy engines"),
    ("HSA_TOOLS_LIB", "", "loads a profiler"),
    ("DEBUG_HIP_GRAPH_DOT_PRINT", "0", "writes a file for every graph"),
    ("CUDA_LAUNCH_BLOCKING", "0", "waits for every launch"),
    ("CUDA_INJECTION64_PATH", "", "loads a profiler"),
    ("CUDA_DEVICE_MAX_CONNECTIONS", "8", "changes how many streams run at once"),
];

pub fn on_variables(variables: &Facts) -> Vec<String> {
    let warning = |&(name, harmless, effect): &(&str, &str, &str)| {
        let value = variables.get(&format!("env.{name}"))?;
        (value != harmless && !value.is_empty())
            .then(|| format!("{name}={value} {effect}: unset it, unless that is what you measure"))
    };
    DISTORTING_VARIABLES.iter().filter_map(warning).collect()
}

/// Why a link is slower than its GPU allows. `under_load` is its rate while a copy runs, if that
/// was read. The rate of an idle link is never judged.
pub fn on_link(link: &Link, under_load: Option<Rate>) -> Option<String> {
    let slot = link.slowest(false);
    let capability = link.capability();
    if let Some(rate) = under_load.filter(|rate| rate.ceiling() < slot.ceiling()) {
        return Some(format!(
            "under load, its link is narrowed to {rate} of a possible {slot}: reseat the card, or \
             check the slot's lanes in the firmware's setup"
        ));
    }
    (slot.ceiling() < capability.ceiling()).then(|| {
        format!(
            "its slot limits the link to {slot} of the GPU's {capability}: move the card to a \
             wider or faster slot, or check the slot's lanes in the firmware's setup"
        )
    })
}

pub fn on_card(system: &System, card: &Card) -> Vec<String> {
    let mut warnings = Vec::new();
    if let (Placement::Pinned { is_far: true }, Some(node)) =
        (affinity::placement(system, card.numa_node()), card.numa_node())
    {
        warnings.push(format!(
            "this process is pinned far from the GPU's NUMA node {node}: start it unpinned, or \
             with `numactl --cpunodebind={node} --membind={node}`"
        ));
    }
    warnings.extend(card.disturbances(0).into_iter().map(|(kind, detail)| match kind {
        FlagKind::Shared => format!("{detail}: wait for it to be idle, or pick another --device"),
        _ => format!("{detail}: let it cool, and check its fans and its power limit"),
    }));
    warnings
}

/// Why the compute driver is out of reach, on a machine that has an AMD GPU.
pub fn on_amd_access(system: &System) -> Option<String> {
    if machine::is_wsl(system) {
        return None;
    }
    let kfd = system.path("dev/kfd");
    if !kfd.exists() {
        return Some(
            "there is no /dev/kfd: load the amdgpu driver, or start the container with \
             `--device /dev/kfd --device /dev/dri`"
                .into(),
        );
    }
    let opens = |path: &_| OpenOptions::new().read(true).write(true).open(path).is_ok();
    let mut render_nodes = entries(&system.path("dev/dri"));
    render_nodes.retain(|node| name(node).starts_with("renderD"));
    let closed = if !opens(&kfd) {
        "/dev/kfd"
    } else if !render_nodes.is_empty() && !render_nodes.iter().any(opens) {
        "/dev/dri/renderD*"
    } else {
        return None;
    };
    Some(format!(
        "there is no access to {closed}: join the `render` group with \
         `sudo usermod -aG render,video $USER`, and log in again"
    ))
}

/// Why a runtime that loads sees no device.
pub fn on_no_device(system: &System, vendor: Vendor, variables: &Facts) -> String {
    let hiding = on_hiding_variable(vendor, variables);
    match vendor {
        Vendor::Amd if machine::is_wsl(system) => {
            let setup = "under WSL2, install AMD's Windows driver and librocdxg, and set \
                         HSA_ENABLE_DXG_DETECTION=1";
            hiding.map_or_else(|| setup.into(), |hiding| format!("{setup}; {hiding}"))
        }
        Vendor::Amd if Slot::any(system, vendor) => {
            on_amd_access(system).or(hiding).unwrap_or_else(|| {
                "check that this ROCm supports the GPU and the amdgpu driver".into()
            })
        }
        Vendor::Nvidia if Slot::any(system, vendor) => {
            hiding.unwrap_or_else(|| "check with `nvidia-smi` that the driver is loaded".into())
        }
        Vendor::Amd => "this machine has no AMD GPU".into(),
        Vendor::Nvidia => "this machine has no NVIDIA GPU".into(),
    }
}

/// HIP obeys CUDA's variable as well as its own, but CUDA obeys only its own.
fn on_hiding_variable(vendor: Vendor, variables: &Facts) -> Option<String> {
    let ending = if vendor == Vendor::Amd { "_VISIBLE_DEVICES" } else { "CUDA_VISIBLE_DEVICES" };
    let (name, value) = variables.iter().find(|(name, _)| name.ends_with(ending))?;
    Some(format!("{}={value} may hide the GPU: unset it", name.trim_start_matches("env.")))
}
