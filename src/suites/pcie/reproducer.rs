//! Fills in `reproducer.hip`.

use super::measure::{LATENCY_SAMPLES, LATENCY_WARM_UPS, SINGLE_SAMPLES, Transfer};
use crate::bundle::Measurement;
use crate::suites::reproducer::Reproducer;

pub fn reproducer(result: &Measurement) -> Option<Reproducer> {
    let transfer = Transfer::of(result)?;
    let reproducer = Reproducer::new(include_str!("reproducer.hip"))
        .with_allocator("allocate_from", transfer.from)
        .with_allocator("allocate_to", transfer.to)
        .with_flag("is_blocking", transfer.is_blocking)
        .with("stream", if transfer.is_blocking { "nullptr" } else { "stream" })
        .with("warm_ups", transfer.warm_ups())
        .with("warm_up_bytes", transfer.warm_up_bytes());
    Some(match result.name.as_str() {
        "latency" => reproducer.with("warm_ups", LATENCY_WARM_UPS).with("samples", LATENCY_SAMPLES),
        "h2d_single" => reproducer.with("burst", 1).with("samples", SINGLE_SAMPLES),
        _ => reproducer.with("burst", transfer.burst()).with("samples", transfer.min_bursts()),
    })
}
