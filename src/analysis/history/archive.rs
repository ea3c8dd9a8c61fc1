//! How all stored runs relate: their series, their baselines, their experiments, and what
//! `hipsight.toml` says of them.

use std::collections::HashMap;

use chrono::TimeDelta;
use itertools::Itertools;
use rayon::prelude::*;

use super::events::Event;
use super::timeline::History;
use crate::analysis::group::group_by;
use crate::config::{Config, Note};
use crate::store::series::{self, SeriesKey};
use crate::store::{Index, Record, Stored};
use crate::wording::label;

/// An event is recent for this long after it.
const RECENT: TimeDelta = TimeDelta::days(14);

pub struct Archive<'a> {
    pub config: &'a Config,
    /// Oldest first.
    pub runs: Vec<ArchivedRun<'a>>,
    /// In the order of their first runs.
    pub series: Vec<Series<'a>>,
    /// Each experiment's id and variants.
    pub experiments: Vec<(&'a str, Vec<&'a Record>)>,
    positions: HashMap<&'a str, usize>,
}

pub struct ArchivedRun<'a> {
    pub record: &'a Record,
    /// Why `hipsight.toml` keeps it out of histories and rankings.
    pub excluded: Option<&'a str>,
    pub notes: Vec<&'a Note>,
    /// The latest run before it in its series, or the first variant of its experiment.
    pub baseline: Option<&'a Record>,
    /// The position of its series in [`Archive::series`].
    series: Option<usize>,
}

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
    pub history: History<'a>,
}

impl<'a> Archive<'a> {
    pub fn new(index: &'a Index, config: &'a Config) -> Self {
        let run = |stored: &'a Stored| ArchivedRun {
            record: &stored.record,
            excluded: stored.excluded.as_deref(),
            notes: Vec::new(),
            baseline: None,
            series: None,
        };
        let runs: Vec<ArchivedRun> = index.runs.iter().map(run).collect();
        let mut archive = Self {
            config,
            positions: runs.iter().map(|run| run.record.head.id.as_str()).zip(0..).collect(),
            runs,
            series: Vec::new(),
            experiments: Vec::new(),
        };
        archive.annotate();
        archive.find_series();
        archive.find_experiments();
        archive
    }

    /// The position of `record` in [`Self::runs`].
    pub fn position(&self, record: &Record) -> usize {
        self.positions[record.head.id.as_str()]
    }

    /// The position of the run that a setting names by its id, or by the start of its id.
    pub fn named(&self, name: &str) -> Option<usize> {
        series::named(self.runs.iter().map(|run| &run.record.head), name)
    }

    pub fn series_of(&self, record: &Record) -> Option<&Series<'a>> {
        Some(&self.series[self.runs[self.position(record)].series?])
    }

    /// The runs that are not excluded, oldest first.
    pub fn records(&self) -> Vec<&'a Record> {
        self.runs.iter().filter(|run| run.excluded.is_none()).map(|run| run.record).collect()
    }

    /// The events of all series, oldest first.
    pub fn events(&self) -> Vec<(&Series<'a>, &Event<'a>)> {
        let series = self.series.iter();
        let events = series.flat_map(|it| it.history.events.iter().map(move |event| (it, event)));
        events.sorted_by_key(|(_, event)| event.run.head.started).collect()
    }

    /// The events that came, or were undone, shortly before the newest run. Oldest first.
    pub fn recent_events(&self) -> Vec<(&Series<'a>, &Event<'a>)> {
        let now = self.runs.last().and_then(|run| run.record.head.started);
        let mut events = self.events();
        events.retain(|(_, event)| {
            let then = event.lead().undone_by.unwrap_or(event.run).head.started;
            now.zip(then).is_some_and(|(now, then)| now - then <= RECENT)
        });
        events
    }

    /// A warning for each setting that names nothing, and so would silently do nothing.
    pub fn idle_settings(&self) -> Vec<String> {
        let unknown = self.config.named_runs().filter(|name| self.named(name).is_none());
        let unknown = unknown.map(|name| {
            format!("`{name}` is not the id, or the start of the id, of exactly one run")
        });
        let is_loose =
            |name: &&String| self.named(name).is_some_and(|at| self.runs[at].series.is_none());
        let pins = self.config.baselines.iter().map(|pin| &pin.run).filter(is_loose);
        let pins = pins.map(|name| format!("the baseline `{name}` is in no series"));
        let results = self.runs.iter().rev().flat_map(|run| &run.record.results);
        let budgets = self.config.idle_budgets(results.map(|(metric, _)| metric.id.as_str()));
        let budgets = budgets.map(|pattern| format!("the budget `{pattern}` matches no result"));
        let warnings = unknown.chain(pins).chain(budgets);
        warnings.map(|warning| format!("hipsight.toml: {warning}")).collect()
    }

    fn annotate(&mut self) {
        for note in &self.config.notes {
            if let Some(position) = self.named(&note.run) {
                self.runs[position].notes.push(note);
            }
        }
    }

    fn find_series(&mut self) {
        let groups = group_by(self.records(), |run| SeriesKey::of(&run.head));
        let groups = groups.into_iter().filter_map(|(key, runs)| Some((key?, runs))).collect_vec();
        let model_in_host = |key: &SeriesKey| {
            let SeriesKey { host, device, program, .. } = key.clone();
            (host, device.name, device.partition, program)
        };
        let gpus_in_host = groups.iter().counts_by(|(key, _)| model_in_host(key));
        let pins: Vec<usize> =
            self.config.baselines.iter().filter_map(|pin| self.named(&pin.run)).collect();
        let series = |(position, (key, runs)): (usize, (SeriesKey, Vec<&'a Record>))| Series {
            position,
            has_siblings: gpus_in_host[&model_in_host(&key)] > 1,
            latest: latest(runs.iter().copied()).unwrap_or(runs[0]),
            pinned: runs.iter().rfind(|run| pins.contains(&self.position(run))).copied(),
            history: History::new(&runs, self.config.smallest_change()),
            key,
            runs,
        };
        self.series = groups.into_par_iter().enumerate().map(series).collect();

        for series in &self.series {
            let mut baseline: Option<&Record> = None;
            for &record in &series.runs {
                let run = &mut self.runs[self.positions[&*record.head.id]];
                run.series = Some(series.position);
                run.baseline = baseline;
                baseline = latest(baseline.into_iter().chain([record]));
            }
        }
    }

    fn find_experiments(&mut self) {
        let groups =
            group_by(self.records(), |run| Some(run.head.experiment.as_ref()?.id.as_str()));
        for (id, mut variants) in groups {
            let Some(id) = id else { continue };
            variants
                .sort_by_key(|run| run.head.experiment.as_ref().map(|experiment| experiment.index));
            for variant in &variants[1..] {
                self.runs[self.positions[&*variant.head.id]].baseline = Some(variants[0]);
            }
            self.experiments.push((id, variants));
        }
    }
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

    /// `node12, GPU 3`, or `node12` where the host has one GPU of this model.
    pub fn place(&self) -> String {
        if self.has_siblings {
            label::place(&self.latest.head)
        } else {
            self.key.host.clone().unwrap_or("unknown host".into())
        }
    }

    /// The device, and the program if it is not the suites that were run.
    pub fn subject(&self) -> String {
        [label::device_name(&self.latest.head)]
            .into_iter()
            .chain(self.program())
            .collect::<Vec<_>>()
            .join(" · ")
    }

    /// `node12, GPU 3 · AMD Instinct MI300X`.
    pub fn name(&self) -> String {
        format!("{} · {}", self.place(), self.subject())
    }

    /// A name for scripts, which is unique and the same in every build.
    pub fn full_name(&self) -> String {
        let device = &self.key.device;
        let parts = [
            self.key.host.clone(),
            Some(label::device_name(&self.latest.head)),
            device.arch.clone(),
            device.compute_units.map(|count| format!("{count} CUs")),
            self.key.pci_address.clone(),
            self.program(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// The command that was run in place of the suites.
    pub fn program(&self) -> Option<String> {
        label::program(&self.latest.head)
    }
}

/// [`series::latest`], among records.
pub fn latest<'a>(
    runs: impl IntoIterator<Item = &'a Record, IntoIter: Clone>,
) -> Option<&'a Record> {
    let mut runs = runs.into_iter();
    let head = series::latest(runs.clone().map(|run| &run.head))?;
    runs.find(|run| std::ptr::eq(&run.head, head))
}
