//! How all stored runs relate: their series, their baselines, their experiments, and what
//! `hipsight.toml` says of them.

use std::collections::HashMap;

use itertools::Itertools;

use super::Series;
use crate::analysis::changes::{self, Event, Sequence, Timeline};
use crate::analysis::group::group_by;
use crate::config::{Acceptance, Config, Note};
use crate::stats::thresholds::RECENT_EVENTS;
use crate::store::series::{self, SeriesKey};
use crate::store::{Index, Record, Stored};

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

/// A setting of `hipsight.toml` that names nothing, and so would silently do nothing.
pub enum IdleSetting<'a> {
    UnknownRun(&'a str),
    BaselineInNoSeries(&'a str),
    /// It names several runs of one series.
    AmbiguousBaseline(&'a str),
    Budget(&'a str),
    Acceptance(&'a Acceptance),
}

impl<'a> Archive<'a> {
    pub fn new(index: &'a Index, config: &'a Config) -> Self {
        index.read_results();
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

    /// The positions of the runs that a setting names by an id, or by the start of their ids.
    pub fn named(&self, name: &str) -> Vec<usize> {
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
    pub fn events(&self) -> Vec<(&Series<'a>, &Event)> {
        let series = self.series.iter();
        let events = series.flat_map(|it| it.events.iter().map(move |event| (it, event)));
        events.sorted_by_key(|(series, event)| series.run_of(event).head.started).collect()
    }

    /// The events that came, or were undone, shortly before the newest run. Oldest first.
    pub fn recent_events(&self) -> Vec<(&Series<'a>, &Event)> {
        let now = self.runs.last().and_then(|run| run.record.head.started);
        let mut events = self.events();
        events.retain(|(series, event)| {
            let then =
                series.history.runs[event.lead().undone_at().unwrap_or(event.at)].head.started;
            now.zip(then).is_some_and(|(now, then)| now - then <= RECENT_EVENTS)
        });
        events
    }

    pub fn idle_settings(&self) -> Vec<IdleSetting<'a>> {
        let unknown = self.config.named_runs().filter(|name| self.named(name).is_empty());
        let pins = self.config.baselines.iter().filter_map(|pin| {
            let name = &pin.run;
            let named = self.named(name);
            let series = named.iter().filter_map(|&at| self.runs[at].series).collect_vec();
            match series[..] {
                [] => named.first().map(|_| IdleSetting::BaselineInNoSeries(name)),
                _ => (!series.iter().all_unique()).then_some(IdleSetting::AmbiguousBaseline(name)),
            }
        });
        let results = self.runs.iter().rev().flat_map(|run| &run.record.results);
        let budgets = self.config.idle_budgets(results.map(|(it, _)| it.id.as_str()));
        (unknown.map(|name| IdleSetting::UnknownRun(name)))
            .chain(pins)
            .chain(budgets.map(|pattern| IdleSetting::Budget(pattern)))
            .collect()
    }

    fn annotate(&mut self) {
        for note in &self.config.notes {
            for position in self.named(&note.run) {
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
        let pins = self.config.baselines.iter().flat_map(|pin| {
            let by_series =
                group_by(self.named(&pin.run), |&at| SeriesKey::of(&self.runs[at].record.head));
            by_series.into_iter().filter_map(|(_, named)| named.into_iter().exactly_one().ok())
        });
        let pins = pins.collect_vec();
        let is_pinned = |run: &&Record| pins.contains(&self.position(run));
        let sequence = |(_, runs): &(_, Vec<&'a Record>)| {
            let runs = series::comparable(runs);
            Sequence { pinned: runs.iter().rposition(is_pinned), runs }
        };
        let timelines =
            changes::find(groups.iter().map(sequence).collect(), self.config.smallest_change());
        let series = |(position, ((key, runs), history)): (
            usize,
            ((SeriesKey, Vec<&'a Record>), Timeline<'a>),
        )| Series {
            position,
            has_siblings: gpus_in_host[&model_in_host(&key)] > 1,
            latest: latest(runs.iter().copied()).unwrap_or(runs[0]),
            pinned: runs.iter().copied().rfind(is_pinned),
            events: history.events(),
            history,
            key,
            runs,
        };
        self.series = groups.into_iter().zip(timelines).enumerate().map(series).collect();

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

/// [`series::latest`], among records.
pub fn latest<'a>(
    runs: impl IntoIterator<Item = &'a Record, IntoIter: Clone>,
) -> Option<&'a Record> {
    let mut runs = runs.into_iter();
    let head = series::latest(runs.clone().map(|run| &run.head))?;
    runs.find(|run| std::ptr::eq(&run.head, head))
}
