//! Reads an NVIDIA GPU's facts through NVML, because its driver keeps none of them in sysfs.

use std::cell::LazyCell;

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::driver::Driver;
use super::link::{Hop, Rate};
use super::{Facts, Link, known};

pub struct Nvidia {
    /// Starting NVML is slow, and a worker may need the card only for its affinity.
    nvml: LazyCell<Option<Nvml>>,
    address: String,
}

impl Nvidia {
    pub fn new(address: &str) -> Self {
        Self { nvml: LazyCell::new(|| Nvml::init().ok()), address: address.to_owned() }
    }

    fn device(&self) -> Option<Device<'_>> {
        self.nvml.as_ref()?.device_by_pci_bus_id(self.address.as_str()).ok()
    }
}

impl Driver for Nvidia {
    fn facts(&self) -> Facts {
        let Some(gpu) = self.device() else { return Facts::new() };
        let with = |value: Result<u32, NvmlError>, unit| Some(format!("{} {unit}", value.ok()?));
        let watts = |milliwatts: Result<u32, NvmlError>| with(milliwatts.map(|mw| mw / 1000), "W");
        known([
            ("driver.version", gpu.nvml().sys_driver_version().ok()),
            ("gpu.vbios", gpu.vbios_version().ok()),
            ("gpu.firmware.gsp", gpu.gsp_firmware_version().ok().filter(|v| !v.is_empty())),
            ("gpu.uuid", gpu.uuid().ok()),
            ("gpu.serial", gpu.serial().ok()),
            ("gpu.power_cap", watts(gpu.enforced_power_limit())),
            ("reading.power", watts(gpu.power_usage())),
            ("reading.temperature", with(gpu.temperature(TemperatureSensor::Gpu), "°C")),
            ("reading.clock", with(gpu.clock_info(Clock::SM), "MHz")),
            ("reading.memory_clock", with(gpu.clock_info(Clock::Memory), "MHz")),
            ("reading.pcie_replays", gpu.pcie_replay_counter().ok().map(|n| n.to_string())),
        ])
    }

    fn throttling(&self) -> Option<String> {
        let reasons = self.device()?.current_throttle_reasons().ok()?;
        let heat = ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN;
        let power = ThrottleReasons::SW_POWER_CAP | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN;
        [
            (heat, "the GPU is at its temperature limit"),
            (power, "the GPU is at its power cap"),
            (ThrottleReasons::HW_SLOWDOWN, "the GPU's hardware has slowed its clocks"),
        ]
        .into_iter()
        .find_map(|(bits, detail)| reasons.intersects(bits).then(|| detail.to_owned()))
    }

    fn processes(&self) -> Option<usize> {
        Some(self.device()?.running_compute_processes().ok()?.len())
    }

    /// These chips share a package with a Grace processor.
    fn bypasses_pcie(&self) -> bool {
        let name = self.device().and_then(|gpu| gpu.name().ok()).unwrap_or_default();
        name.split(' ').any(|word| ["GH200", "GB200", "GB300", "GB10"].contains(&word))
    }

    fn link(&self) -> Option<Link> {
        let gpu = self.device()?;
        let rate = |generation: Result<u32, NvmlError>, lanes: Result<u32, NvmlError>| {
            Rate::of_generation(generation.ok()?, lanes.ok().filter(|&lanes| lanes > 0)?)
        };
        let now = rate(gpu.current_pcie_link_gen(), gpu.current_pcie_link_width())?;
        let max = rate(gpu.max_pcie_link_gen(), gpu.max_pcie_link_width()).unwrap_or(now);
        Some(Link(vec![Hop { address: self.address.clone(), now, max, is_on_card: true }]))
    }
}
