//! The system calls on the whole process that need `unsafe`.

use std::time::Duration;

/// Ends the process with status 1, without the runtime's exit handlers, which may wait for a GPU that
/// hangs. Unlike `SIGKILL`, it also works for process 1 of a container.
pub fn exit_now() -> ! {
    // SAFETY: it takes a plain integer, and does not return.
    unsafe { libc::_exit(1) }
}

/// The processor time that all threads of the process have used, the runtime's own included.
pub fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live structure. Linux always has this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// In bytes.
pub fn page_size() -> usize {
    // SAFETY: it takes a plain integer. Linux always knows this value.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
