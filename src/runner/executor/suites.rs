//! Runs a round of the built-in suites in a worker, and starts another if that one dies.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::interface::Executor;
use crate::bundle::{Measurement, Mode, Runtime};
use crate::environment::chip;
use crate::harness::kernels::BASIC;
use crate::harness::{Case, KernelSource, Limits, Plan, Samples};
use crate::runner::collector::RoundCollector;
use crate::runner::interrupt;
use crate::runner::observer::{Notice, Observer, Stage};
use crate::runner::probe::{Prober, Survey};
use crate::runner::process::Ending;
use crate::runner::protocol::{Event, Job, Outcome, Round, Task};
use crate::runner::request::Request;
use crate::runner::variant::Variant;
use crate::{catalog, suites};

/// After this many hangs in a row the GPU is likely wedged, so the other cases get a short timeout.
const HANGS_OF_A_WEDGED_GPU: usize = 3;
const SHORT_TIMEOUT: Duration = Duration::from_secs(10);

/// What the chosen cases need of any variant.
pub struct Needs {
    gpu: bool,
    sources: Vec<KernelSource>,
}

impl Needs {
    pub fn of(request: &Request, observer: &dyn Observer) -> Result<Self> {
        // Enough GPUs for a filter to name any pair of them.
        let mut cases = suites::cases(&Plan { gpus: 64, ..request.plan.clone() });
        cases.retain(|case| request.selection.includes(&case.result));
        ensure!(!cases.is_empty(), "no case matches: `hipsight list --cases` lists their ids");
        for filter in request.selection.unmatched_filters(cases.iter().map(|case| &case.result)) {
            observer.notice(Notice::Warning(format!("the filter `{filter}` matches no case")));
        }
        if !request.plan.graphs.is_empty() && cases.iter().all(|case| case.result.shape.is_none()) {
            observer.notice(Notice::Warning("--filter leaves out every case of --graph".into()));
        }
        let uses_gpu = cases.iter().any(|case| !catalog::is_control(&case.result.suite));
        Ok(Self {
            gpu: uses_gpu || request.backend.is_some(),
            sources: kernel_sources(cases.iter()).into_iter().collect(),
        })
    }
}

pub struct SuiteExecutor<'a> {
    request: &'a Request,
    variant: &'a Variant,
    survey: Survey,
    device: usize,
    plan: Plan,
    /// The chosen cases by their index in the plan, which is how a worker knows them.
    cases: BTreeMap<usize, Case>,
    /// The same indices by id.
    indices: HashMap<String, usize>,
    hangs_in_a_row: usize,
}

impl<'a> SuiteExecutor<'a> {
    /// Surveys the variant's runtime, and compiles its kernels once for all rounds.
    pub fn prepare(
        request: &'a Request,
        variant: &'a Variant,
        device: usize,
        needs: &Needs,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let launcher = request.launcher(variant, 1)?;
        let timeout = request.timeout(request.simulator.is_some());
        let prober = Prober { device, timeout, ..Prober::new(&launcher, &needs.sources) };
        let survey = if needs.gpu || variant.names_runtime() {
            prober.choose(variant, request.backend)?
        } else {
            prober.without_gpu()?
        };
        if needs.gpu && survey.choice.is_none() && !interrupt::is_requested() {
            ensure!(device == 0, "there is no GPU {device}: this machine has no GPU");
            let controls = catalog::suites().filter(|suite| suite.is_control);
            let names: Vec<_> = controls.map(|suite| suite.name).collect();
            observer.notice(Notice::Remark(format!(
                "This machine has no AMD or NVIDIA GPU, so only the `{}` suite can run.",
                names.join("` and `")
            )));
        }
        if survey.is_simulated() && request.plan.mode != Mode::Smoke && !request.plan.simulator {
            let warning = "this GPU is simulated, and will take hours without --smoke";
            observer.notice(Notice::Warning(warning.into()));
        }

        let plan = Plan { gpus: survey.devices.len(), ..request.plan.clone() };
        // Copies between two other GPUs belong to their runs: 64 partitions make 4,032 pairs.
        let can_run = |case: &Case| match survey.choice {
            Some(_) => case.devices(device, plan.gpus).contains(&device),
            None => catalog::is_control(&case.result.suite),
        };
        let cases: BTreeMap<usize, Case> = (suites::cases(&plan).into_iter().enumerate())
            .filter(|(_, case)| can_run(case) && request.selection.includes(&case.result))
            .collect();
        ensure!(
            !cases.is_empty() || interrupt::is_requested(),
            "none of the chosen cases can run on this machine"
        );
        let indices = cases.iter().map(|(&index, case)| (case.result.id(), index)).collect();
        Ok(Self { request, variant, survey, device, plan, cases, indices, hangs_in_a_row: 0 })
    }

    fn job(&self, cases: &[usize], collector: &RoundCollector) -> Job {
        let sources = kernel_sources(cases.iter().map(|index| &self.cases[index]));
        let code = self.survey.code.iter().filter(|(source, _)| sources.contains(source));
        let round = Round {
            plan: self.plan.clone(),
            cases: cases.to_vec(),
            device: self.device,
            properties: self.survey.properties(self.device),
            code: code.map(|(source, code)| (*source, code.clone())).collect(),
            facts: self.survey.facts.clone(),
            best_loop: collector.cores.best,
            only_measures: collector.stage == Stage::Confirming,
            reads_link: !self.survey.facts.contains_key("link.speed"),
        };
        Job { runtime: self.survey.choice.clone(), task: Task::Measure(Box::new(round)) }
    }

    /// Takes the cases that end, however they end, out of `left`.
    fn run_worker(
        &mut self,
        simulator_threads: usize,
        left: &mut Vec<usize>,
        collector: &mut RoundCollector,
    ) -> Result<()> {
        let launcher = self.request.launcher(self.variant, simulator_threads)?;
        let job = self.job(left, collector);
        let timeout = self.timeout();
        let count_before = left.len();
        let id = |index| self.cases.get(&index).map(|case| case.result.id()).unwrap_or_default();
        let mut running = None;
        let (ending, log) = launcher.run(&job, timeout, |event| match event {
            Event::Began(index) => {
                running = Some(index);
                collector.begin(&id(index));
            }
            Event::Ended(index, outcome) => {
                running = None;
                self.hangs_in_a_row = 0;
                left.retain(|&other| other != index);
                collector.end(&id(index), with_rounded_samples(outcome));
            }
            Event::Disturbed(cases, kind, detail) => {
                for index in cases {
                    collector.flag(&id(index), kind, detail.clone());
                }
            }
            Event::Attachment(name, text) => drop(collector.attachments.insert(name, text)),
            event => self.survey.note(event),
        })?;
        if self.plan.mode == Mode::Trace {
            collector.attachments.entry("runtime.log".into()).or_default().push_str(&log);
        }

        if matches!(ending, Ending::Interrupted) {
            return Ok(());
        }
        self.hangs_in_a_row += usize::from(matches!(ending, Ending::Hung));
        let simulator = self.request.simulator.as_ref();
        let advice = simulator.and_then(|simulator| simulator.crash_advice(simulator_threads));
        let reason = match (ending.failure(timeout), advice) {
            (Some(failure), Some(advice)) => format!("{failure}: {advice}"),
            (failure, _) => failure.unwrap_or_else(|| "the worker left it out".into()),
        };
        // A worker that ends before its first case would do so again, for each of the rest.
        let failed = match running {
            Some(index) => vec![index],
            None if left.len() == count_before => left.clone(),
            None => Vec::new(),
        };
        left.retain(|index| !failed.contains(index));
        for index in failed {
            collector.end(&id(index), Outcome::Failed(reason.clone()));
            if matches!(ending, Ending::Hung) {
                collector.mark_timed_out(&id(index));
            }
        }
        Ok(())
    }

    fn timeout(&self) -> Duration {
        let timeout = self.request.timeout(self.survey.is_simulated());
        let is_wedged = self.hangs_in_a_row >= HANGS_OF_A_WEDGED_GPU;
        if is_wedged { timeout.min(SHORT_TIMEOUT) } else { timeout }
    }
}

impl Executor for SuiteExecutor<'_> {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn planned(&self) -> Vec<Measurement> {
        self.cases.values().map(|case| case.result.clone()).collect()
    }

    fn devices(&self) -> Vec<usize> {
        self.cases.values().flat_map(|case| case.devices(self.device, self.plan.gpus)).collect()
    }

    fn run_round(&mut self, ids: &[String], collector: &mut RoundCollector) -> Result<()> {
        // The simulator's thread count is fixed when it starts, so each count needs its own worker.
        let mut by_threads: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
        for index in ids.iter().map(|id| self.indices[id]) {
            by_threads.entry(self.cases[&index].simulator_threads()).or_default().push(index);
        }
        for (threads, mut left) in by_threads {
            while !left.is_empty() && !interrupt::is_requested() {
                self.run_worker(threads.unwrap_or(1), &mut left, collector)?;
            }
        }
        self.survey.facts.extend(collector.cores.facts());
        Ok(())
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            platform: self.survey.choice.as_ref().map(|choice| choice.backend.platform().into()),
            version: self.survey.loaded.as_ref().map(|loaded| loaded.version.clone()),
            local_build: self.variant.overlay.is_some(),
            ..Runtime::default()
        }
    }

    /// A simulation has none.
    fn ceiling(&self, id: &str) -> Option<f64> {
        let case = &self.cases[self.indices.get(id).filter(|_| !self.survey.is_simulated())?];
        let gpu = self.survey.properties(self.device);
        let limits = Limits {
            link: self.survey.link_ceiling,
            memory: chip::memory_bandwidth(&gpu).filter(|_| !self.survey.shares_memory_bus),
            vector: chip::vector_rate(&gpu),
            matrix: chip::matrix_rate(&gpu),
        };
        (case.ceiling)(limits).map(rounded)
    }
}

/// The kernels of these cases, and the basic ones, with which any case may verify its work.
fn kernel_sources<'a>(cases: impl Iterator<Item = &'a Case>) -> BTreeSet<KernelSource> {
    cases.flat_map(|case| case.sources.iter().copied()).chain([BASIC]).collect()
}

fn with_rounded_samples(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Measured(samples) => Outcome::Measured(Samples::map(samples, rounded)),
        other => other,
    }
}

/// To four significant digits, which is far below any noise and halves a bundle's size.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
