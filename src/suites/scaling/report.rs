//! Findings on where scaling stops, and on how near the kernels come to the chip's ceilings.

use super::metrics::SUITE;
use crate::bundle::Bundle;
use crate::bundle::figure::{Figure, is_gpu_timed, most};
use crate::suites::thread_scaling::on_threads;
use crate::units::percent;
use crate::wording::findings::Finding;
use crate::wording::label;

const KERNELS: [(&str, &str); 3] = [
    ("vector_add", "vector add"),
    ("matmul_tiled", "tiled matmul"),
    ("matmul_matrix", "matrix-core matmul"),
];
/// It has only a full-chip case.
const NATIVE_KERNEL: (&str, &str) = ("matmul_matrix_native", "native matrix-core matmul");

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
    let clauses: Vec<String> =
        KERNELS.into_iter().chain([NATIVE_KERNEL]).filter_map(clause).collect();
    let text = format!("On the whole chip, {}.", label::list(&clauses));
    (!clauses.is_empty()).then(|| Finding::new(SUITE, text))
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{rate, run, time};
    use crate::bundle::{Measurement, SourceKind};
    use crate::suites::findings;
    use crate::wording::findings::testing::{assert_says, lines};

    fn curve(name: &str, param: &str, times: [f64; 4]) -> [Measurement; 4] {
        std::array::from_fn(|i| time(&format!("scaling/{name} {param}={}", 1 << i), times[i]))
    }

    #[test]
    fn scaling_stops_where_more_threads_gain_little() {
        let curves = [
            curve("vector_add", "threads", [80.0, 82.0, 79.0, 90.0]),
            curve("matmul_tiled", "threads", [80.0, 40.0, 25.0, 24.0]),
            curve("matmul_matrix", "threads", [80.0, 40.0, 20.0, 10.0]),
        ];
        assert_says(
            &findings(&run(curves.concat())),
            "vector add gains nothing, tiled matmul stops gaining at 4 (3.2 times as fast) and \
             matrix-core matmul still gains at 8 (8.0 times as fast).",
        );
    }

    #[test]
    fn a_simulated_run_answers_only_for_the_simulator_and_for_its_processors() {
        let scaling = curve("vector_add", "sim_threads", [8.0, 4.0, 4.0, 4.0]);
        let mut simulated =
            run([rate("pcie/h2d_async bytes=2459136", 2.0)].into_iter().chain(scaling));
        simulated.source.kind = SourceKind::Simulated;
        assert_eq!(
            lines(&findings(&simulated)),
            "With more simulator threads, vector add stops gaining at 2 (2.0 times as fast).\n"
        );
        simulated.environment.insert("reading.processors".into(), "0-1".into());
        assert_eq!(
            lines(&findings(&simulated)),
            "With more simulator threads, vector add still gains at 2 (2.0 times as fast). Counts \
             of simulator threads above 2 are not judged, because the run had only 2 processors.\n"
        );
        simulated.environment.insert("reading.processor_count".into(), "1".into());
        assert!(lines(&findings(&simulated)).starts_with("Counts of simulator threads above 1"));
    }
}
