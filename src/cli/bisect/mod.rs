//! `hipsight bisect`.

mod answer;
mod builds;
mod journal;
mod search;
mod steps;
mod symptoms;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use self::answer::Answer;
use self::journal::{Journal, State};
use self::search::{Action, Search};
use self::steps::{Steps, say};
use self::symptoms::Symptoms;
use super::output::{emit, warn};
use super::run::keep;
use super::run::options::Options;
use super::run::progress::Progress;
use super::{Exit, site};
use crate::bundle::{Mode, secrets};
use crate::config::Config;
use crate::environment::machine;
use crate::runner::{Request, interrupt};
use crate::wording::label::count;

const EXAMPLES: &str = "\
Examples:
  hipsight bisect /nightlies/rocm-2026* --filter 'graph/launch_call*'
  hipsight bisect /nightlies/rocm-2026* -- llama-bench -m model.gguf
  hipsight bisect --vary GPU_MAX_HW_QUEUES=1,2,4,8,16 --suite graph --format json";

/// A comparison needs more than the one round of `--smoke`.
const SMOKE_ROUNDS: usize = 5;

/// Finds the first build that is slower or broken, in the suites or in your own command
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("trace", |flag| flag.hide(true)), mut_arg("rounds", |flag| flag.help(
    "The first rounds of the two ends and of the last pair [default: 7; 5 with --quick or --smoke]"
)), mut_arg("budget", |flag| flag.help(
    "The time that further rounds may take in each step, such as 90s or 10m [default: 5m]"
)))]
pub struct Args {
    /// ROCm installs or libraries in order, the first good and the last bad. The variant flags can
    /// give the list instead
    #[arg(value_name = "BUILD")]
    builds: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// The GPU's number [default: 0]
    #[arg(long, value_name = "N", help_heading = "Where")]
    device: Option<u16>,
    /// How to write the answer
    #[arg(long, value_enum, default_value_t = Format::Text, help_heading = "Output")]
    format: Format,
    /// Begin anew, where the same command would go on after an interruption
    #[arg(long, help_heading = "Output")]
    restart: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn execute(args: Args) -> Result<Exit> {
    let options = &args.options;
    let results = &options.results.path;
    let steps = Steps {
        options,
        request: args.request()?,
        device: args.device.unwrap_or(0).into(),
        smallest_change: Config::load(results)?.smallest_change(),
        progress: Progress::default(),
    };
    let builds = &steps.request.variants;
    keep::ensure_room(results)?;
    interrupt::catch()?;

    let journal = Journal::new(results, &args.question(), builds);
    let resumed = journal.read().filter(|_| !args.restart).inspect(|state| {
        say(&format!("Going on after {}. --restart begins anew.", count(state.steps, "step")));
    });
    let mut state = resumed.unwrap_or_else(|| State {
        search: Search::new(builds.len()),
        symptoms: Symptoms::default(),
        steps: 0,
        skip_reasons: BTreeMap::new(),
        warnings: Vec::new(),
        evidence: None,
    });
    let conclusion = loop {
        state.steps += 1;
        match state.search.next() {
            Action::CompareEnds(ends) => steps.compare_ends(ends, &mut state)?,
            Action::Test(pair) => steps.test(pair, &mut state)?,
            Action::Confirm(pair) => steps.confirm(pair, &mut state)?,
            Action::Conclude(conclusion) => break conclusion,
        }
        if interrupt::is_requested() {
            warn("interrupted; the same command goes on with this step");
            return Ok(Exit::Interrupted);
        }
        journal.write(&state)?;
    };
    interrupt::release();

    let answer = Answer::new(conclusion, &state, builds);
    match args.format {
        Format::Text => emit(&format!("\n{}", answer.text(results)), None)?,
        Format::Json => emit(&(serde_json::to_string_pretty(&answer)? + "\n"), None)?,
    }
    journal.remove();
    if !options.no_site && state.evidence.is_some() {
        match site::update(results, &options.out) {
            Ok(page) => say(&format!("Updated {}", page.display())),
            Err(error) => warn(format_args!("{error:#}")),
        }
    }
    Ok(if answer.first_bad.is_some() { Exit::Done } else { Exit::Unable })
}

impl Args {
    fn request(&self) -> Result<Request> {
        let options = &self.options;
        let builds = builds::list(&self.builds, &options.variants)?;
        let mut request = options.request(builds, self.device.is_some())?;
        ensure!(request.plan.mode != Mode::Trace, "a traced run has no figures to bisect by");
        if options.cases.is_smoke() {
            request.rounds = options.rounds.unwrap_or(SMOKE_ROUNDS);
        }
        ensure!(request.rounds >= 3, "bisect needs at least 3 rounds to compare two builds");
        Ok(request)
    }

    /// All that decides what is measured, and where.
    fn question(&self) -> Vec<String> {
        let options = &self.options;
        let place = format!(
            "{:?} {:?} {:?}",
            machine::host_name(),
            std::env::current_dir().ok(),
            self.device
        );
        [
            vec![place, format!("{:?}", options.rounds)],
            self.builds.clone(),
            options.variants.public_flags(),
            options.cases.flags(&[]),
            options.method_flags(),
            secrets::mask_words(&options.command),
        ]
        .concat()
    }
}
