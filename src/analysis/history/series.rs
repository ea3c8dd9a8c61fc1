//! The runs of one GPU in one host, and their changes.

use crate::analysis::changes::{Event, Timeline};
use crate::stats::thresholds::ENOUGH_FULL_RUNS;
use crate::store::Record;
use crate::store::series::{SeriesKey, is_standard};

/// The measured runs of one GPU in one host, of the suites or of one program.
pub struct Series<'a> {
    pub key: SeriesKey,
    /// Its position in [`Archive::series`], which a new series does not change.
    pub position: usize,
    /// Its host has another GPU of the same name.
    pub has_siblings: bool,
    /// Oldest first.
    pub runs: Vec<&'a Record>,
    /// The newest full run, or the newest of any kind where none is full.
    pub latest: &'a Record,
    /// The baseline that `hipsight.toml` pins.
    pub pinned: Option<&'a Record>,
    /// Of the runs whose figures can be compared.
    pub history: Timeline<'a>,
    /// Oldest first.
    pub events: Vec<Event>,
}

impl<'a> Series<'a> {
    /// Its last run, of whatever kind.
    pub fn newest(&self) -> &'a Record {
        self.runs[self.runs.len() - 1]
    }

    /// Whether it is the suites' series of a GPU, and not that of a program or of a bare host.
    pub fn is_gpu(&self) -> bool {
        let SeriesKey { device, pci_address, program, .. } = &self.key;
        program.is_empty() && (device.name.is_some() || pci_address.is_some())
    }

    /// The run before `run`, of whatever kind.
    pub fn before(&self, run: &Record) -> Option<&'a Record> {
        let position = self.runs.iter().position(|other| std::ptr::eq(*other, run))?;
        self.runs[..position].last().copied()
    }

    /// The runs that are expected to go on: the standard ones, where there are enough for a history.
    pub fn regular_runs(&self) -> Vec<&'a Record> {
        let standard: Vec<_> =
            self.history.runs.iter().copied().filter(|run| is_standard(&run.head)).collect();
        if standard.len() >= ENOUGH_FULL_RUNS { standard } else { self.history.runs.clone() }
    }

    /// The newest run, if it has figures that were compared with no others.
    pub fn unjudged_run(&self) -> Option<&'a Record> {
        Some(self.newest())
            .filter(|&run| !self.history.runs.last().is_some_and(|&last| std::ptr::eq(last, run)))
    }

    pub fn run_of(&self, event: &Event) -> &'a Record {
        self.history.runs[event.at]
    }

    pub fn event_at(&self, run: &Record) -> Option<&Event> {
        self.events.iter().find(|event| std::ptr::eq(self.run_of(event), run))
    }
}
