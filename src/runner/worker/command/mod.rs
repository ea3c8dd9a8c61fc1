//! One start of a user's command. A worker does it, so that the variables, the wall time and the
//! libraries are those inside any wrapper.

mod gpu_memory;
mod output;
mod packages;
mod runtime;
mod server;
mod stack;
mod watch;

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::resource::{UsageWho, getrusage};

use self::gpu_memory::GpuMemory;
use self::output::Spool;
use self::runtime::Chosen;
use self::server::Running;
use self::watch::{Stop, Watch};
use super::channel::Channel;
use super::descendants;
use super::place::Additions;
use crate::bundle::keys::is_of_framework;
use crate::bundle::{Failure, READING_PREFIX, command};
use crate::environment::{Facts, variables};
use crate::gpu::Choice;
use crate::profile::Recorder;
use crate::runner::protocol::{Ended, Event, Output, Start};

/// Linux counts the worker's heap into the peak of a process that it starts, so a smaller peak
/// cannot be told. In MiB, and above what any build of the worker needs.
const LEAST_MEMORY: f64 = 24.0;

pub fn start(channel: &Channel, choice: Option<&Choice>, mut start: Start) -> Result<()> {
    let mut additions = Additions::of(&start.place)?;
    let chosen = Chosen::select(choice, start.only_device, &mut additions)?;
    channel.send(Event::Facts(variables::facts_of_command()));
    channel.send(Event::Facts(facts_of(&additions)));
    chosen.add_links(&mut additions);
    let recorder = start.is_profiled.then(|| add_profiler(choice, &mut start, &mut additions));
    let recorder = recorder.transpose()?;

    descendants::adopt_orphans();
    let mut watch = Watch::new(start.known_files.is_some(), GpuMemory::before(choice, &start.gpus));
    let server = match start.server.clone() {
        Some(server) => match Running::start(channel, &server, &mut start, &mut additions)? {
            Ok(running) => Some(running),
            Err(ended) => {
                channel.send(Event::CommandEnded(Box::new(ended)));
                return Ok(());
            }
        },
        None => None,
    };
    watch.note_server();

    let (program, arguments) = start.words.split_first().context("there is no command")?;
    let mut command = additions.command(program, &start.place);
    let began = Instant::now();
    let (child, spools) =
        spawn(channel, command.args(arguments)).with_context(|| cannot_start(program, &start))?;
    let stop = watch.until_end(&child, began, start.timeout);
    let left_running = match stop {
        Stop::Ended(status, time) if status.success() => watch.left_running(&child, time),
        _ => Vec::new(),
    };
    server.into_iter().for_each(Running::stop);
    // What it left running would disturb the next round.
    descendants::kill_all();
    let peak_memory = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64 / 1024.0;

    let [stdout, stderr] = spools.map(Spool::finish);
    let mut outputs = [stdout?, stderr?];
    let tails = outputs.iter_mut().map(output::tail).collect::<Result<Vec<_>>>()?;
    let status = if let Stop::Ended(status, _) = stop { status.code() } else { None };
    if let Some(line) = chosen.loader_error(&output::head(&mut outputs[1])?, &tails[1], status) {
        bail!("the command cannot load this runtime: {line}");
    }
    if let Some(known) = &start.known_files {
        let stack = stack::describe(&start, &additions, &watch, &chosen, known);
        channel.send(Event::Stack(Box::new(stack)));
    }

    let output = match stop {
        Stop::Ended(status, time) if status.success() => {
            if let Some(recorder) = recorder {
                channel.send(Event::Profiled(recorder.finish()?));
            }
            let (figures, answer, notations) = output::read(&mut outputs, &start, &additions)?;
            Ok(Output {
                seconds: time.as_micros() as f64 / 1e6,
                peak_memory: (peak_memory.max(LEAST_MEMORY) * 10.0).round() / 10.0,
                peak_gpu_memory: watch.peak_gpu_memory(),
                figures,
                answer,
                notations,
                left_running,
            })
        }
        stop => Err(failure(stop, start.timeout)),
    };
    channel.send(Event::CommandEnded(Box::new(Ended { output, tails })));
    Ok(())
}

/// Puts the command and its server under a profiler.
fn add_profiler(
    choice: Option<&Choice>,
    start: &mut Start,
    additions: &mut Additions,
) -> Result<Recorder> {
    let rocm = choice.and_then(|choice| choice.rocm.as_deref());
    let path = additions.get("PATH").unwrap_or_default();
    let recorder = Recorder::new(choice.map(|choice| choice.backend), rocm, &path)?;
    start.words = recorder.words(&start.words);
    if let Some(server) = &mut start.server {
        let words = recorder.words(&["sh".into(), "-c".into(), server.script.clone()]);
        server.script = format!("exec {}", command::line(words));
    }
    recorder.variables().into_iter().for_each(|(name, value)| additions.set(name, value));
    Ok(recorder)
}

/// In a process group of its own, so that a signal to its group, such as the one that stops a reader
/// of the terminal, does not reach the worker.
fn spawn(channel: &Channel, command: &mut Command) -> Result<(Child, [Spool; 2])> {
    let mut child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdout = Spool::of(child.stdout.take().context("no pipe")?);
    let stderr = Spool::of(child.stderr.take().context("no pipe")?);
    channel.send(Event::Group(crate::runner::process::Group::here(child.id())));
    Ok((child, [stdout, stderr]))
}

fn cannot_start(program: &str, start: &Start) -> String {
    match &start.place.folder {
        _ if program.contains(' ') => {
            format!("cannot start `{program}` (a line for a shell needs `-- sh -c LINE`)")
        }
        Some(folder) => format!(
            "cannot start `{program}` in {}, which holds only what is committed or built",
            folder.display()
        ),
        None => format!("cannot start `{program}`"),
    }
}

fn failure(stop: Stop, timeout: Duration) -> (Failure, String) {
    match stop {
        Stop::Ended(status, _) => (failure_of(status), format!("the command failed ({status})")),
        Stop::WaitsForTerminal(signal) => (
            Failure::Signal { signal },
            "the command waits for the terminal, as to ask for a password, and was stopped".into(),
        ),
        Stop::Timeout => (
            Failure::Timeout,
            format!(
                "the command hung, and was stopped after the --timeout of {} s",
                timeout.as_secs_f64()
            ),
        ),
    }
}

fn failure_of(status: ExitStatus) -> Failure {
    let exit = status.code().map(|status| Failure::Exit { status });
    exit.or(status.signal().map(|signal| Failure::Signal { signal })).unwrap_or(Failure::Other)
}

/// The runtime's variables and the search paths follow from the flags, so they are stored as readings,
/// which no comparison lists. Those that only name the side's environment or prefix are left out.
fn facts_of(additions: &Additions) -> Facts {
    let fact = |(name, value): &(String, Option<std::ffi::OsString>)| {
        let key = match name == "PYTHONPATH" || runtime::VARIABLES.contains(&&**name) {
            true => format!("{READING_PREFIX}command_env.{name}"),
            false => is_of_framework(name).then(|| format!("env.{name}"))?,
        };
        Some((key, value.as_ref()?.display().to_string()))
    };
    additions.0.iter().filter_map(fact).collect()
}
