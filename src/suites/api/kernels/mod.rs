//! Safe launches of the kernels whose effect shows that a call did its work.
#![allow(unsafe_code)]

use std::cell::Cell;

use anyhow::{Result, ensure};

use crate::gpu::Argument::{self, Number};
use crate::gpu::{Buffer, Kernel, Launch, Memory, Module};
use crate::harness::kernels::kernel_source;
use crate::harness::{Bench, KernelSource};

kernel_source!(pub SMALL_MODULE = "small_module.hip");
kernel_source!(LARGE_MODULE = "large_module.hip");

#[derive(Clone, Copy)]
pub enum ModuleSize {
    Small,
    Large,
}

impl ModuleSize {
    pub fn source(self) -> KernelSource {
        match self {
            Self::Small => SMALL_MODULE,
            Self::Large => LARGE_MODULE,
        }
    }
}

/// A copy of a module of which no kernel has been used.
pub struct FreshModule(Module);

impl FreshModule {
    /// Also gives the microseconds of the call.
    pub fn load(bench: &Bench, size: ModuleSize) -> Result<(Self, f64)> {
        let (module, micros) = bench.modules.load(bench.gpu()?, size.source())?;
        Ok((Self(module), micros))
    }
}

/// Counts the launches that have run. It is in pinned memory, so the host can read it without a
/// further wait, and so sees whether the wait that it has made was enough.
pub struct Counter {
    /// One for each stream, so that no two kernels race.
    slots: Buffer,
    kernel: Kernel,
    /// The total at the last check.
    verified: Cell<i64>,
}

impl Counter {
    pub fn new(bench: &Bench, slots: usize) -> Result<Self> {
        let gpu = bench.gpu()?;
        let kernel = bench.modules.kernel(gpu, SMALL_MODULE, "count")?;
        let mut slots = Buffer::new(gpu, Memory::Pinned, slots * size_of::<i32>())?;
        slots.host()?.fill(0);
        Ok(Self { slots, kernel, verified: Cell::new(0) })
    }

    /// A kernel that adds `amount` to a slot.
    pub fn adding(&self, slot: usize, amount: usize) -> Launch<'_> {
        self.bind(self.kernel, slot, amount)
    }

    /// A kernel of `module` that adds 1 to the first slot.
    pub fn adding_from(&self, module: &FreshModule) -> Result<Launch<'_>> {
        Ok(self.bind(module.0.kernel("count", 0)?, 0, 1))
    }

    fn bind(&self, count: Kernel, slot: usize, amount: usize) -> Launch<'_> {
        let slot = self.slots.span(slot * size_of::<i32>(), size_of::<i32>());
        // SAFETY: `count` of either module writes the one integer that it is given.
        unsafe { count.bind([1, 1], 1, &[Argument::Memory(slot), Number(amount as u64)]) }
    }

    /// Fails unless kernels have added exactly `expected` since the last check. It does not wait.
    pub fn verify(&self, expected: usize) -> Result<()> {
        let total: i64 = self.slots.peek_ints()?.map(i64::from).sum();
        let found = total - self.verified.replace(total);
        ensure!(found == expected as i64, "the kernels have counted {found} instead of {expected}");
        Ok(())
    }
}

/// A kernel that adds 1 to each 64-bit word of a buffer.
pub fn add_one<'a>(bench: &Bench, words: &'a Buffer, is_atomic: bool) -> Result<Launch<'a>> {
    const THREADS: usize = 256;
    let name = if is_atomic { "add_one_atomically" } else { "add_one" };
    let kernel = bench.modules.kernel(words.gpu(), SMALL_MODULE, name)?;
    let length = words.bytes() / size_of::<u64>();
    let arguments = [Argument::Memory(words.all()), Number(length as u64)];
    // SAFETY: it touches `length` words.
    Ok(unsafe { kernel.bind([length.div_ceil(THREADS), 1], THREADS, &arguments) })
}
