//! The worker's side: the same binary, doing one job in a process of its own.

mod measure;
mod probe;

use std::fs::File;
use std::io::{self, Write};
use std::thread;

use anyhow::{Context, Result};
use rustix::process::{Signal, getpid, kill_process};

use super::protocol::{self, Event, Job, Task};
use crate::environment::Vendor;
use crate::gpu::Backend;

/// The protocol's end of standard output.
struct Channel(File);

impl Channel {
    /// Takes standard output for itself, and sends what anyone else prints to standard error.
    fn take() -> io::Result<Self> {
        let own = rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?;
        rustix::stdio::dup2_stdout(io::stderr())?;
        Ok(Self(own.into()))
    }

    fn send(&self, event: Event) {
        if (&self.0).write_all(protocol::line(&event).as_bytes()).is_err() {
            die();
        }
    }
}

/// Without exit handlers, which may wait for a GPU that hangs.
fn die() {
    let _ = kill_process(getpid(), Signal::KILL);
}

pub fn serve() -> Result<()> {
    let channel = Channel::take()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line).context("a worker takes its job from `run`")?;
    // The runner holds our input open. However it ends, and through whatever wrapper, so do we.
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        die();
    });
    // A panic in one of several threads would leave the others waiting.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));

    let (choice, variables) = (job.runtime.as_ref(), &job.variables);
    let done = match job.task {
        Task::Probe { device, sources, asks_architecture } => {
            probe::probe(&channel, choice, variables, device, &sources, asks_architecture)
        }
        Task::Compile { architecture, sources } => {
            probe::compile(&channel, choice.context("no runtime")?, Some(&architecture), &sources);
            Ok(())
        }
        Task::Measure(round) => measure::measure(&channel, choice, *round),
    };
    channel
        .send(done.map_or_else(|error| Event::Refused(format!("{error:#}")), |()| Event::Finished));
    Ok(())
}

pub fn vendor(backend: Backend) -> Vendor {
    match backend {
        Backend::Hip => Vendor::Amd,
        Backend::Cuda => Vendor::Nvidia,
    }
}
