//! Plans rounds and variants, starts workers, and collects what they report.
//!
//! A round is a fresh process. Samples within a process are not independent, a crash or a hang in a
//! driver then costs one case, two ROCm versions cannot share a process, and a worker can be started
//! through any wrapper.

mod assemble;
pub mod interrupt;
mod lock;
mod probe;
mod process;
mod progress;
mod protocol;
mod schedule;
mod selection;
mod simulator;
pub mod slurm;
mod tally;
mod variant;
pub mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;

pub use self::assemble::Finished;
pub use self::probe::{Prober, Survey};
pub use self::process::Launcher;
use self::progress::Progress;
pub use self::selection::Selection;
pub use self::simulator::Simulator;
use self::tally::Tally;
pub use self::variant::{Variant, Vary, variants};
use crate::analysis::label::count;
use crate::analysis::precision::rounds_needed;
use crate::bundle::Mode;
use crate::environment::Card;
use crate::gpu::Backend;
use crate::harness::{KernelSource, Plan};
use crate::render::text::plain;
use crate::{catalog, suites};

/// How long a worker may be silent, unless the user says otherwise.
pub const PATIENCE: Duration = Duration::from_secs(60);
const MOST_ROUNDS: usize = 100;

pub struct Request {
    pub plan: Plan,
    pub selection: Selection,
    pub backend: Option<Backend>,
    pub variants: Vec<Variant>,
    pub simulator: Option<Simulator>,
    pub rounds: usize,
    /// The precision wanted, and the time that further rounds may take to reach it.
    pub precision: Option<(f64, Duration)>,
    pub timeout: Option<Duration>,
    pub label: Option<String>,
    /// Stands in for the host's own name.
    pub host: Option<String>,
    /// The flags that say what is measured, but not on which device.
    pub flags: Vec<String>,
}

/// What came of measuring one device.
pub struct Measured {
    pub runs: Vec<Finished>,
    /// How many devices there are.
    pub devices: usize,
    /// What cut the runs short.
    pub error: Option<anyhow::Error>,
}

impl Request {
    pub fn run(&self, device: usize) -> Result<Measured> {
        let mut tallies = self.probe(device)?;
        let devices = tallies.iter().map(|tally| tally.survey.devices.len()).min().unwrap_or(0);
        if interrupt::is_requested() {
            return Ok(Measured { runs: Vec::new(), devices, error: None });
        }
        self.announce(&tallies)?;
        let _locks = lock_devices(&tallies)?;

        let started = Utc::now();
        let error = self.measure(&mut tallies).err();
        let is_partial = error.is_some() || interrupt::is_requested();
        Ok(Measured {
            runs: assemble::assemble(self, tallies, started, is_partial),
            devices,
            error,
        })
    }

    fn measure(&self, tallies: &mut [Tally]) -> Result<()> {
        let progress = Progress::new(self.rounds * tallies.iter().flat_map(Tally::results).count());
        for round in 0..self.rounds {
            alternate(tallies, (round, self.rounds), &|_| true, &progress)?;
        }
        drop(progress);
        self.precision.map_or(Ok(()), |(precision, budget)| self.refine(tallies, precision, budget))
    }

    /// Surveys each variant's runtime, and compiles its kernels once for all rounds.
    fn probe(&self, device: usize) -> Result<Vec<Tally<'_>>> {
        // Enough GPUs for a filter to name any pair of them.
        let mut cases = suites::cases(&Plan { gpus: 64, ..self.plan.clone() });
        cases.retain(|case| self.selection.includes(&case.result));
        ensure!(!cases.is_empty(), "no case matches: `hipsight list --cases` lists their ids");
        for filter in self.selection.idle_filters(cases.iter().map(|case| &case.result)) {
            say(&format!("warning: the filter `{filter}` matches no case"));
        }
        let needs_gpu =
            self.backend.is_some() || cases.iter().any(|c| !catalog::is_control(&c.result.suite));
        // Any case may verify with the basic kernels.
        let sources = cases.iter().filter_map(|case| case.source).chain([KernelSource::Basic]);
        let sources = Vec::from_iter(sources.collect::<BTreeSet<_>>());

        let probe = |variant| {
            let launcher = &self.launcher(variant, 1)?;
            let patience = self.patience(self.simulator.is_some());
            let prober = Prober { launcher, device, sources: &sources, patience };
            let survey = if needs_gpu || variant.rocm.is_some() || variant.overlay.is_some() {
                prober.choose(variant, self.backend)?
            } else {
                prober.without_gpu()?
            };
            if needs_gpu && survey.choice.is_none() && !interrupt::is_requested() {
                ensure!(device == 0, "there is no GPU {device}: this machine has no GPU");
                say("This machine has no AMD or NVIDIA GPU, so only the `host` suite can run.");
            }
            Ok(Tally::new(self, variant, survey, device))
        };
        let named = |variant: &Variant, tally: Result<_>| match self.variants.len() {
            1 => tally,
            _ => tally.with_context(|| variant.name.clone()),
        };
        self.variants.iter().map(|variant| named(variant, probe(variant))).collect()
    }

    fn announce(&self, tallies: &[Tally]) -> Result<()> {
        for tally in tallies {
            let (gpu, cases) = (tally.survey.properties(tally.device), tally.results().count());
            if cases == 0 {
                bail!("none of the chosen cases can run on this machine");
            }
            let on =
                gpu.name.map_or("the host".into(), |name| format!("GPU {}, {name}", tally.device));
            say(&format!("Measuring {} on {on}.", count(cases, "case")));
            if tally.survey.is_simulated() && self.plan.mode != Mode::Smoke && !self.plan.simulator
            {
                say("warning: this GPU is simulated, and will take hours without --smoke");
            }
        }
        for (first, second) in assemble::twins(tallies) {
            say(&format!("warning: the variants `{first}` and `{second}` turn out to be the same"));
        }
        Ok(())
    }

    /// One further stage of rounds for the noisy cases. Their number comes from the spread alone,
    /// and only the clock can cut it short, so it cannot fish for a verdict.
    fn refine(&self, tallies: &mut [Tally], precision: f64, budget: Duration) -> Result<()> {
        let mut needs: BTreeMap<String, usize> = BTreeMap::new();
        for result in tallies.iter().flat_map(Tally::results) {
            let needed = rounds_needed(result, precision).unwrap_or(0).min(MOST_ROUNDS);
            let most = needs.entry(result.id()).or_default();
            *most = needed.max(*most);
        }
        needs.retain(|_, needed| *needed > self.rounds);
        let Some(&rounds) = needs.values().max().filter(|_| !interrupt::is_requested()) else {
            return Ok(());
        };
        say(&format!("{} cases need more rounds for that precision, up to {rounds}.", needs.len()));
        let extra: usize = needs.values().map(|needed| needed - self.rounds).sum();
        let (progress, start) = (Progress::new(extra * tallies.len()), Instant::now());
        for round in self.rounds..rounds {
            if start.elapsed() >= budget {
                let short = needs.values().filter(|&&needed| needed > round).count();
                progress.say(&format!(
                    "warning: the budget is spent, with {short} cases short of the precision"
                ));
                break;
            }
            let wanted = |id: &str| needs.get(id).is_some_and(|&needed| needed > round);
            alternate(tallies, (round, rounds), &wanted, &progress)?;
        }
        Ok(())
    }

    fn launcher(&self, variant: &Variant, simulator_threads: usize) -> Result<Launcher> {
        let mut launcher = variant.launcher.clone();
        if self.plan.mode == Mode::Trace {
            let logging = [
                ("AMD_LOG_LEVEL", "5"),
                ("DEBUG_HIP_GRAPH_DOT_PRINT", "1"),
                ("CUDA_LOG_FILE", "stderr"),
            ];
            let unset = logging.into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
            launcher
                .variables
                .splice(..0, unset.map(|(name, value)| (name.into(), Some(value.into()))));
        }
        match &self.simulator {
            Some(simulator) => simulator.around(&launcher, simulator_threads),
            None => Ok(launcher),
        }
    }

    fn patience(&self, is_simulated: bool) -> Duration {
        self.timeout.unwrap_or(if is_simulated { 5 * PATIENCE } else { PATIENCE })
    }

    /// The words of the command that repeats the run.
    fn command(&self, device: usize) -> Vec<String> {
        let mut words = [&["hipsight".into(), "run".into()], &self.flags[..]].concat();
        if device > 0 {
            words.extend(["--device".into(), device.to_string()]);
        }
        words
    }
}

/// One round of every variant, in balanced order.
fn alternate(
    tallies: &mut [Tally],
    (round, rounds): (usize, usize),
    wanted: &dyn Fn(&str) -> bool,
    progress: &Progress,
) -> Result<()> {
    for index in schedule::order(tallies.len(), round) {
        if !interrupt::is_requested() {
            progress.round(round, rounds, &tallies[index].variant.name);
            tallies[index].measure(|result| wanted(&result.id()), progress)?;
        }
    }
    Ok(())
}

/// In the order of their addresses, so that two runs cannot each hold what the other waits for.
fn lock_devices(tallies: &[Tally]) -> Result<Vec<File>> {
    let real = tallies.iter().filter(|tally| !tally.survey.is_simulated());
    let packages: BTreeSet<&str> = real.flat_map(Tally::addresses).map(Card::package).collect();
    let lock = |address: &str| {
        lock::acquire(address, || say(&format!("Waiting for another run on the GPU at {address}.")))
    };
    packages.into_iter().map(lock).collect()
}

fn say(text: &str) {
    anstream::eprintln!("{}", plain(text));
}
