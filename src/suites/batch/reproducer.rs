//! Fills in `reproducer.hip`.

use super::kernels::{BYTES_PER_BLOCK, GATHER, THREADS};
use super::measure::{self, DIRECTIONS, METHODS, PATTERNS, Work};
use super::metrics;
use crate::bundle::Measurement;
use crate::suites::reproducer::{Reproducer, number, text, wrapped};

pub fn reproducer(result: &Measurement) -> Option<Reproducer> {
    let reproducer = Reproducer::new(include_str!("reproducer.hip"))
        .with_kernels(GATHER)
        .with("threads", THREADS)
        .with("bytes_per_block", BYTES_PER_BLOCK);
    if result.name == metrics::GATHER_ANY_ALIGNMENT.name {
        let ranges = (0..measure::SLOTS).map(measure::unaligned_copy);
        let ranges = ranges.map(|(to, from, bytes)| format!("{{{to}, {from}, {bytes}}}"));
        let bytes = measure::SLOTS * measure::SLOT_BYTES;
        return Some(reproducer.with("bytes", bytes).with("ranges", wrapped(ranges, 6)));
    }
    let is = |param, name| text(result, param) == Some(name);
    let (method, _) = METHODS.into_iter().find(|&(name, _)| is("method", name))?;
    let work = Work::new(
        DIRECTIONS.into_iter().find(|&(name, ..)| is("direction", name))?,
        PATTERNS.into_iter().find(|&(name, _)| is("pattern", name))?.1,
        (number(result, "bytes")?, number(result, "copies")?),
    );
    let reproducer = reproducer
        .with_flag(&format!("is_{method}"), true)
        .with_flag("is_peer", work.is_peer)
        .with_flag("is_broadcast", work.is_broadcast)
        .with_allocator("allocate_from", work.from)
        .with_allocator("allocate_to", work.to)
        .with("first_copies", work.first_copies())
        .with("budget", work.budget_micros())
        .with("max_repeats", measure::MAX_REPEATS)
        .with("max_warm_ups", measure::MAX_WARM_UPS);
    Some(reproducer)
}
