//! Compiled code on a GPU, and launches of its kernels.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use anyhow::Result;

use super::Gpu;
use super::table::Handle;

const MOST_ARGUMENTS: usize = 6;

/// Never unloaded, so that a [`Kernel`] needs no lifetime. A process loads a handful.
pub struct Module {
    gpu: Gpu,
    handle: Handle,
}

impl Module {
    /// `code` is what [`super::Compiler`] made. HIP may read it long after this call.
    pub fn load(gpu: Gpu, code: &'static [u8]) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the code is a whole image, and stays where it is.
        unsafe { call!(gpu, gpu.table()?.module_load, &raw mut handle, code.as_ptr().cast()) }?;
        Ok(Self { gpu, handle })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (symbol, name) = (self.gpu.table()?.module_function, CString::new(name)?);
        let mut function = null_mut();
        // SAFETY: the module is live, and the name is a C string.
        unsafe { call!(self.gpu, symbol, &raw mut function, self.handle, name.as_ptr()) }?;
        Ok(Kernel(function))
    }
}

#[derive(Clone, Copy)]
pub struct Kernel(Handle);

impl Kernel {
    /// Every argument of every kernel is 64 bits wide, so that no layout can be mistaken.
    pub fn over(self, blocks: [usize; 2], threads: usize, values: &[u64]) -> Launch {
        let narrow = |count: usize| u32::try_from(count).expect("a grid fits in 32 bits");
        let mut arguments = [0; MOST_ARGUMENTS];
        arguments[..values.len()].copy_from_slice(values);
        Launch { function: self.0, blocks: blocks.map(narrow), threads: narrow(threads), arguments }
    }
}

/// A kernel with its grid and arguments. No type can prove that a kernel stays within the memory
/// that it is given: that rests on the embedded sources, and on each round's own process.
#[derive(Clone, Copy)]
pub struct Launch {
    pub(super) function: Handle,
    pub(super) blocks: [u32; 2],
    pub(super) threads: u32,
    arguments: [u64; MOST_ARGUMENTS],
}

// SAFETY: both runtimes let any thread launch a function, and the rest is plain numbers.
unsafe impl Sync for Launch {}

impl Launch {
    /// The runtime reads as many of these as the kernel has parameters.
    pub(super) fn argument_pointers(&self) -> [*mut c_void; MOST_ARGUMENTS] {
        self.arguments.each_ref().map(|value| std::ptr::from_ref(value).cast_mut().cast())
    }
}
