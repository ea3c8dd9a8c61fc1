//! `--serve`: the server that a round starts, waits for and stops.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use super::output::{self, Spool};
use crate::bundle::Failure;
use crate::runner::process::Group;
use crate::runner::protocol::{Ended, Event, Server, Start};
use crate::runner::worker::channel::Channel;
use crate::runner::worker::descendants;
use crate::runner::worker::place::Additions;

const PAUSE: Duration = Duration::from_millis(50);
/// How long one request may take.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long a server gets to free the GPU and its shared memory, before it is killed.
const STOPPING_TIME: Duration = Duration::from_secs(10);

pub struct Running {
    shell: Child,
}

impl Running {
    /// Once it is ready, or else how the round ends. The command gets the port, as a variable and in
    /// its words.
    pub fn start(
        channel: &Channel,
        server: &Server,
        start: &mut Start,
        additions: &mut Additions,
    ) -> Result<Result<Self, Ended>> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
        let with_port = |text: &str| with_port(text, &port);
        additions.set("PORT", &port);
        start.words = start.words.iter().map(|word| with_port(word)).collect();
        let address = with_port(server.ready.as_deref().unwrap_or("tcp://localhost:$PORT"));
        ensure!(
            !is_ready(&address),
            "{address} answers before --serve has started, so another server would be measured: stop \
             that one, or use $PORT"
        );

        let (reader, writer) = std::io::pipe()?;
        let mut command = additions.command("sh", &start.place);
        command
            .args(["-c", &server.script])
            .process_group(0)
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut shell = command.spawn().context("cannot start `sh` for --serve")?;
        drop(command);
        channel.send(Event::Group(Group::here(shell.id())));
        let log = Spool::of(reader);

        let began = Instant::now();
        let cause = loop {
            if is_ready(&address) {
                return Ok(Ok(Self { shell }));
            }
            match shell.try_wait()? {
                // A script may leave the server in the background.
                Some(status) if !status.success() || !is_any_running() => {
                    break format!("the server ended before it was ready ({status})");
                }
                _ if began.elapsed() >= start.timeout => {
                    let seconds = start.timeout.as_secs_f64();
                    break format!("{address} was not ready within the --timeout of {seconds} s");
                }
                _ => thread::sleep(PAUSE),
            }
        };
        descendants::kill_all();
        let tails = vec![output::tail(&mut log.finish()?)?];
        Ok(Err(Ended { output: Err((Failure::Server, cause)), tails }))
    }

    pub fn stop(self) {
        let _ = kill_process_group(Pid::from_child(&self.shell), Signal::TERM);
        let began = Instant::now();
        while is_any_running() && began.elapsed() < STOPPING_TIME {
            thread::sleep(PAUSE / 10);
        }
    }
}

fn is_any_running() -> bool {
    descendants::all().into_iter().any(|pid| descendants::name_if_running(pid).is_some())
}

/// `$PORTS` is another variable.
fn with_port(text: &str, port: &str) -> String {
    let variable = regex::Regex::new(r"\$PORT\b|\$\{PORT\}").expect("the pattern is valid");
    variable.replace_all(text, port).into_owned()
}

/// A `tcp://` address is ready once it takes a connection, and an `http://` one once it answers with
/// success: servers of models answer 503 while they load.
fn is_ready(address: &str) -> bool {
    if let Some(place) = address.strip_prefix("tcp://") {
        return TcpStream::connect(place.trim_end_matches('/')).is_ok();
    }
    let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build();
    config.new_agent().get(address).call().is_ok()
}
