//! Takes samples in blocks, and takes a block again if another thread shared the core.
//!
//! A call on the host is 1.2 to 1.8 times as slow while the core's other thread runs, and such a spell
//! lasts from milliseconds to seconds. [`host_core`] is read before and after each block.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::environment::affinity::Rotation;
use crate::gpu::host_core::{self, Reading};
use crate::stats::{mean, median};

/// A core is undisturbed while the loop takes at most this multiple of the machine's best.
pub const TOLERANCE: f64 = 1.06;
/// The best is the median of this many readings in a row, so that no stray reading sets it.
const READINGS_FOR_BEST: usize = 9;
/// A block ends once it has lasted this long. Shorter ones see more of the short spells.
pub const BLOCK: Duration = Duration::from_micros(250);
/// How long a disturbed core is watched before the thread moves to the next.
const PATIENCE: Duration = Duration::from_micros(60);
/// After a move the caches are cold, which matters to a block that is shorter than this.
pub const COLD_BLOCK: Duration = Duration::from_millis(3);
/// The time that one case may lose to waiting and to blocks that are taken again. A longer spell is
/// left to the case's other rounds, which come seconds later.
const CASE_ALLOWANCE: Duration = Duration::from_millis(15);
/// All the cases of a process may lose this much, and this share of the time that they did not lose.
const FIRST_ALLOWANCE: Duration = Duration::from_millis(60);
const ALLOWED_SHARE: f64 = 0.18;
/// The key cases of a process may together lose this much more. On a host whose cores were shared nine
/// tenths of the time, a free one came within 15 ms in a third of the waits, and within this in nearly
/// two thirds.
const KEY_ALLOWANCE: Duration = Duration::from_millis(300);

/// What is said of a processor that is not x86-64.
pub const NO_LOOP: &str =
    "This kind of processor has no loop that shows a shared core, so every sample is kept.";

/// Whether a loop of this many cycles had its core to itself, on a machine with this best.
pub fn is_undisturbed(cycles: f64, best: f64) -> bool {
    cycles <= TOLERANCE * best
}

/// How the processor behaved during one round of a case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoreUse {
    /// The loop's cycles around the median one of the samples that were kept.
    pub cycles: f64,
    /// The same for every block, whether it was kept, taken again or had to wait.
    pub blocks: Vec<f32>,
    /// The fewest cycles that the process has seen.
    pub best: f64,
    /// The time spent waiting, and on blocks that were taken again.
    pub lost: Duration,
}

pub struct Watched<T> {
    pub samples: Vec<T>,
    /// Their mean clock, in GHz.
    pub clock: f64,
    pub core: CoreUse,
}

/// The core that a thread runs on. Tests have a made-up one.
pub trait Core {
    fn read(&mut self) -> Reading;
    /// Moves to the next core. `false` if there is no other.
    fn move_on(&mut self) -> bool;
    fn count(&self) -> usize;
    /// The time since the watch began.
    fn now(&self) -> Duration;
}

pub struct OwnCore {
    rotation: Rotation,
    start: Instant,
}

impl OwnCore {
    /// `None` on a processor for which there is no loop.
    pub fn new() -> Option<Self> {
        host_core::HAS_LOOPS.then(|| Self { rotation: Rotation::new(), start: Instant::now() })
    }
}

impl Core for OwnCore {
    fn read(&mut self) -> Reading {
        host_core::read().expect("this processor has the loops")
    }

    fn move_on(&mut self) -> bool {
        self.rotation.move_on()
    }

    fn count(&self) -> usize {
        self.rotation.count()
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }
}

pub struct Watch<C = OwnCore> {
    core: C,
    /// The fewest cycles that earlier processes and runs have seen.
    known_best: Option<f64>,
    own_best: f64,
    recent: VecDeque<f64>,
    lost: Duration,
    pub is_on_key_case: bool,
    left_for_key_cases: Duration,
}

struct Block<T> {
    samples: Vec<T>,
    clock: f64,
    cycles: f64,
    /// The time that is lost unless the block is kept after all.
    at_stake: Duration,
}

/// How many samples a case wants.
pub struct Quota<'a> {
    /// Whether this many samples, which took this long, are enough.
    pub is_met: &'a dyn Fn(usize, Duration) -> bool,
    /// Disturbed samples make up this number, if the undisturbed ones do not reach it in time.
    pub least: usize,
}

impl<C: Core> Watch<C> {
    pub fn new(core: C, known_best: Option<f64>) -> Self {
        Self {
            core,
            known_best,
            own_best: f64::INFINITY,
            recent: VecDeque::new(),
            lost: Duration::ZERO,
            is_on_key_case: false,
            left_for_key_cases: KEY_ALLOWANCE,
        }
    }

    /// The share of free cores, from a few hundred visits to one after the other.
    pub fn free_share(mut self) -> f64 {
        let visits = self.survey(512);
        let free = visits.iter().filter(|&&cycles| is_undisturbed(cycles, self.best())).count();
        free as f64 / visits.len() as f64
    }

    /// The loop's cycles on each of `visits` cores in turn.
    fn survey(&mut self, visits: usize) -> Vec<f64> {
        let visit = |_| {
            self.core.move_on();
            for _ in 0..READINGS_FOR_BEST {
                self.read();
            }
            median(self.recent.make_contiguous()).unwrap_or_default()
        };
        (0..visits).map(visit).collect()
    }

    fn best(&self) -> f64 {
        self.known_best.unwrap_or(f64::INFINITY).min(self.own_best)
    }

    /// The samples of the undisturbed blocks, in their order. If time runs out without one, those of
    /// all blocks.
    pub fn sample<T>(
        &mut self,
        quota: Quota,
        mut take: impl FnMut() -> Result<T>,
    ) -> Result<Watched<T>> {
        if self.best().is_infinite() {
            self.survey(self.core.count().min(32));
        }
        while self.own_best.is_infinite() {
            self.read();
        }
        let allowance = self.allowance();

        let mut blocks: Vec<Block<T>> = Vec::new();
        let mut seen = Vec::new();
        // The count and the time of the samples: of the undisturbed ones, and of all.
        let mut clean = (0, Duration::ZERO);
        let mut all = (0, Duration::ZERO);
        let mut before = self.read();
        let mut lost = Duration::ZERO;
        loop {
            let mut has_moved = false;
            if !self.is_free(before) && lost < allowance {
                seen.push(before.cycles as f32);
                let waiting_since = self.core.now();
                (before, has_moved) = self.find_free_core(waiting_since + (allowance - lost));
                lost += self.core.now() - waiting_since;
            }
            let so_far = if lost < allowance { clean } else { all };
            let (samples, time) = self.take_block(so_far, quota.is_met, &mut take)?;
            let after = self.read();
            let cycles = before.cycles.max(after.cycles);
            let clock = before.clock.midpoint(after.clock);
            before = after;
            if has_moved && time < COLD_BLOCK {
                lost += time;
                continue;
            }
            all = (all.0 + samples.len(), all.1 + time);
            let mut at_stake = Duration::ZERO;
            if is_undisturbed(cycles, self.best()) {
                clean = (clean.0 + samples.len(), clean.1 + time);
            } else if lost < allowance {
                at_stake = time;
            }
            lost += at_stake;
            seen.push(cycles as f32);
            blocks.push(Block { samples, clock, cycles, at_stake });
            let is_met = |(count, time)| count > 0 && (quota.is_met)(count, time);
            if is_met(clean) || lost >= allowance && is_met(all) {
                break;
            }
        }
        self.keep_best(&mut blocks, quota.least);
        lost -= blocks.iter().map(|block| block.at_stake).sum();
        self.charge(lost);
        let clock = mean(&for_each_sample(&blocks, |block| block.clock)).unwrap_or_default();
        let core = CoreUse {
            cycles: median(&for_each_sample(&blocks, |block| block.cycles)).unwrap_or_default(),
            blocks: seen,
            best: self.own_best,
            lost,
        };
        let samples = blocks.into_iter().flat_map(|block| block.samples).collect();
        Ok(Watched { samples, clock, core })
    }

    /// The time that the present case may lose.
    fn allowance(&self) -> Duration {
        let worked = self.core.now().saturating_sub(self.lost);
        let earned = FIRST_ALLOWANCE + worked.mul_f64(ALLOWED_SHARE);
        let usual = earned.saturating_sub(self.lost).min(CASE_ALLOWANCE);
        if self.is_on_key_case { usual.max(self.left_for_key_cases) } else { usual }
    }

    fn charge(&mut self, lost: Duration) {
        let own =
            if self.is_on_key_case { lost.min(self.left_for_key_cases) } else { Duration::ZERO };
        self.left_for_key_cases -= own;
        self.lost += lost - own;
    }

    fn take_block<T>(
        &self,
        (count, time): (usize, Duration),
        is_met: &dyn Fn(usize, Duration) -> bool,
        take: &mut impl FnMut() -> Result<T>,
    ) -> Result<(Vec<T>, Duration)> {
        let mut samples = Vec::with_capacity(64);
        let start = self.core.now();
        loop {
            samples.push(take()?);
            let elapsed = self.core.now() - start;
            if elapsed >= BLOCK || is_met(count + samples.len(), time + elapsed) {
                return Ok((samples, elapsed));
            }
        }
    }

    /// Keeps the undisturbed blocks, and the least disturbed others until there are `least` samples.
    fn keep_best<T>(&self, blocks: &mut Vec<Block<T>>, least: usize) {
        let mut cycles = for_each_sample(blocks, |block| block.cycles);
        cycles.sort_unstable_by(f64::total_cmp);
        if is_undisturbed(cycles[0], self.best()) {
            let needed = cycles[least.clamp(1, cycles.len()) - 1];
            blocks.retain(|it| it.cycles <= needed || is_undisturbed(it.cycles, self.best()));
        }
    }

    /// Waits and moves until the core is free or time is up. Also says whether it moved.
    fn find_free_core(&mut self, deadline: Duration) -> (Reading, bool) {
        let mut has_moved = false;
        let mut since = self.core.now();
        loop {
            let reading = self.read();
            let now = self.core.now();
            if self.is_free(reading) || now >= deadline {
                return (reading, has_moved);
            }
            if now - since >= PATIENCE {
                has_moved |= self.core.move_on();
                since = self.core.now();
            }
        }
    }

    fn is_free(&self, reading: Reading) -> bool {
        is_undisturbed(reading.cycles, self.best())
    }

    fn read(&mut self) -> Reading {
        let reading = self.core.read();
        self.recent.truncate(READINGS_FOR_BEST - 1);
        self.recent.push_front(reading.cycles);
        if self.recent.len() == READINGS_FOR_BEST {
            let typical = median(self.recent.make_contiguous()).unwrap_or(f64::INFINITY);
            self.own_best = self.own_best.min(typical);
        }
        reading
    }
}

fn for_each_sample<T>(blocks: &[Block<T>], of_block: fn(&Block<T>) -> f64) -> Vec<f64> {
    blocks.iter().flat_map(|block| repeat_n(of_block(block), block.samples.len())).collect()
}
