//! The flags that `run` and `bisect` share.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};

use super::cases::Cases;
use super::command::CommandFlags;
use super::explain::ExplainFlags;
use super::meta::Meta;
use super::sides::SideFlags;
use crate::bundle::{Mode, Settings};
use crate::cli::ResultsDir;
use crate::config::Benchmark;
use crate::gpu::Backend;
use crate::runner::{Program, Request, Simulator, Variant};
use crate::units::typed::duration;

const DEFAULT_BUDGET: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten, next_help_heading = "What to measure")]
    pub cases: Cases,
    #[command(flatten, next_help_heading = "Your own command")]
    pub command: CommandFlags,
    #[command(flatten, next_help_heading = "Your own command")]
    pub explain: ExplainFlags,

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
    pub variants: SideFlags,

    /// A name for the run, by which other commands can find it
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    pub label: Option<String>,
    /// The machine's identity in place of its host name, for a hosted runner that has a new one each day
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = "Output")]
    pub machine: Option<String>,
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

impl Options {
    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// A request to measure `benchmark`, or else what the flags say. `variants` is given the first word
    /// of the command.
    pub fn request(
        &self,
        benchmark: Option<&Benchmark>,
        variants: impl FnOnce(Option<&str>) -> Result<Vec<Variant>>,
        names_device: bool,
    ) -> Result<Request> {
        let (words, settings) = match benchmark {
            Some(benchmark) => (benchmark.words()?, benchmark.added_to(self.settings())?),
            None => (self.command.words.clone(), self.command.added_to(self.settings())),
        };
        let variants = variants(words.first().map(String::as_str))?;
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
        let program = (!words.is_empty()).then(|| Program::new(words, &settings, names_device));
        Ok(Request {
            selection: self.cases.selection(),
            program: program.transpose()?,
            backend: self.backend.or(plan.simulator.then_some(Backend::Hip)),
            variants,
            simulator: simulator.map(Rc::new),
            rounds,
            timeout: settings.timeout_seconds.map(Duration::from_secs_f64),
            label: self.label.clone(),
            meta: self.meta.facts(),
            needs_chosen_runtime: false,
            host: None,
            invocation: None,
            plan,
            settings,
        })
    }

    fn settings(&self) -> Settings {
        Settings {
            machine: self.machine.clone(),
            rounds: self.rounds,
            budget_seconds: self.budget.map(|time| time.as_secs_f64()),
            timeout_seconds: self.timeout.map(|time| time.as_secs_f64()),
            backend: self.backend.map(|backend| format!("{backend:?}").to_lowercase()),
            ..self.cases.settings()
        }
    }
}
