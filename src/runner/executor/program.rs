//! Runs a round of a user's command: one start of it, by a worker.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::interface::Executor;
use super::software::Software;
use crate::bundle::profile::Profile;
use crate::bundle::{Answer, Doubt, Failure, Measurement, Runtime, Status};
use crate::environment::Facts;
use crate::figures::{self, Notations, PEAK_GPU_MEMORY, PEAK_MEMORY, SAME_ANSWER, WALL_TIME};
use crate::gpu::{Backend, Choice, install};
use crate::harness::Samples;
use crate::runner::capture::with_last_lines;
use crate::runner::collector::RoundCollector;
use crate::runner::interrupt;
use crate::runner::observer::Stage;
use crate::runner::probe::{Prober, Survey};
use crate::runner::process::Ending;
use crate::runner::program::{self, Program};
use crate::runner::protocol::{Ended, Event, Job, Mapped, Outcome, Output, Start, Task};
use crate::runner::request::Request;
use crate::runner::variant::Variant;

/// What a worker may take to read a long output and to hash the libraries.
const READING_TIME: Duration = Duration::from_secs(600);

/// What all sides of a run must have in common.
#[derive(Default)]
pub struct Common {
    notations: Notations,
    /// The first that any side gave. The baseline takes the first turn.
    answer: Option<Answer>,
}

pub struct ProgramExecutor<'a> {
    request: &'a Request,
    program: &'a Program,
    variant: &'a Variant,
    device: usize,
    common: Rc<RefCell<Common>>,
    survey: Survey,
    /// The facts of the runtime that hipsight itself loaded, which need not be the command's.
    probed: Facts,
    software: Software,
    /// The starts that gave output.
    starts: usize,
    failure: Option<Failure>,
    answer: Option<Answer>,
    left_running: Vec<String>,
    profiles: Vec<Profile>,
    /// Its output has given a figure, so that it is judged by more than its wall time.
    has_figure: bool,
    /// The names of the patterns that have matched.
    matched: HashSet<String>,
}

impl<'a> ProgramExecutor<'a> {
    /// Surveys the GPU if a runtime can see one. The command may need none, or bring its own runtime.
    pub fn prepare(
        request: &'a Request,
        program: &'a Program,
        variant: &'a Variant,
        device: usize,
        common: Rc<RefCell<Common>>,
    ) -> Result<Self> {
        // With wheels, the environment's ROCm may be the only one on the machine.
        let own = variant.place.env.clone().filter(|env| install::hip_under(env).is_ok());
        let seeing = Variant { rocm: variant.rocm.clone().or(own), ..variant.clone() };
        let prober = Prober { device, ..Prober::new(&variant.launcher, &[]) };
        let mut survey = match prober.choose(&seeing, request.backend) {
            Err(_) if !program.is_confined => prober.without_gpu()?,
            survey => survey?,
        };
        ensure!(
            device == 0 || survey.choice.is_some() || interrupt::is_requested(),
            "there is no GPU {device}: this machine has no GPU"
        );
        let probed = survey.facts.extract_if(.., |key, _| is_of_runtime(key)).collect();
        Ok(Self {
            request,
            program,
            variant,
            device,
            common,
            survey,
            probed,
            software: Software::default(),
            starts: 0,
            failure: None,
            answer: None,
            left_running: Vec::new(),
            profiles: Vec::new(),
            has_figure: false,
            matched: HashSet::new(),
        })
    }

    fn timeout(&self) -> Duration {
        self.request.timeout.unwrap_or(program::DEFAULT_TIMEOUT)
    }

    fn job(&self, stage: Stage) -> Job {
        let gpus = self.devices().into_iter().filter(|_| !self.survey.is_simulated());
        let start = Start {
            place: self.variant.place.clone(),
            words: self.program.words.clone(),
            server: self.program.server.clone(),
            is_profiled: self.program.is_profiled,
            timeout: self.timeout(),
            only_device: self.program.is_confined.then_some(self.device),
            gpus: gpus.filter_map(|device| self.survey.properties(device).pci_address).collect(),
            metrics: self.request.settings.metrics.clone(),
            same: self.request.settings.same.clone(),
            notations: self.common.borrow().notations.clone(),
            known_files: (stage == Stage::First).then(|| self.software.known_files()),
        };
        let named = self.variant.names_runtime().then_some(Backend::Hip);
        let backend = named.or(self.survey.choice.as_ref().map(|choice| choice.backend));
        let runtime: Option<Choice> = backend.map(|backend| self.variant.choice(backend));
        Job { runtime, task: Task::Start(Box::new(start)) }
    }

    /// `None` if the user interrupts.
    fn start(&mut self, stage: Stage) -> Result<Option<Ended>> {
        let job = self.job(stage);
        // The worker stops a server or a command that hangs. This is for a worker that hangs itself.
        let timeout = 2 * self.timeout() + READING_TIME;
        let mut ended = None;
        let (ending, _) = self.variant.launcher.run(&job, timeout, |event| match event {
            Event::CommandEnded(how) => ended = Some(*how),
            Event::Profiled(profile) => self.profiles.push(profile),
            Event::Stack(stack) => self.software.add(*stack, &mut self.survey.facts),
            event => self.survey.note(event),
        })?;
        Ok(match (ended, ending) {
            (Some(ended @ Ended { output: Ok(_), .. }), _) => Some(ended),
            (_, Ending::Interrupted) => None,
            (_, Ending::Refused(why)) => bail!("{why}"),
            (Some(ended), _) => Some(ended),
            (None, ending) => {
                let cause = ending.failure(timeout).unwrap_or_default();
                Some(Ended { output: Err((Failure::Other, cause)), tails: Vec::new() })
            }
        })
    }

    /// Each result of one start, with its samples as one round or with why it failed.
    fn results(&mut self, output: Output, tails: &[String]) -> Vec<Measurement> {
        let program = self.program;
        let mut figures = output.figures;
        for (pattern, figure) in program.patterns.iter().zip(&mut figures) {
            if figure.reason.is_some() || !figure.rounds.is_empty() {
                self.matched.insert(figure.name.clone());
            }
            pattern.require_match(figure, |sentence| with_last_lines(&sentence, tails));
        }
        self.has_figure |= figures.iter().any(|figure| figure.status == Status::Ok);
        self.common.borrow_mut().notations = output.notations;
        if !output.left_running.is_empty() {
            self.left_running = output.left_running;
        }

        let measured =
            |name, value| Measurement { rounds: vec![vec![value]], ..program.result(name) };
        let gpu_memory = match output.peak_gpu_memory.filter(|_| self.software.runtime.is_some()) {
            Some(peak) => Some(measured(PEAK_GPU_MEMORY, peak)),
            // A round in which it could not be read is no fault of the command's.
            None => (self.starts > 1).then(|| Measurement {
                status: Status::Skipped,
                ..program.result(PEAK_GPU_MEMORY)
            }),
        };
        let figures = figures.into_iter().map(|figure| program.own(figure));
        let mut results: Vec<_> =
            figures.filter(|it| self.request.selection.includes(it)).collect();
        results.extend([
            measured(WALL_TIME, output.seconds),
            measured(PEAK_MEMORY, output.peak_memory),
        ]);
        results.extend(gpu_memory.into_iter().chain(self.check_answer(output.answer, tails)));
        results
    }

    fn check_answer(&mut self, answer: Answer, tails: &[String]) -> Option<Measurement> {
        let settings = &self.request.settings;
        let pattern = settings.same.as_ref()?;
        let reason = if answer.parts.is_empty() {
            Some(with_last_lines(&format!("`{pattern}` matches nothing in the output"), tails))
        } else {
            let first = &mut self.common.borrow_mut().answer;
            let expected = first.get_or_insert_with(|| answer.clone());
            let reason =
                figures::disagreement(expected, &answer, settings.tolerance.unwrap_or(0.0));
            self.answer = Some(answer);
            reason
        };
        let status = if reason.is_some() { Status::Failed } else { Status::Ok };
        Some(Measurement { status, reason, ..self.program.result(SAME_ANSWER) })
    }

    /// Whether the command loaded the very library that the probe did.
    fn shares_library(&self, mapped: &Mapped) -> bool {
        self.probed.values().any(|path| Path::new(path) == mapped.library)
    }

    fn runtime_doubt(&self) -> Option<Doubt> {
        let Variant { rocm, overlay, .. } = self.variant;
        let chosen = overlay.as_ref().or(rocm.as_ref())?.display().to_string();
        let Some(mapped) = &self.software.runtime else {
            return (self.starts > 0 && rocm.is_some()).then_some(Doubt::RuntimeNotSeen { chosen });
        };
        let loaded = mapped.unchosen.as_ref()?.display().to_string();
        Some(match mapped.has_chosen {
            true => Doubt::MixedRuntime { chosen, loaded },
            false => Doubt::OtherRuntime { chosen, loaded },
        })
    }
}

impl Executor for ProgramExecutor<'_> {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn planned(&self) -> Vec<Measurement> {
        let figures =
            self.program.figures().filter(|figure| self.request.selection.includes(figure));
        figures.chain(self.program.constants()).collect()
    }

    fn devices(&self) -> Vec<usize> {
        match self.program.is_confined {
            true => vec![self.device],
            false => (0..self.survey.devices.len()).collect(),
        }
    }

    fn run_round(&mut self, ids: &[String], collector: &mut RoundCollector) -> Result<()> {
        let Some(Ended { output, tails }) = self.start(collector.stage)? else { return Ok(()) };
        let mut left: HashSet<String> = ids.iter().cloned().collect();
        let (results, reason) = match output {
            Ok(output) => {
                self.starts += 1;
                self.failure = None;
                (self.results(output, &tails), "a later round's output lacks it".into())
            }
            Err((failure, cause)) => {
                self.failure = Some(failure);
                (Vec::new(), with_last_lines(&cause, &tails))
            }
        };
        // Only the first round may bring new results, so that all have the same rounds.
        let is_first = self.starts == 1;
        for result in results {
            let id = result.id();
            // A wrong answer counts in any round, also in one that was taken for other results.
            let is_wrong = result.name == SAME_ANSWER
                && result.status == Status::Failed
                && collector.working_ids().any(|it| *it == id);
            let outcome = outcome(&result);
            if is_first {
                collector.add(result);
            }
            if left.remove(&id) || is_first || is_wrong {
                collector.end(&id, outcome);
            }
        }
        let outcome =
            if self.failure == Some(Failure::SKIP) { Outcome::Skipped } else { Outcome::Failed };
        for id in ids.iter().filter(|id| left.contains(*id)) {
            collector.end(id, outcome(reason.clone()));
        }
        Ok(())
    }

    fn runtime(&self) -> Runtime {
        let Some(mapped) = &self.software.runtime else { return Runtime::default() };
        let probed = self.survey.loaded.as_ref().filter(|_| self.shares_library(mapped));
        Runtime {
            platform: Some(mapped.backend.platform().into()),
            version: probed.map(|loaded| loaded.version.clone()).or_else(|| mapped.release.clone()),
            local_build: self.variant.overlay.is_some() && mapped.unchosen.is_none(),
            ..Runtime::default()
        }
    }

    fn failure(&self) -> Option<Failure> {
        self.failure
    }

    fn has_matched(&self, metric: &str) -> bool {
        self.matched.contains(metric)
    }

    fn answer(&self) -> Option<Answer> {
        self.answer.clone()
    }

    fn doubts(&self) -> Vec<Doubt> {
        let has_killed_work = !self.left_running.is_empty() && !self.has_figure;
        let killed =
            has_killed_work.then(|| Doubt::LeftRunning { processes: self.left_running.join(", ") });
        self.runtime_doubt().into_iter().chain(killed).collect()
    }

    fn profiles(&self) -> Vec<Profile> {
        self.profiles.clone()
    }

    fn notes(&self) -> Vec<String> {
        let is_harmless = !self.left_running.is_empty() && self.has_figure;
        let note = format!(
            "The command left {} running, which hipsight killed.",
            self.left_running.join(", ")
        );
        Vec::from_iter(is_harmless.then_some(note))
    }
}

fn is_of_runtime(key: &str) -> bool {
    key.starts_with("lib.") || key.starts_with("runtime.")
}

fn outcome(result: &Measurement) -> Outcome {
    let reason = || result.reason.clone().unwrap_or_default();
    match result.status {
        Status::Ok => {
            Outcome::Measured(Samples { values: result.rounds.concat(), ..Samples::default() })
        }
        Status::Skipped => Outcome::Skipped(reason()),
        Status::Failed => Outcome::Failed(reason()),
    }
}
