//! What the rounds of one variant have shown of the processor's cores.

use std::time::Duration;

use crate::bundle::{Flag, FlagKind};
use crate::environment::Facts;
use crate::environment::machine::{CLOCK_KEY, LOOP_KEY, UNDISTURBED_KEY};
use crate::harness::undisturbed::{CoreUse, is_undisturbed};
use crate::stats::mean;

#[derive(Default)]
pub struct CoreRecord {
    /// The machine's best loop, from every variant and from earlier runs.
    pub best: Option<f64>,
    own_best: Option<f64>,
    /// The loop's cycles around each block.
    blocks: Vec<f32>,
    clocks: Vec<f64>,
    /// The time spent waiting for a core, and on blocks that were taken again.
    pub lost: Duration,
}

impl CoreRecord {
    pub fn add(&mut self, clock: f64, used: &CoreUse) {
        self.lost += used.lost;
        self.clocks.push(clock);
        self.blocks.extend(&used.blocks);
        self.own_best = lower(self.own_best, Some(used.best));
        self.best = lower(self.best, self.own_best);
    }

    /// A flag for each disturbed one of rounds whose loops took these cycles. They are judged by the
    /// best of the whole run, since every core may have been shared when it began.
    pub fn flags(&self, rounds: &[f64]) -> Vec<Flag> {
        let Some(best) = self.best else { return Vec::new() };
        let flag = |(round, &cycles): (usize, &f64)| {
            let detail = || format!("a fixed loop took {:.2} times its best time", cycles / best);
            let flag = || Flag { round, kind: FlagKind::Disturbed, detail: detail() };
            (!is_undisturbed(cycles, best)).then(flag)
        };
        rounds.iter().enumerate().filter_map(flag).collect()
    }

    pub fn facts(&self) -> Facts {
        let Some((best, own_best)) = self.best.zip(self.own_best) else { return Facts::new() };
        let clean = self.blocks.iter().filter(|&&it| is_undisturbed(it.into(), best)).count();
        let share = clean as f64 / self.blocks.len() as f64;
        Facts::from([
            (UNDISTURBED_KEY.into(), format!("{share:.2}")),
            (CLOCK_KEY.into(), format!("{:.2} GHz", mean(&self.clocks).unwrap_or_default())),
            (LOOP_KEY.into(), format!("{own_best:.3}")),
        ])
    }
}

/// The lower of those that are known. A process that read too few loops has no best of its own.
pub fn lower(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    [a, b].into_iter().flatten().filter(|cycles| cycles.is_finite()).reduce(f64::min)
}
