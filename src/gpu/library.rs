//! Shared libraries that stay loaded for the life of the process.

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

use anyhow::{Result, anyhow};
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};

/// Never unloaded: GPU runtimes start threads and register exit handlers.
#[derive(Clone, Copy)]
pub struct Library(&'static unix::Library);

impl Library {
    /// Opens a path, or a bare name that the system's loader looks up.
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: this runs the library's constructors, which is what the user asked for.
        match unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) } {
            Ok(library) => Ok(Self(Box::leak(Box::new(library)))),
            Err(error) => Err(anyhow!("{}", error.source().unwrap_or(&error))),
        }
    }

    /// The program itself, with all that it was linked against.
    #[cfg(feature = "linked-hip")]
    pub fn this_program() -> Self {
        Self(Box::leak(Box::new(unix::Library::this())))
    }

    pub fn address(&self, name: &str) -> Option<*mut c_void> {
        // SAFETY: the symbol is only read as an address.
        unsafe { self.0.get::<*mut c_void>(name) }.ok().map(unix::Symbol::into_raw)
    }
}
