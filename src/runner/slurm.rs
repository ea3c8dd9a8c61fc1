//! Running on every node of a Slurm allocation. Bundles come back through `srun`'s output, so the
//! nodes need no shared results folder.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::assemble::Finished;
use super::process::{messages, own_command};
use super::{interrupt, protocol};

/// srun keeps the lines of different nodes apart only up to 1,024 bytes.
const PART: usize = 768;

/// An allocation sets these, and srun reads them as options that outrank `--ntasks-per-node`.
const TASK_COUNTS: [&str; 3] = ["SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_GPU"];

#[derive(Serialize, Deserialize)]
struct Message {
    node: String,
    report: Report,
}

#[derive(Serialize, Deserialize)]
enum Report {
    /// With all the step's nodes, in Slurm's short form.
    Began(String),
    /// Of a run, in base 64.
    Part(String),
    /// The parts since the last are one run.
    RunEnded,
    /// With the error, if there was one.
    Ended(Option<String>),
}

/// A node's side.
pub struct Node(pub String);

impl Node {
    pub fn begin() -> Result<Self> {
        let node = Self(env::var("SLURMD_NODENAME").context("this is not a Slurm task")?);
        // srun passes the end of its input on, which is how the run is stopped or found dead.
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            interrupt::request();
        });
        node.report(Report::Began(env::var("SLURM_STEP_NODELIST").unwrap_or_default()))?;
        Ok(node)
    }

    pub fn send(&self, run: &Finished) -> Result<()> {
        let text = BASE64_STANDARD.encode(serde_json::to_vec(run)?);
        for part in text.as_bytes().chunks(PART) {
            self.report(Report::Part(String::from_utf8_lossy(part).into_owned()))?;
        }
        self.report(Report::RunEnded)
    }

    pub fn end(&self, error: Option<&anyhow::Error>) -> Result<()> {
        self.report(Report::Ended(
            error.map(|error| format!("{error:#}").chars().take(600).collect()),
        ))
    }

    fn report(&self, report: Report) -> Result<()> {
        let line = protocol::line(&Message { node: self.0.clone(), report });
        Ok(io::stdout().write_all(line.as_bytes())?)
    }
}

/// Runs hipsight with `arguments` on every node, and hands each run to `on_run` as it arrives. Gives
/// the nodes that failed, each with the reason.
pub fn run(
    options: &str,
    arguments: &[String],
    mut on_run: impl FnMut(Finished),
) -> Result<BTreeMap<String, String>> {
    // Ours come first, so that the user's can override them. The last three keep one node's failure
    // from ending the others.
    let mut srun = Command::new("srun");
    for name in TASK_COUNTS {
        srun.env_remove(name);
    }
    let mut srun = srun
        .args(["--ntasks-per-node=1", "--label", "--kill-on-bad-exit=0", "--no-kill", "--wait=0"])
        .args(shlex::split(options).with_context(|| format!("--slurm {options}"))?)
        .args(own_command()?)
        .args(arguments)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start srun")?;
    let inbox = messages::<Message>(srun.stdout.take().context("no pipe")?);

    // By node, the parts of the run that is arriving.
    let mut nodes = BTreeMap::<String, String>::new();
    let mut failed = BTreeMap::new();
    let mut step = String::new();
    loop {
        if interrupt::is_requested() && srun.stdin.take().is_some() && nodes.is_empty() {
            // It is still waiting for its allocation.
            let pid = rustix::process::Pid::from_child(&srun);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM)?;
        }
        let Message { node, report } = match inbox.recv_timeout(Duration::from_millis(50)) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        let parts = nodes.entry(node.clone()).or_default();
        match report {
            Report::Began(list) => {
                step = list;
                failed.insert(node, "it ended before it had finished".into());
            }
            Report::Part(part) => parts.push_str(&part),
            Report::RunEnded => match decode(&std::mem::take(parts)) {
                Ok(run) => on_run(run),
                Err(error) => {
                    drop(failed.insert(format!("{node} (a bundle)"), format!("{error:#}")))
                }
            },
            Report::Ended(None) => drop(failed.remove(&node)),
            Report::Ended(Some(error)) => drop(failed.insert(node, error)),
        }
    }

    let status = srun.wait()?;
    ensure!(
        !nodes.is_empty() || interrupt::is_requested(),
        "srun started hipsight on no node ({status})"
    );
    let silent = expand(&step).into_iter().filter(|node| !nodes.contains_key(node));
    let reason = "hipsight did not start there: is it at the same path on every node?";
    failed.extend(silent.map(|node| (node, reason.into())));
    if failed.is_empty() && !status.success() && !interrupt::is_requested() {
        failed.insert("srun".into(), status.to_string());
    }
    Ok(failed)
}

fn decode(text: &str) -> Result<Finished> {
    serde_json::from_slice(&BASE64_STANDARD.decode(text)?).context("it arrived damaged")
}

/// The names in a list such as `node[1-3]`.
fn expand(list: &str) -> Vec<String> {
    let output = Command::new("scontrol").args(["show", "hostnames", list]).output();
    let names = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    names.unwrap_or_default().lines().map(Into::into).collect()
}
