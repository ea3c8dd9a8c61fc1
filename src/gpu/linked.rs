//! The `linked-hip` build: HIP's functions from hip-runtime-sys instead of a library found at run
//! time. Only their addresses are taken, since that crate's Rust enums cannot hold newer codes.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

macro_rules! linked {
    ($($name:ident($($argument:tt),*);)*) => {
        pub fn address(name: &str) -> Option<*mut c_void> {
            match name {
                $(stringify!($name) => Some(hip_runtime_sys::$name as *mut c_void),)*
                _ => None,
            }
        }

        #[cfg(test)]
        fn signature(name: &str) -> Option<Vec<Shape>> {
            use tests::Signature;
            match name {
                $(stringify!($name) => Some(
                    (hip_runtime_sys::$name as unsafe extern "C" fn($($argument),*) -> _).shapes()
                ),)*
                _ => None,
            }
        }
    };
}

linked! {
    hipInit(_); hipRuntimeGetVersion(_); hipGetDeviceCount(_); hipDeviceGet(_, _);
    hipDeviceGetName(_, _, _); hipDeviceGetPCIBusId(_, _, _); hipDeviceGetAttribute(_, _, _);
    hipDeviceTotalMem(_, _); hipGetDeviceProperties(_, _); hipSetDevice(_); hipDeviceSynchronize();
    hipDeviceCanAccessPeer(_, _, _); hipDeviceEnablePeerAccess(_, _);

    hipMalloc(_, _); hipFree(_); hipHostMalloc(_, _, _); hipHostFree(_);
    hipHostGetDevicePointer(_, _, _); hipMemcpyHtoD(_, _, _); hipMemcpyDtoH(_, _, _);
    hipMemcpyHtoDAsync(_, _, _, _); hipMemcpyDtoHAsync(_, _, _, _); hipMemcpyDtoDAsync(_, _, _, _);
    hipMemsetD8Async(_, _, _, _); hipHostRegister(_, _, _); hipHostUnregister(_);
    hipMallocManaged(_, _, _); hipMemPrefetchAsync(_, _, _, _); hipDeviceGetDefaultMemPool(_, _);
    hipMemPoolSetAttribute(_, _, _); hipMallocAsync(_, _, _); hipFreeAsync(_, _);
    hipMemGetAddressRange(_, _, _);

    hipStreamCreateWithFlags(_, _); hipStreamDestroy(_); hipStreamSynchronize(_);
    hipStreamWaitEvent(_, _, _); hipEventCreateWithFlags(_, _); hipEventDestroy(_);
    hipEventRecord(_, _); hipEventSynchronize(_); hipEventElapsedTime(_, _, _);
    hipStreamQuery(_); hipEventQuery(_);

    hipModuleLoadData(_, _); hipModuleGetFunction(_, _, _);
    hipModuleLaunchKernel(_, _, _, _, _, _, _, _, _, _, _);

    hipGraphCreate(_, _); hipGraphDestroy(_); hipGraphAddEmptyNode(_, _, _, _);
    hipGraphAddKernelNode(_, _, _, _, _); hipGraphAddMemcpyNode1D(_, _, _, _, _, _, _, _);
    hipGraphAddMemcpyNode(_, _, _, _, _); hipGraphAddMemsetNode(_, _, _, _, _);
    hipGraphInstantiateWithFlags(_, _, _); hipGraphLaunch(_, _); hipGraphExecDestroy(_);
    hipStreamBeginCapture(_, _); hipStreamEndCapture(_, _); hipGraphExecUpdate(_, _, _, _);
}

/// The file that the loader took HIP from.
pub fn library_path() -> Option<PathBuf> {
    let mut found = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: on success `dladdr` fills the structure, with a name that lives as long as the library.
    unsafe {
        (libc::dladdr(address("hipInit")?, found.as_mut_ptr()) != 0).then(|| {
            OsStr::from_bytes(CStr::from_ptr(found.assume_init().dli_fname).to_bytes()).into()
        })
    }
}

/// How an argument is passed.
#[cfg(test)]
#[derive(Debug, PartialEq)]
pub struct Shape {
    bytes: usize,
    is_pointer: bool,
}

#[cfg(test)]
impl Shape {
    pub fn of<T>() -> Self {
        Self { bytes: size_of::<T>(), is_pointer: std::any::type_name::<T>().starts_with('*') }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use hip_runtime_sys::{self as sys, hipDeviceAttribute_t as Attribute, hipError_t as Error};

    use super::*;
    use crate::gpu::hip::{self, CopyNode, FillNode, KernelNode};
    use crate::gpu::{CallError, table};

    pub trait Signature {
        fn shapes(self) -> Vec<Shape>;
    }

    macro_rules! signatures {
        ($($first:ident $($rest:ident)*)?) => {
            impl<$($first, $($rest),*)?> Signature
                for unsafe extern "C" fn($($first, $($rest),*)?) -> Error
            {
                fn shapes(self) -> Vec<Shape> {
                    vec![$(Shape::of::<$first>(), $(Shape::of::<$rest>()),*)?]
                }
            }
            $(signatures!($($rest)*);)?
        };
    }
    signatures!(A B C D E F G H I J K);

    #[test]
    fn our_signatures_are_the_crates() {
        let mut newer = Vec::new();
        for (name, ours) in table::Shared::signatures().into_iter().chain(hip::Own::signatures()) {
            match signature(name) {
                Some(theirs) => assert_eq!(ours, theirs, "{name}"),
                None => newer.push(name),
            }
        }
        let after_5_4 =
            ["hipGraphDebugDotPrint", "hipGetDevicePropertiesR0600", "hipMemcpyBatchAsync"];
        assert_eq!(newer, after_5_4);
    }

    #[test]
    fn our_constants_are_the_crates() {
        let ours = hip::CONSTANTS;
        for (ours, theirs) in [
            (ours.clock_khz, Attribute::hipDeviceAttributeClockRate),
            (ours.memory_clock_khz, Attribute::hipDeviceAttributeMemoryClockRate),
            (ours.memory_bus_bits, Attribute::hipDeviceAttributeMemoryBusWidth),
            (ours.compute_units, Attribute::hipDeviceAttributeMultiprocessorCount),
            (ours.integrated, Attribute::hipDeviceAttributeIntegrated),
            (ours.has_pools, Attribute::hipDeviceAttributeMemoryPoolsSupported),
            (ours.can_prefetch, Attribute::hipDeviceAttributeConcurrentManagedAccess),
            (
                ours.has_link_atomics.unwrap(),
                Attribute::hipDeviceAttributeHostNativeAtomicSupported,
            ),
            (ours.spin_clock_khz, Attribute::hipDeviceAttributeWallClockRate),
        ] {
            assert_eq!(ours, theirs as u32, "{theirs:?}");
        }
        for (ours, theirs) in [
            (CallError::OUT_OF_MEMORY, Error::hipErrorOutOfMemory),
            (CallError::INSUFFICIENT_DRIVER, Error::hipErrorInsufficientDriver),
            (CallError::PEER_ACCESS_ALREADY_ENABLED, Error::hipErrorPeerAccessAlreadyEnabled),
            (CallError::NOT_READY, Error::hipErrorNotReady),
            (CallError::NOT_SUPPORTED, Error::hipErrorNotSupported),
        ] {
            assert_eq!(ours, theirs as i32, "{theirs:?}");
        }
        assert_eq!(hip::DEVICE_TO_DEVICE, sys::hipMemcpyKind::hipMemcpyDeviceToDevice as u32);
        assert_eq!(
            ours.device_scope_event,
            sys::hipEventDisableTiming | sys::hipEventReleaseToDevice
        );
    }

    #[test]
    fn our_layouts_are_the_crates() {
        type Theirs = sys::hipKernelNodeParams;
        assert_eq!(size_of::<KernelNode>(), size_of::<Theirs>());
        assert_eq!(offset_of!(KernelNode, block), offset_of!(Theirs, blockDim));
        assert_eq!(offset_of!(KernelNode, extra), offset_of!(Theirs, extra));
        assert_eq!(offset_of!(KernelNode, function), offset_of!(Theirs, func));
        assert_eq!(offset_of!(KernelNode, grid), offset_of!(Theirs, gridDim));
        assert_eq!(offset_of!(KernelNode, arguments), offset_of!(Theirs, kernelParams));
        assert_eq!(offset_of!(KernelNode, shared_bytes), offset_of!(Theirs, sharedMemBytes));
        assert_eq!(size_of::<CopyNode>(), size_of::<sys::hipMemcpy3DParms>());
        assert_eq!(offset_of!(CopyNode, extent), offset_of!(sys::hipMemcpy3DParms, extent));
        assert_eq!(offset_of!(CopyNode, kind), offset_of!(sys::hipMemcpy3DParms, kind));
        type Fill = sys::hipMemsetParams;
        assert_eq!(offset_of!(FillNode, element_bytes), offset_of!(Fill, elementSize));
        assert_eq!(offset_of!(FillNode, height), offset_of!(Fill, height));
        assert_eq!(offset_of!(FillNode, pitch), offset_of!(Fill, pitch));
        assert_eq!(offset_of!(FillNode, value), offset_of!(Fill, value));
        assert_eq!(offset_of!(FillNode, width), offset_of!(Fill, width));
        assert_eq!(hip::OLD_ARCH_OFFSET, offset_of!(sys::hipDeviceProp_t, gcnArchName));
    }
}
