//! Choosing a runtime, and learning from a worker what it offers.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};

use super::process::{DEFAULT_TIMEOUT, Ending, Launcher};
use super::protocol::{Event, Job, Loaded, Round, Task};
use super::variant::Variant;
use super::worker::vendor;
use crate::environment::{Facts, Slot, System, machine};
use crate::gpu::{Backend, Choice, Properties};
use crate::harness::{Code, KernelSource, Plan};

/// What workers have told of the machine, the runtime and one GPU.
#[derive(Default)]
pub struct Survey {
    /// `None` for a run without a GPU.
    pub choice: Option<Choice>,
    pub host: Option<String>,
    /// The machine has a GPU of this runtime's vendor, whether or not it works.
    pub has_gpu: bool,
    pub loaded: Option<Loaded>,
    pub devices: Vec<Properties>,
    /// `None` until the worker has survived asking for it, and `Some(None)` if it is unknown.
    pub architecture: Option<Option<String>>,
    /// Asking the runtime for the architecture has crashed it, so the kernel is asked instead.
    avoids_architecture_call: bool,
    pub partition: Option<String>,
    /// It is a partition or an APU, so the bus that the runtime reports is not its own.
    pub shares_memory_bus: bool,
    pub link_ceiling: Option<f64>,
    pub facts: Facts,
    pub code: BTreeMap<KernelSource, Code>,
    /// Why the GPU cannot be measured.
    pub failure: Option<String>,
}

impl Survey {
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Host { name, boot_id, has_gpu } => {
                // A container has a name of its own, but is no other machine.
                let is_here = boot_id.is_some() && boot_id == machine::boot_id(&System::current());
                self.host = if is_here { machine::host_name() } else { name };
                self.has_gpu = has_gpu;
            }
            Event::Loaded(loaded) => self.loaded = Some(loaded),
            Event::Devices(devices) => self.devices = devices,
            Event::Architecture(architecture) => self.architecture = Some(architecture),
            Event::Card { partition, has_whole_memory_bus } => {
                self.partition = partition;
                self.shares_memory_bus = !has_whole_memory_bus;
            }
            Event::LinkCeiling(ceiling) => self.link_ceiling = Some(ceiling),
            Event::Facts(facts) => self.facts.extend(facts),
            Event::Compiled(source, code) => drop(self.code.insert(source, code)),
            _ => {}
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.is_simulated)
    }

    pub fn properties(&self, device: usize) -> Properties {
        let properties = self.devices.get(device).cloned().unwrap_or_default();
        let architecture = self.architecture.clone().flatten();
        // HIP's name comes from a table of libdrm's. A card that is not in it, even an Instinct, gets
        // this one or none, and a run without any would pass for one of the host alone.
        let name = match (properties.name.as_deref(), &architecture) {
            (None | Some("AMD Radeon Graphics"), Some(chip)) => Some(format!("AMD {chip}")),
            _ => properties.name.clone(),
        };
        Properties { name, architecture, ..properties }
    }
}

pub struct Prober<'a> {
    pub launcher: &'a Launcher,
    pub device: usize,
    pub sources: &'a [KernelSource],
    pub timeout: Duration,
}

impl<'a> Prober<'a> {
    /// For the first GPU, with the default timeout.
    pub fn new(launcher: &'a Launcher, sources: &'a [KernelSource]) -> Self {
        Self { launcher, device: 0, sources, timeout: DEFAULT_TIMEOUT }
    }

    /// The runtime that was asked for, else the one that works. Only a machine without any GPU
    /// gets a survey without a runtime.
    pub fn choose(&self, variant: &Variant, backend: Option<Backend>) -> Result<Survey> {
        let asked = backend.or(variant.names_runtime().then_some(Backend::Hip));
        let mut backends = asked.map_or(vec![Backend::Hip, Backend::Cuda], |asked| vec![asked]);
        let is_present = |backend| Slot::any(&System::current(), vendor(backend));
        backends.sort_by_key(|&backend| !is_present(backend));

        let mut failures = Vec::new();
        for backend in backends {
            let survey = self.survey(Some(variant.choice(backend)))?;
            let has_gpu = survey.has_gpu || !survey.devices.is_empty();
            match survey.failure {
                None => return Ok(survey),
                Some(failure) if asked.is_some() || has_gpu => failures.push(failure),
                Some(_) => {}
            }
        }
        if !failures.is_empty() {
            bail!("{}", failures.join("; and "));
        }
        self.without_gpu()
    }

    pub fn without_gpu(&self) -> Result<Survey> {
        let mut survey = self.survey(None)?;
        survey.failure.take().map_or(Ok(survey), |failure| bail!("{failure}"))
    }

    pub fn survey(&self, choice: Option<Choice>) -> Result<Survey> {
        self.run_until_done(choice, |survey, sources| Task::Probe {
            device: self.device,
            sources,
            asks_architecture: !survey.avoids_architecture_call,
        })
    }

    /// The facts of a round without cases, whose link is read under load.
    pub fn link_under_load(&self, survey: &Survey) -> Result<Facts> {
        let round = Round {
            plan: Plan::default(),
            cases: Vec::new(),
            device: self.device,
            properties: survey.properties(self.device),
            code: BTreeMap::new(),
            facts: survey.facts.clone(),
            only_measures: false,
            reads_link: true,
            best_loop: None,
        };
        let job = Job { runtime: survey.choice.clone(), task: Task::Measure(Box::new(round)) };
        let mut loaded = Survey::default();
        let (ending, _) = self.launcher.run(&job, self.timeout, |event| loaded.note(event))?;
        ending.failure(self.timeout).map_or(Ok(loaded.facts), |failure| bail!("{failure}"))
    }

    /// Compiles for an architecture that the machine need not have.
    pub fn compile(
        &self,
        choice: Choice,
        architecture: &str,
    ) -> Result<BTreeMap<KernelSource, Code>> {
        let task =
            |_: &Survey, sources| Task::Compile { architecture: architecture.into(), sources };
        Ok(self.run_until_done(Some(choice), task)?.code)
    }

    /// Starts workers until one gets through, each leaving out what killed the one before.
    fn run_until_done(
        &self,
        choice: Option<Choice>,
        task: impl Fn(&Survey, Vec<KernelSource>) -> Task,
    ) -> Result<Survey> {
        let mut survey = Survey { choice: choice.clone(), ..Survey::default() };
        let left = |survey: &Survey| -> Vec<KernelSource> {
            self.sources
                .iter()
                .copied()
                .filter(|source| !survey.code.contains_key(source))
                .collect()
        };
        loop {
            let task = task(&survey, left(&survey));
            let only_compiles = matches!(task, Task::Compile { .. });
            let job = Job { runtime: choice.clone(), task };
            let (ending, _) = self.launcher.run(&job, self.timeout, |event| survey.note(event))?;
            let Some(failure) = ending.failure(self.timeout) else { return Ok(survey) };

            let was_compiling = only_compiles || survey.architecture.is_some();
            match (ending, left(&survey).first()) {
                (Ending::Refused(_), _) => survey.failure = Some(failure),
                (_, Some(&source)) if was_compiling => {
                    let reason = format!("compiling {} failed: {failure}", source.name());
                    survey.code.insert(source, Code::Failed(reason));
                }
                (_, None) if was_compiling => return Ok(survey),
                _ if !survey.devices.is_empty() && !survey.avoids_architecture_call => {
                    survey.avoids_architecture_call = true
                }
                _ => survey.failure = Some(format!("the runtime does not start: {failure}")),
            }
            if survey.failure.is_some() {
                return Ok(survey);
            }
        }
    }
}
