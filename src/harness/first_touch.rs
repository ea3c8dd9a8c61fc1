//! A process's first work on the GPU, which pays for the context and the first queue.

use anyhow::{Result, ensure};

use super::sampling::timed;
use crate::gpu::{Buffer, Gpu, Memory, Stream};

const BYTES: usize = 256;
const BYTE: u8 = 0x5a;

/// The microseconds to select the GPU, allocate, fill and wait. Nothing is uploaded, because some
/// cases need a process that has not yet copied to the GPU.
pub fn measure(gpu: Gpu) -> Result<f64> {
    let (filled, micros) = timed(|| {
        let buffer = Buffer::new(gpu, Memory::Device, BYTES)?;
        Stream::null(gpu).fill(buffer.all(), BYTE)?;
        gpu.synchronize()?;
        Ok(buffer)
    })?;
    let mut found = Buffer::new(gpu, Memory::Pageable, BYTES)?;
    gpu.copy(found.all(), filled.all())?;
    ensure!(found.host()? == [BYTE; BYTES], "the first memset of the process wrote wrong bytes");
    Ok(micros)
}
