//! Safe launches of the kernels that write arrays of integers.
#![allow(unsafe_code)]

use anyhow::Result;

use crate::gpu::Argument::{self, Memory, Number};
use crate::gpu::{Buffer, Stream};
use crate::harness::Bench;
use crate::harness::kernels::kernel_source;

kernel_source!(pub INTS = "ints.hip");

const THREADS: usize = 256;

pub fn fill(bench: &Bench, stream: &Stream, to: &Buffer, value: i32) -> Result<()> {
    // SAFETY: it takes a number, and reads no memory.
    unsafe { launch(bench, stream, "fill_ints", to, Number(value.cast_unsigned().into())) }
}

pub fn copy(bench: &Bench, stream: &Stream, to: &Buffer, from: &Buffer) -> Result<()> {
    // SAFETY: it takes a pointer, and reads as many integers as it writes.
    unsafe { launch(bench, stream, "copy_ints", to, Memory(from.span(0, to.bytes()))) }
}

/// # Safety
/// `input` must be what the kernel needs in order to write each integer of `to`.
unsafe fn launch(
    bench: &Bench,
    stream: &Stream,
    name: &str,
    to: &Buffer,
    input: Argument,
) -> Result<()> {
    let kernel = bench.modules.kernel(stream.gpu(), INTS, name)?;
    let count = to.bytes() / size_of::<i32>();
    let arguments = [Memory(to.all()), input, Number(count as u64)];
    // SAFETY: it writes `count` integers, and the caller vouches for what it reads.
    stream.launch(&unsafe { kernel.bind([count.div_ceil(THREADS), 1], THREADS, &arguments) })
}
