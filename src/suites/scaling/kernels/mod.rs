//! The sources of the three computations, and safe launches of their kernels.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};

use crate::gpu::Argument::{Memory, Number};
use crate::gpu::{Buffer, Launch};
use crate::harness::kernels::Architecture::{AmdFamily, NvidiaFrom};
use crate::harness::kernels::kernel_source;
use crate::harness::problem::{Kind, Problem};
use crate::harness::{Bench, KernelSource};

kernel_source!(VECTOR_ADD = "vector_add.hip");
kernel_source!(MATMUL_TILED = "matmul_tiled.hip");
kernel_source!(MATMUL_MATRIX = "matmul_matrix.hip" {
    architectures: &[
        AmdFamily("gfx908"),
        AmdFamily("gfx90a"),
        AmdFamily("gfx94"),
        AmdFamily("gfx95"),
        AmdFamily("gfx11"),
        AmdFamily("gfx120"),
        NvidiaFrom(75),
    ],
    needs: "MFMA, WMMA or mma unit that hipsight can use",
});

pub fn source(problem: Problem) -> KernelSource {
    match problem.kind {
        Kind::VectorAdd => VECTOR_ADD,
        Kind::Tiled => MATMUL_TILED,
        Kind::Matrix => MATMUL_MATRIX,
    }
}

/// A kernel's name, its threads per block, and the rows and columns that a block computes.
fn tiling(kind: Kind, is_full: bool) -> (&'static str, usize, [usize; 2]) {
    match (kind, is_full) {
        (Kind::VectorAdd, _) => ("vector_add", 256, [1, 4 * 256]),
        (Kind::Tiled, false) => ("matmul_tiled", 64, [16, 64]),
        (Kind::Tiled, true) => ("matmul_tiled_full", 256, [128, 128]),
        (Kind::Matrix, false) => ("matmul_matrix", 64, [16, 32]),
        (Kind::Matrix, true) => ("matmul_matrix_full", 256, [256, 128]),
    }
}

pub fn input_bytes(problem: Problem) -> usize {
    problem.elements() * if problem.kind == Kind::Matrix { 2 } else { 4 }
}

/// The launches that together compute `c` from `a` and `b`, one for each of `parts`.
pub fn launches<'a>(
    bench: &Bench,
    problem: Problem,
    parts: usize,
    [a, b, c]: [&'a Buffer; 3],
) -> Result<Vec<Launch<'a>>> {
    /// The deepest slice of the inputs that a matrix kernel reads at a time.
    const DEPTH: usize = 64;
    let (name, threads, [rows, columns]) = tiling(problem.kind, parts == 1);
    let kernel = bench.modules.kernel(c.gpu(), source(problem), name)?;
    ensure!(
        [rows, columns, DEPTH].iter().all(|&side| problem.n.is_multiple_of(side)),
        "{name} cannot cut a size of {} into whole tiles",
        problem.n
    );
    let [a, b] = [a, b].map(|input| Memory(input.span(0, input_bytes(problem))));
    let c = Memory(c.span(0, 4 * problem.elements()));
    let blocks = problem.elements() / (rows * columns) / parts;
    let launch = |part: usize| {
        let arguments = [a, b, c, Number(problem.n as u64), Number((part * blocks) as u64)];
        // SAFETY: each block works on one whole tile, and the spans hold all the tiles.
        unsafe { kernel.bind([blocks, 1], threads, &arguments) }
    };
    Ok((0..parts).map(launch).collect())
}
