//! The results of the `scaling` suite.

use crate::bundle::Better;
use crate::catalog::{Headline, Metric, SuiteInfo};
use crate::harness::problem::Kind;

pub const SUITE: &str = "scaling";

/// From revision 2, the tiled kernels read their operands one step ahead.
const TILED_REVISION: Option<u32> = Some(2);

pub const VECTOR_ADD: Metric = Metric::time(SUITE, "vector_add", "Vector add");
pub const MATMUL_TILED: Metric =
    Metric { revision: TILED_REVISION, ..Metric::time(SUITE, "matmul_tiled", "Tiled matmul") };
pub const MATMUL_MATRIX: Metric = Metric::time(SUITE, "matmul_matrix", "Matrix-core matmul");
pub const VECTOR_ADD_FULL: Metric =
    Metric::bandwidth(SUITE, "vector_add_full", "Full-chip vector add")
        .with_headlines(&[Headline::Largest("n")]);
pub const MATMUL_TILED_FULL: Metric = Metric {
    revision: TILED_REVISION,
    ..arithmetic("matmul_tiled_full", "Full-chip tiled matmul")
}
.with_headlines(&[Headline::Largest("n")]);
pub const MATMUL_MATRIX_FULL: Metric =
    arithmetic("matmul_matrix_full", "Full-chip matrix-core matmul")
        .with_headlines(&[Headline::Largest("n")]);
/// From revision 2, the kernel for CDNA gives every compute unit a block.
pub const MATMUL_MATRIX_NATIVE_FULL: Metric = Metric {
    revision: Some(2),
    ..arithmetic("matmul_matrix_native_full", "Full-chip native matrix-core matmul")
}
.with_headlines(&[Headline::Largest("n")]);

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "more threads, and the whole chip",
    is_control: false,
    metrics: &[
        VECTOR_ADD,
        MATMUL_TILED,
        MATMUL_MATRIX,
        VECTOR_ADD_FULL,
        MATMUL_TILED_FULL,
        MATMUL_MATRIX_FULL,
        MATMUL_MATRIX_NATIVE_FULL,
    ],
    reference: |_| Some("rocjitsu_scaling.cpp, which has the same three kernels".into()),
};

const fn arithmetic(name: &'static str, title: &'static str) -> Metric {
    Metric::check(SUITE, name, title).with_unit("TFLOP/s", Better::Higher)
}

pub fn small(kind: Kind) -> Metric {
    match kind {
        Kind::VectorAdd => VECTOR_ADD,
        Kind::Tiled => MATMUL_TILED,
        Kind::Matrix => MATMUL_MATRIX,
    }
}

pub fn full(kind: Kind) -> Metric {
    match kind {
        Kind::VectorAdd => VECTOR_ADD_FULL,
        Kind::Tiled => MATMUL_TILED_FULL,
        Kind::Matrix => MATMUL_MATRIX_FULL,
    }
}
