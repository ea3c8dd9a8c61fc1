//! The processes that a worker has started, directly or not.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

/// How often to look again for processes that were born while their parents were being killed.
const KILL_PASSES: usize = 100;

/// From now on a process whose parent ends stays a descendant of this one.
pub fn adopt_orphans() {
    let _ = set_child_subreaper(Some(getpid()));
}

/// Parents come before their children.
pub fn all() -> Vec<u32> {
    let mut found = children("self");
    let mut next = 0;
    while let Some(pid) = found.get(next) {
        found.extend(children(&pid.to_string()));
        next += 1;
    }
    found
}

fn children(process: &str) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// This also reaches those that have left the process group, as the ranks of `torchrun` do.
pub fn kill_all() {
    for _ in 0..KILL_PASSES {
        let alive = all();
        if alive.is_empty() {
            return;
        }
        for pid in alive.into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(2));
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    }
}

/// `None` for a process that has ended, even if nobody has asked for its exit status yet.
pub fn name_if_running(pid: u32) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = status.split_once('(')?.1.rsplit_once(") ")?;
    (!rest.starts_with(['Z', 'X'])).then(|| name.into())
}
