//! What one variant has measured so far, and the rounds that add to it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::probe::Survey;
use super::process::{Ending, Launcher};
use super::progress::Progress;
use super::protocol::{Event, Job, Outcome, Round, Task};
use super::variant::Variant;
use super::{Request, interrupt};
use crate::bundle::{Flag, FlagKind, Measurement, Mode, Status};
use crate::environment::chip;
use crate::harness::{Case, Limits, Plan};
use crate::{catalog, suites};

/// After this many hangs in a row the GPU is likely wedged, and the rest get less time to show it.
const HANGS_THAT_END_PATIENCE: usize = 3;

pub struct Tally<'a> {
    request: &'a Request,
    pub variant: &'a Variant,
    pub survey: Survey,
    pub device: usize,
    plan: Plan,
    /// The chosen cases by their index in the plan. Their results fill up as rounds end.
    cases: BTreeMap<usize, Entry>,
    hangs: usize,
    /// File names and texts.
    pub attachments: BTreeMap<String, String>,
}

struct Entry {
    case: Case,
    has_ended: bool,
}

impl<'a> Tally<'a> {
    pub fn new(request: &'a Request, variant: &'a Variant, survey: Survey, device: usize) -> Self {
        let plan = Plan { gpus: survey.devices.len(), ..request.plan.clone() };
        // Copies between two other GPUs belong to their runs: 64 partitions make 4,032 pairs.
        let can_run = |case: &Case| match survey.choice {
            Some(_) => case.devices(device, plan.gpus).contains(&device),
            None => catalog::is_control(&case.result.suite),
        };
        let cases = (suites::cases(&plan).into_iter().enumerate())
            .filter(|(_, case)| can_run(case) && request.selection.includes(&case.result))
            .map(|(index, case)| (index, Entry { case, has_ended: false }))
            .collect();
        Self {
            request,
            variant,
            survey,
            device,
            plan,
            cases,
            hangs: 0,
            attachments: BTreeMap::new(),
        }
    }

    pub fn results(&self) -> impl Iterator<Item = &Measurement> {
        self.cases.values().map(|entry| &entry.case.result)
    }

    /// The PCI address of each GPU that a chosen case works on.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        let all = &self.survey.devices;
        let used = self.cases.values().flat_map(|entry| entry.case.devices(self.device, all.len()));
        used.filter_map(|device| all.get(device)?.pci_address.as_deref())
    }

    /// One round of the cases that are `wanted`. One that has failed or was skipped is not tried
    /// again: a hang would cost its full time in every round.
    pub fn measure(
        &mut self,
        wanted: impl Fn(&Measurement) -> bool,
        progress: &Progress,
    ) -> Result<()> {
        let mut groups: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
        for (&index, Entry { case, .. }) in
            self.cases.iter().filter(|(_, e)| wanted(&e.case.result))
        {
            match case.result.status {
                Status::Ok => groups.entry(case.simulator_threads()).or_default().push(index),
                _ => progress.advance(1),
            }
        }
        for (threads, mut left) in groups {
            let launcher = self.request.launcher(self.variant, threads.unwrap_or(1))?;
            while !left.is_empty() && !interrupt::is_requested() {
                self.run_worker(&launcher, &mut left, progress)?;
            }
        }
        Ok(())
    }

    /// Takes the cases that end, however they end, out of `left`.
    fn run_worker(
        &mut self,
        launcher: &Launcher,
        left: &mut Vec<usize>,
        progress: &Progress,
    ) -> Result<()> {
        let round = Round {
            plan: self.plan.clone(),
            cases: left.clone(),
            device: self.device,
            properties: self.survey.properties(self.device),
            code: self.survey.code.clone(),
            facts: self.survey.facts.clone(),
        };
        let task = Task::Measure(Box::new(round));
        let job = Job { runtime: self.survey.choice.clone(), variables: Vec::new(), task };
        let (patience, before, mut running) = (self.patience(), left.len(), None);
        let (ending, log) = launcher.run(&job, patience, |event| match event {
            Event::Began(index) => {
                running = Some(index);
                self.cases.get(&index).inspect(|entry| progress.begin(entry.case.result.id()));
            }
            Event::Ended(index, outcome) => {
                (running, self.hangs) = (None, 0);
                left.retain(|&other| other != index);
                self.end(index, outcome, progress);
            }
            Event::Disturbed(cases, kind, detail) => {
                cases.into_iter().for_each(|index| self.flag(index, kind, detail.clone()));
            }
            Event::Attachment(name, text) => drop(self.attachments.insert(name, text)),
            event => self.survey.note(event),
        })?;
        if self.plan.mode == Mode::Trace {
            self.attachments.entry("runtime.log".into()).or_default().push_str(&log);
        }

        if matches!(ending, Ending::Interrupted) {
            return Ok(());
        }
        self.hangs += usize::from(matches!(ending, Ending::Hung));
        let reason = ending.complaint(patience).unwrap_or_else(|| "the worker left it out".into());
        // A worker that ends before its first case would do so again, for each of the rest.
        let lost = match running {
            Some(index) => vec![index],
            None if left.len() == before => left.clone(),
            None => Vec::new(),
        };
        left.retain(|index| !lost.contains(index));
        lost.into_iter()
            .for_each(|index| self.end(index, Outcome::Failed(reason.clone()), progress));
        Ok(())
    }

    fn patience(&self) -> Duration {
        let patience = self.request.patience(self.survey.is_simulated());
        let shortened = patience.min(Duration::from_secs(10));
        if self.hangs < HANGS_THAT_END_PATIENCE { patience } else { shortened }
    }

    fn end(&mut self, index: usize, outcome: Outcome, progress: &Progress) {
        let Some(entry) = self.cases.get_mut(&index) else { return };
        let (result, had_ended) =
            (&mut entry.case.result, std::mem::replace(&mut entry.has_ended, true));
        progress.advance(1);
        match outcome {
            Outcome::Measured(_) if result.is_check() => {}
            Outcome::Measured(samples) => {
                result.rounds.push(samples.values.into_iter().map(rounded).collect());
                if samples.rejected > 0 {
                    let detail =
                        format!("{} impossible event times were left out", samples.rejected);
                    self.flag(index, FlagKind::RejectedSamples, detail);
                }
            }
            // Memory that was free in earlier rounds may be taken now. Those rounds still count.
            Outcome::Skipped(_) if had_ended => {}
            Outcome::Skipped(reason) => {
                (result.status, result.reason) = (Status::Skipped, Some(reason))
            }
            Outcome::Failed(reason) => {
                progress.fail(&result.id(), &reason);
                (result.status, result.reason) = (Status::Failed, Some(reason));
            }
        }
    }

    /// Flags the case's latest round.
    fn flag(&mut self, index: usize, kind: FlagKind, detail: String) {
        let Some(Entry { case: Case { result, .. }, .. }) = self.cases.get_mut(&index) else {
            return;
        };
        result.flags.extend(result.rounds.len().checked_sub(1).map(|round| Flag {
            round,
            kind,
            detail,
        }));
    }

    /// The results that have ended at least once, with their ceilings. A simulation has none.
    pub fn finished(&self) -> Vec<Measurement> {
        let gpu = self.survey.properties(self.device);
        let limits = (!self.survey.is_simulated()).then(|| Limits {
            link: self.survey.link_ceiling,
            memory: chip::memory_bandwidth(&gpu),
            vector: chip::vector_rate(&gpu),
            matrix: chip::matrix_rate(&gpu),
        });
        let finish = |Entry { case, .. }: &Entry| Measurement {
            ceiling: limits.and_then(&case.ceiling).map(rounded),
            ..case.result.clone()
        };
        self.cases.values().filter(|entry| entry.has_ended).map(finish).collect()
    }
}

/// To four significant digits, which is far below any noise and halves a bundle's size.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
