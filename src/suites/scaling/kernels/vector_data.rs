//! Safe launches of the kernels that make and check the large vector addition's data.

use anyhow::Result;

use crate::gpu::Argument::{Memory, Number};
use crate::gpu::{Buffer, Launch};
use crate::harness::Bench;
use crate::harness::kernels::kernel_source;

kernel_source!(pub SOURCE = "vector_data.hip");

const THREADS: usize = 256;

/// Enough to fill a chip, with at least 16 elements for each thread.
fn blocks(n: usize) -> [usize; 2] {
    [(n / THREADS / 16).clamp(1, 2048), 1]
}

/// Writes `n` floats to each of `a` and `b`.
pub fn make_inputs<'a>(
    bench: &Bench,
    n: usize,
    a: &'a Buffer,
    b: &'a Buffer,
) -> Result<Launch<'a>> {
    let kernel = bench.modules.kernel(a.gpu(), SOURCE, "make_inputs")?;
    let arguments = [Memory(a.span(0, 4 * n)), Memory(b.span(0, 4 * n)), Number(n as u64)];
    // SAFETY: it writes `n` floats to each span.
    Ok(unsafe { kernel.bind(blocks(n), THREADS, &arguments) })
}

/// Adds to the 64-bit `count` the number of right sums among the `n` floats of `c`.
pub fn count_right_sums<'a>(
    bench: &Bench,
    n: usize,
    c: &'a Buffer,
    count: &'a Buffer,
) -> Result<Launch<'a>> {
    let kernel = bench.modules.kernel(c.gpu(), SOURCE, "count_right_sums")?;
    let arguments = [Memory(c.span(0, 4 * n)), Memory(count.span(0, 8)), Number(n as u64)];
    // SAFETY: it reads `n` floats, and writes the one word of `count`.
    Ok(unsafe { kernel.bind(blocks(n), THREADS, &arguments) })
}
