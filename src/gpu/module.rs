//! Compiled code on a GPU, and launches of its kernels.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::Result;

use super::table::Handle;
use super::tensor_map::{Descriptor, TensorMap};
use super::{Gpu, Span};

/// Never unloaded, so that a [`Kernel`] needs no lifetime. A process loads a handful.
pub struct Module {
    gpu: Gpu,
    handle: Handle,
}

impl Module {
    /// HIP may read the code long after this call, so it must be static.
    ///
    /// # Safety
    /// `code` must be a whole image, as [`super::Compiler`] makes it: the runtime takes no length.
    pub unsafe fn load(gpu: Gpu, code: &'static [u8]) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the code is a whole image, and stays where it is.
        unsafe { call!(gpu, gpu.table()?.module_load, &raw mut handle, code.as_ptr().cast()) }?;
        Ok(Self { gpu, handle })
    }

    /// Each block of the kernel's launches gets `shared_bytes` of dynamic shared memory.
    pub fn kernel(&self, name: &str, shared_bytes: u32) -> Result<Kernel> {
        let symbol = self.gpu.table()?.module_function;
        let name = CString::new(name)?;
        let mut function = null_mut();
        // SAFETY: the module is live, and the name is a C string.
        unsafe { call!(self.gpu, symbol, &raw mut function, self.handle, name.as_ptr()) }?;
        if shared_bytes > 0 {
            // SAFETY: the function is live.
            unsafe { self.gpu.runtime.vendor.allow_shared_memory(function, shared_bytes) }?;
        }
        Ok(Kernel { function, shared_bytes })
    }
}

#[derive(Clone, Copy)]
pub struct Kernel {
    function: Handle,
    shared_bytes: u32,
}

/// A kernel's argument. Numbers and pointers are 64 bits wide, so that no layout can be mistaken.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Number(u64),
    /// A pointer to the start of the span.
    Memory(Span<'a>),
    /// Passed by value, to a `__grid_constant__` parameter.
    TensorMap(TensorMap<'a>),
}

impl Argument<'_> {
    /// The argument's bytes, padded to the size and alignment of the largest kind.
    fn encode(self) -> Descriptor {
        match self {
            Self::Number(number) => Descriptor::beginning_with(number),
            Self::Memory(span) => Descriptor::beginning_with(span.device_address()),
            Self::TensorMap(map) => map.descriptor,
        }
    }
}

impl Kernel {
    /// Prepares a launch over a grid of `blocks`, each of `threads`.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters. With them and on this grid, the kernel must
    /// touch only memory that stays allocated for `'a`, and that is borrowed for as long.
    pub unsafe fn bind<'a>(
        self,
        blocks: [usize; 2],
        threads: usize,
        arguments: &[Argument<'a>],
    ) -> Launch<'a> {
        let narrow = |count: usize| u32::try_from(count).expect("a grid fits in 32 bits");
        let values: Vec<Descriptor> = arguments.iter().map(|argument| argument.encode()).collect();
        let pointers = values.iter().map(|value| std::ptr::from_ref(value).cast_mut().cast());
        Launch {
            function: self.function,
            blocks: blocks.map(narrow),
            threads: narrow(threads),
            shared_bytes: self.shared_bytes,
            // The last entry gives a kernel without parameters a real array too.
            pointers: pointers.chain([null_mut()]).collect(),
            _values: values,
            memory: PhantomData,
        }
    }
}

/// A kernel with its grid and arguments. It borrows the memory that the kernel touches.
pub struct Launch<'a> {
    pub(super) function: Handle,
    pub(super) blocks: [u32; 2],
    pub(super) threads: u32,
    pub(super) shared_bytes: u32,
    /// To each of the values.
    pointers: Vec<*mut c_void>,
    _values: Vec<Descriptor>,
    memory: PhantomData<Span<'a>>,
}

// SAFETY: both runtimes let any thread launch a function, and only read the arguments.
unsafe impl Sync for Launch<'_> {}

impl Launch<'_> {
    /// The array that the runtime takes. It only reads it, although the headers omit `const`.
    pub(super) fn arguments(&self) -> *mut *mut c_void {
        self.pointers.as_ptr().cast_mut()
    }
}
