//! `hipsight bisect`.

use anyhow::{Result, ensure};

use super::output::{emit, say, warn};
use super::run::keep;
use super::run::options::Options;
use super::run::progress::Progress;
use super::{Exit, site};
use crate::bundle::bisection::{BuildState, Outcome};
use crate::bundle::{Bundle, Mode, Side, secrets};
use crate::config::Config;
use crate::environment::machine;
use crate::render::text::bisect as render;
use crate::runner::{Request, Runner, Variant, interrupt};
use crate::search::bisect::{Action, Journal, Search, Settings, take_step};
use crate::search::trying;
use crate::wording::bisect as wording;

const EXAMPLES: &str = "\
Examples:
  hipsight bisect /nightlies/rocm-2026* --filter 'graph/launch_call*'
  hipsight bisect /nightlies/rocm-2026* -- llama-bench -m model.gguf
  hipsight bisect --git v1.2..HEAD --build 'make -j' -- ./bench
  hipsight bisect --vary GPU_MAX_HW_QUEUES=1,2,4,8,16 --suite graph --format json";

/// A comparison needs more than the one round of `--smoke`.
const SMOKE_ROUNDS: usize = 5;

/// Finds the first build that is slower or broken, in the suites or in your own command
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("trace", |flag| flag.hide(true)), mut_arg("rounds", |flag| flag.help(
    "The first rounds of the two ends and of the last pair [default: 7; 5 with --quick or --smoke]"
)), mut_arg("budget", |flag| flag.help(
    "The time that further rounds may take, for the two ends and in each later step, such as 90s or 10m [default: 5m]"
)))]
pub struct Args {
    /// ROCm installs, libraries or environments in order, the first good and the last bad. The variant flags can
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
    let config = Config::load(results)?;
    let request = args.request(&config)?;
    let settings = Settings {
        builds: request.variants.iter().map(|build| build.name.clone()).collect(),
        is_command: request.program.is_some(),
        rounds: request.rounds,
        smallest_change: config.smallest_change(),
        budget: options.budget(),
        is_budget_chosen: request.settings.budget_seconds.is_some(),
        explain: options.explain.when(true),
    };
    keep::ensure_room(results)?;
    interrupt::catch()?;

    let journal = Journal::new(results, &args.question(&request), &request.variants);
    let mut search = if args.restart { Search::new(settings) } else { journal.resume(settings) };
    if search.steps_taken() > 0 {
        say(wording::resuming(search.steps_taken()));
    }
    let Some(outcome) = args.take_steps(&mut search, &request, &journal)? else {
        warn(wording::INTERRUPTED);
        return Ok(Exit::Interrupted);
    };
    let answer = search.answer(outcome);
    let tried = match answer.found().filter(|_| !options.variants.tried.is_empty()) {
        Some(pair) => args.try_settings(&request, pair, config.smallest_change())?,
        None => Vec::new(),
    };
    interrupt::release();

    let sides: Vec<Side> = request.variants.iter().map(Variant::side).collect();
    match args.format {
        Format::Text => emit(&format!("\n{}", render::text(&answer, &tried, results)), None)?,
        Format::Json => emit(&format!("{:#}\n", render::json(&answer, &sides, &tried)), None)?,
    }
    journal.remove();
    if !options.no_site && !answer.runs.is_empty() {
        match site::update(results, &options.out) {
            Ok(page) => say(format!("Updated {}", page.display())),
            Err(error) => warn(format_args!("{error:#}")),
        }
    }
    Ok(if answer.found().is_some() { Exit::Done } else { Exit::Unable })
}

impl Args {
    /// `None` if the user interrupts.
    fn take_steps(
        &self,
        search: &mut Search,
        request: &Request,
        journal: &Journal,
    ) -> Result<Option<Outcome>> {
        let progress = Progress::default();
        let device = self.device.unwrap_or(0).into();
        loop {
            let plan = match search.next() {
                Action::Measure(plan) => plan,
                Action::Conclude(outcome) => return Ok(Some(outcome)),
            };
            say(wording::question(search.steps_taken() + 1, &plan, &search.builds(None)));
            for mut run in take_step(search, &plan, request, device, &progress)? {
                keep::keep(&self.options.results.path, &mut run)?;
            }
            if interrupt::is_requested() {
                return Ok(None);
            }
            journal.write(search)?;

            let builds = search.builds(None);
            match plan.pair.into_iter().find(|&build| builds[build].state == BuildState::Skipped) {
                Some(at) => warn(wording::skipping(&builds, at, search.skip_reason(at).as_deref())),
                None => wording::standing(&builds, plan.pair[1]).iter().for_each(say),
            }
        }
    }

    /// Stores the runs of `--try` on the first bad build, and gives those of the two builds.
    fn try_settings(
        &self,
        request: &Request,
        pair: [usize; 2],
        smallest_change: f64,
    ) -> Result<Vec<Bundle>> {
        let options = &self.options;
        let request = trying::request_for(request, pair, &options.variants.tried);
        let progress = Progress::default();
        let runner = Runner::new(&request, self.device.unwrap_or(0).into(), &progress)?;
        let mut runs = trying::measure(runner, request.rounds, smallest_change, options.budget())?;
        for run in &mut runs {
            keep::keep(&options.results.path, run)?;
        }
        Ok(runs.into_iter().take(pair.len()).map(|run| run.bundle).collect())
    }

    fn request(&self, config: &Config) -> Result<Request> {
        let options = &self.options;
        let builds =
            |program: Option<&str>| options.variants.choices().builds(&self.builds, program);
        let benchmark = options.command.named_in(config)?;
        let mut request = options.request(benchmark, builds, self.device.is_some())?;
        ensure!(request.plan.mode != Mode::Trace, "a traced run has no figures to bisect by");
        if options.cases.is_smoke() {
            request.rounds = options.rounds.unwrap_or(SMOKE_ROUNDS);
        }
        ensure!(request.rounds >= 3, "bisect needs at least 3 rounds to compare two builds");
        Ok(request)
    }

    /// All that decides what is measured, and where.
    fn question(&self, request: &Request) -> Vec<String> {
        let place = format!("{:?} {:?}", machine::host_name(), std::env::current_dir().ok());
        let command = request.command(self.device.unwrap_or(0).into());
        [vec![place], secrets::mask_words(&command)].concat()
    }
}
