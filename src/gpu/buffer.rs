//! Memory that frees itself, and borrowed parts of it.

use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::{Result, bail};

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
        let (table, mut address) = (gpu.table()?, null_mut());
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
                let (size, kind) =
                    (units::size(bytes as f64), format!("{memory:?}").to_lowercase());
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

    /// The bytes of host memory. It waits for nothing, on purpose: the coherency checks must see
    /// exactly what the wait that they chose has made visible.
    pub fn host(&mut self) -> Option<&mut [u8]> {
        // SAFETY: the allocation is host memory of this length, and `self` is borrowed mutably.
        (self.memory != Memory::Device)
            .then(|| unsafe { std::slice::from_raw_parts_mut(self.address.cast(), self.bytes) })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // Queued work may still use the memory. If it cannot be waited for, leaking is what is safe.
        let (Ok(()), Ok(table)) = (self.gpu.synchronize(), self.gpu.table()) else { return };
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

    /// The address as a kernel's argument.
    pub fn pointer(self) -> u64 {
        assert!(self.memory != Memory::Pageable, "kernels cannot reach pageable memory");
        self.mapped as u64
    }

    pub(super) fn same_length(self, other: Span) -> usize {
        assert_eq!(self.bytes, other.bytes, "the two ends of a copy differ in length");
        self.bytes
    }
}
