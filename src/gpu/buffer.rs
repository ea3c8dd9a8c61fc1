//! Memory that frees itself, and borrowed parts of it.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::allocator::Allocation;
use super::table::Address;
use super::{Allocator, Gpu, Memory, UnnamedFile};

pub struct Buffer {
    gpu: Gpu,
    address: Address,
    /// Where kernels find it.
    mapped: Address,
    bytes: usize,
    capacity: usize,
    memory: Memory,
    /// Absent once it has been freed.
    allocation: Option<Allocation>,
}

/// A range of a buffer, to copy to or from.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(super) address: Address,
    pub(super) mapped: Address,
    pub(super) bytes: usize,
    pub(super) memory: Memory,
    buffer: PhantomData<&'a Buffer>,
}

impl Buffer {
    /// Memory that does not fit is [`super::Unavailable`].
    pub fn new(gpu: Gpu, memory: Memory, bytes: usize) -> Result<Self> {
        Ok(Self::allocate(gpu, memory.into(), bytes)?.0)
    }

    /// Also gives the time of the allocator's call.
    pub fn allocate(gpu: Gpu, allocator: Allocator, bytes: usize) -> Result<(Self, Duration)> {
        let (allocation, time) = Allocation::new(gpu, allocator, bytes)?;
        let mut buffer = Self::owning(gpu, allocation, allocator.memory(), bytes);
        if buffer.memory == Memory::Pinned {
            let symbol = gpu.table()?.mapped_address;
            // SAFETY: the address is that of a pinned allocation.
            unsafe { call!(gpu, symbol, &raw mut buffer.mapped, buffer.address, 0) }?;
        }
        Ok((buffer, time))
    }

    /// Pageable memory of which no page has been touched.
    pub fn map(gpu: Gpu, file: &UnnamedFile) -> Result<Self> {
        let mapping = file.map()?;
        let bytes = mapping.bytes;
        Ok(Self::owning(gpu, mapping.into(), Memory::Pageable, bytes))
    }

    fn owning(gpu: Gpu, allocation: Allocation, memory: Memory, bytes: usize) -> Self {
        let address = allocation.address;
        Self {
            gpu,
            address,
            mapped: address,
            bytes,
            capacity: bytes,
            memory,
            allocation: Some(allocation),
        }
    }

    /// Like dropping it, but gives the time of the call, and fails if the memory is still there.
    pub fn free(mut self) -> Result<Duration> {
        let is_pooled = self.allocation.as_ref().is_some_and(Allocation::is_pooled);
        let before = self.range();
        let time = self.release()?;
        ensure!(
            is_pooled || before.is_none() || self.range() != before,
            "the runtime still holds the memory after freeing it"
        );
        Ok(time)
    }

    /// The start and length of the allocation that the runtime knows at this address.
    fn range(&self) -> Option<(Address, usize)> {
        let symbol = self.gpu.table().ok()?.address_range;
        let mut start = null_mut();
        let mut bytes = 0;
        // SAFETY: the pointers are to live values, and the address is only looked up.
        unsafe { call!(self.gpu, symbol, &raw mut start, &raw mut bytes, self.mapped) }.ok()?;
        Some((start, bytes))
    }

    fn release(&mut self) -> Result<Duration> {
        let allocation = self.allocation.take().context("the buffer has been freed")?;
        if let Err(error) = self.gpu.synchronize_all() {
            // Queued work may still use the memory, so it is leaked.
            std::mem::forget(allocation);
            return Err(error);
        }
        // SAFETY: all queued work has ended, and both callers end the buffer's life.
        unsafe { allocation.free(self.gpu) }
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
        ensure!(self.memory != Memory::Device, "the host cannot read device memory");
        self.gpu.synchronize_all()?;
        // SAFETY: the allocation is host memory of this length. No GPU is using it, and no work on it
        // can be queued while `self` is borrowed mutably.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.address.cast(), self.bytes) })
    }

    /// Reads pinned memory as integers without waiting for the GPU, which may be writing it. A check of
    /// coherency must see only what the wait that it chose has made visible.
    pub fn peek_ints(&self) -> Result<impl DoubleEndedIterator<Item = i32> + ExactSizeIterator> {
        ensure!(self.memory == Memory::Pinned, "only pinned memory can be read without a wait");
        // SAFETY: the index is within an aligned allocation that `self` keeps alive. The read is
        // volatile and makes no reference, so a device may change the memory at any time.
        let read = move |index| unsafe { self.address.cast::<i32>().add(index).read_volatile() };
        Ok((0..self.bytes() / size_of::<i32>()).map(read))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.allocation.is_some() {
            let _ = self.release();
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
