//! How the runs relate: their series, their baselines, their experiments and their files' names.

use std::collections::HashMap;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::load::Stored;
use crate::analysis::group::group_by;
use crate::analysis::history::{History, Record};
use crate::analysis::series;
use crate::bundle::Bundle;
use crate::chart::Palette;
use crate::config::{Config, Note};
use crate::render::html::parts::{device_name, place};

pub struct Site<'a> {
    pub config: &'a Config,
    pub smallest_change: f64,
    /// Oldest first.
    pub runs: Vec<Run<'a>>,
    /// In the order of their first runs, so that a new series changes no other's colour.
    pub series: Vec<Series<'a>>,
    /// Each experiment's id and variants.
    pub experiments: Vec<(&'a str, Vec<&'a Record>)>,
    /// What was wrong with files in the results folder.
    pub faults: Vec<String>,
    positions: HashMap<&'a str, usize>,
}

pub struct Run<'a> {
    pub stored: &'a Stored,
    pub head: &'a Bundle,
    /// Its files' name.
    pub slug: String,
    pub has_page: bool,
    /// Why `hipsight.toml` keeps it out of histories and rankings.
    pub excluded: Option<&'a str>,
    pub notes: Vec<&'a Note>,
    /// What its diff page compares it with.
    pub baseline: Option<&'a Record>,
    pub series: Option<usize>,
}

pub struct Series<'a> {
    /// `node12, GPU 3`.
    pub place: String,
    pub device: String,
    /// Unique, and the same in every build: for scripts.
    pub full_name: String,
    pub slug: String,
    pub colour: Palette,
    /// Oldest first.
    pub runs: Vec<&'a Record>,
    pub latest: &'a Record,
    pub pinned: Option<&'a Record>,
    pub history: History<'a>,
}

impl<'a> Site<'a> {
    pub fn new(
        stored: &'a [Stored],
        config: &'a Config,
        keep_pages: Option<usize>,
        faults: Vec<String>,
    ) -> Self {
        let first_with_page = keep_pages.map_or(0, |kept| stored.len().saturating_sub(kept));
        let run = |(position, stored): (usize, &'a Stored)| Run {
            stored,
            head: &stored.record.head,
            slug: slug(&stored.record.head.id),
            has_page: position >= first_with_page,
            excluded: None,
            notes: Vec::new(),
            baseline: None,
            series: None,
        };
        let runs: Vec<Run> = stored.iter().enumerate().map(run).collect();
        let mut site = Self {
            config,
            smallest_change: config.smallest_change(),
            positions: runs.iter().map(|run| run.head.id.as_str()).zip(0..).collect(),
            runs,
            series: Vec::new(),
            experiments: Vec::new(),
            faults,
        };
        site.annotate();
        site.find_series();
        site.find_experiments();
        site
    }

    pub fn run(&self, record: &Record) -> &Run<'a> {
        &self.runs[self.positions[record.head.id.as_str()]]
    }

    pub fn series_of(&self, record: &Record) -> Option<&Series<'a>> {
        Some(&self.series[self.run(record).series?])
    }

    /// The runs that are not excluded, oldest first.
    pub fn records(&self) -> Vec<&'a Record> {
        self.runs
            .iter()
            .filter(|run| run.excluded.is_none())
            .map(|run| &run.stored.record)
            .collect()
    }

    /// A warning for each setting that names nothing, and so would silently do nothing.
    pub fn idle_settings(&self) -> Vec<String> {
        let Config { baselines, notes, exclusions, .. } = self.config;
        let named = baselines.iter().map(|b| &b.run).chain(notes.iter().map(|n| &n.run));
        let unknown =
            named.chain(exclusions.iter().map(|e| &e.run)).filter(|name| self.find(name).is_none());
        let runs = unknown.map(|name| {
            format!("`{name}` is not the id, or the start of the id, of exactly one run")
        });
        let ids = self.runs.iter().rev().flat_map(|run| &run.stored.record.results);
        let budgets = self.config.idle_budgets(ids.map(|(metric, _)| metric.id.as_str()));
        let budgets = budgets.map(|pattern| format!("the budget `{pattern}` matches no result"));
        let is_loose =
            |name: &&String| self.find(name).is_some_and(|at| self.runs[at].series.is_none());
        let pins = baselines.iter().map(|pin| &pin.run).filter(is_loose);
        let pins = pins.map(|name| format!("the baseline `{name}` is in no series"));
        runs.chain(pins).chain(budgets).map(|warning| format!("hipsight.toml: {warning}")).collect()
    }

    fn find(&self, name: &str) -> Option<usize> {
        series::named(self.runs.iter().map(|run| run.head), name)
    }

    fn annotate(&mut self) {
        for exclusion in &self.config.exclusions {
            if let Some(position) = self.find(&exclusion.run) {
                self.runs[position].excluded = Some(&exclusion.reason);
            }
        }
        for note in &self.config.notes {
            if let Some(position) = self.find(&note.run) {
                self.runs[position].notes.push(note);
            }
        }
    }

    fn find_series(&mut self) {
        let mut groups = group_by(self.records(), |run| series::Series::of(&run.head));
        groups.retain(|(series, _)| series.is_some());
        let mut gpus_in_host: HashMap<_, usize> = HashMap::new();
        for (_, runs) in &groups {
            *gpus_in_host.entry((&runs[0].head.host, device_name(&runs[0].head))).or_default() += 1;
        }
        let pins: Vec<usize> =
            self.config.baselines.iter().filter_map(|pin| self.find(&pin.run)).collect();
        let series = |(index, (_, runs)): (usize, &(_, Vec<&'a Record>))| {
            let has_siblings = gpus_in_host[&(&runs[0].head.host, device_name(&runs[0].head))] > 1;
            let pinned =
                runs.iter().rfind(|run| pins.contains(&self.positions[&*run.head.id])).copied();
            Series::new(
                runs.clone(),
                Palette::Series(index),
                has_siblings,
                pinned,
                self.smallest_change,
            )
        };
        self.series = groups.par_iter().enumerate().map(series).collect();

        for (index, (_, runs)) in groups.iter().enumerate() {
            let mut baseline: Option<&Record> = None;
            for &record in runs {
                let run = &mut self.runs[self.positions[&*record.head.id]];
                (run.series, run.baseline) = (Some(index), baseline);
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
    fn new(
        runs: Vec<&'a Record>,
        colour: Palette,
        has_siblings: bool,
        pinned: Option<&'a Record>,
        smallest_change: f64,
    ) -> Self {
        let latest = latest(runs.iter().copied()).unwrap_or(runs[0]);
        let Bundle { host, device, .. } = &latest.head;

        let host_name = || host.clone().unwrap_or("unknown host".into());
        let units = device.compute_units.map(|count| format!("{count} CUs"));
        let identity = [
            host.clone(),
            Some(device_name(&latest.head)),
            device.arch.clone(),
            units,
            device.pci_address.clone(),
        ];
        let full_name = identity.into_iter().flatten().collect::<Vec<_>>().join(", ");
        Self {
            place: if has_siblings { place(&latest.head) } else { host_name() },
            device: device_name(&latest.head),
            slug: hashed_slug(&full_name, &format!("{:?}", series::Series::of(&latest.head))),
            full_name,
            colour,
            history: History::new(&runs, smallest_change),
            runs,
            latest,
            pinned,
        }
    }

    /// `node12, GPU 3 · AMD Instinct MI300X`.
    pub fn name(&self) -> String {
        format!("{} · {}", self.place, self.device)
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

/// A file name for an id. An id that is a safe name already is kept, so that links can be guessed.
pub fn slug(id: &str) -> String {
    let is_safe = id.len() <= 100
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_safe && !id.is_empty() { id.into() } else { hashed_slug(id, id) }
}

/// The first words of `text`, and a hash of `identity`. Its dot keeps it apart from every kept id.
pub fn hashed_slug(text: &str, identity: &str) -> String {
    format!("{}.{:012x}", crate::bundle::slug(text), xxh3_64(identity.as_bytes()) >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_names_a_file_in_another_folder_or_another_run() {
        assert_eq!(slug("20261225T101500Z-mi300x-3f9a1c"), "20261225T101500Z-mi300x-3f9a1c");
        let slugs = ["../x", "/x", "x.", "x?", &"x".repeat(300)].map(slug);
        assert!(
            slugs
                .iter()
                .all(|slug| slug.starts_with('x') && !slug.contains('/') && slug.len() < 60)
        );
        assert_eq!(group_by(&slugs, |slug| *slug).len(), slugs.len());
    }
}
