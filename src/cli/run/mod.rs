//! `hipsight run`.

mod args;
mod keep;
mod meta;
mod progress;
mod quantities;
mod stages;

use std::path::Path;

use anyhow::Result;

use self::args::Devices;
pub use self::args::{Args, Cases};
pub use self::meta::Meta;
use self::progress::Progress;
use super::output::{complain, emit, warn};
use super::{Exit, site};
use crate::analysis::compare::compare;
use crate::analysis::label;
use crate::bundle::{Bundle, Status};
use crate::config::Config;
use crate::render::text::{Detail, Diff, plain, terminal};
use crate::runner::slurm::{self, Node};
use crate::runner::{Finished, Request, Runner, interrupt};

pub fn execute(args: Args) -> Result<Exit> {
    let request = args.request()?;
    interrupt::catch()?;
    if args.as_node {
        return serve_as_node(request, &args);
    }
    let config = Config::load(&args.results.path)?;
    keep::ensure_room(&args.results.path)?;

    let mut store = RunStore { results: &args.results.path, stored: 0, exit: Exit::Done };
    match &args.slurm {
        Some(options) => on_every_node(options, &args, &mut store)?,
        None => {
            let errors = on_each_device(&request, &args, |mut runs| {
                let stored: Vec<String> =
                    runs.iter_mut().filter_map(|run| store.keep(run)).collect();
                let bundles: Vec<Bundle> = runs.into_iter().map(|run| run.bundle).collect();
                emit(&format!("{}\n{}", summary(&bundles, &config), stored.concat()), None)
            });
            errors.into_iter().for_each(|error| store.fail(&error));
        }
    }

    interrupt::release();
    if interrupt::is_requested() {
        let kept =
            if store.stored > 0 { "what had finished is stored" } else { "nothing had finished" };
        warn(format_args!("interrupted; {kept}"));
        return Ok(Exit::Interrupted);
    }
    if store.stored > 0 && !args.no_site {
        let page = site::update(&args.results.path, &args.out)?;
        emit(&format!("Updated {}\n", page.display()), None)?;
    }
    Ok(store.exit)
}

/// The runs as they are stored, and the worst that has happened so far.
struct RunStore<'a> {
    results: &'a Path,
    stored: usize,
    exit: Exit,
}

impl RunStore<'_> {
    /// Gives a line that says where the run is.
    fn keep(&mut self, run: &mut Finished) -> Option<String> {
        if run.bundle.results.iter().any(|result| result.status == Status::Failed) {
            self.exit = self.exit.max(Exit::Failed);
        }
        let path = keep::keep(self.results, run).inspect_err(|error| self.fail(error)).ok()?;
        self.stored += 1;
        Some(format!("Stored {}\n", path.display()))
    }

    fn fail(&mut self, error: &anyhow::Error) {
        complain(error);
        self.exit = Exit::Unable;
    }
}

/// Hands each device's runs to `deliver`. One GPU's error does not cost the others their turn.
fn on_each_device(
    request: &Request,
    args: &Args,
    mut deliver: impl FnMut(Vec<Finished>) -> Result<()>,
) -> Vec<anyhow::Error> {
    let devices = args.device;
    let progress = Progress::default();
    let (mut next, mut end) = match devices {
        Devices::One(device) => (device, device + 1),
        Devices::All => (0, 1),
    };
    let mut errors = Vec::new();
    while next < end && !interrupt::is_requested() {
        let outcome = Runner::new(request, next, &progress).and_then(|mut runner| {
            if matches!(devices, Devices::All) {
                end = end.max(runner.device_count());
            }
            let measured = runner.take_first_rounds().and_then(|()| match args.precision {
                Some(precision) => {
                    let deadline = std::time::Instant::now().checked_add(args.budget);
                    stages::reach_precision(&mut runner, request.rounds, precision, deadline)
                }
                None => Ok(()),
            });
            let runs = runner.finish(measured.is_err());
            if !runs.is_empty() {
                deliver(runs)?;
            }
            measured
        });
        errors.extend(outcome.err().map(|error| match devices {
            Devices::All if next > 0 => error.context(format!("GPU {next}")),
            _ => error,
        }));
        next += 1;
    }
    errors
}

/// One run's findings, or the comparison of an experiment's variants.
fn summary(runs: &[Bundle], config: &Config) -> String {
    let (smallest_change, width) = (config.smallest_change(), terminal::width());
    match runs {
        [run] => terminal::summary(run, Detail::Brief, width),
        [baseline, candidate] => {
            let comparison = &compare(baseline, candidate, smallest_change);
            terminal::comparison(Diff { baseline, candidate, comparison }, Detail::Brief, width)
        }
        _ => terminal::variants(runs, smallest_change, width),
    }
}

fn on_every_node(options: &str, args: &Args, store: &mut RunStore) -> Result<()> {
    let device = match args.device {
        Devices::One(device) => device.to_string(),
        Devices::All => "all".into(),
    };
    let mut arguments = ["run", "--as-node", "--device", &device].map(String::from).to_vec();
    arguments.extend(args.label.iter().map(|label| format!("--label={label}")));
    arguments.extend(args.meta.flags());
    arguments.extend(args.flags());
    let failed = slurm::run(options, &arguments, |mut run| {
        let stored = store.keep(&mut run).unwrap_or_default();
        let line = format!("{}: {}.", label::run(&run.bundle), label::outcome(&run.bundle));
        anstream::print!("{} {stored}", plain(&line));
    })?;
    for (node, reason) in failed {
        store.fail(&anyhow::anyhow!("{node} failed: {reason}"));
    }
    Ok(())
}

/// It reports through its output, and leaves the exit status to mean that it could not.
fn serve_as_node(request: Request, args: &Args) -> Result<Exit> {
    let node = Node::begin()?;
    let request = Request { host: Some(node.0.clone()), ..request };
    let errors =
        on_each_device(&request, args, |runs| runs.iter().try_for_each(|run| node.send(run)));
    node.end(errors.first())?;
    Ok(Exit::Done)
}
