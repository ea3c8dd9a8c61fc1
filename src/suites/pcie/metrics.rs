//! The results of the `pcie` suite.

use crate::bundle::Measurement;
use crate::catalog::{Headline, Metric, SuiteInfo};
use crate::units::KIB;

pub const SUITE: &str = "pcie";

pub const H2D_ASYNC: Metric = Metric::bandwidth(SUITE, "h2d_async", "Host-to-device bandwidth")
    .with_headlines(&[Headline::Largest("bytes")]);
pub const H2D_SYNC: Metric =
    Metric::bandwidth(SUITE, "h2d_sync", "Blocking host-to-device bandwidth");
pub const H2D_SINGLE: Metric = Metric::time(SUITE, "h2d_single", "One host-to-device copy");
pub const H2D_PAGEABLE: Metric =
    Metric::bandwidth(SUITE, "h2d_pageable", "Pageable host-to-device bandwidth");
pub const D2H_BEFORE_H2D: Metric =
    Metric::bandwidth(SUITE, "d2h_before_h2d", "Device-to-host bandwidth before any upload");
pub const D2H_ASYNC: Metric = Metric::bandwidth(SUITE, "d2h_async", "Device-to-host bandwidth")
    .with_headlines(&[Headline::Largest("bytes")]);
pub const BIDIRECTIONAL: Metric = Metric::bandwidth(SUITE, "bidirectional", "Two-way bandwidth");
pub const LATENCY: Metric = Metric::time(SUITE, "latency", "Copy latency")
    .with_headlines(&[Headline::With(&[("bytes", "1"), ("direction", "h2d"), ("mode", "sync")])]);
pub const D2D: Metric = Metric::bandwidth(SUITE, "d2d", "Device-to-device bandwidth");
pub const PEER: Metric = Metric::bandwidth(SUITE, "peer", "GPU-to-GPU bandwidth");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "copies to, from and within the GPU",
    is_control: false,
    metrics: &[
        H2D_ASYNC,
        H2D_SYNC,
        H2D_SINGLE,
        H2D_PAGEABLE,
        D2H_BEFORE_H2D,
        D2H_ASYNC,
        BIDIRECTIONAL,
        LATENCY,
        D2D,
        PEER,
    ],
    reference,
};

/// The bytes that the reference application reads at a time.
pub const SLAB: usize = 2_459_136;

fn reference(result: &Measurement) -> Option<String> {
    let is_upload = result.name.starts_with("h2d_");
    Some(
        if is_upload { "pcie_probe.hip" } else { "rocm-bandwidth-test, or nvbandwidth on CUDA" }
            .into(),
    )
}

/// A latency, a copy that the processor stages, and copies so small that their calls take longer.
pub fn is_host_bound(result: &Measurement) -> bool {
    let bytes = result.params.get("bytes").and_then(|bytes| bytes.as_number());
    [LATENCY.name, H2D_PAGEABLE.name].contains(&&*result.name)
        || bytes.is_some_and(|bytes| bytes <= (256 * KIB) as f64)
}
