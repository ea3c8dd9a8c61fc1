//! The results of the `batch` suite.

use crate::bundle::Measurement;
use crate::catalog::{Headline, Metric, SuiteInfo};

pub const SUITE: &str = "batch";

/// In revision 2, every method is warmed up and sampled by one rule.
pub const COPY: Metric =
    Metric { revision: Some(2), ..Metric::time(SUITE, "copy", "Scattered copy") }.with_headlines(
        &[
            Headline::FirstOf(&[
                Headline::With(&[
                    ("method", "batch"),
                    ("direction", "d2d"),
                    ("pattern", "base"),
                    ("bytes", "4096"),
                ]),
                Headline::With(&[
                    ("method", "loop"),
                    ("direction", "d2d"),
                    ("pattern", "base"),
                    ("bytes", "4096"),
                ]),
            ]),
            Headline::With(&[
                ("method", "gather"),
                ("direction", "d2d"),
                ("pattern", "base"),
                ("bytes", "4096"),
            ]),
        ],
    );
pub const GATHER_ANY_ALIGNMENT: Metric =
    Metric::check(SUITE, "gather_any_alignment", "Gather at any alignment");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "many small copies",
    is_control: false,
    metrics: &[COPY, GATHER_ANY_ALIGNMENT],
    reference,
};

/// Even the gather kernel's time is mostly that of preparing and launching it.
pub fn is_host_bound(result: &Measurement) -> bool {
    result.name == COPY.name
}

fn reference(result: &Measurement) -> Option<String> {
    let direction = result.params.get("direction")?.as_str();
    let cases = ["D2D", "P2P", "H2D_Pageable", "H2D_Pinned", "D2H_Pageable", "D2H_Pinned"];
    let case = cases.iter().find(|case| case.eq_ignore_ascii_case(direction))?;
    Some(format!("hip-tests, Performance_hipMemcpyBatchAsync_{case} (hipMemcpyBatchAsync.cc)"))
}

#[cfg(test)]
mod tests {
    use crate::analysis::reproduce::references;
    use crate::analysis::testing::check;

    #[test]
    fn a_batch_copy_names_its_case_in_hip_tests() {
        let results = [check("batch/copy direction=h2d_pinned"), check("mine/other")];
        assert_eq!(
            references(&results),
            ["hip-tests, Performance_hipMemcpyBatchAsync_H2D_Pinned (hipMemcpyBatchAsync.cc)"]
        );
    }
}
