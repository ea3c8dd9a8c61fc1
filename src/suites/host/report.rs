//! The finding on where the processor stops gaining from more threads.

use super::metrics::SUITE;
use crate::bundle::Bundle;
use crate::bundle::figure::is_timed;
use crate::suites::thread_scaling::on_threads;
use crate::wording::findings::Finding;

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
