//! Takes the rounds of all variants in turns, on one device.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::assemble::{self, Finished, Header, Participant};
use super::collector::RoundCollector;
use super::executor::VariantFailed;
use super::observer::{Notice, Observer, Stage};
use super::request::Request;
use super::{cores, executor, first_round, interrupt, lock, schedule};
use crate::bundle::Bundle;
use crate::environment::Card;
use crate::gpu::host_core;
use crate::harness::undisturbed::NO_LOOP;

/// Ends the first rounds early. It is given the runs so far, and the time of their latest round.
type StoppingRule<'a> = &'a dyn Fn(&[Bundle], Duration) -> bool;

/// A run in progress. Its caller decides which rounds are taken.
pub struct Runner<'a> {
    request: &'a Request,
    pub observer: &'a dyn Observer,
    header: Header,
    sides: Vec<Participant<'a>>,
    /// The rounds begun so far, without the confirming ones.
    rounds: usize,
    confirming_rounds: usize,
    /// How often in a row a case must fail before it counts as failed.
    pub attempts: usize,
    pub is_enough: Option<StoppingRule<'a>>,
    _locks: Vec<File>,
}

impl<'a> Runner<'a> {
    /// Prepares every variant, and waits until no other run uses the GPUs.
    pub fn new(request: &'a Request, device: usize, observer: &'a dyn Observer) -> Result<Self> {
        let executors = executor::prepare(request, device, observer)?;
        let sides: Vec<Participant> = (request.variants.iter().zip(executors))
            .map(|(variant, executor)| Participant {
                variant,
                collector: RoundCollector::new(executor.planned(), observer),
                executor,
            })
            .collect();
        if !interrupt::is_requested() {
            announce(request, &sides, device, observer);
        }
        let _locks = lock_devices(&sides, observer)?;
        let mut header = Header::new(device);
        if !host_core::HAS_LOOPS && request.program.is_none() {
            header.notes.push(NO_LOOP.into());
        }
        Ok(Self {
            request,
            observer,
            header,
            sides,
            rounds: 0,
            confirming_rounds: 0,
            attempts: 1,
            is_enough: None,
            _locks,
        })
    }

    /// How many GPUs every variant sees.
    pub fn device_count(&self) -> usize {
        self.sides.iter().map(|side| side.executor.survey().devices.len()).min().unwrap_or(0)
    }

    /// The rounds that the request asks for, of every case.
    pub fn take_first_rounds(&mut self) -> Result<()> {
        self.take_rounds_of_all(self.request.rounds)
    }

    /// The same with another count.
    pub fn take_rounds_of_all(&mut self, count: usize) -> Result<()> {
        self.take(Stage::First, count, &|_, _| true, None).map(drop)
    }

    /// Has every variant judge its cores by the best loop that any has seen, or by this one.
    pub fn share_best_loop(&mut self, known: Option<f64>) {
        let best =
            self.sides.iter().map(|side| side.collector.cores.best).fold(known, cores::lower);
        self.sides.iter_mut().for_each(|side| side.collector.flag_disturbed_rounds(best));
    }

    /// What a round of each working result takes, over all variants.
    pub fn costs(&self) -> BTreeMap<String, Duration> {
        let mut costs = BTreeMap::new();
        for (id, cost) in self.sides.iter().flat_map(|side| side.collector.costs()) {
            *costs.entry(id.clone()).or_default() += cost;
        }
        costs
    }

    /// The time that all variants have lost to a shared core.
    pub fn lost_time(&self) -> Duration {
        self.sides.iter().map(|side| side.collector.cores.lost).sum()
    }

    /// Up to `count` more rounds, each of the cases that `is_wanted` by their id and the round's
    /// index. No round begins after the deadline. Returns how many were taken.
    pub fn take_further_rounds(
        &mut self,
        count: usize,
        is_wanted: &dyn Fn(&str, usize) -> bool,
        deadline: Option<Instant>,
    ) -> Result<usize> {
        self.take(Stage::Further, count, is_wanted, deadline)
    }

    /// The same for fresh rounds of these ids, which go into `confirming_rounds`. It returns fewer
    /// than `count` also when a round adds to none of them.
    pub fn take_confirming_rounds(
        &mut self,
        count: usize,
        ids: &[String],
        deadline: Option<Instant>,
    ) -> Result<usize> {
        let ids: HashSet<&str> = ids.iter().map(String::as_str).collect();
        self.take(Stage::Confirming, count, &|id, _| ids.contains(id), deadline)
    }

    /// Adds a sentence to every bundle's notes.
    pub fn note(&mut self, note: String) {
        self.header.notes.push(note);
    }

    /// Each variant's bundle as it stands.
    pub fn bundles(&self) -> Vec<Bundle> {
        assemble::bundles(self.request, &self.header, &self.sides)
    }

    /// The runs of the variants that have measured anything.
    pub fn finish(mut self, has_failed: bool) -> Vec<Finished> {
        self.header.is_partial = has_failed || interrupt::is_requested();
        assemble::finish(self.request, &self.header, self.sides)
    }

    fn take(
        &mut self,
        stage: Stage,
        count: usize,
        is_wanted: &dyn Fn(&str, usize) -> bool,
        deadline: Option<Instant>,
    ) -> Result<usize> {
        let first = *self.counter(stage);
        self.observer.notice(Notice::RoundsBegan { turns: count * self.sides.len() });
        let taken = self.take_range(stage, first..first + count, is_wanted, deadline);
        self.observer.notice(Notice::RoundsEnded);
        taken
    }

    fn counter(&mut self, stage: Stage) -> &mut usize {
        if stage == Stage::Confirming { &mut self.confirming_rounds } else { &mut self.rounds }
    }

    fn take_range(
        &mut self,
        stage: Stage,
        rounds: Range<usize>,
        is_wanted: &dyn Fn(&str, usize) -> bool,
        deadline: Option<Instant>,
    ) -> Result<usize> {
        for round in rounds.clone() {
            if interrupt::is_requested() || deadline.is_some_and(|end| Instant::now() >= end) {
                return Ok(round - rounds.start);
            }
            *self.counter(stage) += 1;
            let began = Instant::now();
            let paired_before = self.pair_confirming_rounds();
            let outcome = self.take_turns(stage, round, rounds.end, &|id| is_wanted(id, round));
            let paired = self.pair_confirming_rounds();
            self.share_best_loop(None);
            outcome?;
            if stage == Stage::First && round == 0 && !interrupt::is_requested() {
                first_round::check(self.request, &mut self.sides, self.observer)?;
            }
            let is_enough =
                self.is_enough.filter(|_| stage == Stage::First && round + 1 < rounds.end);
            if is_enough.is_some_and(|is_enough| is_enough(&self.bundles(), began.elapsed())) {
                return Ok(round + 1 - rounds.start);
            }
            if stage == Stage::Confirming && paired == paired_before {
                return Ok(round - rounds.start);
            }
        }
        Ok(rounds.len())
    }

    /// One round of every variant, in balanced order.
    fn take_turns(
        &mut self,
        stage: Stage,
        round: usize,
        rounds: usize,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        for index in schedule::order(self.sides.len(), round) {
            let Participant { variant, executor, collector } = &mut self.sides[index];
            let mut ids: Vec<_> =
                collector.working_ids().filter(|id| is_wanted(id)).cloned().collect();
            if ids.is_empty() || interrupt::is_requested() {
                continue;
            }
            let variant = &variant.name;
            let cases = ids.len();
            self.observer.notice(Notice::TurnBegan { stage, round, rounds, variant, cases });
            collector.stage = stage;
            for attempt in 1..=self.attempts {
                executor
                    .run_round(&ids, collector)
                    .map_err(|error| VariantFailed::mark(self.request, index, error))?;
                if attempt == self.attempts || interrupt::is_requested() {
                    break;
                }
                ids = collector.retry_failed(&ids);
                if ids.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Drops a confirming round that some variant lacks, as after Ctrl-C, so that rounds of one index
    /// stay a pair. Returns how many each working result has.
    fn pair_confirming_rounds(&mut self) -> Vec<usize> {
        let ids = self.sides.iter().flat_map(|side| side.collector.working_ids());
        let ids: BTreeSet<String> = ids.cloned().collect();
        let pair = |id: &String| {
            let sides = self.sides.iter_mut();
            let all: Vec<_> = sides.filter_map(|side| side.collector.working(id)).collect();
            let fewest = all.iter().map(|result| result.confirming_rounds.len()).min().unwrap_or(0);
            for result in all {
                result.confirming_rounds.truncate(fewest);
                result.confirming_clocks.truncate(fewest);
            }
            fewest
        };
        ids.iter().map(pair).collect()
    }
}

fn announce(request: &Request, sides: &[Participant], device: usize, observer: &dyn Observer) {
    for side in sides {
        let name = side.executor.survey().properties(device).name;
        let gpu = name.as_deref().map(|name| (device, name));
        let cases = request.program.is_none().then(|| side.collector.working_ids().count());
        observer.notice(Notice::Ready { cases, gpu });
    }
}

/// Locks in the order of the addresses, so that two runs cannot each hold what the other waits for.
fn lock_devices(sides: &[Participant], observer: &dyn Observer) -> Result<Vec<File>> {
    let mut packages = BTreeSet::new();
    for side in sides.iter().filter(|side| !side.executor.survey().is_simulated()) {
        let gpus = &side.executor.survey().devices;
        let used = side.executor.devices().into_iter().filter_map(|device| gpus.get(device));
        packages.extend(used.filter_map(|gpu| gpu.pci_address.as_deref()).map(Card::package));
    }
    let lock = |address: &str| {
        let remark = format!("Waiting for another run on the GPU at {address}.");
        lock::acquire(address, || observer.notice(Notice::Remark(remark)))
    };
    packages.into_iter().map(lock).collect()
}
