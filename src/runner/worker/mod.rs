//! The worker's side: the same binary, doing one job in a process of its own.

mod build;
mod channel;
mod command;
mod descendants;
mod measure;
mod place;
mod probe;

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, thread};

use anyhow::{Context, Result};

use self::channel::{Channel, die};
pub use self::probe::vendor;
use super::process::{own_command, set_variables};
use super::protocol::{self, Event, Input, Job, Task, Variables};

/// Replaces this process with one that has `variables`, unless it has them already. Setting them
/// here would be too late for those that the loader reads, such as `LD_LIBRARY_PATH`.
fn restart_with(variables: &Variables) -> Result<()> {
    if variables.iter().all(|(name, value)| env::var(name).ok() == *value) {
        return Ok(());
    }
    io::stdout().write_all(protocol::line(&Event::Restarting).as_bytes())?;
    let words = own_command()?;
    let mut command = Command::new(&words[0]);
    set_variables(command.args(&words[1..]).arg("worker"), variables);
    Err(command.exec()).context("cannot restart the worker")
}

pub fn serve() -> Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let Input::<Job> { variables, job } =
        serde_json::from_str(&line).context("a worker takes its job from `run`")?;
    restart_with(&variables)?;
    let channel = Channel::take()?;
    // A worker kills itself when its input closes, so it cannot outlive the runner.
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

    let choice = job.runtime.as_ref();
    let names: Vec<String> = variables.into_iter().map(|(name, _)| name).collect();
    let done = match job.task {
        Task::Probe { device, sources, asks_architecture } => {
            probe::probe(&channel, choice, &names, device, &sources, asks_architecture)
        }
        Task::Compile { architecture, sources } => {
            probe::compile(&channel, choice.context("no runtime")?, Some(&architecture), &sources);
            Ok(())
        }
        Task::Measure(round) => measure::measure(&channel, choice, *round),
        Task::Start(start) => command::start(&channel, choice, *start),
        Task::Build(build) => build::run(build),
    };
    channel
        .send(done.map_or_else(|error| Event::Refused(format!("{error:#}")), |()| Event::Finished));
    Ok(())
}
