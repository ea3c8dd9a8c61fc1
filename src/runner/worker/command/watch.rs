//! Waits for a command, and meanwhile looks at what its processes map and at the GPU's memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::process::{Pid, Signal, WaitOptions, getpgid, waitpid};

use super::gpu_memory::GpuMemory;
use crate::environment::libraries;
use crate::runner::worker::descendants;

/// The bounds of the pause between two looks. It grows with the time that the command has run, so that
/// a short one is seen and a long one is hardly disturbed.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A process counts as lasting from this time on, and from a quarter of the command's. Whether a
/// shorter one is seen is a matter of chance, and would make equal sides differ.
const LASTING: Duration = Duration::from_millis(20);
/// Helpers such as `tee` get a tenth of the command's time to end by themselves, within these bounds.
const SHORTEST_GRACE: Duration = Duration::from_millis(20);
const LONGEST_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Stop {
    Ended(ExitStatus, Duration),
    /// With the signal that stopped it.
    WaitsForTerminal(i32),
    Timeout,
}

/// Each file that a process runs code from, with the part of it that holds that code.
pub type CodeFiles = BTreeMap<PathBuf, Range<u64>>;

struct Process {
    seen: Range<Duration>,
    files: CodeFiles,
}

pub struct Watch {
    reads_maps: bool,
    gpu_memory: Option<GpuMemory>,
    processes: BTreeMap<u32, Process>,
    /// The processes that were there before the command.
    server: BTreeSet<u32>,
    elapsed: Duration,
}

impl Watch {
    pub fn new(reads_maps: bool, gpu_memory: Option<GpuMemory>) -> Self {
        let (processes, server, elapsed) = Default::default();
        Self { reads_maps, gpu_memory, processes, server, elapsed }
    }

    pub fn note_server(&mut self) {
        self.server.extend(descendants::all());
        self.look(Duration::ZERO);
    }

    pub fn until_end(&mut self, child: &Child, began: Instant, timeout: Duration) -> Stop {
        // A thread of its own reads the clock, so that a look cannot delay that.
        let (sender, stops) = mpsc::channel();
        let pid = Pid::from_child(child);
        thread::spawn(move || wait(pid, began).map(|stop| sender.send(stop)));
        loop {
            self.look(began.elapsed());
            let pause = (began.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            match stops.recv_timeout(pause.min(timeout.saturating_sub(began.elapsed()))) {
                Ok(stop) => return stop,
                Err(_) if began.elapsed() >= timeout => return Stop::Timeout,
                Err(_) => {}
            }
        }
    }

    fn look(&mut self, elapsed: Duration) {
        self.elapsed = elapsed;
        self.gpu_memory.iter_mut().for_each(|memory| memory.look(elapsed));
        if !self.reads_maps {
            return;
        }
        for pid in descendants::all() {
            let new = Process { seen: elapsed..elapsed, files: CodeFiles::new() };
            let process = self.processes.entry(pid).or_insert(new);
            let files = libraries::code_files(pid);
            if !files.is_empty() {
                process.seen.end = elapsed;
                process.files.extend(files);
            }
        }
    }

    /// The names of the command's processes that go on after it has ended, in `time`.
    pub fn left_running(&self, command: &Child, time: Duration) -> Vec<String> {
        let deadline = Instant::now() + (time / 10).clamp(SHORTEST_GRACE, LONGEST_GRACE);
        // Beside a server, which may start processes of its own, only the group says whose one is.
        let is_own = |&pid: &u32| {
            self.server.is_empty()
                || getpgid(Pid::from_raw(pid as i32)).ok() == Some(Pid::from_child(command))
        };
        loop {
            let own = descendants::all().into_iter().filter(is_own);
            let names = own.filter_map(descendants::name_if_running).unique().collect_vec();
            if names.is_empty() || Instant::now() >= deadline {
                return names;
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn all_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.processes.values().flat_map(|process| process.files.keys())
    }

    pub fn lasting_files(&self) -> CodeFiles {
        let lasts = |(pid, Process { seen, .. }): &(&u32, &Process)| {
            self.server.contains(pid) || seen.end - seen.start >= LASTING.max(self.elapsed / 4)
        };
        self.processes.iter().filter(lasts).flat_map(|(_, process)| process.files.clone()).collect()
    }

    pub fn peak_gpu_memory(&self) -> Option<f64> {
        self.gpu_memory.as_ref()?.peak()
    }
}

fn wait(pid: Pid, began: Instant) -> Option<Stop> {
    let of_terminal = [Signal::TTIN, Signal::TTOU].map(Signal::as_raw);
    loop {
        let (_, status) = waitpid(Some(pid), WaitOptions::UNTRACED).ok()??;
        match status.stopping_signal() {
            None => {
                return Some(Stop::Ended(ExitStatus::from_raw(status.as_raw()), began.elapsed()));
            }
            Some(signal) if of_terminal.contains(&signal) => {
                return Some(Stop::WaitsForTerminal(signal));
            }
            Some(_) => {}
        }
    }
}
