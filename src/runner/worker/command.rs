//! One start of a user's command. A worker does it, so that the variables, the wall time and the
//! libraries are those inside any wrapper.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};

use super::channel::Channel;
use super::descendants;
use crate::bundle::{Failure, READING_PREFIX};
use crate::environment::Facts;
use crate::environment::libraries::{self, Libraries};
use crate::gpu::{Backend, Choice, install};
use crate::runner::capture::{Capture, with_last_lines};
use crate::runner::program::Output;
use crate::runner::protocol::{Event, Mapped, Start};

/// The bounds of the pause between two looks at the command's libraries. It grows with the time that
/// the command has run, so that a short one is seen and a long one is hardly disturbed.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub fn start(channel: &Channel, choice: Option<&Choice>, start: Start) -> Result<()> {
    let (program, arguments) = start.words.split_first().context("there is no command")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let chosen = choice.map(|choice| select_runtime(&mut command, choice)).transpose()?;
    let chosen = chosen.unwrap_or_default();
    if let Some((choice, device)) = choice.zip(start.only_device) {
        select_device(&mut command, choice.backend, device);
    }

    channel.send(Event::Facts(variables_set_on(&command)));

    descendants::adopt_orphans();
    let began = Instant::now();
    let mut child = command.spawn().with_context(|| match program.contains(' ') {
        true => format!("cannot start `{program}` (a line for a shell needs `-- sh -c LINE`)"),
        false => format!("cannot start `{program}`"),
    })?;
    let stdout = Capture::of(child.stdout.take().context("no pipe")?);
    let stderr = Capture::of(child.stderr.take().context("no pipe")?);
    let (ending, mut seen) = wait(child, began, &start);
    // What it left running would disturb the next round.
    descendants::kill_all();
    let [stdout, stderr] = [stdout, stderr].map(Capture::text);

    if let Some(line) = loader_error(&stderr, ending.map(|(status, _)| status), choice) {
        bail!("the command cannot load this runtime: {line}");
    }
    let runtime = mapped(&seen, &chosen);
    if let Some(overlay) = choice.and_then(|choice| fs::canonicalize(choice.overlay.as_ref()?).ok())
        && start.looks_for_libraries
        && !seen.values().any(|path| *path == overlay)
    {
        seen.insert("overlay".into(), overlay);
    }
    channel.send(Event::Facts(libraries::facts_of(&seen)));
    runtime.into_iter().for_each(|runtime| channel.send(Event::Mapped(runtime)));

    let failure = |kind, how: String| Err((kind, with_last_lines(&how, &[&stdout, &stderr])));
    channel.send(Event::CommandEnded(match ending {
        Some((status, _)) if !status.success() => {
            failure(failure_of(status), format!("the command failed ({status})"))
        }
        Some((_, time)) => Ok(Output { seconds: time.as_micros() as f64 / 1e6, stdout, stderr }),
        None => failure(
            Failure::Timeout,
            format!(
                "the command hung, and was stopped after the --timeout of {} s",
                start.timeout.as_secs_f64()
            ),
        ),
    }));
    Ok(())
}

fn failure_of(status: ExitStatus) -> Failure {
    let exit = status.code().map(|status| Failure::Exit { status });
    exit.or(status.signal().map(|signal| Failure::Signal { signal })).unwrap_or(Failure::Other)
}

/// The line in which the system's loader says that it ended the command for want of a library, or
/// that it went on without the overlay.
fn loader_error<'a>(
    stderr: &'a str,
    status: Option<ExitStatus>,
    choice: Option<&Choice>,
) -> Option<&'a str> {
    let choice = choice.filter(|choice| choice.rocm.is_some() || choice.overlay.is_some())?;
    let was_ended = status.and_then(|status| status.code()) == Some(127);
    let ignored =
        choice.overlay.as_ref().map(|path| format!("'{}' from LD_PRELOAD", path.display()));
    stderr.lines().find(|line| {
        was_ended && line.contains("error while loading shared libraries")
            || ignored.as_ref().is_some_and(|ignored| line.contains(ignored))
    })
}

/// Points the loader at the install and the overlay, and returns the libraries that are so chosen.
fn select_runtime(command: &mut Command, choice: &Choice) -> Result<Vec<PathBuf>> {
    let installed = choice.rocm.as_deref().map(install::hip_under).transpose()?;
    if let Some(folder) = installed.as_deref().and_then(Path::parent) {
        prepend(command, "LD_LIBRARY_PATH", folder.as_os_str());
        let is_library_folder =
            |folder: &&Path| folder.ends_with("lib") || folder.ends_with("lib64");
        let prefix = folder.ancestors().find(is_library_folder).and_then(Path::parent);
        command.env("ROCM_PATH", prefix.unwrap_or(folder));
    }
    if let Some(overlay) = &choice.overlay {
        ensure!(overlay.is_file(), "--hip-lib {} is not a file", overlay.display());
        ensure!(
            !overlay.to_string_lossy().contains([' ', ':']),
            "--hip-lib {} has a space or a colon, which LD_PRELOAD cannot hold: give a link to it",
            overlay.display()
        );
        prepend(command, "LD_PRELOAD", overlay.as_os_str());
    }
    Ok(installed.iter().chain(&choice.overlay).flat_map(fs::canonicalize).collect())
}

/// They follow from the flags, so they are stored as readings, which no comparison lists.
fn variables_set_on(command: &Command) -> Facts {
    let fact = |(name, value): (&OsStr, Option<&OsStr>)| {
        Some((
            format!("{READING_PREFIX}command_env.{}", name.display()),
            value?.display().to_string(),
        ))
    };
    command.get_envs().filter_map(fact).collect()
}

fn prepend(command: &mut Command, variable: &str, entry: &OsStr) {
    let mut value = OsString::from(entry);
    if let Some(rest) = env::var_os(variable).filter(|rest| !rest.is_empty()) {
        value.extend([OsStr::new(":"), &rest]);
    }
    command.env(variable, value);
}

/// A runtime numbers the GPUs that are visible already, as inside a Slurm job. HIP reads CUDA's
/// variable where its own is not set.
fn select_device(command: &mut Command, backend: Backend, device: usize) {
    let variables: &[&str] = match backend {
        Backend::Hip => &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
        Backend::Cuda => &["CUDA_VISIBLE_DEVICES"],
    };
    let visible = variables.iter().find_map(|name| env::var(name).ok()).unwrap_or_default();
    let entry = visible.split(',').nth(device).filter(|entry| !entry.is_empty());
    command.env(variables[0], entry.map_or(device.to_string(), String::from));
}

/// How and when the command ended, if it did so in time, and the libraries that it was seen to map.
fn wait(
    mut child: Child,
    began: Instant,
    start: &Start,
) -> (Option<(ExitStatus, Duration)>, Libraries) {
    // A thread of its own reads the clock, so that looking at libraries cannot delay that.
    let (sender, endings) = mpsc::channel();
    thread::spawn(move || child.wait().map(|status| sender.send((status, began.elapsed()))));
    let mut seen = Libraries::new();
    loop {
        let mut pause = start.timeout.saturating_sub(began.elapsed());
        if start.looks_for_libraries {
            seen.extend(descendants::all().into_iter().flat_map(libraries::mapped_by));
            pause = pause.min((began.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
        let ending = endings.recv_timeout(pause).ok();
        if ending.is_some() || began.elapsed() >= start.timeout {
            return (ending, seen);
        }
    }
}

fn mapped(seen: &Libraries, chosen: &[PathBuf]) -> Option<Mapped> {
    let hip = seen.get(libraries::HIP).map(|library| (Backend::Hip, library));
    let (backend, library) = hip.or_else(|| Some((Backend::Cuda, seen.get("cuda")?)))?;
    Some(Mapped {
        backend,
        release: (backend == Backend::Hip).then(|| install::rocm_release(library)).flatten(),
        is_as_chosen: chosen.contains(library) || !chosen.iter().any(|path| is_hip(path)),
        library: library.clone(),
    })
}

/// An overlay may also be of a library beneath HIP, and then any HIP will do.
fn is_hip(library: &Path) -> bool {
    library.file_name().is_some_and(|name| name.to_string_lossy().contains(libraries::HIP))
}
