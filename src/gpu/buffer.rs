//! Memory that frees itself, and borrowed parts of it.

use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::{Result, bail, ensure};

use super::table::Address;
use super::{CallError, Gpu, Unavailable};
use crate::units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Device,
    Pinned,
    /// From `malloc`. Kernels cannot reach it.
    Pageable,
}

pub struct Buffer {
    gpu: Gpu,
    address: Address,
    /// Where kernels find it.
    mapped: Address,
    bytes: usize,
    capacity: usize,
    memory: Memory,
}

/// A range of a buffer, to copy to or from.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(super) address: Address,
    mapped: Address,
    pub(super) bytes: usize,
    pub(super) memory: Memory,
    buffer: PhantomData<&'a Buffer>,
}

impl Buffer {
    /// Memory that does not fit is [`Unavailable`].
    pub fn new(gpu: Gpu, memory: Memory, bytes: usize) -> Result<Self> {
        let table = gpu.table()?;
        let mut address = null_mut();
        // SAFETY: the pointer is to a live address.
        let allocated = unsafe {
            match memory {
                Memory::Device => call!(gpu, table.allocate, &raw mut address, bytes),
                Memory::Pinned => call!(gpu, table.allocate_pinned, &raw mut address, bytes, 0),
                Memory::Pageable => {
                    address = libc::calloc(bytes, 1);
                    Ok(())
                }
            }
        };
        match allocated {
            Err(error) if CallError::code_of(&error) != Some(CallError::OUT_OF_MEMORY) => {
                return Err(error);
            }
            Ok(()) if !address.is_null() => {}
            _ => {
                let size = units::size(bytes as f64);
                let kind = format!("{memory:?}").to_lowercase();
                bail!(Unavailable(format!("{size} of {kind} memory does not fit")));
            }
        }
        let mut buffer = Self { gpu, address, mapped: address, bytes, capacity: bytes, memory };
        if memory == Memory::Pinned {
            // SAFETY: the address is that of a pinned allocation.
            unsafe { call!(gpu, table.mapped_address, &raw mut buffer.mapped, address, 0) }?;
        }
        Ok(buffer)
    }

    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The bytes that were allocated.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Uses only the first `bytes` from now on. The rest keep their contents.
    pub fn set_bytes(&mut self, bytes: usize) {
        assert!(bytes <= self.capacity, "a buffer cannot grow");
        self.bytes = bytes;
    }

    pub fn memory(&self) -> Memory {
        self.memory
    }

    pub fn all(&self) -> Span<'_> {
        self.span(0, self.bytes)
    }

    pub fn span(&self, offset: usize, bytes: usize) -> Span<'_> {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "a span leaves its buffer");
        Span {
            address: self.address.wrapping_byte_add(offset),
            mapped: self.mapped.wrapping_byte_add(offset),
            bytes,
            memory: self.memory,
            buffer: PhantomData,
        }
    }

    /// The bytes of host memory, once all queued work has ended.
    pub fn host(&mut self) -> Result<&mut [u8]> {
        self.ensure_on_host()?;
        self.gpu.synchronize_all()?;
        // SAFETY: the allocation is host memory of this length. No GPU is using it, and no work on it
        // can be queued while `self` is borrowed mutably.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.address.cast(), self.bytes) })
    }

    /// Reads host memory as integers without waiting for the GPU, which may be writing it. A check of
    /// coherency must see only what the wait that it chose has made visible.
    pub fn peek_ints(&self) -> Result<impl DoubleEndedIterator<Item = i32> + ExactSizeIterator> {
        self.ensure_on_host()?;
        // SAFETY: the index is within an aligned allocation that `self` keeps alive. The read is
        // volatile and makes no reference, so a device may change the memory at any time.
        let read = move |index| unsafe { self.address.cast::<i32>().add(index).read_volatile() };
        Ok((0..self.bytes() / size_of::<i32>()).map(read))
    }

    fn ensure_on_host(&self) -> Result<()> {
        ensure!(self.memory != Memory::Device, "the host cannot read device memory");
        Ok(())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // Queued work may still use the memory. If the wait fails, the memory is leaked.
        let Ok(table) = self.gpu.synchronize_all().and_then(|()| self.gpu.table()) else { return };
        // SAFETY: the memory came from the matching allocator, and nothing uses it any more.
        unsafe {
            match self.memory {
                Memory::Device => drop(call!(self.gpu, table.free, self.address)),
                Memory::Pinned => drop(call!(self.gpu, table.free_pinned, self.address)),
                Memory::Pageable => libc::free(self.address),
            }
        }
    }
}

impl Span<'_> {
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The address at which kernels find it, for a table that a kernel reads. Nothing safe turns a
    /// number back into memory.
    pub fn device_address(self) -> u64 {
        assert!(self.memory != Memory::Pageable, "kernels cannot reach pageable memory");
        self.mapped as u64
    }

    pub(super) fn same_length(self, other: Span) -> usize {
        assert_eq!(self.bytes, other.bytes, "the two ends of a copy differ in length");
        self.bytes
    }
}
