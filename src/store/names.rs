//! Which stored run a name stands for: by id, label, place in a series or query.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::series::{self, SeriesKey};
use super::{Index, Record, answers};
use crate::bundle::{Bundle, SourceKind};
use crate::wording::label;

/// How many runs a refusal lists.
const CHOICES: usize = 10;

impl Index {
    pub fn newest_measured(&self) -> Option<&Bundle> {
        let newest = self.included().rfind(|run| run.source.kind == SourceKind::Measured)?;
        // `--try` is about the last of the other sides, unless that is the baseline.
        let mut others =
            self.variants_of(newest).into_iter().skip(1).filter(|run| !series::is_trial(run));
        Some(others.next_back().filter(|_| series::is_trial(newest)).unwrap_or(newest))
    }

    pub fn before(&self, run: &Bundle) -> Option<&Bundle> {
        series::previous(run, self.included())
    }

    /// The variants of the experiment that `run` belongs to, in order.
    pub fn variants_of(&self, run: &Bundle) -> Vec<&Bundle> {
        let variants = self.heads().filter(|other| series::alternated(run, other));
        variants.sorted_by_key(|variant| variant.experiment.as_ref().map(|own| own.index)).collect()
    }

    /// The first variant of the only experiment whose id starts so.
    pub fn experiment(&self, name: &str) -> Option<&Bundle> {
        let id = |run: &'_ Bundle| Some(run.experiment.as_ref()?.id.clone());
        let matches = self.heads().filter(|run| id(run).is_some_and(|id| id.starts_with(name)));
        let names_a_run =
            self.heads().any(|run| run.id.starts_with(name) || run.label.as_deref() == Some(name));
        matches.unique_by(|run| id(run)).exactly_one().ok().filter(|_| !names_a_run)
    }

    /// The runs before `run` in its series that measured as it did, oldest first. A case can have
    /// another figure alone than after other cases, so the filters must agree.
    pub fn measured_alike(&self, run: &Bundle) -> Vec<&Record> {
        let Some(series) = SeriesKey::of(run) else { return Vec::new() };
        let is_alike = |other: &Bundle| {
            other.host == run.host
                && (other.run.mode, other.run.filtered, other.run.partial)
                    == (run.run.mode, run.run.filtered, false)
                && (!run.run.filtered || other.run.settings.has_same_cases(&run.run.settings))
                && series::chronological(other, run).is_lt()
                && SeriesKey::of(other).as_ref() == Some(&series)
        };
        self.records().filter(|other| is_alike(&other.head)).collect()
    }

    /// Whether `name` stands for the newest of some runs, so that its meaning changes as runs arrive.
    pub fn is_relative(&self, name: &str) -> bool {
        let is_newest_of = |run: &Bundle| run.label.as_deref() == Some(name) || answers(run, name);
        is_latest(name)
            || (self.heads().all(|run| run.id != name) && self.heads().any(is_newest_of))
    }

    pub fn find(&self, name: &str) -> Result<&Bundle> {
        let folder = self.folder.display();
        ensure!(!self.runs.is_empty(), "`{name}` is not a file, and {folder} holds no runs");
        if name == "latest" {
            return self.latest();
        }
        if let Some(steps) = name.strip_prefix("latest~") {
            return self.before_latest(steps);
        }
        let newest = |matches: &dyn Fn(&Bundle) -> bool| {
            self.included()
                .rfind(|run| matches(run))
                .or_else(|| self.heads().rfind(|run| matches(run)))
        };
        let found = newest(&|run| run.id == name)
            .or_else(|| newest(&|run| run.label.as_deref() == Some(name)))
            .or_else(|| newest(&|run| answers(run, name)));
        let last_variant = || self.variants_of(self.experiment(name)?).pop();
        found.or_else(last_variant).map_or_else(|| self.by_prefix(name), Ok)
    }

    /// The newest among the latest of each series. Where there is no series it is the newest
    /// variant, and where nothing was measured, the run that was stored last.
    fn latest(&self) -> Result<&Bundle> {
        let mut members: BTreeMap<SeriesKey, Vec<&Bundle>> = BTreeMap::new();
        for (series, run) in self.included().filter_map(|run| Some((SeriesKey::of(run)?, run))) {
            members.entry(series).or_default().push(run);
        }
        let latest = members.into_values().filter_map(series::latest);
        latest
            .max_by(|a, b| series::chronological(a, b))
            .or_else(|| self.newest_measured())
            .or_else(|| {
                self.included().max_by_key(|run| {
                    self.path(run).metadata().and_then(|file| file.modified()).ok()
                })
            })
            .with_context(|| format!("{} holds no run to be `latest`", self.folder.display()))
    }

    fn before_latest(&self, steps: &str) -> Result<&Bundle> {
        let count: usize =
            steps.parse().ok().context("write `latest~N` with a number, as in `latest~1`")?;
        (0..count).try_fold(self.latest()?, |run, taken| {
            self.before(run).with_context(|| {
                format!("there is no `latest~{count}`: its series goes back to `latest~{taken}`")
            })
        })
    }

    fn by_prefix(&self, name: &str) -> Result<&Bundle> {
        let starts_so = |run: &&Bundle| !name.is_empty() && run.id.starts_with(name);
        let matches: Vec<&Bundle> = self.heads().rev().filter(starts_so).collect();
        match matches[..] {
            [only] => Ok(only),
            [] => bail!(
                "`{name}` is not a file, and matches no run in {} (`hipsight list` shows them)",
                self.folder.display()
            ),
            _ => {
                let line = |run: &&Bundle| {
                    format!("\n  {}  {}", run.id.escape_debug(), label::run(run).escape_debug())
                };
                let choices: String = matches.iter().take(CHOICES).map(line).collect();
                let more = if matches.len() > CHOICES { "\n  ..." } else { "" };
                bail!("`{name}` is ambiguous: {} ids start so:{choices}{more}", matches.len())
            }
        }
    }
}

fn is_latest(name: &str) -> bool {
    name == "latest" || name.starts_with("latest~")
}
