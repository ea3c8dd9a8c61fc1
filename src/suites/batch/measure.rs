//! Many small copies: a loop of calls, one batch call, or one gather kernel.

use anyhow::Result;

use super::kernels::{GATHER, Gather};
use super::metrics;
use crate::bundle::Measurement;
use crate::gpu::Memory::{self, Device, Pageable, Pinned};
use crate::gpu::{Batch, Gpu, Span, Stream};
use crate::harness::case::Gpus;
use crate::harness::contents::{array, pattern_word, scramble};
use crate::harness::sampling::{micros, wall_time};
use crate::harness::undisturbed::Quota;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::units::{KIB, MIB};

/// Bytes a copy, and copies.
const SHAPES: [(usize, usize); 5] =
    [(4 * KIB, 4096), (16 * KIB, 1024), (64 * KIB, 256), (256 * KIB, 64), (MIB, 16)];
const PEER: &str = "p2p";
/// A name, the source's memory and the destination's.
type Direction = (&'static str, Memory, Memory);
pub const DIRECTIONS: [Direction; 6] = [
    ("d2d", Device, Device),
    (PEER, Device, Device),
    ("h2d_pageable", Pageable, Device),
    ("h2d_pinned", Pinned, Device),
    ("d2h_pageable", Device, Pageable),
    ("d2h_pinned", Device, Pinned),
];
/// A name, and whether all copies have one source.
pub const PATTERNS: [(&str, bool); 2] = [("base", false), ("broadcast", true)];
pub const METHODS: [(&str, Method); 3] =
    [("loop", Method::Loop), ("batch", Method::Batch), ("gather", Method::Gather)];
/// The reference program takes 20 samples after 5 warm-ups.
pub const MAX_REPEATS: usize = 25;
pub const MAX_WARM_UPS: usize = 5;
/// Rounds differ by more than repeats do, so this many are enough once they have taken [`ENOUGH_MICROS`].
const ENOUGH_REPEATS: usize = 2 * MAX_WARM_UPS;
const ENOUGH_MICROS: f64 = 3_000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Loop,
    Batch,
    Gather,
}

#[derive(Clone, Copy)]
pub struct Work {
    pub from: Memory,
    pub to: Memory,
    pub is_peer: bool,
    pub is_broadcast: bool,
    bytes: usize,
    copies: usize,
}

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for direction in DIRECTIONS {
        for (pattern, is_broadcast) in PATTERNS {
            for &(bytes, copies) in plan.pick(&SHAPES[..], &SHAPES[2..3], &[(256, 2)]) {
                let work = Work::new(direction, is_broadcast, (bytes, copies));
                let result = metrics::COPY
                    .result()
                    .with_param("direction", direction.0)
                    .with_param("pattern", pattern)
                    .with_param("bytes", bytes)
                    .with_param("copies", copies);
                cases.extend(METHODS.into_iter().filter_map(|method| work.case(&result, method)));
            }
        }
    }
    let unaligned = Case::check(metrics::GATHER_ANY_ALIGNMENT.result(), gather_unaligned);
    cases.push(unaligned.with_kernels(GATHER));
    cases
}

impl Work {
    pub fn new(
        (name, from, to): Direction,
        is_broadcast: bool,
        (bytes, copies): (usize, usize),
    ) -> Self {
        Self { from, to, is_peer: name == PEER, is_broadcast, bytes, copies }
    }

    /// The copies that are made first and never timed. They pay for what a runtime sets up once.
    pub fn first_copies(self) -> usize {
        self.copies.min(256)
    }

    /// How long the whole list is repeated. It depends on the memory, and never on the method or the
    /// runtime. Sources all over host memory get longer, because their first passes can be slower.
    pub fn budget_micros(self) -> f64 {
        if self.from == Device || self.is_broadcast { 8_000.0 } else { 40_000.0 }
    }

    fn case(self, result: &Measurement, (name, method): (&str, Method)) -> Option<Case> {
        let result = result.clone().with_param("method", name);
        let mut case = Case::new(result, move |bench| self.measure(bench, method));
        if self.is_peer {
            case = case.on(Gpus::WithNeighbour);
        }
        // The GPU may cache a broadcast's one source, and 16 MiB fit in its caches altogether.
        if self.from != self.to && !(self.is_broadcast && self.to == Device) {
            case = case.with_ceiling(move |limits| limits.link_time(self.bytes * self.copies));
        }
        match method {
            Method::Gather if [self.from, self.to].contains(&Pageable) => None,
            Method::Gather => Some(case.with_kernels(GATHER)),
            _ => Some(case),
        }
    }

    fn measure(self, bench: &Bench, method: Method) -> Result<Samples> {
        let Self { bytes, copies, is_broadcast, .. } = self;
        let (gpu, receiver) =
            if self.is_peer { bench.with_neighbour()? } else { (bench.gpu()?, bench.gpu()?) };
        let source = bench.source(gpu, self.from, bytes * copies)?;
        let mut destination = bench.cleared(receiver, self.to, bytes * copies)?;
        let pair = |copy: usize| {
            let from = if is_broadcast { 0 } else { copy * bytes };
            (destination.span(copy * bytes, bytes), source.span(from, bytes))
        };
        let pairs: Vec<_> = (0..copies).map(pair).collect();

        let samples = self.time(bench, gpu, method, &pairs)?;
        bench.verify_copy(&mut destination, is_broadcast.then_some(bytes))?;
        Ok(samples)
    }

    fn time(
        self,
        bench: &Bench,
        gpu: Gpu,
        method: Method,
        pairs: &[(Span, Span)],
    ) -> Result<Samples> {
        let stream = Stream::new(gpu)?;
        let once = |queue: &Queue| queue(&stream).and_then(|()| stream.synchronize());
        let all = method.prepare(bench, gpu, pairs)?;
        if method == Method::Gather {
            // One launch costs less than preparing a shorter list would.
            bench.warm_up(1, || once(&all))?;
        } else {
            bench.warm_up(1, || {
                once(&method.prepare(bench, gpu, &pairs[..self.first_copies()])?)
            })?;
        }
        let most = bench.times(MAX_REPEATS);
        let is_met = |taken, spent| {
            let budget = if taken < ENOUGH_REPEATS { self.budget_micros() } else { ENOUGH_MICROS };
            taken >= most || micros(spent) >= budget
        };
        let quota = Quota { is_met: &is_met, least: 1 };
        Ok(without_warm_ups(bench.sample_until(quota, || wall_time(|| once(&all)))?))
    }
}

/// The first half of the times, or the first [`MAX_WARM_UPS`], are left out.
fn without_warm_ups(mut samples: Samples) -> Samples {
    samples.values.drain(..(samples.values.len() / 2).min(MAX_WARM_UPS));
    samples
}

type Queue<'a> = Box<dyn Fn(&Stream) -> Result<()> + 'a>;

impl Method {
    /// A function that queues the copies between these pairs of destination and source.
    fn prepare<'a>(self, bench: &Bench, gpu: Gpu, pairs: &'a [(Span, Span)]) -> Result<Queue<'a>> {
        Ok(match self {
            Self::Loop => Box::new(|on| pairs.iter().try_for_each(|&(to, from)| on.copy(to, from))),
            Self::Batch => {
                let batch = Batch::new(pairs);
                Box::new(move |on| on.copy_batch(&batch))
            }
            Self::Gather => {
                let gather = Gather::new(bench, gpu, pairs)?;
                Box::new(move |on| gather.queue(on))
            }
        })
    }
}

pub const SLOTS: usize = 24;
pub const SLOT_BYTES: usize = 512;

/// The destination's offset, the source's offset and the length of the copy within a slot.
pub fn unaligned_copy(slot: usize) -> (usize, usize, usize) {
    const LENGTHS: [usize; 8] = [0, 1, 3, 15, 16, 17, 100, 471];
    let to = slot * SLOT_BYTES + scramble(slot) as usize % 16;
    let skew = [0, 4, 1][slot % 3];
    (to, to + skew, LENGTHS[slot % LENGTHS.len()])
}

/// Copies of odd sizes between odd offsets, each within a slot whose other bytes must stay zero.
fn gather_unaligned(bench: &Bench) -> Result<()> {
    let gpu = bench.gpu()?;
    let source = bench.source(gpu, Device, SLOTS * SLOT_BYTES)?;
    let mut destination = bench.cleared(gpu, Device, SLOTS * SLOT_BYTES)?;
    let spans = |(to, from, bytes)| (destination.span(to, bytes), source.span(from, bytes));
    let pairs: Vec<_> = (0..SLOTS).map(unaligned_copy).map(spans).collect();
    let stream = Stream::new(gpu)?;
    Gather::new(bench, gpu, &pairs)?.queue(&stream)?;
    let expected = array(|offset| {
        let (to, from, bytes) = unaligned_copy(offset / SLOT_BYTES);
        let at = offset + from - to;
        let is_copied = (to..to + bytes).contains(&offset);
        if is_copied { pattern_word(at / 8).to_ne_bytes()[at % 8] } else { 0 }
    });
    bench.verify(&mut destination, &expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_times_are_warm_ups_however_fast_the_runtime_is() {
        let kept = |count: u32| {
            let values = (1..=count).map(f64::from).collect();
            without_warm_ups(Samples { values, ..Samples::default() }).values
        };
        assert_eq!(kept(1), [1.0]);
        assert_eq!(kept(2), [2.0]);
        assert_eq!(kept(5), [3.0, 4.0, 5.0]);
        assert_eq!(kept(25), (6..=25).map(f64::from).collect::<Vec<_>>());
    }
}
