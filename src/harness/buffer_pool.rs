//! Buffers kept from one case to the next, because pinning 2 GiB takes longer than copying it.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use anyhow::{Result, bail};

use crate::environment::{System, machine};
use crate::gpu::{Allocator, Buffer, Gpu, Memory, Unavailable};
use crate::units;

/// Up to this size a case gets a buffer of exactly its size, as an application would have. Above it,
/// the case may get the start of a larger buffer, which makes no difference since no cache holds either.
const SMALL: usize = 64 * units::MIB;

/// From this size, pinned memory is the process's own memory, registered. Many threads can prepare
/// that, whereas the runtime's allocator uses one and takes about eight times as long.
const REGISTERED_FROM: usize = 64 * units::MIB;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Holds the pattern, and is never written again.
    Source,
    Scratch,
    /// Kept whatever the size that cases ask for.
    Staging,
}

#[derive(Default)]
pub struct BufferPool(RefCell<Vec<(Role, Buffer)>>);

/// A buffer that goes back to the pool when it is dropped.
pub struct Lease<'a> {
    pool: &'a BufferPool,
    entry: Option<(Role, Buffer)>,
}

impl BufferPool {
    /// A buffer from the pool, or else a new one, on which `prepare` is called.
    pub fn lease(
        &self,
        role: Role,
        (gpu, memory, bytes): (Gpu, Memory, usize),
        prepare: impl FnOnce(&mut Buffer) -> Result<()>,
    ) -> Result<Lease<'_>> {
        let mut kept = self.0.borrow_mut();
        let is_alike = |(kept_as, buffer): &(Role, Buffer)| {
            (*kept_as, buffer.gpu().index(), buffer.memory()) == (role, gpu.index(), memory)
        };
        let serves = |capacity: usize| capacity == bytes || bytes > SMALL && capacity > bytes;
        if let Some(index) = kept.iter().position(|it| is_alike(it) && serves(it.1.capacity())) {
            let (role, mut buffer) = kept.swap_remove(index);
            buffer.set_bytes(bytes);
            return Ok(Lease { pool: self, entry: Some((role, buffer)) });
        }
        if role != Role::Staging {
            kept.retain(|it| match it.1.capacity() {
                _ if it.0 == Role::Staging => true,
                capacity @ ..=SMALL => capacity == bytes,
                _ => bytes <= SMALL || !is_alike(it),
            });
        }
        let mut buffer = allocate(gpu, memory, bytes).or_else(|_| {
            kept.clear();
            allocate(gpu, memory, bytes)
        })?;
        drop(kept);
        prepare(&mut buffer)?;
        Ok(Lease { pool: self, entry: Some((role, buffer)) })
    }
}

fn allocate(gpu: Gpu, memory: Memory, bytes: usize) -> Result<Buffer> {
    if memory != Memory::Device {
        ensure_host_memory(bytes)?;
    }
    let may_register =
        memory == Memory::Pinned && bytes >= REGISTERED_FROM && gpu.registered_is_as_fast();
    if may_register && let Ok((buffer, _)) = Buffer::allocate(gpu, Allocator::Registered, bytes) {
        return Ok(buffer);
    }
    Buffer::new(gpu, memory, bytes)
}

/// Linux grants memory that it does not have, and kills the process that touches it.
pub fn ensure_host_memory(bytes: usize) -> Result<()> {
    let available = machine::available_memory(&System::current());
    if available.is_some_and(|available| bytes as f64 > 0.9 * available) {
        bail!(Unavailable(format!("{} of host memory does not fit", units::size(bytes as f64))));
    }
    Ok(())
}

impl Deref for Lease<'_> {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.entry.as_ref().expect("only `drop` takes the entry").1
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Buffer {
        &mut self.entry.as_mut().expect("only `drop` takes the entry").1
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.0.borrow_mut().extend(self.entry.take());
    }
}
