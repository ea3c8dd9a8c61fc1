//! The built-in case that measures a slow call, so that a small program can stand for the user's.

use super::{Cause, Change, Explanation};
use crate::analysis::compare::{Diff, Row, Statistic, Verdict, compare};
use crate::bundle::profile::Kind;
use crate::bundle::{Bundle, RunInfo};

/// A filter for the cases that time a function, by its name after `hip`, `cuda` or `cu`.
const CASES: [(&[&str], &str); 17] = [
    (&["GraphLaunch"], "graph/launch_call*"),
    (&["GraphExecUpdate"], "api/graph_update*"),
    (&["StreamBeginCapture", "StreamEndCapture"], "api/graph_capture*"),
    (
        &[
            "LaunchKernel",
            "LaunchKernelEx",
            "LaunchKernelExC",
            "ModuleLaunchKernel",
            "ExtLaunchKernel",
            "ExtModuleLaunchKernel",
        ],
        "api/kernel_launch*",
    ),
    (&["Malloc", "MemAlloc"], "api/malloc[*"),
    (&["Free", "MemFree"], "api/free[*"),
    (&["MallocAsync", "MemAllocAsync"], "api/malloc_async*"),
    (&["FreeAsync", "MemFreeAsync"], "api/free_async*"),
    (&["HostMalloc", "HostAlloc", "MallocHost", "MemHostAlloc"], "api/host_malloc*"),
    (&["HostFree", "FreeHost", "MemFreeHost"], "api/host_free*"),
    (&["HostRegister", "MemHostRegister"], "api/host_register*"),
    (&["HostUnregister", "MemHostUnregister"], "api/host_unregister*"),
    (&["MallocManaged", "MemAllocManaged"], "api/malloc_managed*"),
    (&["StreamCreate", "StreamCreateWithFlags", "StreamCreateWithPriority"], "api/stream_create*"),
    (&["EventRecord", "EventRecordWithFlags"], "api/event_record*"),
    (&["StreamWaitEvent"], "api/stream_wait*"),
    (&["ModuleLoad", "ModuleLoadData", "ModuleLoadDataEx", "LibraryLoadData"], "api/module_load*"),
];

/// The filter for the cases that measure the main cause, if that is a call which got slower.
pub fn case_for(explanation: &Explanation) -> Option<&'static str> {
    let entry = explanation.entries.iter().find(|entry| entry.kind == Kind::Call)?;
    let name = entry.names[1].first()?;
    let function = ["hip", "cuda", "cu"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let (_, filter) = CASES.iter().find(|(functions, _)| functions.contains(&function))?;
    (explanation.cause == Some(Cause::Calls) && entry.change == Change::Slower).then_some(filter)
}

/// A run with the cases that were so measured in place of its command.
pub fn cases_of(run: &Bundle) -> Bundle {
    Bundle { results: run.call_cases.clone(), run: RunInfo::default(), ..run.clone() }
}

/// The worst of those cases, if any is regressed.
pub fn regressed(diff: Diff) -> Option<Row> {
    diff.candidate.call_cases.first()?;
    let [baseline, candidate] = [diff.baseline, diff.candidate].map(cases_of);
    let comparison = compare(&baseline, &candidate, diff.comparison.smallest_change);
    let is_regressed =
        |row: &&Row| row.verdict == Verdict::Regressed && row.statistic == Statistic::Median;
    comparison.ranked().into_iter().find(is_regressed).cloned()
}
