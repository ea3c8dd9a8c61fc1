//! What is particular to CUDA's driver API, versions 12 and 13.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::library::Library;
use super::runtime::{Constants, Placement, Vendor};
use super::table::{Address, Handle, Shared};
use super::tensor_map::{Descriptor, Tiling};
use super::{Batch, Compiler, Gpu, Launch, Memory, Runtime, Span, Unavailable, install};

const CONSTANTS: Constants = Constants {
    clock_khz: 13,
    memory_clock_khz: 36,
    memory_bus_bits: 37,
    compute_units: 16,
    integrated: 18,
    has_pools: 115,
    can_prefetch: 89,
    has_link_atomics: None,
    spin_clock_khz: 13,
    // CU_EVENT_DISABLE_TIMING. CUDA has no choice of fence.
    device_scope_event: 0x2,
    registered_is_as_fast: true,
};
pub(super) const NEWEST_MAJOR: c_int = 13;
const CAPABILITY: [c_uint; 2] = [75, 76];
const HOST_MEMORY: c_uint = 1;
const DEVICE_MEMORY: c_uint = 2;
const IN_STREAM_ORDER: c_uint = 1;
const MAX_DYNAMIC_SHARED_BYTES: c_uint = 8;

/// `CUDA_KERNEL_NODE_PARAMS_v1`, which the unsuffixed `cuGraphAddKernelNode` takes.
#[repr(C)]
pub struct KernelNode {
    function: Handle,
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    arguments: *mut *mut c_void,
    extra: *mut *mut c_void,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct CopyNode {
    from: CopyEnd,
    to: CopyEnd,
    extent: [usize; 3],
}

#[repr(C)]
#[derive(Default)]
struct CopyEnd {
    origin_and_level: [usize; 4],
    memory_type: c_uint,
    host: usize,
    device: usize,
    array_and_reserved: [usize; 2],
    pitch: usize,
    height: usize,
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct FillNode {
    to: Address,
    pitch: usize,
    value: c_uint,
    element_bytes: c_uint,
    width: usize,
    height: usize,
}

/// `CUmemcpyAttributes`.
#[repr(C)]
pub struct CopyAttributes {
    source_order: c_uint,
    location_hints: [c_uint; 4],
    flags: c_uint,
}

function_table! {
    struct Own {
        error_name(c_int, *mut *const c_char) = cuGetErrorName;
        retain_context(*mut Handle, c_int) = cuDevicePrimaryCtxRetain;
        select(Handle) = cuCtxSetCurrent;
        enable_peer(Handle, c_uint) = cuCtxEnablePeerAccess;
        set_function_attribute(Handle, c_uint, c_int) = cuFuncSetAttribute;
        encode_tensor_map(*mut Descriptor, c_uint, c_uint, Address, *const u64, *const u64,
            *const u32, *const u32, c_uint, c_uint, c_uint, c_uint) = cuTensorMapEncodeTiled;
        add_kernel(*mut Handle, Handle, *const Handle, usize, *const KernelNode)
            = cuGraphAddKernelNode;
        add_copy(*mut Handle, Handle, *const Handle, usize, *const CopyNode, Handle)
            = cuGraphAddMemcpyNode;
        add_fill(*mut Handle, Handle, *const Handle, usize, *const FillNode, Handle)
            = cuGraphAddMemsetNode;
        queue_batch_12(*const Address, *const Address, *const usize, usize, *const CopyAttributes,
            *const usize, usize, *mut usize, Handle) = cuMemcpyBatchAsync;
        queue_batch(*const Address, *const Address, *const usize, usize, *const CopyAttributes,
            *const usize, usize, Handle) = cuMemcpyBatchAsync_v2;
    }
}

struct Cuda {
    own: Own,
    /// The address of each device's primary context, retained once and for good.
    contexts: Mutex<BTreeMap<c_int, usize>>,
}

pub(super) fn load() -> Result<Runtime> {
    let library = Library::open(Path::new("libcuda.so.1"))
        .context("NVIDIA's driver library cannot be loaded: install the driver")?;
    let lookup = |name: &str| library.address(name);
    let cuda = Cuda { own: Own::load(&lookup, 0), contexts: Mutex::default() };
    Ok(Runtime::new(Shared::load(&lookup, 1), Box::new(cuda)))
}

/// The first NVRTC whose code a driver of this major version runs.
pub(super) fn nvrtc(driver_major: c_int) -> Result<Compiler> {
    let by_name = (12..=driver_major).rev().map(|major| format!("libnvrtc.so.{major}").into());
    let usable = |path: PathBuf| {
        // NVRTC opens this one by its bare name, which the loader knows only once it is loaded.
        let builtins = path.parent().and_then(|at| install::library_in(at, "libnvrtc-builtins"));
        let _ = builtins.as_deref().map(Library::open);
        Compiler::nvrtc(Library::open(&path).ok()?, driver_major)
    };
    install::nvrtc_libraries().into_iter().chain(by_name).find_map(usable).ok_or_else(|| {
        let cure = "install CUDA's toolkit (no newer than the driver), or set CUDA_HOME";
        Unavailable(format!("kernels need NVRTC, which is not found: {cure}")).into()
    })
}

impl Cuda {
    fn context(&self, gpu: Gpu) -> Result<Handle> {
        let mut contexts = self.contexts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&context) = contexts.get(&gpu.index) {
            return Ok(context as Handle);
        }
        let mut context = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(self, self.own.retain_context, &raw mut context, gpu.device) }?;
        contexts.insert(gpu.index, context as usize);
        Ok(context)
    }
}

impl Vendor for Cuda {
    fn constants(&self) -> &'static Constants {
        &CONSTANTS
    }

    fn missing(&self) -> Vec<&'static str> {
        let mut missing = self.own.missing();
        missing.retain(|&name| name != self.own.queue_batch.name);
        missing
    }

    fn error_name(&self, code: c_int) -> *const c_char {
        let mut name = null();
        if let Some(error_name) = self.own.error_name.function {
            // SAFETY: it takes any code, and leaves the name null for one that it does not know.
            unsafe { error_name(code, &raw mut name) };
        }
        name
    }

    fn versions(&self, reported: c_int) -> (String, Option<String>) {
        (format!("{}.{}", reported / 1000, reported % 1000 / 10), None)
    }

    fn compiler(&self, reported_version: c_int) -> Result<Compiler> {
        nvrtc(reported_version / 1000)
    }

    fn architecture(&self, gpu: Gpu) -> Result<String> {
        let [major, minor] = CAPABILITY.map(|attribute| gpu.attribute(attribute));
        Ok(format!("sm_{}{}", major?, minor?))
    }

    fn select(&self, gpu: Gpu) -> Result<()> {
        let context = self.context(gpu)?;
        // SAFETY: the context is never released.
        unsafe { call!(self, self.own.select, context) }
    }

    fn enable_peer(&self, peer: Gpu) -> Result<()> {
        let context = self.context(peer)?;
        // SAFETY: the context is never released.
        unsafe { call!(self, self.own.enable_peer, context, 0) }
    }

    fn encode_tensor_map(&self, tiling: &Tiling) -> Result<Descriptor> {
        const RANK: c_uint = 2;
        const NO_INTERLEAVE: c_uint = 0;
        const SWIZZLE_128_BYTES: c_uint = 3;
        const L2_PROMOTION_128_BYTES: c_uint = 2;
        const FILL_WITH_ZEROS: c_uint = 0;
        let mut descriptor = Descriptor::default();
        // SAFETY: each array has the length that the rank asks for. The matrix is not read.
        unsafe {
            call!(
                self,
                self.own.encode_tensor_map,
                &raw mut descriptor,
                tiling.element as c_uint,
                RANK,
                tiling.address,
                tiling.size.as_ptr(),
                &tiling.row_bytes,
                tiling.tile.as_ptr(),
                [1, 1].as_ptr(),
                NO_INTERLEAVE,
                SWIZZLE_128_BYTES,
                L2_PROMOTION_128_BYTES,
                FILL_WITH_ZEROS
            )
        }?;
        Ok(descriptor)
    }

    unsafe fn allow_shared_memory(&self, function: Handle, bytes: u32) -> Result<()> {
        let symbol = self.own.set_function_attribute;
        // SAFETY: the caller vouches for the function.
        unsafe { call!(self, symbol, function, MAX_DYNAMIC_SHARED_BYTES, bytes.try_into()?) }
    }

    unsafe fn add_kernel(&self, at: Placement, launch: &Launch) -> Result<Handle> {
        let mut node = null_mut();
        let parameters = KernelNode {
            function: launch.function,
            grid: [launch.blocks[0], launch.blocks[1], 1],
            block: [launch.threads, 1, 1],
            shared_bytes: launch.shared_bytes,
            arguments: launch.arguments(),
            extra: null_mut(),
        };
        let (after, count) = at.dependencies();
        // SAFETY: the driver copies the parameters and the arguments before it returns.
        unsafe {
            call!(self, self.own.add_kernel, &raw mut node, at.graph, after, count, &parameters)
        }?;
        Ok(node)
    }

    unsafe fn add_copy(&self, gpu: Gpu, at: Placement, to: Span, from: Span) -> Result<Handle> {
        let end = |span: Span| {
            let row = CopyEnd { pitch: span.bytes, height: 1, ..CopyEnd::default() };
            match span.memory {
                Memory::Device => {
                    CopyEnd { memory_type: DEVICE_MEMORY, device: span.address as usize, ..row }
                }
                _ => CopyEnd { memory_type: HOST_MEMORY, host: span.address as usize, ..row },
            }
        };
        let copy = CopyNode { from: end(from), to: end(to), extent: [to.bytes, 1, 1] };
        let mut node = null_mut();
        let (after, count) = at.dependencies();
        let context = self.context(gpu)?;
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe {
            call!(self, self.own.add_copy, &raw mut node, at.graph, after, count, &copy, context)
        }?;
        Ok(node)
    }

    unsafe fn add_fill(&self, gpu: Gpu, at: Placement, span: Span, byte: u8) -> Result<Handle> {
        let fill = FillNode {
            to: span.address,
            pitch: 0,
            value: byte.into(),
            element_bytes: 1,
            width: span.bytes,
            height: 1,
        };
        let mut node = null_mut();
        let (after, count) = at.dependencies();
        let context = self.context(gpu)?;
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe {
            call!(self, self.own.add_fill, &raw mut node, at.graph, after, count, &fill, context)
        }?;
        Ok(node)
    }

    /// CUDA insists on attributes. 12.8 and 12.9 report the index of a failure, and 13 does not.
    unsafe fn queue_batch(&self, batch: &Batch, stream: Handle) -> Result<()> {
        let (to, from, sizes, count) = batch.arrays();
        let order =
            CopyAttributes { source_order: IN_STREAM_ORDER, location_hints: [0; 4], flags: 0 };
        let new = self.own.queue_batch;
        let old = self.own.queue_batch_12;
        let mut failed = 0;
        // SAFETY: the three arrays have `count` entries each, and one attribute covers them from 0.
        unsafe {
            if new.function.is_some() {
                call!(self, new, to, from, sizes, count, &order, &0, 1, stream)
            } else {
                call!(self, old, to, from, sizes, count, &order, &0, 1, &raw mut failed, stream)
            }
        }
    }
}

// The sizes in cuda.h.
const _: () = assert!(
    size_of::<KernelNode>() == 56
        && size_of::<CopyNode>() == 200
        && size_of::<FillNode>() == 40
        && size_of::<CopyAttributes>() == 24
);
