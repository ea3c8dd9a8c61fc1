//! Host memory that is mapped from the operating system, with or without a file behind it.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::Unavailable;
use super::table::Address;
use crate::units::{KIB, MIB};

/// Private and writable, as loaders of model weights map their files. It is unmapped when dropped.
pub struct Mapping {
    pub(super) address: Address,
    pub(super) bytes: usize,
}

impl Mapping {
    /// Zeros, with every page present.
    pub(super) fn anonymous(bytes: usize) -> Result<Self> {
        const PAGE: usize = 4 * KIB;
        if bytes < 64 * MIB {
            return Self::new(bytes, libc::MAP_ANONYMOUS | libc::MAP_POPULATE, -1);
        }
        // Huge pages and many threads shorten the page faults. The advice may be refused.
        let mapping = Self::new(bytes, libc::MAP_ANONYMOUS, -1)?;
        // SAFETY: the range is this mapping's, which nothing else has seen.
        let memory = unsafe {
            libc::madvise(mapping.address, bytes, libc::MADV_HUGEPAGE);
            std::slice::from_raw_parts_mut(mapping.address.cast::<u8>(), bytes)
        };
        memory
            .par_chunks_mut(8 * MIB)
            .for_each(|part| part.iter_mut().step_by(PAGE).for_each(|byte| *byte = 0));
        Ok(mapping)
    }

    fn new(bytes: usize, flags: c_int, file: c_int) -> Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the system chooses an address that nothing else uses.
        let address =
            unsafe { libc::mmap(null_mut(), bytes, access, libc::MAP_PRIVATE | flags, file, 0) };
        if address == libc::MAP_FAILED {
            let error = io::Error::last_os_error();
            return Err(error).context(Unavailable(format!("{bytes} bytes cannot be mapped")));
        }
        Ok(Self { address, bytes })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's, and its owner has waited for all work on it.
        unsafe { libc::munmap(self.address, self.bytes) };
    }
}

/// A temporary file without a name, so that nothing can change it while it is mapped.
pub struct UnnamedFile {
    file: File,
    bytes: usize,
}

impl UnnamedFile {
    pub fn new(contents: &[u8]) -> Result<Self> {
        let write = |mut file: File| file.write_all(contents).map(|()| file);
        let file = tempfile::tempfile().and_then(write).with_context(|| {
            Unavailable(format!("no file can be written in {}", std::env::temp_dir().display()))
        })?;
        Ok(Self { file, bytes: contents.len() })
    }

    pub(super) fn map(&self) -> Result<Mapping> {
        Mapping::new(self.bytes, 0, self.file.as_raw_fd())
    }
}
