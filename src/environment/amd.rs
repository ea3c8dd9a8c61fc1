//! Reads an AMD GPU's facts from the amdgpu driver's sysfs files. amd-smi and rocm-smi are not used,
//! because their output changes between releases.

use std::path::{Path, PathBuf};

use super::driver::Driver;
use super::system::{entries, name, number, read};
use super::{Facts, System, known};

/// The `type` of an xGMI link in the compute driver's topology.
const XGMI: u64 = 11;

pub struct Amdgpu {
    system: System,
    device: PathBuf,
    sensors: PathBuf,
    /// The GPU's folder in the compute driver's topology.
    node: Option<PathBuf>,
}

impl Amdgpu {
    pub fn new(system: &System, device: &Path, address: &str) -> Self {
        let nodes = entries(&system.path("sys/class/kfd/kfd/topology/nodes"));
        Self {
            system: system.clone(),
            device: device.to_owned(),
            sensors: entries(&device.join("hwmon")).pop().unwrap_or_else(|| device.join("hwmon")),
            node: nodes.into_iter().find(|node| node_address(node).as_deref() == Some(address)),
        }
    }

    fn sensor(&self, file: &str) -> Option<f64> {
        number(&self.sensors.join(file))
    }

    fn microwatts(&self) -> Option<f64> {
        self.sensor("power1_average").or_else(|| self.sensor("power1_input"))
    }
}

/// A property of a node or a link in the compute driver's topology.
fn property(folder: &Path, name: &str) -> Option<u64> {
    let properties = read(&folder.join("properties"))?;
    properties.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

fn node_address(node: &Path) -> Option<String> {
    let at = property(node, "location_id")?;
    let domain = property(node, "domain").unwrap_or(0);
    Some(format!("{domain:04x}:{:02x}:{:02x}.{}", at >> 8, at >> 3 & 0x1f, at & 7))
}

impl Driver for Amdgpu {
    fn facts(&self) -> Facts {
        let file = |name| read(&self.device.join(name));
        let scaled = |value: Option<f64>, by: f64, unit| Some(format!("{:.0} {unit}", value? / by));
        // Sensor 2 is the junction's. An MI300 has no sensor 1, which is the edge's.
        let temperature = self.sensor("temp2_input").or_else(|| self.sensor("temp1_input"));
        let mut facts = known([
            ("driver.version", self.system.read("sys/module/amdgpu/version")),
            ("gpu.vbios", file("vbios_version")),
            ("gpu.uuid", file("unique_id")),
            ("gpu.serial", file("serial_number")),
            ("gpu.performance_level", file("power_dpm_force_performance_level")),
            ("gpu.power_cap", scaled(self.sensor("power1_cap"), 1e6, "W")),
            ("reading.power", scaled(self.microwatts(), 1e6, "W")),
            ("reading.temperature", scaled(temperature, 1e3, "°C")),
            ("reading.clock", scaled(self.sensor("freq1_input"), 1e6, "MHz")),
            ("reading.memory_clock", scaled(self.sensor("freq2_input"), 1e6, "MHz")),
            ("reading.pcie_replays", file("pcie_replay_count")),
        ]);
        facts.extend(known(entries(&self.device.join("fw_version")).iter().map(|path| {
            let key = format!("gpu.firmware.{}", name(path).trim_end_matches("_fw_version"));
            (key, read(path).filter(|version| version != "0x00000000"))
        })));
        facts
    }

    /// The driver's own throttle bits are in a binary table whose layout differs by chip, so this
    /// compares the sensors with the limits at which the firmware slows the GPU.
    fn throttling(&self) -> Option<String> {
        let is_hot = (1..=3).any(|sensor| {
            let [now, limit] = ["input", "crit"].map(|s| self.sensor(&format!("temp{sensor}_{s}")));
            now.zip(limit).is_some_and(|(now, limit)| limit > 0.0 && now >= limit - 1000.0)
        });
        let power = self.microwatts().zip(self.sensor("power1_cap"));
        let is_capped = power.is_some_and(|(now, cap)| cap > 0.0 && now >= 0.99 * cap);
        (is_hot.then_some("the GPU is at its temperature limit"))
            .or(is_capped.then_some("the GPU is at its power cap"))
            .map(str::to_owned)
    }

    fn processes(&self) -> Option<usize> {
        let memory = format!("vram_{}", read(&self.node.as_ref()?.join("gpu_id"))?);
        let processes = entries(&self.system.path("sys/class/kfd/kfd/proc"));
        // Any process that starts the runtime holds a little memory on every GPU.
        let uses = |process: &&PathBuf| number(&process.join(&memory)).is_some_and(|b| b > 4e6);
        Some(processes.iter().filter(uses).count())
    }

    fn partition(&self) -> Option<String> {
        let files = ["current_compute_partition", "current_memory_partition"];
        let modes: Vec<String> = files.iter().filter_map(|f| read(&self.device.join(f))).collect();
        (!modes.is_empty()).then(|| modes.join("/"))
    }

    fn bypasses_pcie(&self) -> bool {
        let Some(node) = &self.node else { return false };
        let ends_at_processor = |link: &Path| {
            let far_end = node.with_file_name(property(link, "node_to")?.to_string());
            Some(property(&far_end, "cpu_cores_count")? > 0)
        };
        entries(&node.join("io_links")).iter().any(|link| {
            property(link, "type") == Some(XGMI) && ends_at_processor(link) == Some(true)
        })
    }

    fn architecture(&self) -> Option<String> {
        let version = property(self.node.as_ref()?, "gfx_target_version").filter(|&v| v > 0)?;
        Some(format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100))
    }
}
