//! Starting a worker, listening to it, and making sure that it ends.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, iter, thread};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use super::interrupt;
use super::protocol::{self, Event, Job};

const TICK: Duration = Duration::from_millis(20);
/// For a worker to exit, or for its last words to arrive.
const GRACE: Duration = Duration::from_secs(10);
const LONGEST_LOG: u64 = 64 << 20;

/// How workers are started.
#[derive(Clone, Default)]
pub struct Launcher {
    /// The words before our own program.
    pub wrap: Vec<String>,
    /// `None` unsets.
    pub variables: Vec<(String, Option<String>)>,
}

pub enum Ending {
    Finished,
    Interrupted,
    Hung,
    /// It said why it cannot do the job.
    Refused(String),
    /// How it ended, with its last words.
    Died(String),
}

impl Ending {
    /// What went wrong, as a case's reason.
    pub fn complaint(&self, patience: Duration) -> Option<String> {
        match self {
            Self::Finished | Self::Interrupted => None,
            Self::Hung => {
                Some(format!("it hung, and was stopped after {} s", patience.as_secs_f64()))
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
    /// Runs `job` in a new worker, which may be silent for `patience` at a time. Also gives what it
    /// wrote to standard error.
    pub fn run(
        &self,
        job: &Job,
        patience: Duration,
        mut on_event: impl FnMut(Event),
    ) -> Result<(Ending, String)> {
        let mut child = self.spawn()?;
        let (input, output, errors) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (mut input, line) = (input.context("no pipe")?, serde_json::to_string(job)? + "\n");
        // The thread's result keeps the pipe open: a worker ends when its input does.
        let _input = thread::spawn(move || (input.write_all(line.as_bytes()), input));
        let (events, log) = (messages(output.context("no pipe")?), log(errors.context("no pipe")?));

        let (mut last_heard, mut exited) = (Instant::now(), None::<Instant>);
        let ending = loop {
            match events.recv_timeout(TICK) {
                Ok(Event::Finished) => break Some(Ending::Finished),
                Ok(Event::Refused(why)) => break Some(Ending::Refused(why)),
                Ok(event) => {
                    on_event(event);
                    last_heard = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break None,
                // Something that a wrapper left running may hold the pipe open.
                Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => {
                    if exited.get_or_insert_with(Instant::now).elapsed() > GRACE / 10 {
                        break None;
                    }
                }
                Err(RecvTimeoutError::Timeout) if last_heard.elapsed() > patience => {
                    break Some(Ending::Hung);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if interrupt::is_requested() {
                break Some(Ending::Interrupted);
            }
        };

        let status = end(&mut child, matches!(ending, Some(Ending::Hung | Ending::Interrupted)));
        if matches!(ending, Some(Ending::Interrupted)) {
            // The cases that ended just before the signal may not have been heard yet.
            iter::from_fn(|| events.recv_timeout(GRACE / 10).ok()).for_each(on_event);
        }
        let log = log.recv_timeout(GRACE / 10).unwrap_or_default();
        // A scheduler signals the worker as well as the runner.
        let died = || match interrupt::is_requested() {
            true => Ending::Interrupted,
            false => Ending::Died(obituary(status, &log)),
        };
        Ok((ending.unwrap_or_else(died), log))
    }

    fn spawn(&self) -> Result<Child> {
        let words: Vec<OsString> = self.wrap.iter().map(Into::into).chain(own_command()?).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).arg("worker");
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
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

fn log(mut errors: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = errors.by_ref().take(LONGEST_LOG).read_to_end(&mut bytes);
        let _ = std::io::copy(&mut errors, &mut std::io::sink());
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}

/// Waits for the worker to be gone, so that it cannot disturb the next. One that is stuck in the
/// driver cannot even be killed, and is left behind.
fn end(child: &mut Child, at_once: bool) -> Option<ExitStatus> {
    let wait = |child: &mut Child| {
        let start = Instant::now();
        loop {
            match child.try_wait() {
                Ok(None) if start.elapsed() < GRACE => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    };
    let status = if at_once { None } else { wait(child) };
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    status.or_else(|| wait(child))
}

fn obituary(status: Option<ExitStatus>, log: &str) -> String {
    let how = match status {
        Some(status) if status.signal().is_some() => format!("the worker crashed ({status})"),
        Some(status) => format!("the worker ended early ({status})"),
        None => "the worker stopped answering".into(),
    };
    let mut last: Vec<&str> =
        log.lines().map(str::trim).filter(|l| !l.is_empty()).rev().take(3).collect();
    last.reverse();
    let last: String = last.join(" | ").chars().take(400).collect();
    if last.is_empty() { how } else { format!("{how}: {last}") }
}
