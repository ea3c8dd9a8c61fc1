//! The raw functions that HIP's module API and CUDA's driver API share, argument for argument.
//!
//! Enums and error codes are plain integers: a Rust enum would make a code from a newer runtime
//! undefined behaviour.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::time::{Duration, Instant};

use super::Unavailable;

/// A stream, event, module, function, graph, node or context.
pub type Handle = *mut c_void;

/// An address in the space that host and devices share. CUDA's 64-bit integer is passed alike.
pub type Address = *mut c_void;

/// Finds a function by name in whatever holds the runtime.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<*mut c_void>;

/// A function that the library may lack.
#[derive(Clone, Copy)]
pub struct Symbol<F> {
    pub name: &'static str,
    pub function: Option<F>,
}

impl<F: Copy> Symbol<F> {
    /// # Safety
    /// `F` must be the function pointer type of the C function `name`.
    pub unsafe fn find(lookup: Lookup, name: &'static str) -> Self {
        // SAFETY: the caller vouches for the type, and function pointers are pointer-sized.
        let function = lookup(name).map(|address| unsafe { std::mem::transmute_copy(&address) });
        Self { name, function }
    }

    pub fn get(&self) -> Result<F, Unavailable> {
        self.function.ok_or_else(|| Unavailable(format!("this runtime has no {}", self.name)))
    }
}

/// Declares a table of C functions that return a status. Each has a name for each column.
macro_rules! function_table {
    (struct $table:ident { $($field:ident($($argument:ty),*) = $($name:ident)|+;)* }) => {
        pub struct $table {
            $(pub $field: $crate::gpu::table::Symbol<
                unsafe extern "C" fn($($argument),*) -> std::ffi::c_int
            >,)*
        }

        impl $table {
            pub fn load(lookup: $crate::gpu::table::Lookup, column: usize) -> Self {
                // SAFETY: each declaration follows the vendor's header.
                unsafe {
                    Self {$(
                        $field: $crate::gpu::table::Symbol::find(
                            lookup, [$(stringify!($name)),+][column]
                        ),
                    )*}
                }
            }

            pub fn missing(&self) -> Vec<&'static str> {
                let all = [$((self.$field.name, self.$field.function.is_some())),*];
                all.into_iter().filter(|(_, found)| !found).map(|(name, _)| name).collect()
            }

            #[cfg(all(test, feature = "linked-hip"))]
            #[allow(dead_code, reason = "only HIP's tables are held against hip-runtime-sys")]
            pub fn signatures() -> Vec<(&'static str, Vec<$crate::gpu::linked::Shape>)> {
                vec![$((
                    [$(stringify!($name)),+][0],
                    vec![$($crate::gpu::linked::Shape::of::<$argument>()),*],
                )),*]
            }
        }
    };
}

/// Calls a symbol and turns its status into a `Result`, with `$checker`'s name for the code.
macro_rules! call {
    ($checker:expr, $symbol:expr $(, $argument:expr)* $(,)?) => {{
        let symbol = &$symbol;
        match symbol.get() {
            Ok(function) => $checker.check(symbol.name, function($($argument),*)),
            Err(missing) => Err(anyhow::Error::new(missing)),
        }
    }};
}

function_table! {
    struct Shared {
        init(c_uint) = hipInit | cuInit;
        version(*mut c_int) = hipRuntimeGetVersion | cuDriverGetVersion;
        device_count(*mut c_int) = hipGetDeviceCount | cuDeviceGetCount;
        device(*mut c_int, c_int) = hipDeviceGet | cuDeviceGet;
        device_name(*mut c_char, c_int, c_int) = hipDeviceGetName | cuDeviceGetName;
        pci_address(*mut c_char, c_int, c_int) = hipDeviceGetPCIBusId | cuDeviceGetPCIBusId;
        attribute(*mut c_int, c_uint, c_int) = hipDeviceGetAttribute | cuDeviceGetAttribute;
        total_memory(*mut usize, c_int) = hipDeviceTotalMem | cuDeviceTotalMem_v2;
        can_access_peer(*mut c_int, c_int, c_int) = hipDeviceCanAccessPeer | cuDeviceCanAccessPeer;
        synchronize() = hipDeviceSynchronize | cuCtxSynchronize;

        allocate(*mut Address, usize) = hipMalloc | cuMemAlloc_v2;
        free(Address) = hipFree | cuMemFree_v2;
        allocate_pinned(*mut Address, usize, c_uint) = hipHostMalloc | cuMemHostAlloc;
        free_pinned(Address) = hipHostFree | cuMemFreeHost;
        mapped_address(*mut Address, Address, c_uint)
            = hipHostGetDevicePointer | cuMemHostGetDevicePointer_v2;
        register(Address, usize, c_uint) = hipHostRegister | cuMemHostRegister_v2;
        unregister(Address) = hipHostUnregister | cuMemHostUnregister;
        allocate_managed(*mut Address, usize, c_uint) = hipMallocManaged | cuMemAllocManaged;
        queue_prefetch(Address, usize, c_int, Handle) = hipMemPrefetchAsync | cuMemPrefetchAsync;
        default_pool(*mut Handle, c_int) = hipDeviceGetDefaultMemPool | cuDeviceGetDefaultMemPool;
        set_pool_attribute(Handle, c_uint, *mut c_void)
            = hipMemPoolSetAttribute | cuMemPoolSetAttribute;
        queue_allocate(*mut Address, usize, Handle) = hipMallocAsync | cuMemAllocAsync;
        queue_free(Address, Handle) = hipFreeAsync | cuMemFreeAsync;
        address_range(*mut Address, *mut usize, Address)
            = hipMemGetAddressRange | cuMemGetAddressRange_v2;
        upload(Address, Address, usize) = hipMemcpyHtoD | cuMemcpyHtoD_v2;
        download(Address, Address, usize) = hipMemcpyDtoH | cuMemcpyDtoH_v2;
        queue_upload(Address, Address, usize, Handle) = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2;
        queue_download(Address, Address, usize, Handle) = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2;
        queue_copy(Address, Address, usize, Handle) = hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2;
        queue_fill(Address, u8, usize, Handle) = hipMemsetD8Async | cuMemsetD8Async;

        stream_create(*mut Handle, c_uint) = hipStreamCreateWithFlags | cuStreamCreate;
        stream_destroy(Handle) = hipStreamDestroy | cuStreamDestroy_v2;
        stream_synchronize(Handle) = hipStreamSynchronize | cuStreamSynchronize;
        stream_query(Handle) = hipStreamQuery | cuStreamQuery;
        stream_wait(Handle, Handle, c_uint) = hipStreamWaitEvent | cuStreamWaitEvent;
        event_create(*mut Handle, c_uint) = hipEventCreateWithFlags | cuEventCreate;
        event_destroy(Handle) = hipEventDestroy | cuEventDestroy_v2;
        event_record(Handle, Handle) = hipEventRecord | cuEventRecord;
        event_synchronize(Handle) = hipEventSynchronize | cuEventSynchronize;
        event_query(Handle) = hipEventQuery | cuEventQuery;
        event_elapsed(*mut f32, Handle, Handle) = hipEventElapsedTime | cuEventElapsedTime;

        module_load(*mut Handle, *const c_void) = hipModuleLoadData | cuModuleLoadData;
        module_function(*mut Handle, Handle, *const c_char)
            = hipModuleGetFunction | cuModuleGetFunction;
        launch(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *mut *mut c_void, *mut *mut c_void) = hipModuleLaunchKernel | cuLaunchKernel;

        graph_create(*mut Handle, c_uint) = hipGraphCreate | cuGraphCreate;
        graph_destroy(Handle) = hipGraphDestroy | cuGraphDestroy;
        graph_add_empty(*mut Handle, Handle, *const Handle, usize)
            = hipGraphAddEmptyNode | cuGraphAddEmptyNode;
        graph_instantiate(*mut Handle, Handle, u64)
            = hipGraphInstantiateWithFlags | cuGraphInstantiateWithFlags;
        graph_launch(Handle, Handle) = hipGraphLaunch | cuGraphLaunch;
        graph_dump(Handle, *const c_char, c_uint) = hipGraphDebugDotPrint | cuGraphDebugDotPrint;
        begin_capture(Handle, c_uint) = hipStreamBeginCapture | cuStreamBeginCapture_v2;
        end_capture(Handle, *mut Handle) = hipStreamEndCapture | cuStreamEndCapture;
        executable_update(Handle, Handle, *mut Handle, *mut c_uint)
            = hipGraphExecUpdate | cuGraphExecUpdate;
        executable_destroy(Handle) = hipGraphExecDestroy | cuGraphExecDestroy;
    }
}

/// How long a call that succeeded took, without the work that surrounds it in a safe function.
pub fn timed(call: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed())
}

/// The text in a buffer that a C function filled.
pub fn text_in(buffer: &[u8]) -> String {
    let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}
