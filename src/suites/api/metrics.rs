//! The results of the `api` suite.

use crate::bundle::{Better, Measurement};
use crate::catalog::{Headline, Metric, SuiteInfo};

pub const SUITE: &str = "api";

// Start-up.
pub const LIBRARY_LOAD: Metric =
    Metric::time(SUITE, "library_load", "Loading the runtime's libraries");
pub const INIT: Metric = Metric::time(SUITE, "init", "Initialising the runtime");
pub const FIRST_TOUCH: Metric = Metric::time(SUITE, "first_touch", "First work on the GPU");
pub const MODULE_LOAD: Metric = Metric::time(SUITE, "module_load", "Loading a module");
pub const FIRST_LAUNCH: Metric = Metric::time(SUITE, "first_launch", "A kernel's first launch");

// Memory.
pub const MALLOC: Metric = Metric::time(SUITE, "malloc", "Allocating device memory")
    .with_headlines(&[Headline::With(&[("bytes", "4194304")])]);
pub const FREE: Metric = Metric::time(SUITE, "free", "Freeing device memory");
pub const MALLOC_ASYNC: Metric = Metric::time(SUITE, "malloc_async", "Allocating from the pool");
pub const FREE_ASYNC: Metric = Metric::time(SUITE, "free_async", "Freeing to the pool");
pub const HOST_MALLOC: Metric = Metric::time(SUITE, "host_malloc", "Allocating pinned memory");
pub const HOST_FREE: Metric = Metric::time(SUITE, "host_free", "Freeing pinned memory");
pub const HOST_REGISTER: Metric = Metric::time(SUITE, "host_register", "Registering host memory");
pub const HOST_UNREGISTER: Metric =
    Metric::time(SUITE, "host_unregister", "Unregistering host memory");
pub const MALLOC_MANAGED: Metric =
    Metric::time(SUITE, "malloc_managed", "Allocating managed memory");
pub const FREE_MANAGED: Metric = Metric::time(SUITE, "free_managed", "Freeing managed memory");
pub const MEMSET: Metric = Metric::time(SUITE, "memset", "Memset and wait");
pub const FIRST_UPLOAD: Metric =
    Metric::bandwidth(SUITE, "first_upload", "First upload of a buffer");
pub const PREFETCH: Metric = Metric::bandwidth(SUITE, "prefetch", "Prefetching managed memory");
pub const MANAGED_FIRST_ACCESS: Metric =
    Metric::bandwidth(SUITE, "managed_first_access", "A kernel's first pass over managed memory");
pub const KERNEL_ACCESS: Metric =
    Metric::time(SUITE, "kernel_access", "A kernel's later passes over memory");

// Calls.
pub const STREAM_CREATE: Metric = Metric::time(SUITE, "stream_create", "Creating a stream");
pub const STREAM_DESTROY: Metric = Metric::time(SUITE, "stream_destroy", "Destroying a stream");
pub const KERNEL_LAUNCH: Metric = Metric::time(SUITE, "kernel_launch", "Kernel launch call")
    .with_headlines(&[Headline::With(&[])]);
pub const EVENT_RECORD: Metric = Metric::time(SUITE, "event_record", "Recording an event");
pub const EVENT_QUERY: Metric = Metric::time(SUITE, "event_query", "Querying an event");
pub const STREAM_QUERY: Metric = Metric::time(SUITE, "stream_query", "Querying a stream");
pub const STREAM_WAIT: Metric =
    Metric::time(SUITE, "stream_wait", "Making a stream wait for an event");

// Graphs.
pub const GRAPH_CAPTURE: Metric = Metric::time(SUITE, "graph_capture", "Capturing a graph");
pub const GRAPH_UPDATE: Metric = Metric::time(SUITE, "graph_update", "Updating a graph");

// Waiting.
pub const IDLE_CPU: Metric = processor_use("idle_cpu", "Processor use while idle, floored at 5%");
pub const WAIT_CPU: Metric =
    processor_use("wait_cpu", "Processor use while waiting, floored at 5%");
pub const WAIT_BESIDE_WORK: Metric =
    Metric::time(SUITE, "wait_beside_work", "Launch and wait while another stream works");
/// From revision 2, the timing thread launches the long kernel. The waiting thread did before.
pub const LAUNCH_BESIDE_WAIT: Metric = Metric {
    revision: Some(2),
    ..Metric::time(SUITE, "launch_beside_wait", "Launch call while another thread waits")
};

// Overlap.
pub const COPY_OVERLAP: Metric =
    Metric::bandwidth(SUITE, "copy_overlap", "Upload beside other work");
pub const PEER_OVERLAP: Metric =
    Metric::bandwidth(SUITE, "peer_overlap", "GPU-to-GPU copies, summed over directions");

pub const INFO: SuiteInfo = SuiteInfo {
    name: SUITE,
    subject: "the cost of the runtime's own calls",
    is_control: false,
    metrics: &[
        LIBRARY_LOAD,
        INIT,
        FIRST_TOUCH,
        MODULE_LOAD,
        FIRST_LAUNCH,
        MALLOC,
        FREE,
        MALLOC_ASYNC,
        FREE_ASYNC,
        HOST_MALLOC,
        HOST_FREE,
        HOST_REGISTER,
        HOST_UNREGISTER,
        MALLOC_MANAGED,
        FREE_MANAGED,
        MEMSET,
        FIRST_UPLOAD,
        PREFETCH,
        MANAGED_FIRST_ACCESS,
        KERNEL_ACCESS,
        STREAM_CREATE,
        STREAM_DESTROY,
        KERNEL_LAUNCH,
        EVENT_RECORD,
        EVENT_QUERY,
        STREAM_QUERY,
        STREAM_WAIT,
        GRAPH_CAPTURE,
        GRAPH_UPDATE,
        IDLE_CPU,
        WAIT_CPU,
        WAIT_BESIDE_WORK,
        LAUNCH_BESIDE_WAIT,
        COPY_OVERLAP,
        PEER_OVERLAP,
    ],
    reference: |_| None,
};

/// All but what happens once in a process, a share of a core, and copies that the link bounds.
pub fn is_host_bound(result: &Measurement) -> bool {
    let others = [LIBRARY_LOAD, INIT, FIRST_TOUCH, IDLE_CPU, WAIT_CPU, COPY_OVERLAP, PEER_OVERLAP];
    others.iter().all(|other| other.name != result.name)
}

/// Processor use below this percentage of one core is stored as this. Such small values differ by
/// large factors between identical runs, and no difference between them matters.
pub const LEAST_PROCESSOR_USE: f64 = 5.0;

/// The microseconds of the kernel that runs while another call or copy is timed.
pub const OTHER_WORK_MICROS: usize = 2000;

/// In percent of one core.
const fn processor_use(name: &'static str, title: &'static str) -> Metric {
    Metric::check(SUITE, name, title).with_unit("%", Better::Lower)
}
