//! Runs a round of a user's command: one start of it, by a worker.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::interface::{Doubt, Executor};
use crate::bundle::{self, Failure, Measurement, Runtime, Status};
use crate::environment::Facts;
use crate::gpu::Backend;
use crate::harness::Samples;
use crate::runner::collector::RoundCollector;
use crate::runner::interrupt;
use crate::runner::observer::Stage;
use crate::runner::probe::{Prober, Survey};
use crate::runner::process::{self, Ending};
use crate::runner::program::{self, Program};
use crate::runner::protocol::{Event, Job, Mapped, Outcome, Start, Task};
use crate::runner::request::Request;
use crate::runner::variant::Variant;

pub struct ProgramExecutor<'a> {
    request: &'a Request,
    program: &'a Program,
    variant: &'a Variant,
    device: usize,
    survey: Survey,
    /// The facts of the runtime that hipsight itself loaded, which need not be the command's.
    probed: Facts,
    /// The runtime that the command was seen to load.
    mapped: Option<Mapped>,
    rounds: usize,
    failure: Option<Failure>,
}

impl<'a> ProgramExecutor<'a> {
    /// Surveys the GPU if a runtime can see one. The command may need none, or bring its own runtime.
    pub fn prepare(
        request: &'a Request,
        program: &'a Program,
        variant: &'a Variant,
        device: usize,
    ) -> Result<Self> {
        let prober = Prober { device, ..Prober::new(&variant.launcher, &[]) };
        let mut survey = match prober.choose(variant, request.backend) {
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
            survey,
            probed,
            mapped: None,
            rounds: 0,
            failure: None,
        })
    }

    fn job(&self, stage: Stage) -> Job {
        let start = Start {
            words: self.program.words.clone(),
            timeout: self.request.timeout.unwrap_or(program::DEFAULT_TIMEOUT),
            only_device: self.program.is_confined.then_some(self.device),
            looks_for_libraries: self.mapped.is_none() && stage == Stage::First,
        };
        let named = self.variant.names_runtime().then(|| self.variant.choice(Backend::Hip));
        Job { runtime: named.or_else(|| self.survey.choice.clone()), task: Task::Start(start) }
    }

    /// Whether the command loaded the very library that the probe did.
    fn shares_library(&self, mapped: &Mapped) -> bool {
        self.probed.values().any(|path| Path::new(path) == mapped.library)
    }
}

impl Executor for ProgramExecutor<'_> {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn planned(&self) -> Vec<Measurement> {
        self.program.reader.expected()
    }

    fn devices(&self) -> Vec<usize> {
        match self.program.is_confined {
            true => vec![self.device],
            false => (0..self.survey.devices.len()).collect(),
        }
    }

    fn run_round(&mut self, ids: &[String], collector: &mut RoundCollector) -> Result<()> {
        let job = self.job(collector.stage);
        // The worker stops a command that hangs. This limit is for a worker that hangs itself.
        let timeout =
            self.request.timeout.unwrap_or(program::DEFAULT_TIMEOUT) + process::DEFAULT_TIMEOUT;
        let mut ended = None;
        let (ending, _) = self.variant.launcher.run(&job, timeout, |event| match event {
            Event::CommandEnded(output) => ended = Some(output),
            Event::Mapped(mapped) => self.mapped = Some(mapped),
            event => self.survey.note(event),
        })?;
        let ended = match (ended, ending) {
            (Some(Ok(output)), _) => Ok(output),
            (_, Ending::Interrupted) => return Ok(()),
            (_, Ending::Refused(why)) => bail!("{why}"),
            (Some(Err(reason)), _) => Err(reason),
            (None, ending) => Err((Failure::Other, ending.failure(timeout).unwrap_or_default())),
        };
        self.rounds += usize::from(ended.is_ok());

        let mut left: HashSet<String> = ids.iter().cloned().collect();
        let found = ended.as_ref().map(|output| self.program.reader.read(output));
        for result in found.unwrap_or_default() {
            let id = result.id();
            let outcome = outcome(&result);
            // Only the first round may bring new results, so that all have the same rounds.
            if self.rounds == 1 {
                collector.add(result);
            }
            if left.remove(&id) || self.rounds == 1 {
                collector.end(&id, outcome);
            }
        }
        let (failure, reason) = ended.err().unzip();
        self.failure = self.failure.or(failure);
        let reason = reason.unwrap_or_else(|| "a later round's output lacks it".into());
        let outcome =
            if failure == Some(Failure::SKIP) { Outcome::Skipped } else { Outcome::Failed };
        for id in ids.iter().filter(|id| left.contains(*id)) {
            collector.end(id, outcome(reason.clone()));
        }
        Ok(())
    }

    fn runtime(&self) -> Runtime {
        let Some(mapped) = &self.mapped else { return Runtime::default() };
        let probed = self.survey.loaded.as_ref().filter(|_| self.shares_library(mapped));
        Runtime {
            platform: Some(mapped.backend.platform().into()),
            version: probed.map(|loaded| loaded.version.clone()).or_else(|| mapped.release.clone()),
            local_build: self.variant.overlay.is_some(),
            ..Runtime::default()
        }
    }

    fn failure(&self) -> Option<Failure> {
        self.failure
    }

    fn doubt(&self) -> Option<Doubt> {
        let Variant { rocm, overlay, .. } = self.variant;
        let chosen = rocm.as_ref().or(overlay.as_ref())?.display().to_string();
        let stored = match &self.mapped {
            Some(mapped) if mapped.is_as_chosen => return None,
            Some(Mapped { library, .. }) => {
                bundle::Doubt::OtherRuntime { chosen, loaded: library.display().to_string() }
            }
            None if rocm.is_none() => return None,
            None => bundle::Doubt::RuntimeNotSeen { chosen },
        };
        Some(Doubt { text: stored.to_string(), is_certain: self.mapped.is_some(), stored })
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
