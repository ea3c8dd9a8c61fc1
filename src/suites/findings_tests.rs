use super::findings;
use crate::analysis::findings::testing::{assert_says, lines};
use crate::analysis::testing::{rate, run, time};
use crate::bundle::{Measurement, SourceKind};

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
fn a_simulated_run_answers_only_for_the_simulator() {
    let scaling = curve("vector_add", "sim_threads", [8.0, 4.0, 4.0, 4.0]);
    let mut simulated = run([rate("pcie/h2d_async bytes=2459136", 2.0)].into_iter().chain(scaling));
    simulated.source.kind = SourceKind::Simulated;
    assert_eq!(
        lines(&findings(&simulated)),
        "With more simulator threads, vector add stops gaining at 2 (2.0 times as fast).\n"
    );
}
