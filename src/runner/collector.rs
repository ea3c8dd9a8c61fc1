//! Collects the rounds of one variant into its results.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::cores::CoreRecord;
use super::observer::{Notice, Observer, Stage};
use super::protocol::Outcome;
use crate::bundle::{Flag, FlagKind, Measurement, Status};
use crate::harness::Samples;

pub struct RoundCollector<'a> {
    observer: &'a dyn Observer,
    /// Decides where the next samples go.
    pub stage: Stage,
    /// By id, in the order in which they are measured.
    entries: IndexMap<String, Entry>,
    /// File names and texts.
    pub attachments: BTreeMap<String, String>,
    pub cores: CoreRecord,
    /// When the present case began.
    began: Option<Instant>,
}

#[derive(Default)]
struct Entry {
    result: Measurement,
    has_ended: bool,
    /// The loop's cycles in each round, if the core was watched.
    cycles: Vec<f64>,
    /// The time of its shortest round, less what was lost to a shared core. The first case of a process
    /// also pays for what all share.
    cost: Option<Duration>,
}

impl<'a> RoundCollector<'a> {
    pub fn new(results: Vec<Measurement>, observer: &'a dyn Observer) -> Self {
        let mut collector = Self {
            observer,
            stage: Stage::First,
            entries: IndexMap::new(),
            attachments: BTreeMap::new(),
            cores: CoreRecord::default(),
            began: None,
        };
        results.into_iter().for_each(|result| collector.add(result));
        collector
    }

    /// Makes room for a result like this one, without its samples and status.
    pub fn add(&mut self, like: Measurement) {
        let result = Measurement { status: Status::Ok, reason: None, rounds: Vec::new(), ..like };
        self.entries.entry(result.id()).or_insert(Entry { result, ..Entry::default() });
    }

    /// The ids that are worth another round. A case that has failed or was skipped is not tried
    /// again, because a hang would cost its full timeout in every round.
    pub fn working_ids(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().filter(|(_, entry)| entry.result.status == Status::Ok).map(|(id, _)| id)
    }

    /// The results that have ended at least once.
    pub fn results(&self) -> impl Iterator<Item = &Measurement> {
        self.entries.values().filter(|entry| entry.has_ended).map(|entry| &entry.result)
    }

    /// What a round of each working result takes, less what was lost to a shared core.
    pub fn costs(&self) -> impl Iterator<Item = (&String, Duration)> {
        self.working_ids().map(|id| (id, self.entries[id].cost.unwrap_or_default()))
    }

    pub fn begin(&mut self, id: &str) {
        self.began = Some(Instant::now());
        self.observer.notice(Notice::CaseBegan(id));
    }

    pub fn end(&mut self, id: &str, outcome: Outcome) {
        let Some(Entry { result, has_ended, cycles, cost }) = self.entries.get_mut(id) else {
            return;
        };
        let mut time = self.began.take().map_or(Duration::ZERO, |began| began.elapsed());
        let had_ended = std::mem::replace(has_ended, true);
        self.observer.notice(Notice::CaseEnded);
        if let Outcome::Measured(Samples { clock: Some(clock), core, .. }) = &outcome {
            if let Some(core) = core {
                self.cores.add(*clock, core);
                time = time.saturating_sub(core.lost);
            }
            let clock = (clock * 1e3).round() / 1e3;
            if self.stage == Stage::Confirming {
                result.confirming_clocks.push(clock);
            } else {
                result.clocks.push(clock);
                cycles.extend(core.as_ref().map(|core| core.cycles));
            }
        }
        *cost = Some(cost.map_or(time, |least| least.min(time)));
        match outcome {
            Outcome::Measured(_) if result.is_check() => {}
            Outcome::Measured(samples) if self.stage == Stage::Confirming => {
                result.confirming_rounds.push(samples.values);
            }
            Outcome::Measured(samples) => {
                result.rounds.push(samples.values);
                if samples.rejected > 0 {
                    let detail =
                        format!("{} impossible event times were left out", samples.rejected);
                    self.flag(id, FlagKind::RejectedSamples, detail);
                }
            }
            // Memory that was free in earlier rounds may be taken now. Those rounds still count.
            Outcome::Skipped(_) if had_ended => {}
            Outcome::Skipped(reason) => {
                result.status = Status::Skipped;
                result.reason = Some(reason);
            }
            Outcome::Failed(reason) => {
                self.observer.notice(Notice::CaseFailed { id, reason: &reason });
                result.status = Status::Failed;
                result.reason = Some(reason);
            }
        }
    }

    /// Takes back the failures among these results, which stay on record as flags. Returns their ids.
    pub fn retry_failed(&mut self, ids: &[String]) -> Vec<String> {
        let retry = |id: &&String| {
            let entry = self.entries.get_mut(*id).filter(|it| it.result.status == Status::Failed);
            let Some(Entry { result, .. }) = entry else { return false };
            result.status = Status::Ok;
            result.timed_out = false;
            let detail = result.reason.take().unwrap_or_default();
            result.flags.push(Flag { round: result.rounds.len(), kind: FlagKind::Retried, detail });
            true
        };
        ids.iter().filter(retry).cloned().collect()
    }

    /// Flags the case's latest round.
    pub fn flag(&mut self, id: &str, kind: FlagKind, detail: String) {
        if let Some(Entry { result, .. }) = self.entries.get_mut(id)
            && let Some(round) = result.rounds.len().checked_sub(1)
        {
            result.flags.push(Flag { round, kind, detail });
        }
    }

    /// Says of a case that has just failed that it took too long.
    pub fn mark_timed_out(&mut self, id: &str) {
        self.entries.get_mut(id).into_iter().for_each(|entry| entry.result.timed_out = true);
    }

    /// Judges every round anew by the machine's best loop.
    pub fn flag_disturbed_rounds(&mut self, best: Option<f64>) {
        self.cores.best = best;
        for Entry { result, cycles, .. } in self.entries.values_mut() {
            result.flags.retain(|flag| flag.kind != FlagKind::Disturbed);
            result.flags.extend(self.cores.flags(cycles));
        }
    }

    /// A result that still works.
    pub fn working(&mut self, id: &str) -> Option<&mut Measurement> {
        let result = &mut self.entries.get_mut(id)?.result;
        (result.status == Status::Ok).then_some(result)
    }
}
