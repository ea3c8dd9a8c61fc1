//! The results of the `coherency` suite.

use crate::catalog::{Metric, SuiteInfo};

pub const SUITE: &str = "coherency";

pub const SAME_STREAM: Metric = Metric::check(SUITE, "same_stream", "Coherency within a stream");
/// In revision 2, the event is `hipEventReleaseToDevice` in place of `hipEventDisableSystemFence`.
pub const CROSS_STREAM: Metric = Metric {
    revision: Some(2),
    ..Metric::check(SUITE, "cross_stream", "Coherency across streams")
};
pub const ZERO_COPY: Metric = Metric::check(SUITE, "zero_copy", "Zero-copy coherency");
pub const PEER_COPY: Metric = Metric::check(SUITE, "peer_copy", "Coherency of a copy between GPUs");
pub const PEER_KERNEL: Metric =
    Metric::check(SUITE, "peer_kernel", "Coherency of a kernel between GPUs");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "whether each reader sees what was written",
    is_control: false,
    metrics: &[SAME_STREAM, CROSS_STREAM, ZERO_COPY, PEER_COPY, PEER_KERNEL],
    reference: |_| Some("hc_coherency.cpp".into()),
};
