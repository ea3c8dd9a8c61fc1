//! Whether the process's pages are in the host's memory.

use std::fs::File;
use std::os::unix::fs::FileExt;

const ENTRY_BYTES: usize = 8;
const PRESENT: u64 = 1 << 63;

/// Whether the processor can reach every page of `bytes` without a fault, which it cannot once a page
/// has moved to a GPU. `None` where Linux does not say. It touches none of them.
pub fn are_all_mapped(bytes: &[u8]) -> Option<bool> {
    let page = crate::gpu::page_size();
    let first = bytes.as_ptr().addr() / page;
    let end = bytes.as_ptr_range().end.addr().div_ceil(page);
    let mut entries = vec![0u64; end - first];
    let map = File::open("/proc/self/pagemap").ok()?;
    map.read_exact_at(bytemuck::cast_slice_mut(&mut entries), (first * ENTRY_BYTES) as u64).ok()?;
    Some(entries.iter().all(|entry| entry & PRESENT != 0))
}
