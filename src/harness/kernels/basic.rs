//! Safe launches of the small kernels that any suite may use.
#![allow(unsafe_code)]

use anyhow::Result;

use super::modules::Modules;
use super::source::kernel_source;
use crate::gpu::Argument::{Memory, Number};
use crate::gpu::{Buffer, Gpu, Launch};

kernel_source!(pub BASIC = "basic.hip");

const THREADS: usize = 64;

impl Modules {
    /// An empty kernel.
    pub fn nothing(&self, gpu: Gpu) -> Result<Launch<'static>> {
        let kernel = self.kernel(gpu, BASIC, "nothing")?;
        // SAFETY: it has no parameters, and touches no memory.
        Ok(unsafe { kernel.bind([1, 1], THREADS, &[]) })
    }

    /// A kernel that lasts for `ticks` of the GPU's clock.
    pub fn spin(&self, gpu: Gpu, ticks: u64) -> Result<Launch<'static>> {
        let kernel = self.kernel(gpu, BASIC, "spin")?;
        // SAFETY: it takes one number, and touches no memory.
        Ok(unsafe { kernel.bind([1, 1], THREADS, &[Number(ticks)]) })
    }

    /// Adds to `sum` the number of words whose value is the pattern's at their index `& mask`.
    pub fn count_pattern<'a>(
        &self,
        words: &'a Buffer,
        mask: usize,
        sum: &'a Buffer,
    ) -> Result<Launch<'a>> {
        let kernel = self.kernel(words.gpu(), BASIC, "count_pattern")?;
        let count = words.bytes() as u64 / 8;
        let arguments =
            [Memory(words.all()), Number(count), Number(mask as u64), Memory(sum.span(0, 8))];
        // SAFETY: it reads `count` words, and writes the one word of `sum`.
        Ok(unsafe { kernel.bind([512, 1], 256, &arguments) })
    }
}
