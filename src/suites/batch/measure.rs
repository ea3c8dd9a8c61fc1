//! Many small copies: a loop of calls, one batch call, or one gather kernel.

use anyhow::Result;

use super::kernels::{GATHER, Gather};
use super::metrics;
use crate::bundle::Measurement;
use crate::gpu::Memory::{self, Device, Pageable, Pinned};
use crate::gpu::{Batch, Gpu, Span, Stream};
use crate::harness::case::Gpus;
use crate::harness::contents::{array, pattern_word, scramble};
use crate::harness::sampling::wall_time;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::units::{KIB, MIB};

/// Bytes a copy, and copies.
const SHAPES: [(usize, usize); 5] =
    [(4 * KIB, 4096), (16 * KIB, 1024), (64 * KIB, 256), (256 * KIB, 64), (MIB, 16)];
const PEER: &str = "p2p";
const DIRECTIONS: [(&str, Memory, Memory); 6] = [
    ("d2d", Device, Device),
    (PEER, Device, Device),
    ("h2d_pageable", Pageable, Device),
    ("h2d_pinned", Pinned, Device),
    ("d2h_pageable", Device, Pageable),
    ("d2h_pinned", Device, Pinned),
];
const METHODS: [(&str, Method); 3] =
    [("loop", Method::Loop), ("batch", Method::Batch), ("gather", Method::Gather)];

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Loop,
    Batch,
    Gather,
}

#[derive(Clone, Copy)]
struct Work {
    from: Memory,
    to: Memory,
    is_peer: bool,
    is_broadcast: bool,
    bytes: usize,
    copies: usize,
}

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for (direction, from, to) in DIRECTIONS {
        for (pattern, is_broadcast) in [("base", false), ("broadcast", true)] {
            for &(bytes, copies) in plan.pick(&SHAPES[..], &SHAPES[2..3], &[(256, 2)]) {
                let work =
                    Work { from, to, is_peer: direction == PEER, is_broadcast, bytes, copies };
                let result = metrics::COPY
                    .result()
                    .with_param("direction", direction)
                    .with_param("pattern", pattern)
                    .with_param("bytes", bytes)
                    .with_param("copies", copies);
                cases.extend(METHODS.into_iter().filter_map(|method| work.case(&result, method)));
            }
        }
    }
    let ragged = Case::check(metrics::GATHER_ANY_ALIGNMENT.result(), gather_ragged);
    cases.push(ragged.with_kernels(GATHER));
    cases
}

impl Work {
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
        let take = || wall_time(|| once(&all));
        // Small uploads in CUDA's batch call start up to 60% slow, unless they share one source, and
        // then swing by 20% in a cycle of 12 to 20 batches. The longest batches swing the least.
        if method == Method::Batch && self.from != Device && self.bytes <= 64 * KIB {
            let warm_ups = if self.is_broadcast { 1 } else { 8 };
            return bench.settled_mean(warm_ups, if self.copies > 1024 { 6 } else { 20 }, take);
        }
        // Thousands of calls warm nothing up that a few hundred do not, except in pinned memory: the
        // GPU's first write to each part of that has to take it out of the processors' caches.
        let is_long = self.copies > 256 && method != Method::Gather && self.to != Pinned;
        if self.from == Pageable && !self.is_broadcast && self.copies <= 1024 {
            // Any runtime reads this source with the processor, so its caches matter here too.
            bench.warm_up_briefly(3..=3, || once(&all))?;
        } else {
            let few = is_long.then(|| method.prepare(bench, gpu, &pairs[..256])).transpose()?;
            bench.warm_up_briefly(1..=5, || once(few.as_ref().unwrap_or(&all)))?;
        }
        // Thousands of calls are slow, and their sum is steady. So are copies to pageable memory, each
        // of which is waited for.
        let is_slow =
            method == Method::Loop && self.copies > 1024 || is_long && self.to == Pageable;
        let least = if is_slow { 1 } else { 3 };
        bench.sample(least..=20, take)
    }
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

/// Copies of odd sizes between odd offsets, each within a slot whose other bytes must stay zero.
fn gather_ragged(bench: &Bench) -> Result<()> {
    const SLOT: usize = 512;
    const LENGTHS: [usize; 8] = [0, 1, 3, 15, 16, 17, 100, 471];
    /// The destination's offset, the source's, and the length.
    fn copy(slot: usize) -> (usize, usize, usize) {
        let (start, skew) = (scramble(slot) as usize % 16, [0, 4, 1][slot % 3]);
        (slot * SLOT + start, slot * SLOT + start + skew, LENGTHS[slot % LENGTHS.len()])
    }

    let (gpu, slots) = (bench.gpu()?, 3 * LENGTHS.len());
    let source = bench.source(gpu, Device, slots * SLOT)?;
    let mut destination = bench.cleared(gpu, Device, slots * SLOT)?;
    let spans = |(to, from, bytes)| (destination.span(to, bytes), source.span(from, bytes));
    let pairs: Vec<_> = (0..slots).map(copy).map(spans).collect();
    let stream = Stream::new(gpu)?;
    Gather::new(bench, gpu, &pairs)?.queue(&stream)?;
    let expected = array(|offset| {
        let (to, from, bytes) = copy(offset / SLOT);
        let at = offset + from - to;
        let is_copied = (to..to + bytes).contains(&offset);
        if is_copied { pattern_word(at / 8).to_ne_bytes()[at % 8] } else { 0 }
    });
    bench.verify(&mut destination, &expected)
}
