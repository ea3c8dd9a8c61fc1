//! How a worker sends events to the runner.

use std::fs::File;
use std::io::{self, Write};

use super::descendants;
use crate::gpu;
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

/// Ends the worker and all that it started. A signal would not do: process 1 of a container ignores
/// its own.
pub fn die() -> ! {
    descendants::kill_all();
    gpu::exit_now()
}
