//! Graphs, built node by node or captured from a stream.

use std::ffi::CString;
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Result, ensure};

use super::runtime::Placement;
use super::table::Handle;
use super::{Gpu, Launch, Memory, Span, Stream};

/// Nodes are numbered in the order in which they are added, and `after` lists such numbers. The
/// graph borrows the memory of all its nodes.
pub struct Graph<'a> {
    gpu: Gpu,
    handle: Handle,
    nodes: Vec<Handle>,
    memory: PhantomData<Span<'a>>,
}

impl<'a> Graph<'a> {
    pub fn new(gpu: Gpu) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(gpu, gpu.table()?.graph_create, &raw mut handle, 0) }?;
        Ok(Self { gpu, handle, nodes: Vec::new(), memory: PhantomData })
    }

    /// A chain of `count` launches. The stream is borrowed mutably so that no other work, whose memory
    /// the graph would not borrow, can be captured with them.
    pub fn capture(stream: &mut Stream, launch: &Launch<'a>, count: usize) -> Result<Self> {
        const THREAD_LOCAL: u32 = 1;
        let gpu = stream.gpu();
        let table = gpu.table()?;
        table.end_capture.get()?;
        // SAFETY: the stream is live.
        unsafe { call!(gpu, table.begin_capture, stream.handle, THREAD_LOCAL) }?;
        let queued = (0..count).try_for_each(|_| stream.launch(launch));
        let mut handle = null_mut();
        // SAFETY: the stream is live, and the pointer is to a live handle.
        let ended = unsafe { call!(gpu, table.end_capture, stream.handle, &raw mut handle) };
        let graph = ended.map(|()| Self { gpu, handle, nodes: Vec::new(), memory: PhantomData });
        queued.and(graph)
    }

    fn add(
        &mut self,
        after: &[usize],
        add: impl FnOnce(Placement) -> Result<Handle>,
    ) -> Result<()> {
        self.gpu.table()?;
        let after: Vec<Handle> = after.iter().map(|&node| self.nodes[node]).collect();
        self.nodes.push(add(Placement { graph: self.handle, after: &after })?);
        Ok(())
    }

    pub fn add_kernel(&mut self, after: &[usize], launch: &Launch<'a>) -> Result<()> {
        let vendor = &self.gpu.runtime.vendor;
        // SAFETY: the handles are this graph's; and the graph borrows the kernel's memory.
        self.add(after, |at| unsafe { vendor.add_kernel(at, launch) })
    }

    /// A copy within the GPU's memory, or between that and the host's.
    pub fn add_copy(&mut self, after: &[usize], to: Span<'a>, from: Span<'a>) -> Result<()> {
        ensure_copyable(to, from)?;
        let gpu = self.gpu;
        // SAFETY: the handles are this graph's, and it borrows both spans, which have one length.
        self.add(after, |at| unsafe { gpu.runtime.vendor.add_copy(gpu, at, to, from) })
    }

    /// The same copy as one row of a three-dimensional node, which takes another path in HIP.
    pub fn add_copy_3d(&mut self, after: &[usize], to: Span<'a>, from: Span<'a>) -> Result<()> {
        ensure_copyable(to, from)?;
        let gpu = self.gpu;
        // SAFETY: the handles are this graph's, and it borrows both spans, which have one length.
        self.add(after, |at| unsafe { gpu.runtime.vendor.add_copy_3d(gpu, at, to, from) })
    }

    pub fn add_fill(&mut self, after: &[usize], span: Span<'a>, byte: u8) -> Result<()> {
        ensure!(span.memory == Memory::Device, "a graph fills only device memory");
        let gpu = self.gpu;
        // SAFETY: the handles are this graph's, and it borrows the span, which is device memory.
        self.add(after, |at| unsafe { gpu.runtime.vendor.add_fill(gpu, at, span, byte) })
    }

    pub fn add_empty(&mut self, after: &[usize]) -> Result<()> {
        let gpu = self.gpu;
        self.add(after, |at| {
            let mut node = null_mut();
            let (after, count) = at.dependencies();
            // SAFETY: the handles are this graph's.
            unsafe {
                call!(gpu, gpu.table()?.graph_add_empty, &raw mut node, at.graph, after, count)
            }?;
            Ok(node)
        })
    }

    /// The borrow keeps the graph for as long as it can be launched, which every runtime allows.
    pub fn instantiate(&self) -> Result<Executable<'_>> {
        let symbol = self.gpu.table()?.graph_instantiate;
        let mut handle = null_mut();
        // SAFETY: the graph is live, and the pointer is to a live handle.
        unsafe { call!(self.gpu, symbol, &raw mut handle, self.handle, 0) }?;
        Ok(Executable { graph: self, handle })
    }

    /// Has the runtime write the graph in Graphviz's format.
    pub fn dump(&self, path: &Path) -> Result<()> {
        // Up to 6.2, HIP prints a verbose label into 500 bytes. Our kernels' names are short enough.
        const VERBOSE: u32 = 1;
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the graph is live, and the path is a C string.
        unsafe {
            call!(self.gpu, self.gpu.table()?.graph_dump, self.handle, path.as_ptr(), VERBOSE)
        }
    }
}

fn ensure_copyable(to: Span, from: Span) -> Result<()> {
    to.same_length(from);
    ensure!(
        [to.memory, from.memory].contains(&Memory::Device),
        "a copy node must involve device memory"
    );
    Ok(())
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        if let Ok(table) = self.gpu.table() {
            // SAFETY: the graph is live, and not used again.
            let _ = unsafe { call!(self.gpu, table.graph_destroy, self.handle) };
        }
    }
}

pub struct Executable<'a> {
    graph: &'a Graph<'a>,
    handle: Handle,
}

impl<'a> Executable<'a> {
    /// Takes the parameters of another graph of the same shape.
    pub fn update(&mut self, graph: &'a Graph<'a>) -> Result<()> {
        let symbol = graph.gpu.table()?.executable_update;
        let mut failed_node = null_mut();
        let mut outcome = 0;
        // SAFETY: the handles and pointers are live. Both graphs' memory is borrowed for `'a`, so it
        // does not matter whose parameters a failed update leaves.
        unsafe {
            call!(
                graph.gpu,
                symbol,
                self.handle,
                graph.handle,
                &raw mut failed_node,
                &raw mut outcome
            )
        }
    }

    pub fn launch(&self, stream: &Stream) -> Result<()> {
        let gpu = self.graph.gpu;
        // SAFETY: both handles are live, and the graph borrows the memory of its nodes.
        unsafe { call!(gpu, gpu.table()?.graph_launch, self.handle, stream.handle) }
    }
}

impl Drop for Executable<'_> {
    fn drop(&mut self) {
        let gpu = self.graph.gpu;
        if let (Ok(()), Ok(table)) = (gpu.synchronize(), gpu.table()) {
            // SAFETY: its launches have ended, and it is not used again.
            let _ = unsafe { call!(gpu, table.executable_destroy, self.handle) };
        }
    }
}
