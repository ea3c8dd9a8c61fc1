//! The results of the `host` suite.

use crate::bundle::Measurement;
use crate::catalog::{Headline, Metric, SuiteInfo};
use crate::harness::problem::Kind;

pub const SUITE: &str = "host";

pub const MEMCPY: Metric = Metric::bandwidth(SUITE, "memcpy", "CPU memory copy")
    .with_headlines(&[Headline::Largest("bytes")]);
pub const VECTOR_ADD: Metric = computation("vector_add", "CPU vector add");
pub const MATMUL_TILED: Metric = computation("matmul_tiled", "CPU tiled matmul");
pub const MATMUL_MATRIX: Metric = computation("matmul_matrix", "CPU small matmul");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "the CPU alone, as a control",
    is_control: true,
    metrics: &[MEMCPY, VECTOR_ADD, MATMUL_TILED, MATMUL_MATRIX],
    reference: |_| None,
};

/// From revision 2, the arrays start on pages.
const fn computation(name: &'static str, title: &'static str) -> Metric {
    Metric { revision: Some(2), ..Metric::time(SUITE, name, title) }
}

pub fn of(kind: Kind) -> Metric {
    match kind {
        Kind::VectorAdd => VECTOR_ADD,
        Kind::Tiled => MATMUL_TILED,
        Kind::Matrix => MATMUL_MATRIX,
    }
}

/// The other cases' own threads may share cores, which is part of what they measure.
pub fn is_host_bound(result: &Measurement) -> bool {
    result.name == MEMCPY.name
}
