//! The finding on where the processor stops gaining from more threads.

use super::metrics::SUITE;
use crate::analysis::findings::{Finding, is_timed};
use crate::bundle::Bundle;
use crate::suites::thread_scaling::on_threads;

const KERNELS: [(&str, &str); 3] = [
    ("vector_add", "vector add"),
    ("matmul_tiled", "tiled matmul"),
    ("matmul_matrix", "small matmul"),
];

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_timed(run) {
        return Vec::new();
    }
    on_threads(run, SUITE, "threads", "CPU threads", &KERNELS).into_iter().collect()
}
