//! The gather kernel, behind a safe interface.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use anyhow::{Result, ensure};

use crate::gpu::Argument::Number;
use crate::gpu::{Buffer, Gpu, Launch, Memory, Span, Stream};
use crate::harness::Bench;
use crate::harness::kernels::kernel_source;
use crate::units::KIB;

kernel_source!(pub GATHER = "gather.hip");

pub const THREADS: usize = 256;
pub const BYTES_PER_BLOCK: usize = 16 * KIB;

/// The gather kernel with its list of copies. Like the batch call, it starts from a list in host
/// memory, so uploading the list is part of its time.
pub struct Gather<'a> {
    list: Buffer,
    uploaded: Buffer,
    launch: Launch<'a>,
    copies: PhantomData<Span<'a>>,
}

impl<'a> Gather<'a> {
    /// From pairs of destination and source.
    pub fn new(bench: &Bench, gpu: Gpu, pairs: &[(Span<'a>, Span<'a>)]) -> Result<Self> {
        let kernel = bench.modules.kernel(gpu, GATHER, "gather")?;
        ensure!(
            pairs.iter().all(|(to, from)| to.bytes() == from.bytes()),
            "the two ends of a copy differ in length"
        );
        let entry = |(to, from): &(Span, Span)| {
            [to.device_address(), from.device_address(), to.bytes() as u64]
        };
        let entries: Vec<[u64; 3]> = pairs.iter().map(entry).collect();
        let entries: &[u8] = bytemuck::cast_slice(&entries);
        let mut list = Buffer::new(gpu, Memory::Pinned, entries.len())?;
        list.host()?.copy_from_slice(entries);
        let uploaded = Buffer::new(gpu, Memory::Device, entries.len())?;
        let longest = pairs.iter().map(|(to, _)| to.bytes()).fold(1, usize::max);
        let blocks = [pairs.len(), longest.div_ceil(BYTES_PER_BLOCK)];
        // SAFETY: each column of blocks reads one entry, and stays within that entry's spans, which
        // `Self` borrows. `Self` also owns the list, and launches only after uploading it.
        let launch =
            unsafe { kernel.bind(blocks, THREADS, &[Number(uploaded.all().device_address())]) };
        Ok(Self { list, uploaded, launch, copies: PhantomData })
    }

    pub fn queue(&self, stream: &Stream) -> Result<()> {
        stream.copy(self.uploaded.all(), self.list.all())?;
        stream.launch(&self.launch)
    }
}
