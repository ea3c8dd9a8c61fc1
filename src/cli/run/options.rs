//! The flags that `run` and `bisect` share.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;

use super::cases::{Cases, repeated};
use super::figures::{Figures, Metric};
use super::meta::Meta;
use super::quantities::duration;
use crate::analysis::reproduce::command_line;
use crate::bundle::{Mode, Settings, secrets};
use crate::cli::ResultsDir;
use crate::cli::output::warn;
use crate::gpu::Backend;
use crate::runner::{Program, Request, Simulator, Variant, Vary, variants};

const DEFAULT_BUDGET: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten, next_help_heading = "What to measure")]
    pub cases: Cases,
    /// A figure in COMMAND's output: the first group of each match. It may be repeated [default: what
    /// an importer reads]
    #[arg(
        long,
        value_name = "NAME:UNIT:higher|lower=REGEX",
        requires = "command",
        help_heading = "What to measure"
    )]
    metric: Vec<Metric>,
    /// Your own command, to measure in place of the suites. A round is one start of it
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["suite", "size", "graph", "trace", "simulator"], help_heading = "What to measure")]
    pub command: Vec<String>,

    /// Fresh processes to measure in [default: 7; 5 with --quick; 3 with --simulator; 1 with --smoke]
    #[arg(long, value_name = "N", help_heading = "Rounds", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    pub rounds: Option<usize>,
    /// The time that further rounds may take after the first ones, such as 90s or 10m [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Rounds")]
    budget: Option<Duration>,
    /// How long a case may take before it counts as hung [default: 60s; 300s in a simulator; 10m for COMMAND]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Rounds")]
    timeout: Option<Duration>,

    /// The runtime to use, instead of the one that works
    #[arg(long, value_enum, help_heading = "Where")]
    backend: Option<Backend>,

    #[command(flatten, next_help_heading = "Variants")]
    pub variants: VariantFlags,

    /// A name for the run, by which other commands can find it
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    pub label: Option<String>,
    #[command(flatten, next_help_heading = "Output")]
    pub meta: Meta,
    /// The folder of the site
    #[arg(long, value_name = "DIR", default_value = "site", help_heading = "Output")]
    pub out: PathBuf,
    /// Leave the site as it is
    #[arg(long, help_heading = "Output")]
    pub no_site: bool,
    #[command(flatten, next_help_heading = "Output")]
    pub results: ResultsDir,
}

#[derive(Clone, Default, clap::Args)]
pub struct VariantFlags {
    /// The ROCm install to use, or a Python environment with its wheels. Repeat it to compare several
    #[arg(long, value_name = "DIR")]
    pub rocm: Vec<String>,
    /// A locally built library to lay over the install. Repeat it to compare; '' is none
    #[arg(long, value_name = "FILE")]
    pub hip_lib: Vec<String>,
    /// A command to start each worker through, such as 'numactl -N 1'. Repeat it to compare
    #[arg(long, value_name = "COMMAND")]
    pub wrap: Vec<String>,
    /// Compare values of an environment variable. An empty value unsets it; \, is a comma
    #[arg(long, value_name = "NAME=A,B")]
    pub vary: Vec<Vary>,
}

impl VariantFlags {
    pub fn variants(&self) -> Result<Vec<Variant>> {
        variants(&self.rocm, &self.hip_lib, &self.wrap, &self.vary)
    }

    pub fn flags(&self) -> Vec<String> {
        [
            repeated("--rocm", &self.rocm),
            repeated("--hip-lib", &self.hip_lib),
            repeated("--wrap", &self.wrap),
            repeated("--vary", &self.vary),
        ]
        .concat()
    }

    /// The same without the secrets of a wrapper, to be stored.
    pub fn public_flags(&self) -> Vec<String> {
        let wrap = self.wrap.iter().map(|command| secrets::mask_command(command)).collect();
        Self { wrap, ..self.clone() }.flags()
    }
}

impl Options {
    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// A request for these variants.
    pub fn request(&self, variants: Vec<Variant>, names_device: bool) -> Result<Request> {
        let plan = self.cases.plan()?;
        let uses_hip = plan.simulator || variants.iter().any(Variant::names_runtime);
        if self.backend == Some(Backend::Cuda) && uses_hip {
            bail!("--rocm, --hip-lib and --simulator are for HIP, not for --backend cuda");
        }
        let rounds = self.rounds.unwrap_or(match plan.mode {
            Mode::Trace => 1,
            _ if plan.simulator => 3,
            Mode::Smoke => 1,
            Mode::Quick => 5,
            _ => 7,
        });
        let simulator = self.cases.simulator.as_deref().map(Simulator::new).transpose()?;
        Ok(Request {
            settings: self.settings(),
            selection: self.cases.selection(),
            program: (!self.command.is_empty()).then(|| self.program(names_device)).transpose()?,
            backend: self.backend.or(plan.simulator.then_some(Backend::Hip)),
            variants,
            simulator: simulator.map(Rc::new),
            rounds,
            timeout: self.timeout,
            label: self.label.clone(),
            meta: self.meta.facts(),
            needs_chosen_runtime: false,
            host: None,
            invocation: None,
            flags: Vec::new(),
            plan,
        })
    }

    fn settings(&self) -> Settings {
        Settings {
            metrics: self.metric.iter().map(|metric| metric.stored.clone()).collect(),
            rounds: self.rounds,
            budget_seconds: self.budget.map(|time| time.as_secs_f64()),
            timeout_seconds: self.timeout.map(|time| time.as_secs_f64()),
            backend: self.backend.map(|backend| format!("{backend:?}").to_lowercase()),
            ..self.cases.settings()
        }
    }

    fn program(&self, is_confined: bool) -> Result<Program> {
        if secrets::mask_words(&self.command) != self.command {
            warn(format_args!(
                "the command seems to hold a secret, so it is stored as `{}`, and its results' ids do not \
                 depend on the masked words",
                command_line(secrets::mask_words(&self.command))
            ));
        }
        let figures = Figures::new(&self.command, &self.metric, self.cases.selection())?;
        Ok(Program { words: self.command.clone(), is_confined, reader: Rc::new(figures) })
    }

    /// The flags that say how the cases are measured, apart from their rounds and variants.
    pub fn method_flags(&self) -> Vec<String> {
        let seconds = |time: Duration| format!("{}s", time.as_secs_f64());
        [
            repeated("--metric", self.metric.iter().map(|metric| &metric.stored)),
            repeated("--budget", self.budget.map(seconds)),
            repeated("--timeout", self.timeout.map(seconds)),
            repeated("--backend", self.backend.map(|it| format!("{it:?}").to_lowercase())),
        ]
        .concat()
    }
}
