//! The flags of `hipsight run`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};

use super::meta::Meta;
use super::quantities::{duration, size};
use crate::bundle::Mode;
use crate::cli::ResultsDir;
use crate::gpu::Backend;
use crate::harness::Plan;
use crate::runner::{Request, Selection, Simulator, Vary, variants};
use crate::suites;
use crate::units;

const EXAMPLES: &str = "\
Examples:
  hipsight run --label nightly
  hipsight run --suite pcie --size 10MiB
  hipsight run --rocm /opt/rocm-7.1.0 --rocm /opt/rocm-7.2.0 --suite graph
  hipsight run --vary HSA_ENABLE_SDMA=0,1 --precision 3% --budget 10m
  hipsight run --device all --slurm '--nodes 16 --exclusive'";

/// Measures the GPU, stores a bundle, prints a summary and updates the site
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten, next_help_heading = "What to measure")]
    pub cases: Cases,
    /// Fresh processes to measure in [default: 7; 5 with --quick; 3 with --simulator; 1 with --smoke]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    rounds: Option<usize>,
    /// Give noisy cases more rounds, until a change is known to within this, such as 3%
    #[arg(long, value_name = "PERCENT", value_parser = precision, conflicts_with = "trace")]
    pub precision: Option<f64>,
    /// The time that those further rounds may take, such as 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "5m", requires = "precision")]
    pub budget: Duration,
    /// How long a case may take before it counts as hung [default: 60s; 300s in a simulator]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,

    /// The GPU's number, or `all` for each in turn
    #[arg(long, value_name = "N", value_parser = device, default_value = "0", help_heading = "Where")]
    pub device: Devices,
    /// The runtime to use, instead of the one that works
    #[arg(long, value_enum, help_heading = "Where")]
    backend: Option<Backend>,
    /// Run on every node through `srun`, with these options
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, help_heading = "Where")]
    pub slurm: Option<String>,

    /// The ROCm install to use. Repeat it to compare several
    #[arg(long, value_name = "DIR", help_heading = "Variants")]
    rocm: Vec<String>,
    /// A locally built library to lay over the install. Repeat it to compare; '' is none
    #[arg(long, value_name = "FILE", help_heading = "Variants")]
    hip_lib: Vec<String>,
    /// A command to start each worker through, such as 'numactl -N 1'. Repeat it to compare
    #[arg(long, value_name = "COMMAND", help_heading = "Variants")]
    wrap: Vec<String>,
    /// Compare values of an environment variable. An empty value unsets it; \, is a comma
    #[arg(long, value_name = "NAME=A,B", help_heading = "Variants")]
    vary: Vec<Vary>,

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
    /// Be one node's part of a `--slurm` run
    #[arg(long, hide = true)]
    pub as_node: bool,
}

/// The flags that decide which cases there are.
#[derive(clap::Args)]
pub struct Cases {
    /// Only this suite. Repeat it, or separate several by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(suites::names()))]
    suite: Vec<String>,
    /// Only the cases whose whole id matches; only * and ? are special. It may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// One more size for the pcie suite, such as 2459136 or 10MiB. It may be repeated
    #[arg(long, value_name = "BYTES", value_parser = size)]
    size: Vec<usize>,
    /// Every suite, with fewer and smaller cases
    #[arg(long, conflicts_with_all = ["smoke", "trace"])]
    quick: bool,
    /// The smallest sizes that still check every result
    #[arg(long, conflicts_with = "trace")]
    smoke: bool,
    /// Launch each graph once after one warm-up, and keep the runtime's log and graph dumps
    #[arg(long)]
    trace: bool,
    /// Run under the `rocjitsu` on the path, and give `scaling` 1 to 8 of its threads
    #[arg(long, value_name = "CONFIG.json")]
    simulator: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Devices {
    One(usize),
    All,
}

impl Cases {
    pub fn plan(&self) -> Plan {
        let modes =
            [(self.quick, Mode::Quick), (self.smoke, Mode::Smoke), (self.trace, Mode::Trace)];
        let mode =
            modes.into_iter().find(|&(is_set, _)| is_set).map_or(Mode::Full, |(_, mode)| mode);
        Plan {
            mode,
            sizes: self.size.clone(),
            gpus: 2,
            simulator: self.simulator.is_some(),
            ..Plan::default()
        }
    }

    pub fn selection(&self) -> Selection {
        let implied = match self {
            Self { trace: true, .. } => "graph",
            Self { simulator: Some(_), smoke: false, .. } if self.filter.is_empty() => "scaling",
            _ => return Selection::new(&self.suite, &self.filter),
        };
        let implied = [implied.to_owned()];
        Selection::new(if self.suite.is_empty() { &implied } else { &self.suite }, &self.filter)
    }
}

impl Args {
    pub fn request(&self) -> Result<Request> {
        let plan = self.cases.plan();
        let uses_hip = self.rocm.iter().chain(&self.hip_lib).any(|value| !value.is_empty());
        if self.backend == Some(Backend::Cuda) && (uses_hip || plan.simulator) {
            bail!("--rocm, --hip-lib and --simulator are for HIP, not for --backend cuda");
        }
        let rounds = self.rounds.unwrap_or(match plan.mode {
            Mode::Trace => 1,
            _ if plan.simulator => 3,
            Mode::Smoke => 1,
            Mode::Quick => 5,
            _ => 7,
        });
        ensure!(
            self.precision.is_none() || rounds >= 3,
            "--precision needs at least 3 rounds to see a spread"
        );
        Ok(Request {
            selection: self.cases.selection(),
            backend: self.backend.or(plan.simulator.then_some(Backend::Hip)),
            variants: variants(&self.rocm, &self.hip_lib, &self.wrap, &self.vary)?,
            simulator: self.cases.simulator.as_deref().map(Simulator::new).transpose()?,
            rounds,
            timeout: self.timeout,
            label: self.label.clone(),
            meta: self.meta.facts(),
            host: None,
            invocation: None,
            flags: self.flags(),
            plan,
        })
    }

    /// The flags that say what is measured, without those that say where, or where it is stored.
    pub fn flags(&self) -> Vec<String> {
        fn each<T: ToString>(flag: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
            values.into_iter().flat_map(|value| [flag.into(), value.to_string()]).collect()
        }
        let Cases { suite, filter, size, quick, smoke, trace, simulator } = &self.cases;
        let switches = [("--quick", quick), ("--smoke", smoke), ("--trace", trace)];
        let seconds = |time: Duration| format!("{}s", time.as_secs_f64());
        [
            switches.iter().filter(|(_, is_set)| **is_set).map(|&(flag, _)| flag.into()).collect(),
            each("--suite", suite),
            each("--filter", filter),
            each("--size", size),
            each("--simulator", simulator.as_ref().map(|path| path.display())),
            each("--rounds", self.rounds),
            each("--precision", self.precision.map(|p| format!("{}%", (p * 1e8).round() / 1e6))),
            each("--budget", self.precision.map(|_| seconds(self.budget))),
            each("--timeout", self.timeout.map(seconds)),
            each("--backend", self.backend.map(|backend| format!("{backend:?}").to_lowercase())),
            each("--rocm", &self.rocm),
            each("--hip-lib", &self.hip_lib),
            each("--wrap", &self.wrap),
            each("--vary", &self.vary),
        ]
        .concat()
    }
}

fn device(text: &str) -> Result<Devices> {
    match text {
        "all" => Ok(Devices::All),
        _ => {
            let number = text.parse::<u16>().ok().context("give a GPU's number, or `all`")?;
            Ok(Devices::One(number.into()))
        }
    }
}

fn precision(text: &str) -> Result<f64> {
    let precision = units::parse_percent(text).map_err(anyhow::Error::msg)?;
    ensure!(precision > 0.0, "it must be above 0%");
    Ok(precision)
}
