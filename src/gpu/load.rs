//! Loading the runtime of either vendor.

use std::time::Instant;

use anyhow::Result;

use super::runtime::{Backend, Choice, Runtime};
use super::{cuda, hip};

impl Runtime {
    /// Loads the libraries, which needs no GPU. Two ROCm versions in one process would silently
    /// share the first one's HSA runtime, so a process loads one runtime and keeps it.
    pub fn load(choice: &Choice) -> Result<&'static Self> {
        let start = Instant::now();
        let mut runtime = match choice.backend {
            Backend::Hip => hip::load(choice)?,
            Backend::Cuda => cuda::load()?,
        };
        runtime.load_time = start.elapsed();
        Ok(Box::leak(Box::new(runtime)))
    }
}
