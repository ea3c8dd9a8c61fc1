//! One GPU.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::table::{Shared, Symbol, text_in};
use super::{CallError, Memory, Runtime, Span, Unavailable};

thread_local! {
    /// Both runtimes keep a current device for each thread.
    static SELECTED: Cell<Option<c_int>> = const { Cell::new(None) };
}

/// The GPUs that this process has selected, and which may therefore have work queued.
static USED: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub struct Gpu {
    pub(super) runtime: &'static Runtime,
    pub(super) index: c_int,
    pub(super) device: c_int,
}

/// What the runtime says of a GPU. Whatever it does not say is `None`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Properties {
    pub name: Option<String>,
    pub architecture: Option<String>,
    pub pci_address: Option<String>,
    pub memory_bytes: Option<usize>,
    pub compute_units: Option<u32>,
    pub clock_khz: Option<u32>,
    pub memory_clock_khz: Option<u32>,
    pub memory_bus_bits: Option<u32>,
    pub spin_clock_khz: Option<u32>,
    /// It shares the host's memory, and has no link.
    pub integrated: bool,
}

impl Gpu {
    pub(super) fn new(runtime: &'static Runtime, index: c_int) -> Result<Self> {
        let mut device = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(runtime.vendor, runtime.table.device, &raw mut device, index) }?;
        Ok(Self { runtime, index, device })
    }

    pub fn index(self) -> usize {
        self.index as usize
    }

    pub fn runtime(self) -> &'static Runtime {
        self.runtime
    }

    /// The function table, with this GPU made the calling thread's device.
    pub(super) fn table(self) -> Result<&'static Shared> {
        if SELECTED.get() != Some(self.index) {
            self.runtime.vendor.select(self)?;
            SELECTED.set(Some(self.index));
            let mut used = USED.lock().unwrap_or_else(PoisonError::into_inner);
            if used.iter().all(|gpu| gpu.index != self.index) {
                used.push(self);
            }
        }
        Ok(&self.runtime.table)
    }

    pub(super) fn check(self, function: &'static str, code: c_int) -> Result<()> {
        self.runtime.vendor.check(function, code)
    }

    pub(super) fn attribute(self, attribute: c_uint) -> Result<c_int> {
        let symbol = self.runtime.table.attribute;
        let mut value = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, symbol, &raw mut value, attribute, self.device) }?;
        Ok(value)
    }

    /// Unavailable unless the attribute is set. `what` follows "this GPU has no".
    pub(super) fn require(self, attribute: c_uint, what: &str) -> Result<()> {
        if self.attribute(attribute).is_ok_and(|value| value != 0) {
            return Ok(());
        }
        bail!(Unavailable(format!("this GPU has no {what}")))
    }

    fn text(
        self,
        symbol: Symbol<unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int>,
    ) -> Option<String> {
        let mut buffer = [0u8; 256];
        // SAFETY: the buffer is longer than the length that is passed.
        unsafe { call!(self, symbol, buffer.as_mut_ptr().cast(), 255, self.device) }.ok()?;
        Some(text_in(&buffer)).filter(|text| !text.is_empty())
    }

    /// All but the architecture, which is [`Self::architecture`]'s. It creates no context.
    pub fn properties(self) -> Properties {
        let table = &self.runtime.table;
        let constants = self.runtime.vendor.constants();
        let positive = |attribute| {
            u32::try_from(self.attribute(attribute).ok()?).ok().filter(|&value| value > 0)
        };
        let mut memory = 0;
        // SAFETY: the pointer is to a live integer.
        let has_memory = unsafe { call!(self, table.total_memory, &raw mut memory, self.device) };
        Properties {
            name: self.text(table.device_name),
            architecture: None,
            pci_address: self.text(table.pci_address).map(|address| address.to_lowercase()),
            memory_bytes: has_memory.ok().map(|()| memory),
            compute_units: positive(constants.compute_units),
            clock_khz: positive(constants.clock_khz),
            memory_clock_khz: positive(constants.memory_clock_khz),
            memory_bus_bits: positive(constants.memory_bus_bits),
            spin_clock_khz: positive(constants.spin_clock_khz),
            integrated: positive(constants.integrated).is_some(),
        }
    }

    /// `gfx942` or `sm_90`. The call behind it crashes the process on at least one ROCm build.
    pub fn architecture(self) -> Result<String> {
        self.runtime.vendor.architecture(self)
    }

    /// Waits for all of this GPU's streams.
    pub fn synchronize(self) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { call!(self, self.table()?.synchronize) }
    }

    /// Waits for every GPU in use, since one may copy to or from the memory of another. This one is
    /// last, and so stays selected.
    pub(super) fn synchronize_all(self) -> Result<()> {
        let used = USED.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let others = used.into_iter().filter(|gpu| gpu.index != self.index);
        others.chain([self]).try_for_each(Self::synchronize)
    }

    /// A blocking copy between the host and this GPU. An upload from pageable memory may return
    /// once its last bytes are staged.
    pub fn copy(self, to: Span, from: Span) -> Result<()> {
        let table = self.table()?;
        let bytes = to.same_length(from);
        let symbol = match (to.memory, from.memory) {
            (Memory::Device, Memory::Pinned | Memory::Pageable) => table.upload,
            (Memory::Pinned | Memory::Pageable, Memory::Device) => table.download,
            _ => bail!("a blocking copy must cross the link"),
        };
        // SAFETY: both spans borrow live buffers of that length.
        unsafe { call!(self, symbol, to.address, from.address, bytes) }
    }

    /// Whether copies are known not to depend on how their memory was pinned.
    pub fn registered_is_as_fast(self) -> bool {
        self.runtime.vendor.constants().registered_is_as_fast
    }

    /// Unavailable on a GPU whose managed memory cannot be prefetched.
    pub fn require_prefetch(self) -> Result<()> {
        self.require(self.runtime.vendor.constants().can_prefetch, "migration of managed memory")
    }

    /// Unavailable on a GPU whose atomics may do nothing to memory that is on the host.
    pub fn require_link_atomics(self) -> Result<()> {
        let attribute = self.runtime.vendor.constants().has_link_atomics;
        attribute.map_or(Ok(()), |attribute| self.require(attribute, "PCIe atomics"))
    }

    /// Lets this GPU's copies and kernels reach the memory of `peer`.
    pub fn enable_peer(self, peer: Self) -> Result<()> {
        let table = self.table()?;
        let mut possible = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, table.can_access_peer, &raw mut possible, self.device, peer.device) }?;
        if possible == 0 {
            bail!(Unavailable(format!("GPU {} cannot reach GPU {}", self.index, peer.index)));
        }
        self.runtime.vendor.enable_peer(peer).or_else(|error| match CallError::code_of(&error) {
            Some(CallError::PEER_ACCESS_ALREADY_ENABLED) => Ok(()),
            _ => Err(error),
        })
    }
}
