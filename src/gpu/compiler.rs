//! hiprtc and NVRTC: source text to code for one architecture. Neither needs a GPU.

use std::ffi::{CString, c_char, c_int};
use std::ptr::{null, null_mut};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::library::Library;
use super::table::{Handle, Symbol, text_in};
use super::{Backend, Choice, Runtime, cuda};

function_table! {
    struct Calls {
        version(*mut c_int, *mut c_int) = hiprtcVersion | nvrtcVersion;
        create(*mut Handle, *const c_char, *const c_char, c_int, *const *const c_char,
            *const *const c_char) = hiprtcCreateProgram | nvrtcCreateProgram;
        destroy(*mut Handle) = hiprtcDestroyProgram | nvrtcDestroyProgram;
        compile(Handle, c_int, *const *const c_char) = hiprtcCompileProgram | nvrtcCompileProgram;
        log_size(Handle, *mut usize) = hiprtcGetProgramLogSize | nvrtcGetProgramLogSize;
        log(Handle, *mut c_char) = hiprtcGetProgramLog | nvrtcGetProgramLog;
        code_size(Handle, *mut usize) = hiprtcGetCodeSize | nvrtcGetCUBINSize;
        code(Handle, *mut c_char) = hiprtcGetCode | nvrtcGetCUBIN;
    }
}

type SizeCall = Symbol<unsafe extern "C" fn(Handle, *mut usize) -> c_int>;
type FetchCall = Symbol<unsafe extern "C" fn(Handle, *mut c_char) -> c_int>;

pub struct Compiler {
    calls: Calls,
    /// The option that names the architecture. Without it, hiprtc opens the unversioned
    /// `libamdhip64.so`, which runtime-only installs lack.
    target_option: &'static str,
    /// Several threads can compile at once. hiprtc holds a lock, and some builds of it crash, which
    /// is easier to attribute when one source is compiled at a time.
    pub is_concurrent: bool,
}

impl Compiler {
    /// The compiler alone, on a machine that may have no GPU and no driver.
    pub fn load(choice: &Choice) -> Result<Self> {
        match (Runtime::load(choice), choice.backend) {
            (Err(_), Backend::Cuda) => cuda::nvrtc(cuda::NEWEST_MAJOR),
            (runtime, _) => runtime?.compiler(),
        }
    }

    pub(super) fn hiprtc(library: Library) -> Self {
        let calls = Calls::load(&|name| library.address(name), 0);
        Self { calls, target_option: "--offload-arch", is_concurrent: false }
    }

    /// `None` if the library is incomplete, or newer than the driver.
    pub(super) fn nvrtc(library: Library, driver_major: c_int) -> Option<Self> {
        let calls = Calls::load(&|name| library.address(name), 1);
        let nvrtc = Self { calls, target_option: "--gpu-architecture", is_concurrent: true };
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: the pointers are to live integers.
        unsafe { call!(nvrtc, nvrtc.calls.version, &raw mut major, &raw mut minor) }.ok()?;
        (major <= driver_major && nvrtc.calls.missing().is_empty()).then_some(nvrtc)
    }

    pub fn compile(
        &self,
        name: &str,
        source: &str,
        target: &str,
        options: &[&str],
    ) -> Result<Vec<u8>> {
        self.calls.compile.get()?;
        let name = CString::new(name)?;
        let source = CString::new(source)?;
        let target = format!("{}={target}", self.target_option);
        let options = [&[&target, "-std=c++17"], options].concat();
        let options: Vec<CString> = options.into_iter().map(CString::new).try_collect()?;
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let count = c_int::try_from(options.len())?;
        let calls = &self.calls;
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, which is destroyed once and not used again.
        unsafe {
            call!(
                self,
                calls.create,
                &raw mut program,
                source.as_ptr(),
                name.as_ptr(),
                0,
                null(),
                null()
            )?;
            let code = match call!(self, calls.compile, program, count, options.as_ptr()) {
                Ok(()) => self.fetch(program, calls.code_size, calls.code),
                Err(error) => self.explain(program, error),
            };
            call!(self, calls.destroy, &raw mut program)?;
            code
        }
    }

    /// # Safety
    /// `program` must be live.
    unsafe fn explain(&self, program: Handle, error: anyhow::Error) -> Result<Vec<u8>> {
        // SAFETY: as the caller vouches.
        let log = unsafe { self.fetch(program, self.calls.log_size, self.calls.log) };
        let log = text_in(&log.unwrap_or_default());
        let first = log.lines().find(|line| line.contains("error")).unwrap_or(&log);
        bail!("{error}: {first}")
    }

    /// # Safety
    /// `program` must be live, and `size` must give the length of what `fetch` writes.
    unsafe fn fetch(&self, program: Handle, size: SizeCall, fetch: FetchCall) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the buffer has that length, and room for a terminator that is not counted.
        unsafe {
            call!(self, size, program, &raw mut length)?;
            let mut bytes = vec![0u8; length + 1];
            call!(self, fetch, program, bytes.as_mut_ptr().cast())?;
            Ok(bytes)
        }
    }

    fn check(&self, function: &str, code: c_int) -> Result<()> {
        ensure!(code == 0, "{function} returned {code}");
        Ok(())
    }
}
