//! `hipsight run`.

mod args;
mod keep;

use std::path::Path;

use anyhow::Result;

use self::args::Devices;
pub use self::args::{Args, Cases};
use super::output::{complain, emit, warn};
use super::{Exit, site};
use crate::analysis::compare::compare;
use crate::analysis::label;
use crate::bundle::{Bundle, Status};
use crate::config::Config;
use crate::render::text::{Detail, Diff, plain, terminal};
use crate::runner::slurm::{self, Node};
use crate::runner::{Finished, Request, interrupt};

pub fn execute(args: Args) -> Result<Exit> {
    let request = args.request()?;
    interrupt::catch()?;
    if args.as_node {
        return serve_as_node(request, args.device);
    }
    let config = Config::load(&args.results.path)?;
    keep::ensure_room(&args.results.path)?;

    let mut harvest = Harvest { results: &args.results.path, stored: 0, exit: Exit::Done };
    match &args.slurm {
        Some(options) => on_every_node(options, &args, &mut harvest)?,
        None => {
            let errors = on_each_device(&request, args.device, |mut runs| {
                let stored: Vec<String> =
                    runs.iter_mut().filter_map(|run| harvest.keep(run)).collect();
                let bundles: Vec<Bundle> = runs.into_iter().map(|run| run.bundle).collect();
                emit(&format!("{}\n{}", summary(&bundles, &config), stored.concat()), None)
            });
            errors.into_iter().for_each(|error| harvest.lose(&error));
        }
    }

    interrupt::release();
    if interrupt::is_requested() {
        let kept =
            if harvest.stored > 0 { "what had finished is stored" } else { "nothing had finished" };
        warn(format_args!("interrupted; {kept}"));
        return Ok(Exit::Interrupted);
    }
    if harvest.stored > 0 && !args.no_site {
        let page = site::update(&args.results.path, &args.out)?;
        emit(&format!("Updated {}\n", page.display()), None)?;
    }
    Ok(harvest.exit)
}

/// The runs as they are stored, and the worst that has happened so far.
struct Harvest<'a> {
    results: &'a Path,
    stored: usize,
    exit: Exit,
}

impl Harvest<'_> {
    /// Gives a line that says where the run is.
    fn keep(&mut self, run: &mut Finished) -> Option<String> {
        if run.bundle.results.iter().any(|result| result.status == Status::Failed) {
            self.exit = self.exit.max(Exit::Failed);
        }
        let path = keep::keep(self.results, run).inspect_err(|error| self.lose(error)).ok()?;
        self.stored += 1;
        Some(format!("Stored {}\n", path.display()))
    }

    fn lose(&mut self, error: &anyhow::Error) {
        complain(error);
        self.exit = Exit::Unable;
    }
}

/// Hands each device's runs to `deliver`. One GPU's error does not cost the others their turn.
fn on_each_device(
    request: &Request,
    devices: Devices,
    mut deliver: impl FnMut(Vec<Finished>) -> Result<()>,
) -> Vec<anyhow::Error> {
    let (mut next, mut end) = match devices {
        Devices::One(device) => (device, device + 1),
        Devices::All => (0, 1),
    };
    let mut errors = Vec::new();
    while next < end && !interrupt::is_requested() {
        let outcome = request.run(next).and_then(|measured| {
            if matches!(devices, Devices::All) {
                end = end.max(measured.devices);
            }
            if !measured.runs.is_empty() {
                deliver(measured.runs)?;
            }
            measured.error.map_or(Ok(()), Err)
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

fn on_every_node(options: &str, args: &Args, harvest: &mut Harvest) -> Result<()> {
    let device = match args.device {
        Devices::One(device) => device.to_string(),
        Devices::All => "all".into(),
    };
    let mut arguments = ["run", "--as-node", "--device", &device].map(String::from).to_vec();
    arguments.extend(args.label.iter().map(|label| format!("--label={label}")));
    arguments.extend(args.flags());
    let failed = slurm::run(options, &arguments, |mut run| {
        let stored = harvest.keep(&mut run).unwrap_or_default();
        let line = format!("{}: {}.", label::run(&run.bundle), label::outcome(&run.bundle));
        anstream::print!("{} {stored}", plain(&line));
    })?;
    for (node, reason) in failed {
        harvest.lose(&anyhow::anyhow!("{node} failed: {reason}"));
    }
    Ok(())
}

/// It reports through its output, and leaves the exit status to mean that it could not.
fn serve_as_node(request: Request, devices: Devices) -> Result<Exit> {
    let node = Node::begin()?;
    let request = Request { host: Some(node.0.clone()), ..request };
    let errors =
        on_each_device(&request, devices, |runs| runs.iter().try_for_each(|run| node.send(run)));
    node.end(errors.first())?;
    Ok(Exit::Done)
}
