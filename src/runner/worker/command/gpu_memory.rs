//! The most GPU memory that a command was seen to hold.
//!
//! It is read for whole GPUs, which the run has locked. The drivers' lists of processes have the
//! host's process ids, which mean nothing inside a container.

use std::time::Duration;

use nvml_wrapper::Nvml;

use crate::environment::System;
use crate::gpu::{Backend, Choice};
use crate::units::MIB;

/// A reading takes a call into the driver, so they are no more frequent than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// With fewer readings above the start, or with less memory, the peak says more of when it was read,
/// or of a desktop, than of the command.
const FEWEST_READINGS: usize = 3;
const LEAST_BYTES: u64 = 64 * MIB as u64;

pub struct GpuMemory {
    /// Absent for AMD's GPUs, whose driver has a file.
    nvml: Option<Nvml>,
    addresses: Vec<String>,
    before: u64,
    /// What was in use beyond `before`.
    readings: Vec<u64>,
    last_look: Duration,
}

impl GpuMemory {
    pub fn before(choice: Option<&Choice>, addresses: &[String]) -> Option<Self> {
        let nvml = match choice.filter(|_| !addresses.is_empty())?.backend {
            Backend::Cuda => Some(Nvml::init().ok()?),
            Backend::Hip => None,
        };
        let (before, readings, last_look) = Default::default();
        let memory = Self { nvml, addresses: addresses.to_vec(), before, readings, last_look };
        Some(Self { before: memory.used()?, ..memory })
    }

    fn used(&self) -> Option<u64> {
        let used = |address: &String| match &self.nvml {
            Some(nvml) => {
                Some(nvml.device_by_pci_bus_id(&**address).ok()?.memory_info().ok()?.used)
            }
            None => {
                let file = format!("sys/bus/pci/devices/{address}/mem_info_vram_used");
                System::current().read(&file)?.parse().ok()
            }
        };
        self.addresses.iter().map(used).sum()
    }

    pub fn look(&mut self, elapsed: Duration) {
        if elapsed >= self.last_look + SHORTEST_PAUSE {
            self.last_look = elapsed;
            let added = self.used().map(|used| used.saturating_sub(self.before));
            self.readings.extend(added.filter(|&bytes| bytes >= LEAST_BYTES));
        }
    }

    /// In MiB.
    pub fn peak(&self) -> Option<f64> {
        let peak = self.readings.iter().max().filter(|_| self.readings.len() >= FEWEST_READINGS)?;
        Some((peak / MIB as u64) as f64)
    }
}
