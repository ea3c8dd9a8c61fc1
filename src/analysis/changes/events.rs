//! All that surely changed at one run, as one event.

use itertools::Itertools;

use super::{Change, Timeline};
use crate::analysis::compare::worst_first;

pub struct Event {
    /// The position of the first run after it.
    pub at: usize,
    /// Worst first, and never empty.
    pub changes: Vec<Change>,
}

impl Event {
    /// The worst change that is still open, or else the worst of all.
    pub fn lead(&self) -> &Change {
        self.changes.iter().find(|change| change.is_open()).unwrap_or(&self.changes[0])
    }
}

impl Timeline<'_> {
    /// Oldest first.
    pub fn events(&self) -> Vec<Event> {
        let sure = self.changes().filter(|change| change.is_sure()).cloned();
        let sorted =
            sure.sorted_by(|a, b| a.at.cmp(&b.at).then_with(|| worst_first(&a.row, &b.row)));
        let by_run = sorted.chunk_by(|change| change.at);
        by_run.into_iter().map(|(at, changes)| Event { at, changes: changes.collect() }).collect()
    }
}
