//! How a worker sends events to the runner.

use std::fs::File;
use std::io::{self, Write};

use rustix::process::{Signal, getpid, kill_process};

use crate::runner::protocol::{self, Event};

pub struct Channel(File);

impl Channel {
    /// Takes standard output for itself, and sends what anyone else prints to standard error.
    pub fn take() -> io::Result<Self> {
        let own = rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?;
        rustix::stdio::dup2_stdout(io::stderr())?;
        Ok(Self(own.into()))
    }

    pub fn send(&self, event: Event) {
        if (&self.0).write_all(protocol::line(&event).as_bytes()).is_err() {
            die();
        }
    }
}

/// Ends the process without exit handlers, which may wait for a GPU that hangs.
pub fn die() {
    let _ = kill_process(getpid(), Signal::KILL);
}
