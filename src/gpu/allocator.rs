//! The ways to get memory and to give it back, each with the time of the runtime's own call.

use std::ffi::c_uint;
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::{Result, bail};

use super::mapping::Mapping;
use super::table::{Address, timed};
use super::{CallError, Gpu, Unavailable};
use crate::units;

/// Who can reach a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Device,
    Pinned,
    /// Kernels cannot reach it.
    Pageable,
    /// The runtime may move it to whichever side uses it.
    Managed,
}

/// Where a buffer comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allocator {
    Device,
    /// The GPU's stream-ordered pool, which is told to keep what is freed.
    Pool,
    Pinned,
    /// The process's own memory, pinned afterwards.
    Registered,
    Managed,
    /// `calloc`.
    Heap,
}

impl From<Memory> for Allocator {
    fn from(memory: Memory) -> Self {
        match memory {
            Memory::Device => Self::Device,
            Memory::Pinned => Self::Pinned,
            Memory::Pageable => Self::Heap,
            Memory::Managed => Self::Managed,
        }
    }
}

impl Allocator {
    pub fn memory(self) -> Memory {
        match self {
            Self::Device | Self::Pool => Memory::Device,
            Self::Pinned | Self::Registered => Memory::Pinned,
            Self::Managed => Memory::Managed,
            Self::Heap => Memory::Pageable,
        }
    }
}

/// Memory that has yet to be freed.
pub(super) struct Allocation {
    pub address: Address,
    /// Absent on a mapped file.
    allocator: Option<Allocator>,
    _mapping: Option<Mapping>,
}

impl From<Mapping> for Allocation {
    fn from(mapping: Mapping) -> Self {
        Self { address: mapping.address, allocator: None, _mapping: Some(mapping) }
    }
}

impl Allocation {
    /// Memory that does not fit is [`Unavailable`].
    pub fn new(gpu: Gpu, allocator: Allocator, bytes: usize) -> Result<(Self, Duration)> {
        const ATTACH_GLOBAL: c_uint = 1;
        let table = gpu.table()?;
        let mapping =
            (allocator == Allocator::Registered).then(|| Mapping::anonymous(bytes)).transpose()?;
        if allocator == Allocator::Pool {
            prepare_pool(gpu)?;
        }
        let mut address = mapping.as_ref().map_or(null_mut(), |mapping| mapping.address);
        let place = &raw mut address;
        // SAFETY: `place` points to a live address, and what is registered is a mapping of that length.
        let time = timed(|| unsafe {
            match allocator {
                Allocator::Device => call!(gpu, table.allocate, place, bytes),
                Allocator::Pool => call!(gpu, table.queue_allocate, place, bytes, null_mut()),
                Allocator::Pinned => call!(gpu, table.allocate_pinned, place, bytes, 0),
                Allocator::Registered => call!(gpu, table.register, *place, bytes, 0),
                Allocator::Managed => {
                    call!(gpu, table.allocate_managed, place, bytes, ATTACH_GLOBAL)
                }
                Allocator::Heap => {
                    *place = libc::calloc(bytes, 1);
                    Ok(())
                }
            }
        });
        let time = match time {
            Ok(time) if !address.is_null() => time,
            Err(error) if CallError::code_of(&error) != Some(CallError::OUT_OF_MEMORY) => {
                return Err(error);
            }
            _ => {
                let size = units::size(bytes as f64);
                let kind = format!("{:?}", allocator.memory()).to_lowercase();
                bail!(Unavailable(format!("{size} of {kind} memory does not fit")));
            }
        };
        if allocator == Allocator::Pool {
            // Until then, only the null stream may use the memory.
            gpu.synchronize()?;
        }
        Ok((Self { address, allocator: Some(allocator), _mapping: mapping }, time))
    }

    /// # Safety
    /// Nothing may use the memory any more, and `gpu` must be the one that it was allocated on.
    pub unsafe fn free(self, gpu: Gpu) -> Result<Duration> {
        let address = self.address;
        let time = gpu.table().and_then(|table| {
            // SAFETY: each call matches the allocator, and the caller vouches for the rest.
            timed(|| unsafe {
                match self.allocator {
                    Some(Allocator::Device | Allocator::Managed) => call!(gpu, table.free, address),
                    Some(Allocator::Pool) => call!(gpu, table.queue_free, address, null_mut()),
                    Some(Allocator::Pinned) => call!(gpu, table.free_pinned, address),
                    Some(Allocator::Registered) => call!(gpu, table.unregister, address),
                    Some(Allocator::Heap) => {
                        libc::free(address);
                        Ok(())
                    }
                    None => Ok(()),
                }
            })
        });
        if time.is_err() {
            // A range that is still registered must stay mapped.
            std::mem::forget(self);
        }
        time
    }

    /// A pool keeps what is freed, so the runtime goes on knowing its addresses.
    pub fn is_pooled(&self) -> bool {
        self.allocator == Some(Allocator::Pool)
    }
}

/// By default a pool returns its memory at every wait, which applications that use one turn off.
fn prepare_pool(gpu: Gpu) -> Result<()> {
    const RELEASE_THRESHOLD: c_uint = 4;
    let table = gpu.table()?;
    gpu.require(gpu.runtime.vendor.constants().has_pools, "stream-ordered memory pool")?;
    let mut pool = null_mut();
    let mut never = u64::MAX;
    // SAFETY: the pointers are to a live handle, and to the 64-bit number that the attribute takes.
    unsafe {
        call!(gpu, table.default_pool, &raw mut pool, gpu.device)?;
        call!(gpu, table.set_pool_attribute, pool, RELEASE_THRESHOLD, (&raw mut never).cast())
    }
}
