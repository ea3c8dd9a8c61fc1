//! A loaded runtime: the shared table, and the few calls that differ between the vendors.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::table::{Handle, Shared, timed};
use super::tensor_map::{Descriptor, Tiling};
use super::{Batch, CallError, Compiler, Gpu, Launch, Span, Unavailable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Backend {
    Hip,
    Cuda,
}

impl Backend {
    /// The name of its platform in a bundle.
    pub fn platform(self) -> &'static str {
        match self {
            Self::Hip => "rocm",
            Self::Cuda => "cuda",
        }
    }
}

/// Which runtime to load.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub backend: Backend,
    pub rocm: Option<PathBuf>,
    /// One locally built library that replaces its namesake in the install.
    pub overlay: Option<PathBuf>,
}

/// A vendor's numbers for the same things.
pub(super) struct Constants {
    pub clock_khz: c_uint,
    pub memory_clock_khz: c_uint,
    pub memory_bus_bits: c_uint,
    pub compute_units: c_uint,
    pub integrated: c_uint,
    pub has_pools: c_uint,
    /// Whether managed memory can be prefetched. It does not promise that pages move.
    pub can_prefetch: c_uint,
    /// Whether the link carries atomics. `None` where a kernel's atomics do not depend on that.
    pub has_link_atomics: Option<c_uint>,
    /// The rate of the clock that a spinning kernel reads.
    pub spin_clock_khz: c_uint,
    /// The event flags of a marker that orders work on one device and flushes nothing to the host.
    pub device_scope_event: c_uint,
    /// Copies of registered memory are known to be as fast as those of allocated pinned memory.
    pub registered_is_as_fast: bool,
}

/// Where a new graph node goes.
pub(super) struct Placement<'a> {
    pub graph: Handle,
    pub after: &'a [Handle],
}

impl Placement<'_> {
    /// The array and its length. An empty one is null, as the headers ask.
    pub fn dependencies(&self) -> (*const Handle, usize) {
        let array = if self.after.is_empty() { std::ptr::null() } else { self.after.as_ptr() };
        (array, self.after.len())
    }
}

/// The calls whose arguments differ between the vendors.
pub(super) trait Vendor: Sync {
    fn constants(&self) -> &'static Constants;
    fn missing(&self) -> Vec<&'static str>;
    fn error_name(&self, code: c_int) -> *const c_char;
    /// The release that people know, and the version that the library reports where that differs.
    fn versions(&self, reported: c_int) -> (String, Option<String>);
    fn compiler(&self, reported_version: c_int) -> Result<Compiler>;
    fn architecture(&self, gpu: Gpu) -> Result<String>;
    /// Makes `gpu` the calling thread's device.
    fn select(&self, gpu: Gpu) -> Result<()>;
    /// Lets the calling thread's device reach the memory of `peer`.
    fn enable_peer(&self, peer: Gpu) -> Result<()>;

    fn encode_tensor_map(&self, _: &Tiling) -> Result<Descriptor> {
        Err(Unavailable("this runtime has no tensor maps".into()).into())
    }

    /// Lets a kernel be launched with this much dynamic shared memory. HIP needs no such call.
    ///
    /// # Safety
    /// `function` must be live.
    unsafe fn allow_shared_memory(&self, _function: Handle, _bytes: u32) -> Result<()> {
        Ok(())
    }

    /// # Safety
    /// `at` must hold live handles, and the launch's memory must outlive the graph's launches.
    unsafe fn add_kernel(&self, at: Placement, launch: &Launch) -> Result<Handle>;

    /// # Safety
    /// As for `add_kernel`. The spans must have one length, and at least one must be device memory.
    unsafe fn add_copy(&self, gpu: Gpu, at: Placement, to: Span, from: Span) -> Result<Handle>;

    /// The same copy as a node of three dimensions, which is the only kind that CUDA has.
    ///
    /// # Safety
    /// As for `add_copy`.
    unsafe fn add_copy_3d(&self, gpu: Gpu, at: Placement, to: Span, from: Span) -> Result<Handle> {
        // SAFETY: as the caller vouches.
        unsafe { self.add_copy(gpu, at, to, from) }
    }

    /// # Safety
    /// As for `add_kernel`. The span must be device memory.
    unsafe fn add_fill(&self, gpu: Gpu, at: Placement, span: Span, byte: u8) -> Result<Handle>;

    /// # Safety
    /// `stream` must be a live stream other than the null stream.
    unsafe fn queue_batch(&self, batch: &Batch, stream: Handle) -> Result<()>;

    fn check(&self, function: &'static str, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let name = self.error_name(code);
        let name = if name.is_null() {
            "an unknown error".into()
        } else {
            // SAFETY: both runtimes name errors with static C strings.
            unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()
        };
        Err(CallError { function, code, name }.into())
    }
}

pub struct Runtime {
    pub(super) table: Shared,
    pub(super) vendor: Box<dyn Vendor>,
    /// How long loading its libraries took.
    pub load_time: Duration,
    init_time: OnceLock<Duration>,
}

impl Runtime {
    pub(super) fn new(table: Shared, vendor: Box<dyn Vendor>) -> Self {
        Self { table, vendor, load_time: Duration::ZERO, init_time: OnceLock::new() }
    }

    /// The functions that this runtime lacks.
    pub fn missing(&self) -> Vec<&'static str> {
        [self.table.missing(), self.vendor.missing()].concat()
    }

    fn reported_version(&self) -> Result<c_int> {
        let mut version = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self.vendor, self.table.version, &raw mut version) }?;
        Ok(version)
    }

    /// The ROCm or CUDA release, and HIP's own version.
    pub fn versions(&self) -> Result<(String, Option<String>)> {
        Ok(self.vendor.versions(self.reported_version()?))
    }

    pub fn compiler(&self) -> Result<Compiler> {
        self.vendor.compiler(self.reported_version()?)
    }

    /// How long the first initialisation took, once [`Self::devices`] has done it.
    pub fn init_time(&self) -> Option<Duration> {
        self.init_time.get().copied()
    }

    /// Starts the runtime and lists its devices.
    pub fn devices(&'static self) -> Result<Vec<Gpu>> {
        // SAFETY: it takes a plain integer.
        let init_time = timed(|| unsafe { call!(self.vendor, self.table.init, 0) })?;
        self.init_time.get_or_init(|| init_time);
        let mut count = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self.vendor, self.table.device_count, &raw mut count) }?;
        (0..count).map(|index| Gpu::new(self, index)).collect()
    }
}
