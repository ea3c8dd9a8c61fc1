//! A GPU as the operating system sees it.

use std::path::PathBuf;

use super::driver::Driver;
use super::system::{entries, name, number, read};
use super::{Facts, Link, System, amd, chip, known, machine, nvidia};
use crate::bundle::FlagKind;
use crate::gpu::install;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Nvidia,
}

/// A GPU on the PCI bus.
pub struct Slot {
    pub address: String,
    pub vendor: Vendor,
}

impl Slot {
    /// Every display controller or accelerator of the two vendors, with or without a driver.
    pub fn all(system: &System) -> Vec<Self> {
        let slot = |device: PathBuf| {
            let vendor = match read(&device.join("vendor"))?.as_str() {
                "0x1002" => Vendor::Amd,
                "0x10de" => Vendor::Nvidia,
                _ => return None,
            };
            let class = read(&device.join("class"))?;
            (class.starts_with("0x03") || class.starts_with("0x12"))
                .then(|| Self { address: name(&device), vendor })
        };
        entries(&system.path("sys/bus/pci/devices")).into_iter().filter_map(slot).collect()
    }

    /// Whether the machine has a GPU of this vendor. The driver's device file counts too, because a
    /// virtual machine may hide the bus and still pass a GPU through.
    pub fn any(system: &System, vendor: Vendor) -> bool {
        if machine::is_wsl(system) {
            // WSL2 does not name its GPUs' vendors, so the sign is that vendor's runtime.
            return match vendor {
                Vendor::Amd => !install::hip_libraries().is_empty(),
                Vendor::Nvidia => system.path("usr/lib/wsl/lib/libcuda.so.1").exists(),
            };
        }
        let node = if vendor == Vendor::Amd { "dev/kfd" } else { "dev/nvidia0" };
        system.path(node).exists() || Self::all(system).iter().any(|slot| slot.vendor == vendor)
    }
}

pub struct Card {
    system: System,
    pub(super) vendor: Vendor,
    device: PathBuf,
    driver: Box<dyn Driver>,
}

impl Card {
    /// `address` is the runtime's. It gives each partition of an MI300 a function number that the
    /// bus does not have, and those share function 0's files.
    pub fn new(system: &System, vendor: Vendor, address: &str) -> Self {
        let devices = system.path("sys/bus/pci/devices");
        let device = Some(devices.join(address))
            .filter(|device| device.exists())
            .unwrap_or_else(|| devices.join(format!("{}.0", Self::package(address))));
        let driver: Box<dyn Driver> = match vendor {
            Vendor::Amd => Box::new(amd::Amdgpu::new(system, &device, address)),
            Vendor::Nvidia => Box::new(nvidia::Nvidia::new(address)),
        };
        Self { system: system.clone(), vendor, device, driver }
    }

    /// The address without its function: what the partitions of one GPU have in common.
    pub fn package(address: &str) -> &str {
        address.split('.').next().unwrap_or(address)
    }

    pub fn facts(&self) -> Facts {
        let id = |file| Some(read(&self.device.join(file))?.trim_start_matches("0x").to_owned());
        let errors = |file| {
            let counters = read(&self.device.join(file))?;
            Some(
                counters.lines().find(|line| line.starts_with("TOTAL"))?.rsplit(' ').next()?.into(),
            )
        };
        let mut facts = known([
            ("gpu.pci_id", id("vendor").zip(id("device")).map(|(a, b)| format!("{a}:{b}"))),
            ("gpu.numa_node", self.numa_node().map(|node| node.to_string())),
            ("reading.pcie_errors_corrected", errors("aer_dev_correctable")),
            ("reading.pcie_errors_nonfatal", errors("aer_dev_nonfatal")),
            ("reading.pcie_errors_fatal", errors("aer_dev_fatal")),
        ]);
        facts.extend(self.driver.facts());
        facts
    }

    /// The PCIe link that carries the GPU's copies. An APU, and a GPU on xGMI or NVLink, have none, although
    /// they are on the PCI bus and may report a rate there.
    pub fn link(&self) -> Option<Link> {
        if self.is_apu() || self.driver.bypasses_pcie() {
            return None;
        }
        let is_virtual = machine::is_virtual(&self.system).unwrap_or(false);
        Link::read(&self.device, is_virtual).or_else(|| self.driver.link())
    }

    /// Up to ROCm 6.1, HIP does not say that an APU is integrated. The kernel's architecture is used
    /// because `HSA_OVERRIDE_GFX_VERSION` makes the runtime report that of a discrete card.
    fn is_apu(&self) -> bool {
        self.architecture().is_some_and(|architecture| chip::is_apu(&architecture))
    }

    /// Whether the memory clock and bus width that the runtime reports are this device's alone.
    pub fn has_whole_memory_bus(&self) -> bool {
        let is_whole = |modes: String| modes.split('/').all(|mode| ["SPX", "NPS1"].contains(&mode));
        !self.is_apu() && self.partition().is_none_or(is_whole)
    }

    pub fn numa_node(&self) -> Option<u32> {
        number(&self.device.join("numa_node")).filter(|&node| node >= 0.0).map(|node| node as u32)
    }

    /// The number of its first interrupt. Of an H100's eight, that is the one that copies raise.
    pub(super) fn interrupt(&self) -> Option<u32> {
        entries(&self.device.join("msi_irqs")).iter().filter_map(|irq| name(irq).parse().ok()).min()
    }

    /// The compute and memory partition modes, such as `CPX/NPS4`.
    pub fn partition(&self) -> Option<String> {
        self.driver.partition()
    }

    /// The architecture according to the kernel driver, for when the runtime's query crashes.
    pub fn architecture(&self) -> Option<String> {
        self.driver.architecture()
    }

    /// What spoils a measurement right now, given how many of the GPU's processes are `ours`.
    pub fn disturbances(&self, ours: usize) -> Vec<(FlagKind, String)> {
        let others = self.driver.processes().unwrap_or(0).saturating_sub(ours);
        let shared = match others {
            0 => None,
            1 => Some("another process uses the GPU".to_owned()),
            _ => Some(format!("{others} other processes use the GPU")),
        };
        [(FlagKind::Throttled, self.driver.throttling()), (FlagKind::Shared, shared)]
            .into_iter()
            .filter_map(|(kind, detail)| Some((kind, detail?)))
            .collect()
    }
}
