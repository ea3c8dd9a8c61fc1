//! Streams and events.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::{Result, bail, ensure};

use super::table::{Address, Handle, Symbol};
use super::{Buffer, CallError, Gpu, Launch, Memory, Span};

pub struct Stream {
    gpu: Gpu,
    pub(super) handle: Handle,
}

// SAFETY: both runtimes let any thread use a stream, and every call selects the stream's GPU first.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(gpu: Gpu) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(gpu, gpu.table()?.stream_create, &raw mut handle, 0) }?;
        Ok(Self { gpu, handle })
    }

    /// The stream that blocking copies use.
    pub fn null(gpu: Gpu) -> Self {
        Self { gpu, handle: null_mut() }
    }

    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(self.gpu, self.gpu.table()?.stream_synchronize, self.handle) }
    }

    /// Whether all of its work has ended. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        unsafe { query(self.gpu, self.gpu.table()?.stream_query, self.handle) }
    }

    pub fn copy(&self, to: Span, from: Span) -> Result<()> {
        let table = self.gpu.table()?;
        let bytes = to.same_length(from);
        let symbol = match (to.memory, from.memory) {
            (Memory::Device, Memory::Device) => table.queue_copy,
            (Memory::Device, _) => table.queue_upload,
            (_, Memory::Device) => table.queue_download,
            _ => bail!("a queued copy must involve device memory"),
        };
        // SAFETY: both spans have that length, and a buffer waits for the GPUs before it is freed.
        unsafe { call!(self.gpu, symbol, to.address, from.address, bytes, self.handle) }
    }

    /// All of `batch` in one call.
    pub fn copy_batch(&self, batch: &Batch) -> Result<()> {
        assert!(!self.handle.is_null(), "CUDA refuses a batch on the null stream");
        self.gpu.table()?;
        // SAFETY: the stream is live and not null.
        unsafe { self.gpu.runtime.vendor.queue_batch(batch, self.handle) }
    }

    pub fn fill(&self, span: Span, byte: u8) -> Result<()> {
        ensure!(span.memory != Memory::Pageable, "the GPU cannot fill pageable memory");
        let symbol = self.gpu.table()?.queue_fill;
        // SAFETY: the GPU can reach the span, which has that length.
        unsafe { call!(self.gpu, symbol, span.mapped, byte, span.bytes, self.handle) }
    }

    /// Moves managed memory to the stream's GPU, or else to the host.
    pub fn prefetch(&self, span: Span, to_gpu: bool) -> Result<()> {
        const HOST: c_int = -1;
        ensure!(span.memory == Memory::Managed, "only managed memory can be prefetched");
        let symbol = self.gpu.table()?.queue_prefetch;
        let device = if to_gpu { self.gpu.device } else { HOST };
        // SAFETY: the span is managed memory of that length.
        unsafe { call!(self.gpu, symbol, span.address, span.bytes, device, self.handle) }
    }

    pub fn launch(&self, launch: &Launch) -> Result<()> {
        let symbol = self.gpu.table()?.launch;
        let Launch { function, blocks: [x, y], threads, shared_bytes, .. } = *launch;
        // SAFETY: the arguments are copied before the call returns, whoever bound them vouched for
        // the kernel, and a buffer waits for the GPUs before it is freed or lent.
        unsafe {
            call!(
                self.gpu,
                symbol,
                function,
                x,
                y,
                1,
                threads,
                1,
                1,
                shared_bytes,
                self.handle,
                launch.arguments(),
                null_mut()
            )
        }
    }

    /// `event` must belong to the stream's GPU.
    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { call!(self.gpu, self.gpu.table()?.event_record, event.handle, self.handle) }
    }

    /// Holds later work back until `event` has happened, on whichever GPU.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { call!(self.gpu, self.gpu.table()?.stream_wait, self.handle, event.handle, 0) }
    }
}

/// "Not ready" is an answer here, and must not cost the time of building an error.
///
/// # Safety
/// `handle` must be live, and of the kind that `symbol` takes.
unsafe fn query(
    gpu: Gpu,
    symbol: Symbol<unsafe extern "C" fn(Handle) -> c_int>,
    handle: Handle,
) -> Result<bool> {
    // SAFETY: as the caller vouches.
    match unsafe { symbol.get()?(handle) } {
        CallError::NOT_READY => Ok(false),
        code => gpu.check(symbol.name, code).map(|()| true),
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let (false, Ok(table)) = (self.handle.is_null(), self.gpu.table()) {
            // SAFETY: the stream is live, and not used again.
            let _ = unsafe { call!(self.gpu, table.stream_destroy, self.handle) };
        }
    }
}

pub struct Event {
    gpu: Gpu,
    handle: Handle,
}

impl Event {
    /// An event that is timed, and that releases earlier writes to the whole system.
    pub fn new(gpu: Gpu) -> Result<Self> {
        Self::with_flags(gpu, 0)
    }

    /// An event that is not timed, and that releases earlier writes only to its own GPU.
    pub fn device_scope(gpu: Gpu) -> Result<Self> {
        Self::with_flags(gpu, gpu.runtime.vendor.constants().device_scope_event)
            .or_else(|_| Self::new(gpu))
    }

    /// An event that asks the runtime to let a thread that waits for it sleep.
    pub fn blocking(gpu: Gpu) -> Result<Self> {
        const BLOCKING_SYNC: u32 = 1;
        Self::with_flags(gpu, BLOCKING_SYNC)
    }

    fn with_flags(gpu: Gpu, flags: u32) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(gpu, gpu.table()?.event_create, &raw mut handle, flags) }?;
        Ok(Self { gpu, handle })
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(self.gpu, self.gpu.table()?.event_synchronize, self.handle) }
    }

    /// Whether it has happened. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        unsafe { query(self.gpu, self.gpu.table()?.event_query, self.handle) }
    }

    /// Waits for this event, and gives the microseconds since `start` as the runtime reports them,
    /// which has been seen to be negative.
    pub fn micros_since(&self, start: &Self) -> Result<f64> {
        self.synchronize()?;
        let symbol = self.gpu.table()?.event_elapsed;
        let mut millis = 0.0;
        // SAFETY: both handles are live, and the pointer is to a live number.
        unsafe { call!(self.gpu, symbol, &raw mut millis, start.handle, self.handle) }?;
        Ok(f64::from(millis) * 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Ok(table) = self.gpu.table() {
            // SAFETY: the event is live, and not used again.
            let _ = unsafe { call!(self.gpu, table.event_destroy, self.handle) };
        }
    }
}

/// Copies laid out as the batch call wants them, so that building them is not timed.
pub struct Batch<'a> {
    to: Vec<Address>,
    from: Vec<Address>,
    sizes: Vec<usize>,
    buffers: PhantomData<&'a Buffer>,
}

impl<'a> Batch<'a> {
    /// From pairs of destination and source.
    pub fn new(copies: &[(Span<'a>, Span<'a>)]) -> Self {
        Self {
            to: copies.iter().map(|(to, _)| to.address).collect(),
            from: copies.iter().map(|(_, from)| from.address).collect(),
            sizes: copies.iter().map(|&(to, from)| to.same_length(from)).collect(),
            buffers: PhantomData,
        }
    }

    pub(super) fn arrays(&self) -> (*const Address, *const Address, *const usize, usize) {
        (self.to.as_ptr(), self.from.as_ptr(), self.sizes.as_ptr(), self.sizes.len())
    }
}
