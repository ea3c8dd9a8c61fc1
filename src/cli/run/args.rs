//! The flags of `hipsight run`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;
use itertools::Itertools;

use super::options::Options;
use crate::bundle::command::{self, repeated};
use crate::bundle::{self, Mode};
use crate::config::{Benchmark, Config};
use crate::environment::machine;
use crate::runner::{Request, Variant};
use crate::search::trying;
use crate::suites::graph::user;
use crate::units;

const EXAMPLES: &str = "\
Examples:
  hipsight run --label nightly
  hipsight run --suite pcie --size 10MiB
  hipsight run --rocm /opt/rocm-7.1.0 --rocm /opt/rocm-7.2.0 --suite graph
  hipsight run --vary HSA_ENABLE_SDMA=0,1 --precision 3% --budget 10m
  hipsight run --rocm /opt/rocm-7.1.0 --rocm /opt/rocm-7.2.0 -- llama-bench -m model.gguf
  hipsight run --metric 'step:ms:lower=step took ([0-9.]+)' -- python train.py
  hipsight run --env old --env new --try TORCH_BLAS_PREFER_HIPBLASLT=0 -- python train.py
  hipsight run --git main --git HEAD --build 'make -j' -- ./bench
  hipsight run --device all --slurm '--nodes 16 --exclusive'";

/// Measures the GPU, stores a bundle, prints a summary and updates the site
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Catches a command that lacks the `--` before it
    #[arg(hide = true)]
    stray: Vec<String>,
    #[command(flatten)]
    pub options: Options,
    /// The built-in suites, where hipsight.toml has [[benchmark]]s. --suite and --filter imply it
    #[arg(long, conflicts_with_all = ["words", "name"], help_heading = "What to measure")]
    built_in: bool,
    /// Give noisy cases more rounds, until a change is known to within this, such as 3%
    #[arg(long, value_name = "PERCENT", value_parser = precision, conflicts_with = "trace", help_heading = "Rounds")]
    pub precision: Option<f64>,
    /// Give no fresh rounds to the results that look changed. --rounds and --smoke imply it
    #[arg(long, help_heading = "Rounds")]
    no_confirm: bool,

    /// The GPU's number, several such as 0,1, or `all`. They are measured in turn [default: 0]
    #[arg(long, value_name = "N", value_parser = devices, help_heading = "Where")]
    device: Option<Devices>,
    /// Run on every node through `srun`, with these options
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        conflicts_with = "machine",
        help_heading = "Where"
    )]
    pub slurm: Option<String>,

    /// Be one node's part of the `--slurm` run that has this id
    #[arg(long, hide = true, requires = "node_smallest_change")]
    pub as_node: Option<String>,
    /// The setting of hipsight.toml, which a node may not see
    #[arg(long, hide = true, requires = "as_node")]
    pub node_smallest_change: Option<f64>,
}

#[derive(Clone)]
pub enum Devices {
    These(Vec<usize>),
    All,
}

impl fmt::Display for Devices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::These(numbers) => write!(f, "{}", numbers.iter().format(",")),
            Self::All => f.write_str("all"),
        }
    }
}

impl Args {
    pub fn devices(&self) -> Devices {
        self.device.clone().unwrap_or(Devices::These(vec![0]))
    }

    /// Whether the first rounds of a command may end once the verdict is sure.
    pub fn may_stop_early(&self, request: &Request) -> bool {
        let needs_rounds = self.options.rounds.is_some() || self.precision.is_some();
        request.program.is_some() && !needs_rounds && self.options.variants.tried.is_empty()
    }

    /// Whether the suites' results get rounds by their need and their cost. A few chosen cases have no
    /// costly ones beside them from which to take the time.
    pub fn spreads_rounds(&self, request: &Request) -> bool {
        let is_default = request.plan.mode == Mode::Full && !request.plan.simulator;
        is_default
            && request.program.is_none()
            && !request.selection.is_narrowed()
            && self.options.rounds.is_none()
            && self.precision.is_none()
    }

    /// Whether suspects get fresh rounds. The other runs take exactly the rounds that they name.
    pub fn confirms(&self) -> bool {
        let has_exact_rounds = self.options.rounds.is_some()
            || matches!(self.options.cases.mode(), Mode::Smoke | Mode::Trace);
        !self.no_confirm && !has_exact_rounds
    }

    /// One for each of the team's benchmarks, unless the flags say what is to be measured.
    pub fn requests(&self, config: &Config) -> Result<Vec<Request>> {
        if let Some(word) = self.stray.first() {
            bail!("unexpected argument `{word}`: to measure a command, put `--` before it");
        }
        let Options { command, cases, .. } = &self.options;
        let is_told = !command.words.is_empty() || cases.names_cases() || self.built_in;
        let benchmarks = match command.named_in(config)? {
            None if !is_told && !config.benchmarks.is_empty() => {
                config.benchmarks.iter().map(Some).collect()
            }
            named => vec![named],
        };
        let invocation = self.invocation(benchmarks.len());
        let request =
            |benchmark| Ok(Request { invocation: invocation.clone(), ..self.request(benchmark)? });
        benchmarks.into_iter().map(request).collect()
    }

    fn request(&self, benchmark: Option<&Benchmark>) -> Result<Request> {
        let sides = &self.options.variants;
        let variants = |program: Option<&str>| {
            Ok(trying::with_trials(sides.choices().variants(program)?, &sides.tried))
        };
        let mut request = self.options.request(benchmark, variants, self.device.is_some())?;
        ensure!(
            self.precision.is_none() || request.rounds >= 3,
            "--precision needs at least 3 rounds to see a spread"
        );
        request.settings.precision = self.precision;
        request.settings.no_confirm = self.no_confirm;
        Ok(request)
    }

    /// An id for a command that may measure several GPUs, or several benchmarks.
    fn invocation(&self, benchmarks: usize) -> Option<String> {
        let is_one_gpu = matches!(self.devices(), Devices::These(numbers) if numbers.len() == 1);
        let now = Utc::now();
        let distinct = format!("{:?} {} {now:?}", machine::host_name(), std::process::id());
        let new = (self.slurm.is_some() || !is_one_gpu || benchmarks > 1)
            .then(|| bundle::new_id(Some(now), "invocation", distinct.as_bytes()));
        self.as_node.clone().or(new)
    }

    /// The arguments with which each node of a `--slurm` run does its part of `request`.
    pub fn for_nodes(&self, request: &Request, smallest_change: f64) -> Result<Vec<String>> {
        let results = std::path::absolute(&self.options.results.path)?;
        let sides = request.variants.iter().map(Variant::side).collect_vec();
        let words = [
            vec!["run".into()],
            repeated("--as-node", &request.invocation),
            repeated("--node-smallest-change", [smallest_change]),
            repeated("--results", [results.display()]),
            repeated("--device", &self.device),
            self.options.label.iter().map(|label| format!("--label={label}")).collect(),
            self.options.meta.flags().collect(),
            self.options.explain.flags(),
            repeated("--graph-part", user::to_arguments(&request.plan.graphs)),
            command::flags(request.plan.mode, &request.settings, &sides),
            vec!["--".into()],
            request.program_words().to_vec(),
        ];
        Ok(words.concat())
    }
}

fn devices(text: &str) -> Result<Devices> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Devices::All);
    }
    let numbers = text.split(',').map(|number| number.trim().parse::<u16>().map(usize::from));
    let numbers: Vec<usize> =
        numbers.try_collect().ok().context("give a GPU's number, several such as 0,1, or `all`")?;
    Ok(Devices::These(numbers.into_iter().unique().collect()))
}

fn precision(text: &str) -> Result<f64> {
    let precision = units::parse_percent(text).map_err(anyhow::Error::msg)?;
    ensure!(precision > 0.0, "it must be above 0%");
    Ok(precision)
}
