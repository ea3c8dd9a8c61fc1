//! The sources of the three computations, and safe launches of their kernels.
#![allow(unsafe_code)]

pub mod vector_data;

use anyhow::{Result, bail, ensure};

use crate::gpu::Argument::{self, Memory, Number};
use crate::gpu::{Buffer, Element, Launch, TensorMap, Unavailable};
use crate::harness::kernels::Architecture::{AmdFamily, NvidiaFrom, NvidiaOnly};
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
kernel_source!(pub MATMUL_CDNA = "matmul_cdna.hip" {
    architectures: &[AmdFamily("gfx908"), AmdFamily("gfx90a"), AmdFamily("gfx94"), AmdFamily("gfx95")],
    needs: "MFMA unit",
});
kernel_source!(pub MATMUL_HOPPER = "matmul_hopper.hip" {
    architectures: &[NvidiaOnly(90)],
    needs: "wgmma unit",
    shared_bytes: 226 * 1024,
});

/// The kernel of both sources that are written for one family of chips.
const NATIVE: &str = "matmul_matrix_native_full";

/// The inputs `a` and `b`, and the result `c`.
pub type Operands<'a> = [&'a Buffer; 3];

/// A kernel whose arguments are `a`, `b`, `c`, `n` and the first tile. Each block computes one tile.
#[derive(Clone, Copy)]
pub struct TiledKernel {
    pub source: KernelSource,
    pub name: &'static str,
    pub threads: usize,
    /// Rows and columns.
    pub tile: [usize; 2],
}

/// The source that runs on both vendors' chips.
pub fn source(kind: Kind) -> KernelSource {
    match kind {
        Kind::VectorAdd => VECTOR_ADD,
        Kind::Tiled => MATMUL_TILED,
        Kind::Matrix => MATMUL_MATRIX,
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
    operands: Operands<'a>,
) -> Result<Vec<Launch<'a>>> {
    let kernel = TiledKernel::portable(problem.kind, parts == 1);
    kernel.launches(bench, problem, [parts, kernel.tiles(problem) / parts], operands)
}

impl TiledKernel {
    pub const CDNA: Self =
        Self { source: MATMUL_CDNA, name: NATIVE, threads: 512, tile: [256, 256] };

    /// The kernel that runs on both vendors' chips. `is_whole` chooses the one that fills a chip.
    pub fn portable(kind: Kind, is_whole: bool) -> Self {
        let (name, threads, tile) = match kind {
            Kind::VectorAdd => ("vector_add", 256, [1, 4 * 256]),
            Kind::Tiled if is_whole => ("matmul_tiled_full", 128, [128, 128]),
            Kind::Tiled => ("matmul_tiled", 64, [16, 64]),
            Kind::Matrix if is_whole => ("matmul_matrix_full", 256, [256, 128]),
            Kind::Matrix => ("matmul_matrix", 64, [16, 32]),
        };
        Self { source: source(kind), name, threads, tile }
    }

    fn tiles(self, problem: Problem) -> usize {
        problem.elements() / (self.tile[0] * self.tile[1])
    }

    /// Only [`Self::CDNA`] may be given more blocks in all than there are tiles.
    fn launches<'a>(
        self,
        bench: &Bench,
        problem: Problem,
        [parts, blocks]: [usize; 2],
        [a, b, c]: Operands<'a>,
    ) -> Result<Vec<Launch<'a>>> {
        let Self { source, name, threads, tile: [rows, columns] } = self;
        let kernel = bench.modules.kernel(c.gpu(), source, name)?;
        ensure_whole_tiles(name, problem.n, [rows, columns])?;
        let [a, b] = [a, b].map(|input| Memory(input.span(0, input_bytes(problem))));
        let c = Memory(c.span(0, 4 * problem.elements()));
        let launch = |part: usize| {
            let arguments = [a, b, c, Number(problem.n as u64), Number((part * blocks) as u64)];
            // SAFETY: each block works on one whole tile, and the spans hold all the tiles.
            unsafe { kernel.bind([blocks, 1], threads, &arguments) }
        };
        Ok((0..parts).map(launch).collect())
    }
}

fn ensure_whole_tiles(kernel: &str, n: usize, [rows, columns]: [usize; 2]) -> Result<()> {
    /// The deepest slice of the inputs that a matrix kernel reads at a time.
    const DEPTH: usize = 64;
    ensure!(
        [rows, columns, DEPTH].iter().all(|&side| n.is_multiple_of(side)),
        "{kernel} cannot cut a size of {n} into whole tiles"
    );
    Ok(())
}

/// The families of chips that have an fp16 matrix product of their own.
#[derive(Clone, Copy)]
pub enum NativeKernel {
    Cdna,
    Hopper,
}

impl NativeKernel {
    /// The one for the GPU under test. Any other chip is a skip.
    pub fn choose(bench: &Bench) -> Result<Self> {
        match bench.target()?.properties.architecture.as_deref() {
            Some(chip) if MATMUL_CDNA.obstacle(chip).is_none() => Ok(Self::Cdna),
            Some(chip) if MATMUL_HOPPER.obstacle(chip).is_none() => Ok(Self::Hopper),
            chip => bail!(Unavailable(format!(
                "there is a native kernel for CDNA and for Hopper, but none for {}",
                chip.unwrap_or("an unknown architecture")
            ))),
        }
    }

    /// The one launch that computes the `n` by `n` product, and how many products' work it does.
    pub fn launch<'a>(
        self,
        bench: &Bench,
        n: usize,
        operands: Operands<'a>,
    ) -> Result<(Launch<'a>, f64)> {
        if matches!(self, Self::Hopper) {
            return Ok((hopper_launch(bench, n, operands)?, 1.0));
        }
        let problem = Problem { kind: Kind::Matrix, n };
        let tiles = TiledKernel::CDNA.tiles(problem);
        let units = bench.target()?.properties.compute_units.unwrap_or(1) as usize;
        let blocks = filling_blocks(tiles, bench.times(units));
        let mut launches = TiledKernel::CDNA.launches(bench, problem, [1, blocks], operands)?;
        Ok((launches.remove(0), blocks as f64 / tiles as f64))
    }
}

/// The fewest blocks that cover the tiles and leave no compute unit idle, at one block a unit.
fn filling_blocks(tiles: usize, compute_units: usize) -> usize {
    tiles.next_multiple_of(compute_units)
}

/// A cluster of two blocks takes two multiprocessors, and computes 256 by 256 results at a time.
fn hopper_launch<'a>(bench: &Bench, n: usize, [a, b, c]: Operands<'a>) -> Result<Launch<'a>> {
    let kernel = bench.modules.kernel(c.gpu(), MATMUL_HOPPER, NATIVE)?;
    ensure_whole_tiles(NATIVE, n, [256, 256])?;
    let multiprocessors = bench.target()?.properties.compute_units.unwrap_or(0) as usize;
    let clusters = balanced_workers((n / 256).pow(2), multiprocessors / 2);
    let arguments = [
        Argument::TensorMap(TensorMap::tiled(a, Element::F16, [n, n], [64, 128])?),
        Argument::TensorMap(TensorMap::tiled(b, Element::F16, [n, n], [64, 128])?),
        Argument::TensorMap(TensorMap::tiled(c, Element::F32, [n, n], [32, 16])?),
        Number(n as u64),
    ];
    // SAFETY: the kernel reaches memory only through the maps, whose tiles are those it expects.
    Ok(unsafe { kernel.bind([2 * clusters, 1], 384, &arguments) })
}

/// The fewest workers that finish `tasks` in as few steps as all the `available` ones would.
fn balanced_workers(tasks: usize, available: usize) -> usize {
    tasks.div_ceil(tasks.div_ceil(available.max(1)))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::gpu::{Backend, Choice, Compiler};

    /// A code object's metadata is MessagePack, in which a zero follows its key as one zero byte.
    #[test]
    #[ignore = "needs the runtimes that .ci/runtimes unpacks"]
    fn no_matrix_kernel_spills_registers_on_cdna() {
        const KEY: &[u8] = b".private_segment_fixed_size";
        let runtimes = std::env::var("HIPSIGHT_RUNTIMES").expect("HIPSIGHT_RUNTIMES");
        let rocm = Some(format!("{runtimes}/hip-6.3").into());
        let compiler =
            Compiler::load(&Choice { backend: Backend::Hip, rocm, overlay: None }).unwrap();
        for source in [MATMUL_TILED, MATMUL_MATRIX, MATMUL_CDNA] {
            for chip in ["gfx90a", "gfx942"] {
                let code = source.image(&compiler, chip).unwrap();
                let entries = code.windows(KEY.len() + 1).filter_map(|at| at.strip_prefix(KEY));
                let scratch_bytes: Vec<u8> = entries.map(|value| value[0]).unique().collect();
                assert_eq!(scratch_bytes, [0], "{source:?} on {chip}");
            }
        }
    }

    #[test]
    fn the_cdna_kernel_fills_the_chip_at_either_size() {
        let tiles = |n| TiledKernel::CDNA.tiles(Problem { kind: Kind::Matrix, n });
        assert_eq!([4096, 2048].map(|n| filling_blocks(tiles(n), 304)), [304, 304], "MI300X");
        assert_eq!([4096, 2048].map(|n| filling_blocks(tiles(n), 104)), [312, 104], "MI210");
    }

    #[test]
    fn every_cluster_of_the_hopper_kernel_has_work() {
        assert_eq!(balanced_workers(256, 66), 64, "H100 SXM");
        assert_eq!(balanced_workers(256, 57), 52, "H100 PCIe");
        assert_eq!(balanced_workers(1, 66), 1);
        assert_eq!(balanced_workers(4, 0), 1);
    }
}
