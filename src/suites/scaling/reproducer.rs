//! Fills in `reproducer.hip`.

use super::kernels::TiledKernel;
use super::measure::THREADED_SAMPLES;
use super::metrics;
use crate::bundle::Measurement;
use crate::harness::problem::{Kind, Problem};
use crate::harness::threads::PARTS;
use crate::suites::reproducer::{Reproducer, number};

/// A result that varies the simulator's threads has none, because it has no `threads`.
pub fn reproducer(result: &Measurement) -> Option<Reproducer> {
    let is_native = result.name == metrics::MATMUL_MATRIX_NATIVE_FULL.name;
    let is_threaded = |kind| result.name == metrics::small(kind).name;
    let is_whole = |kind| result.name == metrics::full(kind).name;
    let kinds = [Kind::VectorAdd, Kind::Tiled, Kind::Matrix];
    let kind = kinds.into_iter().find(|&kind| is_threaded(kind) || is_whole(kind));
    let kind = kind.or(is_native.then_some(Kind::Matrix))?;
    let is_threaded = is_threaded(kind);
    let kernel =
        if is_native { TiledKernel::CDNA } else { TiledKernel::portable(kind, !is_threaded) };
    let problem = Problem { kind, n: number(result, "n").filter(|&n| u32::try_from(n).is_ok())? };
    let reproducer = Reproducer::new(include_str!("reproducer.hip"))
        .with_kernels(kernel.source)
        .with_flag("has_threads", is_threaded)
        .with_flag("is_sum", kind == Kind::VectorAdd)
        .with_flag("is_half", kind == Kind::Matrix)
        .with("kernel", kernel.name)
        .with("block_threads", kernel.threads)
        .with("tile_elements", kernel.tile[0] * kernel.tile[1])
        .with("threaded_samples", THREADED_SAMPLES)
        .with("elements", problem.elements())
        .with("input_bits", if kind == Kind::VectorAdd { 20 } else { 4 })
        .with("parts", if is_threaded { PARTS } else { 1 });
    Some(reproducer)
}
