//! What a case works with: the GPUs, kernels, buffers and ways to check their contents.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::buffer_pool::{BufferPool, Lease, Role};
use super::contents::{self, Contents, Differences};
use super::kernels::Modules;
use super::sampling::{self, Budget, wall_time, within_budget};
use super::undisturbed::{Quota, Watch};
use super::{Case, Code, KernelSource, Samples, first_touch};
use crate::bundle::Mode;
use crate::gpu::{Buffer, Gpu, Launch, Memory, Properties, Stream, Unavailable, host_cache};
use crate::units::{KIB, MIB};

/// The GPU under test, among its neighbours.
pub struct Target {
    pub gpus: Vec<Gpu>,
    pub index: usize,
    pub properties: Properties,
    pub code: BTreeMap<KernelSource, Code>,
}

pub struct Bench {
    target: Option<Target>,
    /// In a smoke run, everything is done once and is as small as can be.
    mode: Mode,
    pub modules: Modules,
    pool: BufferPool,
    first_touch: OnceCell<Result<f64>>,
    watch: RefCell<Option<Watch>>,
    /// Whether the host's processor bounds the case that is being measured.
    is_host_bound: Cell<bool>,
}

impl Bench {
    pub fn new(mut target: Option<Target>, mode: Mode) -> Self {
        let code = target.as_mut().map(|target| std::mem::take(&mut target.code));
        let modules = Modules::new(code.unwrap_or_default());
        Self {
            target,
            mode,
            modules,
            pool: BufferPool::default(),
            first_touch: OnceCell::new(),
            watch: RefCell::new(None),
            is_host_bound: Cell::new(false),
        }
    }

    /// Watches the core in every case that the host's processor bounds.
    pub fn with_watch(self, watch: Option<Watch>) -> Self {
        Self { watch: RefCell::new(watch), ..self }
    }

    /// Whether times are real and the processor has the loops that tell its clock.
    pub fn has_watch(&self) -> bool {
        self.watch.borrow().is_some()
    }

    /// One round of a case.
    pub fn measure(&self, case: &Case) -> Result<Samples> {
        self.is_host_bound.set(case.is_host_bound);
        if let Some(watch) = &mut *self.watch.borrow_mut() {
            watch.is_on_key_case = case.is_key;
        }
        (case.measure)(self)
    }

    /// The first call makes the process's first touch of the GPU, so that it can be timed whichever
    /// case runs first.
    pub fn target(&self) -> Result<&Target> {
        let target = self.target.as_ref().ok_or_else(|| Unavailable("there is no GPU".into()))?;
        self.first_touch.get_or_init(|| first_touch::measure(target.gpus[target.index]));
        Ok(target)
    }

    /// In microseconds. A failure of the first touch is reported only here.
    pub fn first_touch(&self) -> Result<f64> {
        let gpu = self.gpu()?;
        let outcome = self.first_touch.get_or_init(|| first_touch::measure(gpu));
        outcome.as_ref().copied().map_err(|error| match error.downcast_ref() {
            Some(Unavailable(reason)) => Unavailable(reason.clone()).into(),
            None => anyhow!("{error:#}"),
        })
    }

    pub fn gpu(&self) -> Result<Gpu> {
        self.target().map(|target| target.gpus[target.index])
    }

    /// Two GPUs, each able to reach the other's memory.
    pub fn pair(&self, first: usize, second: usize) -> Result<(Gpu, Gpu)> {
        let gpus = &self.target()?.gpus;
        let (Some(&first), Some(&second)) = (gpus.get(first), gpus.get(second)) else {
            bail!(Unavailable("it needs two GPUs, and there is one".into()));
        };
        first.enable_peer(second)?;
        second.enable_peer(first)?;
        Ok((first, second))
    }

    /// The GPU under test and the next one.
    pub fn with_neighbour(&self) -> Result<(Gpu, Gpu)> {
        let Target { gpus, index, .. } = self.target()?;
        self.pair(*index, neighbour(*index, gpus.len()))
    }

    /// A kernel that keeps the GPU under test busy for this long.
    pub fn spin(&self, micros: f64) -> Result<Launch<'static>> {
        let ticks_per_micro = match self.target()?.properties.spin_clock_khz {
            Some(khz) => f64::from(khz) / 1e3,
            None => self.measure_spin_clock()?,
        };
        self.modules.spin(self.gpu()?, (micros * ticks_per_micro).round() as u64)
    }

    /// Like [`Self::spin`], but as short as can be in a smoke run, since a simulator's time is slow.
    pub fn long_kernel(&self, micros: usize) -> Result<Launch<'static>> {
        self.spin(self.times(micros) as f64)
    }

    /// Ticks per microsecond, for a runtime that reports the rate of its clock as 0.
    fn measure_spin_clock(&self) -> Result<f64> {
        const TICKS: u64 = 200_000;
        let stream = Stream::new(self.gpu()?)?;
        let shortest = |ticks: u64| {
            let launch = self.modules.spin(stream.gpu(), ticks)?;
            let once = || wall_time(|| stream.launch(&launch).and_then(|()| stream.synchronize()));
            anyhow::Ok(Samples::exactly(3, once)?.values.into_iter().fold(f64::INFINITY, f64::min))
        };
        Ok(TICKS as f64 / (shortest(TICKS)? - shortest(0)?).max(1.0))
    }

    /// How often to do what a full run does `count` times.
    pub fn times(&self, count: usize) -> usize {
        if self.mode == Mode::Smoke { count.min(1) } else { count }
    }

    pub fn warm_up<T>(&self, count: usize, mut work: impl FnMut() -> Result<T>) -> Result<()> {
        (0..if self.mode == Mode::Smoke { 0 } else { count }).try_for_each(|_| work().map(drop))
    }

    /// For work that may be slow: as often as `count` allows in the time that a case may cost.
    pub fn warm_up_briefly(
        &self,
        count: RangeInclusive<usize>,
        work: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let is_met = self.within_budget(count);
        let quota = || Quota { is_met: &is_met, least: 1 };
        self.warm_up(1, || sampling::collect(None, quota(), || work().map(|()| Some([]))))
    }

    fn within_budget(&self, count: RangeInclusive<usize>) -> impl Fn(usize, Duration) -> bool {
        let budget = if self.mode == Mode::Quick { Budget::QUICK } else { Budget::FULL };
        within_budget(self.times(*count.start())..=self.times(*count.end()), budget)
    }

    fn collect<const N: usize>(
        &self,
        quota: Quota,
        take: impl FnMut() -> Result<Option<[f64; N]>>,
    ) -> Result<[Samples; N]> {
        let mut watch = self.watch.borrow_mut();
        sampling::collect(watch.as_mut().filter(|_| self.is_host_bound.get()), quota, take)
    }

    /// As many samples as `count` allows in the time that a case may cost, and at least one.
    pub fn sample<T: Into<Option<f64>>>(
        &self,
        count: RangeInclusive<usize>,
        take: impl FnMut() -> Result<T>,
    ) -> Result<Samples> {
        self.sample_until(Quota { is_met: &self.within_budget(count), least: 1 }, take)
    }

    /// At least this many, however long they take and even if some are disturbed, for a percentile.
    pub fn sample_all(&self, count: usize, take: impl FnMut() -> Result<f64>) -> Result<Samples> {
        let count = self.times(count);
        self.sample_until(Quota { is_met: &|taken, _| taken >= count, least: count }, take)
    }

    pub fn sample_until<T: Into<Option<f64>>>(
        &self,
        quota: Quota,
        mut take: impl FnMut() -> Result<T>,
    ) -> Result<Samples> {
        let [samples] = self.collect(quota, || Ok(take()?.into().map(|value| [value])))?;
        Ok(samples)
    }

    /// Like [`Self::sample`], after one sample that is left out.
    pub fn sample_warm(
        &self,
        count: RangeInclusive<usize>,
        mut take: impl FnMut() -> Result<f64>,
    ) -> Result<Samples> {
        self.warm_up(1, &mut take)?;
        self.sample(count, take)
    }

    /// The same, for work that gives two figures at a time.
    pub fn sample_two(
        &self,
        count: RangeInclusive<usize>,
        mut take: impl FnMut() -> Result<[f64; 2]>,
    ) -> Result<[Samples; 2]> {
        self.warm_up(1, &mut take)?;
        self.collect(Quota { is_met: &self.within_budget(count), least: 1 }, || take().map(Some))
    }

    /// A buffer that holds [`contents::pattern`]. It must not be written.
    pub fn source(&self, gpu: Gpu, memory: Memory, bytes: usize) -> Result<Lease<'_>> {
        let fill = |buffer: &mut Buffer| self.write(buffer, &contents::pattern());
        self.pool.lease(Role::Source, (gpu, memory, bytes), fill)
    }

    /// A buffer in which every byte is `byte`.
    pub fn filled(&self, gpu: Gpu, memory: Memory, bytes: usize, byte: u8) -> Result<Lease<'_>> {
        let mut buffer = self.pool.lease(Role::Scratch, (gpu, memory, bytes), |_| Ok(()))?;
        if memory == Memory::Device {
            Stream::null(gpu).fill(buffer.all(), byte)?;
            gpu.synchronize()?;
        } else {
            contents::write(buffer.host()?, 0, &contents::repeated(byte));
        }
        Ok(buffer)
    }

    /// A copy's destination.
    pub fn cleared(&self, gpu: Gpu, memory: Memory, bytes: usize) -> Result<Lease<'_>> {
        self.filled(gpu, memory, bytes, 0)
    }

    /// Pinned memory through which device memory is written and read, a part at a time.
    pub fn staging(&self, gpu: Gpu) -> Result<Lease<'_>> {
        let bytes = if self.mode == Mode::Smoke { 64 * KIB } else { 64 * MIB };
        self.pool.lease(Role::Staging, (gpu, Memory::Pinned, bytes), |_| Ok(()))
    }

    /// Host memory is written by every core, and then evicted, so that no copy is timed from their caches.
    pub fn write(&self, buffer: &mut Buffer, contents: &impl Contents) -> Result<()> {
        if buffer.memory() != Memory::Device {
            let bytes = buffer.host()?;
            contents::write(bytes, 0, contents);
            host_cache::evict(bytes);
            return Ok(());
        }
        let mut staging = self.staging(buffer.gpu())?;
        for (offset, bytes) in parts(buffer.bytes(), staging.bytes()) {
            contents::write(&mut staging.host()?[..bytes], offset, contents);
            buffer.gpu().copy(buffer.span(offset, bytes), staging.span(0, bytes))?;
        }
        Ok(())
    }

    /// Fails with the first wrong byte and the count. It needs no kernel.
    pub fn verify(&self, buffer: &mut Buffer, contents: &impl Contents) -> Result<()> {
        let total = buffer.bytes();
        if buffer.memory() != Memory::Device {
            return Differences::between(buffer.host()?, 0, contents).ensure_none(total);
        }
        buffer.gpu().synchronize()?;
        let mut staging = self.staging(buffer.gpu())?;
        let mut found = Differences::default();
        for (offset, bytes) in parts(total, staging.bytes()) {
            buffer.gpu().copy(staging.span(0, bytes), buffer.span(offset, bytes))?;
            let part = &staging.host()?[..bytes];
            found = found.then(Differences::between(part, offset, contents));
        }
        found.ensure_none(total)
    }

    /// Verifies a copy of a [`Self::source`], or copies of its first `period` bytes, which is a
    /// power of two.
    pub fn verify_copy(&self, buffer: &mut Buffer, period: Option<usize>) -> Result<()> {
        let mask = period.map_or(usize::MAX, |bytes| bytes / 8 - 1);
        // Fetching a large buffer takes as long as measuring it did. The kernel only ever confirms:
        // if it cannot be had, or does not find every word right, the host looks for itself.
        let is_large = buffer.memory() == Memory::Device && buffer.bytes() >= 16 * MIB;
        if is_large && self.right_words(buffer, mask).is_ok_and(|words| 8 * words == buffer.bytes())
        {
            return Ok(());
        }
        self.verify(buffer, &contents::array(|word| contents::pattern_word(word & mask)))
    }

    fn right_words(&self, buffer: &Buffer, mask: usize) -> Result<usize> {
        let gpu = buffer.gpu();
        let stream = Stream::null(gpu);
        let staging = &mut self.staging(gpu)?;
        let sum = Buffer::new(gpu, Memory::Device, 8)?;
        let count = self.modules.count_pattern(buffer, mask, &sum)?;
        gpu.synchronize()?;
        stream.fill(sum.all(), 0)?;
        stream.launch(&count)?;
        gpu.copy(staging.span(0, 8), sum.all())?;
        Ok(bytemuck::pod_read_unaligned(&staging.host()?[..8]))
    }

    /// Runs `look` while the link is busy, since an idle link slows down.
    pub fn under_load<T>(&self, look: impl FnOnce() -> T) -> Result<T> {
        let gpu = self.gpu()?;
        let from = self.staging(gpu)?;
        let stream = Stream::new(gpu)?;
        let to = Buffer::new(gpu, Memory::Device, from.bytes())?;
        let queue = || (0..self.times(8)).try_for_each(|_| stream.copy(to.all(), from.all()));
        queue()?;
        stream.synchronize()?;
        queue()?;
        Ok(look())
    }
}

/// The GPU after `device`, of `count`. An only GPU's is one that does not exist.
pub fn neighbour(device: usize, count: usize) -> usize {
    (device + 1) % count.max(2)
}

/// The offset and length of each part, when `total` is cut into parts of at most `most`.
pub fn parts(total: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..total).step_by(most).map(move |offset| (offset, most.min(total - offset)))
}
