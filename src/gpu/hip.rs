//! What is particular to HIP, from ROCm 5.7 on.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use anyhow::{Result, ensure};

use super::library::Library;
use super::runtime::{Constants, Placement, Vendor};
use super::table::{Address, Handle, Lookup, Shared, Symbol, text_in};
use super::{Batch, Choice, Compiler, Gpu, Launch, Memory, Runtime, Span, install};

pub(super) const CONSTANTS: Constants = Constants {
    clock_khz: 5,
    memory_clock_khz: 60,
    memory_bus_bits: 59,
    compute_units: 63,
    integrated: 16,
    has_pools: 88,
    can_prefetch: 9,
    has_link_atomics: Some(15),
    spin_clock_khz: 10017,
    // hipEventDisableTiming and hipEventReleaseToDevice. hipEventDisableSystemFence would not do: it
    // is meant for timing, and can drop the cache flush that makes earlier writes visible.
    device_scope_event: 0x2 | 0x4000_0000,
    // ROCm maps registered memory by another path, which has not been measured.
    registered_is_as_fast: false,
};
const HOST_TO_DEVICE: c_uint = 1;
const DEVICE_TO_HOST: c_uint = 2;
pub(super) const DEVICE_TO_DEVICE: c_uint = 3;

/// Where `gcnArchName` lies in the two layouts of `hipDeviceProp_t`. The unsuffixed function keeps
/// the old one in every release.
pub(super) const OLD_ARCH_OFFSET: usize = 396;
const R0600_ARCH_OFFSET: usize = 1160;

#[repr(C)]
pub struct KernelNode {
    pub block: [c_uint; 3],
    pub extra: *mut *mut c_void,
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub arguments: *mut *mut c_void,
    pub shared_bytes: c_uint,
}

/// `hipMemcpy3DParms`.
#[repr(C)]
pub struct CopyNode {
    from: CopyEnd,
    to: CopyEnd,
    pub extent: [usize; 3],
    pub kind: c_uint,
}

/// An array, a position and a `hipPitchedPtr`.
#[repr(C)]
struct CopyEnd {
    array: Handle,
    position: [usize; 3],
    address: Address,
    pitch: usize,
    size: [usize; 2],
}

/// `hipMemsetParams`.
#[repr(C)]
pub struct FillNode {
    to: Address,
    pub element_bytes: c_uint,
    pub height: usize,
    pub pitch: usize,
    pub value: c_uint,
    pub width: usize,
}

function_table! {
    struct Own {
        select(c_int) = hipSetDevice;
        enable_peer(c_int, c_uint) = hipDeviceEnablePeerAccess;
        old_properties(*mut c_void, c_int) = hipGetDeviceProperties;
        properties(*mut c_void, c_int) = hipGetDevicePropertiesR0600;
        add_kernel(*mut Handle, Handle, *const Handle, usize, *const KernelNode)
            = hipGraphAddKernelNode;
        add_copy(*mut Handle, Handle, *const Handle, usize, Address, Address, usize, c_uint)
            = hipGraphAddMemcpyNode1D;
        add_copy_3d(*mut Handle, Handle, *const Handle, usize, *const CopyNode)
            = hipGraphAddMemcpyNode;
        add_fill(*mut Handle, Handle, *const Handle, usize, *const FillNode)
            = hipGraphAddMemsetNode;
        queue_batch(*const Address, *const Address, *const usize, usize, *mut c_void, *mut usize,
            usize, *mut usize, Handle) = hipMemcpyBatchAsync;
    }
}

struct Hip {
    own: Own,
    error_name: Symbol<unsafe extern "C" fn(c_int) -> *const c_char>,
    library: Library,
    /// HIP's library in the install, even where an overlay is what was loaded.
    installed: Option<PathBuf>,
    overlay: Option<PathBuf>,
}

#[cfg(feature = "linked-hip")]
pub(super) fn load(choice: &Choice) -> Result<Runtime> {
    ensure!(
        choice.rocm.is_none() && choice.overlay.is_none(),
        "this hipsight is linked against one ROCm: --rocm and --hip-lib need the default build"
    );
    let library = Library::this_program();
    let lookup = |name: &str| super::linked::address(name).or_else(|| library.address(name));
    Ok(runtime(&lookup, library, super::linked::library_path(), None))
}

#[cfg(not(feature = "linked-hip"))]
pub(super) fn load(choice: &Choice) -> Result<Runtime> {
    use anyhow::Context;

    /// What HIP depends on, in an order in which each finds its own dependencies loaded.
    const BENEATH: [&str; 5] = [
        "librocm_kpack",
        "librocprofiler-register",
        "libhsakmt",
        "libhsa-runtime64",
        "libamd_comgr",
    ];

    let installed = match &choice.rocm {
        Some(prefix) => Some(install::hip_under(prefix)?),
        None => install::hip_libraries().into_iter().next(),
    };
    let open = |path: &Path| {
        Library::open(path).with_context(|| format!("cannot load {}", path.display()))
    };
    let overlay = choice.overlay.as_deref();

    // Loading these by path keeps LD_LIBRARY_PATH from mixing another install into this one. One
    // that does not load is left to the loader, which complains if HIP really needs it.
    for stem in BENEATH {
        if let Some(path) = overlay.filter(|path| is_named(path, stem)) {
            open(path)?;
        } else if let Some(path) = beside(installed.as_deref(), stem) {
            let _ = Library::open(&path);
        }
    }

    let is_other = |path: &Path| BENEATH.iter().chain(&[HIPRTC]).any(|stem| is_named(path, stem));
    let library = match overlay.filter(|path| !is_other(path)).or(installed.as_deref()) {
        Some(path) => {
            let library = open(path)?;
            ensure!(library.address("hipInit").is_some(), "{} is not HIP", path.display());
            library
        }
        None => ([".7", ".6", ".5", ""].iter())
            .find_map(|end| Library::open(format!("{}.so{end}", install::HIP).as_ref()).ok())
            .context(
                "no libamdhip64.so is on LD_LIBRARY_PATH, under ROCM_PATH or /opt/rocm, or in the \
                 system's folders: install ROCm's HIP runtime, or name an install with --rocm DIR",
            )?,
    };
    Ok(runtime(&|name| library.address(name), library, installed, choice.overlay.clone()))
}

const HIPRTC: &str = "libhiprtc";

fn is_named(path: &Path, stem: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(stem))
}

fn beside(library: Option<&Path>, stem: &str) -> Option<PathBuf> {
    install::library_in(library?.parent()?, stem)
}

fn runtime(
    lookup: Lookup,
    library: Library,
    installed: Option<PathBuf>,
    overlay: Option<PathBuf>,
) -> Runtime {
    // SAFETY: the field's type follows HIP's header.
    let error_name = unsafe { Symbol::find(lookup, "hipGetErrorName") };
    let hip = Hip { own: Own::load(lookup, 0), error_name, library, installed, overlay };
    Runtime::new(Shared::load(lookup, 0), Box::new(hip))
}

fn copy_kind(to: Span, from: Span) -> c_uint {
    match (to.memory, from.memory) {
        (Memory::Device, Memory::Device) => DEVICE_TO_DEVICE,
        (Memory::Device, _) => HOST_TO_DEVICE,
        _ => DEVICE_TO_HOST,
    }
}

impl Vendor for Hip {
    fn constants(&self) -> &'static Constants {
        &CONSTANTS
    }

    fn missing(&self) -> Vec<&'static str> {
        let mut missing = self.own.missing();
        let layouts = [self.own.properties.name, self.own.old_properties.name];
        if !layouts.iter().all(|layout| missing.contains(layout)) {
            missing.retain(|name| !layouts.contains(name));
        }
        missing
    }

    fn error_name(&self, code: c_int) -> *const c_char {
        // SAFETY: it takes any code.
        self.error_name.function.map_or(std::ptr::null(), |name| unsafe { name(code) })
    }

    fn versions(&self, reported: c_int) -> (String, Option<String>) {
        let major = reported / 10_000_000;
        let minor = reported / 100_000 % 100;
        let hip = format!("{major}.{minor}.{}", reported % 100_000);
        let release = self.installed.as_deref().and_then(install::rocm_release);
        (release.unwrap_or_else(|| hip.clone()), Some(hip))
    }

    /// Up to ROCm 6, HIP's own library holds hiprtc too; from 7 only `libhiprtc` does.
    fn compiler(&self, reported_version: c_int) -> Result<Compiler> {
        let overlay = self.overlay.clone().filter(|path| is_named(path, HIPRTC));
        if overlay.is_none() && self.library.address("hiprtcCreateProgram").is_some() {
            return Ok(Compiler::hiprtc(self.library));
        }
        let major = reported_version / 10_000_000;
        let path = (overlay.or_else(|| beside(self.installed.as_deref(), HIPRTC)))
            .unwrap_or_else(|| format!("{HIPRTC}.so.{major}").into());
        let library = Library::open(&path).map_err(|error| {
            super::Unavailable(format!("kernels need hiprtc, which cannot be loaded: {error}"))
        })?;
        Ok(Compiler::hiprtc(library))
    }

    fn architecture(&self, gpu: Gpu) -> Result<String> {
        let (symbol, offset) = match self.own.properties.function {
            Some(_) => (self.own.properties, R0600_ARCH_OFFSET),
            None => (self.own.old_properties, OLD_ARCH_OFFSET),
        };
        let mut properties = [0u64; 1024];
        // SAFETY: the buffer is aligned, and larger than either layout (792 and 1,472 bytes).
        unsafe { call!(self, symbol, properties.as_mut_ptr().cast(), gpu.index) }?;
        let target = text_in(&bytemuck::cast_slice(&properties)[offset..]);
        ensure!(target.starts_with("gfx"), "{} names no architecture", symbol.name);
        // Code for a bare `gfx942` runs with any setting of `:sramecc+:xnack-`.
        Ok(target.split(':').next().unwrap_or_default().to_owned())
    }

    fn select(&self, gpu: Gpu) -> Result<()> {
        // SAFETY: it takes a plain integer.
        unsafe { call!(self, self.own.select, gpu.index) }
    }

    fn enable_peer(&self, peer: Gpu) -> Result<()> {
        // SAFETY: it takes plain integers.
        unsafe { call!(self, self.own.enable_peer, peer.index, 0) }
    }

    unsafe fn add_kernel(&self, at: Placement, launch: &Launch) -> Result<Handle> {
        let mut node = null_mut();
        let parameters = KernelNode {
            block: [launch.threads, 1, 1],
            extra: null_mut(),
            function: launch.function,
            grid: [launch.blocks[0], launch.blocks[1], 1],
            arguments: launch.arguments(),
            shared_bytes: launch.shared_bytes,
        };
        let (after, count) = at.dependencies();
        // SAFETY: HIP copies the parameters and the arguments before it returns.
        unsafe {
            call!(self, self.own.add_kernel, &raw mut node, at.graph, after, count, &parameters)
        }?;
        Ok(node)
    }

    unsafe fn add_copy(&self, _: Gpu, at: Placement, to: Span, from: Span) -> Result<Handle> {
        let mut node = null_mut();
        let (after, count) = at.dependencies();
        let kind = copy_kind(to, from);
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe {
            call!(
                self,
                self.own.add_copy,
                &raw mut node,
                at.graph,
                after,
                count,
                to.address,
                from.address,
                to.bytes,
                kind
            )
        }?;
        Ok(node)
    }

    unsafe fn add_copy_3d(&self, _: Gpu, at: Placement, to: Span, from: Span) -> Result<Handle> {
        let end = |span: Span| CopyEnd {
            array: null_mut(),
            position: [0; 3],
            address: span.address,
            pitch: span.bytes,
            size: [1, 1],
        };
        let copy = CopyNode {
            from: end(from),
            to: end(to),
            extent: [to.bytes, 1, 1],
            kind: copy_kind(to, from),
        };
        let mut node = null_mut();
        let (after, count) = at.dependencies();
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe { call!(self, self.own.add_copy_3d, &raw mut node, at.graph, after, count, &copy) }?;
        Ok(node)
    }

    unsafe fn add_fill(&self, _: Gpu, at: Placement, span: Span, byte: u8) -> Result<Handle> {
        let fill = FillNode {
            to: span.address,
            element_bytes: 1,
            height: 1,
            pitch: 0,
            value: byte.into(),
            width: span.bytes,
        };
        let mut node = null_mut();
        let (after, count) = at.dependencies();
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe { call!(self, self.own.add_fill, &raw mut node, at.graph, after, count, &fill) }?;
        Ok(node)
    }

    /// HIP 7.2 refuses attributes, and insists on somewhere to put the index of a failure.
    unsafe fn queue_batch(&self, batch: &Batch, stream: Handle) -> Result<()> {
        let (to, from, sizes, count) = batch.arrays();
        let queue = self.own.queue_batch;
        let mut failed = 0;
        // SAFETY: the three arrays have `count` entries each, and are only read.
        unsafe {
            call!(
                self,
                queue,
                to,
                from,
                sizes,
                count,
                null_mut(),
                null_mut(),
                0,
                &raw mut failed,
                stream
            )
        }
    }
}
