//! Where does scaling stop, and how near to the chip's limits do the kernels come?

use super::metrics::SUITE;
use crate::analysis::figure::{Figure, most};
use crate::analysis::findings::{Finding, is_gpu_timed};
use crate::analysis::label;
use crate::bundle::Bundle;
use crate::suites::thread_scaling::on_threads;
use crate::units::percent;

const KERNELS: [(&str, &str); 3] = [
    ("vector_add", "vector add"),
    ("matmul_tiled", "tiled matmul"),
    ("matmul_matrix", "matrix-core matmul"),
];

pub fn findings(run: &Bundle) -> Vec<Finding> {
    let mut findings = Vec::new();
    if is_gpu_timed(run) {
        findings.extend(on_threads(run, SUITE, "threads", "host threads", &KERNELS));
        findings.extend(full_chip(run));
    }
    findings.extend(on_threads(run, SUITE, "sim_threads", "simulator threads", &KERNELS));
    findings
}

fn full_chip(run: &Bundle) -> Option<Finding> {
    let clause = |(name, title): (&str, &str)| {
        let figure = most(Figure::named(run, SUITE, &format!("{name}_full")), |f| f.number("n"))?;
        let share =
            figure.share_of_ceiling().map(|share| format!(" ({} of its ceiling)", percent(share)));
        Some(format!("{title} reaches {}{}", figure.quantity(), share.unwrap_or_default()))
    };
    let clauses: Vec<String> = KERNELS.into_iter().filter_map(clause).collect();
    let text = format!("On the whole chip, {}.", label::list(&clauses));
    (!clauses.is_empty()).then(|| Finding::new(SUITE, text))
}
