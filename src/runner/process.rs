//! Starting a worker, listening to it, and making sure that it ends.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, fs, iter, thread};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use super::capture::{Capture, with_last_lines};
use super::interrupt;
use super::protocol::{self, Event, Input, Job, Variables};

/// How long a worker may be silent, unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(20);
/// How long a worker may take to exit.
const EXIT_TIME: Duration = Duration::from_secs(10);
/// How long its last output may take to arrive, and how long it gets to stop itself.
const GRACE: Duration = Duration::from_secs(1);

/// How workers are started.
#[derive(Clone, Default)]
pub struct Launcher {
    /// The words before our own program.
    pub wrap: Vec<String>,
    pub variables: Variables,
}

/// A process group that a worker has started.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Group {
    id: u32,
    /// The machine and the namespace in which the id means this group.
    scope: Option<(String, PathBuf)>,
}

impl Group {
    pub fn here(id: u32) -> Self {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        Self { id, scope: boot.zip(fs::read_link("/proc/self/ns/pid").ok()) }
    }

    /// A worker does this itself, unless it was killed.
    fn kill(&self) {
        if self.scope.is_some() && self.scope == Self::here(self.id).scope {
            let _ = Pid::from_raw(self.id as i32).map(|id| kill_process_group(id, Signal::KILL));
        }
    }
}

pub enum Ending {
    Finished,
    Interrupted,
    Hung,
    /// It said why it cannot do the job.
    Refused(String),
    /// How it ended, with its last output.
    Died(String),
}

impl Ending {
    /// What went wrong, as a case's reason.
    pub fn failure(&self, timeout: Duration) -> Option<String> {
        match self {
            Self::Finished | Self::Interrupted => None,
            Self::Hung => {
                Some(format!("it hung, and was stopped after {} s", timeout.as_secs_f64()))
            }
            Self::Refused(why) | Self::Died(why) => Some(why.clone()),
        }
    }
}

/// The words that start this program. Under an explicit `ld.so`, that is what the kernel calls the
/// executable, and its options and our path come before our own arguments.
pub fn own_command() -> Result<Vec<OsString>> {
    let executable = env::current_exe().context("cannot find hipsight's own program")?;
    if !executable.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ld-")) {
        return Ok(vec![executable.into()]);
    }
    let line = fs::read("/proc/self/cmdline")?;
    let words = line.strip_suffix(&[0]).unwrap_or(&line).split(|&byte| byte == 0);
    let mut words: Vec<_> = words.map(|word| OsString::from_vec(word.to_vec())).collect();
    words.truncate(words.len() + 1 - env::args_os().len());
    Ok(words)
}

/// The lines of `output` that are messages of type `T`.
pub fn messages<T>(output: impl Read + Send + 'static) -> Receiver<T>
where
    T: serde::de::DeserializeOwned + Send + 'static,
{
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
        let mut messages =
            lines.filter_map(|line| protocol::parse(&String::from_utf8_lossy(&line)));
        messages.try_for_each(|message| sender.send(message))
    });
    receiver
}

impl Launcher {
    /// Runs `job` in a new worker, which may be silent for `timeout` at a time. Also gives what it
    /// wrote to standard error.
    pub fn run(
        &self,
        job: &Job,
        timeout: Duration,
        mut on_event: impl FnMut(Event),
    ) -> Result<(Ending, String)> {
        let mut child = self.spawn()?;
        let input = writer(child.stdin.take().context("no pipe")?);
        let events = messages(child.stdout.take().context("no pipe")?);
        let log = Capture::of(child.stderr.take().context("no pipe")?);
        let line = serde_json::to_string(&Input { variables: self.variables.clone(), job })? + "\n";
        let _ = input.send(line.clone());

        let mut line_for_restart = Some(line);
        let mut last_heard = Instant::now();
        let mut exited = None::<Instant>;
        let mut groups = Vec::new();
        let ending = loop {
            match events.recv_timeout(TICK) {
                Ok(Event::Finished) => break Some(Ending::Finished),
                Ok(Event::Refused(why)) => break Some(Ending::Refused(why)),
                Ok(Event::Restarting) => match line_for_restart.take() {
                    Some(line) => drop(input.send(line)),
                    None => break Some(Ending::Refused("it cannot set its variables".into())),
                },
                Ok(Event::Group(group)) => groups.push(group),
                Ok(event) => {
                    on_event(event);
                    last_heard = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break None,
                // Something that a wrapper left running may hold the pipe open.
                Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => {
                    if exited.get_or_insert_with(Instant::now).elapsed() > GRACE {
                        break None;
                    }
                }
                Err(RecvTimeoutError::Timeout) if last_heard.elapsed() > timeout => {
                    break Some(Ending::Hung);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if interrupt::is_requested() {
                break Some(Ending::Interrupted);
            }
        };

        let status = if matches!(ending, Some(Ending::Hung | Ending::Interrupted)) {
            // A worker stops itself when its input closes, even where no signal of ours reaches it.
            drop(input);
            end(&mut child, GRACE)
        } else {
            end(&mut child, EXIT_TIME)
        };
        if matches!(ending, Some(Ending::Interrupted)) {
            // The cases that ended just before the signal may not have been heard yet.
            iter::from_fn(|| events.recv_timeout(GRACE).ok()).for_each(on_event);
        }
        if matches!(ending, None | Some(Ending::Hung)) {
            groups.iter().for_each(Group::kill);
        }
        let log = log.text();
        // A scheduler signals the worker as well as the runner.
        let died = || match interrupt::is_requested() {
            true => Ending::Interrupted,
            false => Ending::Died(exit_reason(status, &log)),
        };
        Ok((ending.unwrap_or_else(died), log))
    }

    fn spawn(&self) -> Result<Child> {
        let words: Vec<OsString> = self.wrap.iter().map(Into::into).chain(own_command()?).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).arg("worker");
        set_variables(&mut command, &self.variables);
        // In a group of its own, so that Ctrl-C reaches only the runner, which can then stop a
        // wrapper together with all that it started.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().with_context(|| format!("cannot start {}", words[0].display()))
    }
}

pub fn set_variables(command: &mut Command, variables: &Variables) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Writes each line that it is sent without blocking the sender, and closes `input` when the sender
/// is dropped.
fn writer(mut input: impl Write + Send + 'static) -> Sender<String> {
    let (sender, receiver) = mpsc::channel::<String>();
    thread::spawn(move || receiver.iter().try_for_each(|line| input.write_all(line.as_bytes())));
    sender
}

/// Waits for the worker to be gone, so that it cannot disturb the next. One that is stuck in the
/// driver cannot even be killed, and is left behind.
fn end(child: &mut Child, time_to_exit: Duration) -> Option<ExitStatus> {
    let wait = |child: &mut Child, limit| {
        let start = Instant::now();
        loop {
            match child.try_wait() {
                Ok(None) if start.elapsed() < limit => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    };
    let status = wait(child, time_to_exit);
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    status.or_else(|| wait(child, EXIT_TIME))
}

fn exit_reason(status: Option<ExitStatus>, log: &str) -> String {
    let how = match status {
        Some(status) if status.signal().is_some() => format!("the worker crashed ({status})"),
        Some(status) => format!("the worker ended early ({status})"),
        None => "the worker stopped answering".into(),
    };
    with_last_lines(&how, &[log])
}
