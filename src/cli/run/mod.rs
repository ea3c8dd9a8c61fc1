//! `hipsight run`.

mod args;
pub mod cases;
mod command;
mod explain;
pub mod keep;
mod meta;
pub mod options;
pub mod progress;
mod sides;

use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

pub use self::args::Args;
use self::args::Devices;
pub use self::cases::Cases;
pub use self::meta::Meta;
use self::progress::Progress;
use super::output::{complain, emit, say, warn};
use super::select::quiet_index;
use super::{Exit, site};
use crate::analysis::changes::single_run::Suspects;
use crate::analysis::compare::{Diff, compare, confirm};
use crate::analysis::cores::known_best_loop;
use crate::analysis::{answers, stopping, trials};
use crate::bundle::{Bundle, Failure, Status};
use crate::config::Config;
use crate::render::text::{Detail, plain, terminal};
use crate::runner::slurm::{self, Node};
use crate::runner::{Finished, Request, Runner, interrupt};
use crate::search::explain::Setup;
use crate::search::{stages, trying};
use crate::store::Index;
use crate::suites::graph::user;
use crate::wording::{self, differences, label, single_run};

pub fn execute(args: Args) -> Result<Exit> {
    let results = &args.options.results.path;
    if let Some(smallest_change) = args.node_smallest_change {
        return serve_as_node(&args, smallest_change);
    }
    let config = Config::load(results)?;
    let requests = args.requests(&config)?;
    interrupt::catch()?;
    keep::ensure_room(results)?;

    let mut store = RunStore { results, stored: 0, exit: Exit::Done };
    for request in requests.into_iter().take_while(|_| !interrupt::is_requested()) {
        // The summary of a single run says the same among its findings.
        if request.variants.len() > 1 || args.slurm.is_some() {
            request.plan.graphs.iter().for_each(|graph| say(user::description(graph)));
        }
        request.settings.name.iter().for_each(|name| say(format!("Benchmark {name}:")));
        let run = Run::new(&args, request, config.smallest_change(), &config);
        match &args.slurm {
            Some(options) => run.on_every_node(options, &mut store)?,
            None => run.here(&mut store),
        }
    }

    interrupt::release();
    if interrupt::is_requested() {
        let kept =
            if store.stored > 0 { "what had finished is stored" } else { "nothing had finished" };
        warn(format_args!("interrupted; {kept}"));
        return Ok(Exit::Interrupted);
    }
    if store.stored > 0 && !args.options.no_site {
        let page = site::update(results, &args.options.out)?;
        emit(&format!("Updated {}\n", page.display()), None)?;
    }
    Ok(store.exit)
}

/// It reports through its output, and leaves the exit status to mean that it could not.
fn serve_as_node(args: &Args, smallest_change: f64) -> Result<Exit> {
    // The arguments say all that is to be measured, whichever settings this node sees.
    let requests = args.requests(&Config::default())?;
    interrupt::catch()?;
    let node = Node::begin()?;
    let config = Config::load(&args.options.results.path).unwrap_or_default();
    let mut errors = Vec::new();
    for request in requests {
        let request = Request { host: Some(node.0.clone()), ..request };
        let run = Run::new(args, request, smallest_change, &config);
        errors.extend(run.on_each_device(|runs| runs.iter().try_for_each(|run| node.send(run))));
    }
    node.end(errors.first())?;
    Ok(Exit::Done)
}

/// Stores runs as they finish, and remembers the worst that has happened.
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
        if run.bundle.run.failure == Some(Failure::SKIP) {
            self.fail(&anyhow::anyhow!(
                "the command's exit status, 125, says that it cannot be tested"
            ));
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

struct Run<'a> {
    args: &'a Args,
    request: Request,
    smallest_change: f64,
    config: &'a Config,
    /// The earlier runs, which are read when first needed.
    stored: OnceCell<Index>,
}

impl<'a> Run<'a> {
    fn new(args: &'a Args, request: Request, smallest_change: f64, config: &'a Config) -> Self {
        Self { args, request, smallest_change, config, stored: OnceCell::new() }
    }

    fn here(&self, store: &mut RunStore) {
        let errors = self.on_each_device(|mut runs| {
            let stored: String = runs.iter_mut().filter_map(|run| store.keep(run)).collect();
            let bundles: Vec<Bundle> = runs.into_iter().map(|run| run.bundle).collect();
            emit(&format!("{}\n{stored}", self.summary(&bundles)), None)
        });
        errors.iter().for_each(|error| store.fail(error));
    }

    fn on_every_node(&self, options: &str, store: &mut RunStore) -> Result<()> {
        let arguments = self.args.for_nodes(&self.request, self.smallest_change)?;
        let failed = slurm::run(options, &arguments, |mut run| {
            let stored = store.keep(&mut run).unwrap_or_default();
            let line = format!("{}: {}.", label::run(&run.bundle), label::outcome(&run.bundle));
            let text = format!("{} {stored}{}", plain(&line), self.series_note(&run.bundle));
            emit(&text, None).unwrap_or_else(|error| store.fail(&error));
        })?;
        for (node, reason) in failed {
            store.fail(&anyhow::anyhow!("{node} failed: {reason}"));
        }
        Ok(())
    }

    /// Hands each device's runs to `deliver`. After an error on one GPU it goes on with the next.
    fn on_each_device(
        &self,
        mut deliver: impl FnMut(Vec<Finished>) -> Result<()>,
    ) -> Vec<anyhow::Error> {
        let progress = Progress::default();
        let devices = self.args.devices();
        let mut left = match &devices {
            Devices::These(numbers) => VecDeque::from(numbers.clone()),
            Devices::All => VecDeque::from([0]),
        };
        let mut errors = Vec::new();
        let mut is_one_of_several = left.len() > 1;
        while let Some(device) = left.pop_front().filter(|_| !interrupt::is_requested()) {
            let has_stopped = Cell::new(false);
            let is_enough = |runs: &[Bundle], round| {
                has_stopped.set(stopping::is_enough(runs, round, self.smallest_change));
                has_stopped.get()
            };
            let outcome = Runner::new(&self.request, device, &progress).and_then(|mut runner| {
                if self.args.may_stop_early(&self.request) {
                    runner.is_enough = Some(&is_enough);
                }
                if matches!(devices, Devices::All) && device == 0 {
                    left.extend(1..runner.device_count());
                    is_one_of_several = !left.is_empty();
                }
                let measured = self.take_rounds(&mut runner, &has_stopped);
                let mut runs = runner.finish(measured.is_err());
                self.conclude(&mut runs);
                if measured.is_ok() {
                    let Self { request, smallest_change, args, .. } = self;
                    let smallest_change = *smallest_change;
                    let setup = Setup { request, device, observer: &progress, smallest_change };
                    setup.explain(&mut runs, args.options.explain.when(args.confirms()));
                }
                if !runs.is_empty() {
                    deliver(runs)?;
                }
                measured
            });
            errors.extend(outcome.err().map(|error| match is_one_of_several {
                true => error.context(format!("GPU {device}")),
                false => error,
            }));
        }
        errors
    }

    /// Adds what only the finished runs together, or a run and its series, can say.
    fn conclude(&self, runs: &mut [Finished]) {
        trying::record(runs, self.smallest_change);
        if let [Finished { bundle: run, .. }] = runs
            && run.run.answer.is_some()
        {
            let is_pinned =
                |run: &Bundle| self.config.baselines.iter().any(|pin| run.id.starts_with(&pin.run));
            let earlier = self.earlier(run);
            answers::check_in_series(run, &earlier, is_pinned);
        }
    }

    fn take_rounds(&self, runner: &mut Runner, has_stopped: &Cell<bool>) -> Result<()> {
        if self.request.program.is_none() {
            let run = &runner.bundles()[0];
            runner.share_best_loop(known_best_loop(run, &self.earlier(run)));
        }
        if self.args.spreads_rounds(&self.request) {
            stages::spread_rounds(runner)?;
        } else {
            runner.take_first_rounds()?;
        }
        if has_stopped.get() {
            say("The verdict is sure, so no more rounds are taken.");
            return Ok(());
        }
        let deadline = Instant::now().checked_add(self.args.options.budget());
        if let Some(precision) = self.args.precision {
            stages::reach_precision(runner, self.request.rounds, precision, deadline)?;
        }
        if !self.args.confirms() || interrupt::is_requested() {
            return Ok(());
        }
        let smallest = self.smallest_change;
        if let [run] = &runner.bundles()[..] {
            let suspects = self.suspects(run);
            let next = |runs: &[Bundle]| suspects.as_ref()?.next_batch(&runs[0]);
            return stages::confirm(runner, next, deadline);
        }
        let next = |runs: &[Bundle]| confirm::next_step(trials::split(runs).0, smallest);
        stages::confirm(runner, next, deadline)?;
        // Only now is it known which result the settings are to win back.
        trying::take_rounds(runner, self.request.rounds, smallest, deadline)
    }

    /// One run's findings, or the comparison of an experiment's variants.
    fn summary(&self, runs: &[Bundle]) -> String {
        let width = terminal::width();
        match trials::split(runs).0 {
            [run] if runs.len() > 1 => {
                let found = wording::trials::sentences(&run.trials).join(" ");
                format!("{}\n{}\n", terminal::summary(run, Detail::Brief, width), plain(&found))
            }
            [run] => terminal::summary(run, Detail::Brief, width) + &self.series_note(run),
            [baseline, candidate] => {
                let comparison = &compare(baseline, candidate, self.smallest_change);
                terminal::comparison(Diff { baseline, candidate, comparison }, Detail::Brief, width)
            }
            sides => {
                let found = sides.iter().flat_map(|run| wording::trials::sentences(&run.trials));
                let found: String = found.map(|sentence| plain(&sentence) + "\n").collect();
                terminal::variants(sides, self.smallest_change, width) + &found
            }
        }
    }

    fn stored(&self) -> &Index {
        self.stored.get_or_init(|| quiet_index(&self.args.options.results.path, self.config))
    }

    /// The runs of its series that measured as `run` did, oldest first and without their results.
    fn earlier(&self, run: &Bundle) -> Vec<Bundle> {
        self.stored().measured_alike(run).into_iter().map(|record| record.head.clone()).collect()
    }

    fn suspects(&self, run: &Bundle) -> Option<Suspects> {
        Suspects::of(run, &self.stored().measured_alike(run), self.smallest_change)
    }

    /// A paragraph on how a run stands against the recent ones of its series, or nothing.
    fn series_note(&self, run: &Bundle) -> String {
        let note = self
            .suspects(run)
            .and_then(|it| single_run::note(run, &it))
            .map(|note| note.to_string());
        let continued = self.stored().continued_by(run);
        let note =
            note.or(
                continued.map(|last| format!("This run {}.", differences::continuation(run, last)))
            );
        let lines = |note: String| note.lines().map(|line| plain(line) + "\n").collect::<String>();
        note.map(|note| format!("\n{}", lines(note))).unwrap_or_default()
    }
}
