//! A RUN that names a stored run: by id, label, place in a series or query.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::query::answers;
use super::run::Run;
use crate::bundle::{self, Bundle, Document, SourceKind};
use crate::cli::output::warn;
use crate::config::Exclusion;
use crate::render::text::plain;
use crate::store::Unreadable;
use crate::store::series::{self, SeriesKey};
use crate::wording::label;

/// How many runs a refusal lists.
const CHOICES: usize = 10;

/// The runs of a results folder, without their results.
pub struct Stored {
    folder: PathBuf,
    /// Oldest first.
    pub heads: Vec<Bundle>,
    paths: HashMap<String, PathBuf>,
    /// The ids of the runs that are never `latest` or a baseline. A label or a query finds one only
    /// if it finds no other run.
    excluded: HashSet<String>,
    pub(super) unreadable: Vec<Unreadable>,
}

impl Stored {
    pub fn load(folder: &Path) -> Self {
        let loaded = crate::store::load_bundles(folder, |path, run| {
            ((run.id.clone(), path.to_owned()), Bundle { results: Vec::new(), ..run })
        });
        loaded.warnings.iter().for_each(warn);
        let (paths, mut heads): (_, Vec<Bundle>) = loaded.runs.into_iter().unzip();
        heads.sort_by(series::chronological);
        Self {
            folder: folder.into(),
            heads,
            paths,
            excluded: HashSet::new(),
            unreadable: loaded.unreadable,
        }
    }

    pub(super) fn excluding(self, exclusions: &[Exclusion]) -> Self {
        let named = exclusions.iter().filter_map(|it| series::named(&self.heads, &it.run));
        Self { excluded: named.map(|position| self.heads[position].id.clone()).collect(), ..self }
    }

    pub(super) fn included(&self) -> impl DoubleEndedIterator<Item = &Bundle> {
        self.heads.iter().filter(|run| !self.excluded.contains(&run.id))
    }

    pub(super) fn newest_measured(&self) -> Option<&Bundle> {
        self.included().rfind(|run| run.source.kind == SourceKind::Measured)
    }

    pub fn path(&self, head: &Bundle) -> &Path {
        &self.paths[&head.id]
    }

    pub(super) fn open(&self, head: &Bundle) -> Result<Run> {
        let path = self.path(head);
        let document = bundle::read_text(path).and_then(Document::parse);
        let document = document.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Run { document, path: Some(path.into()) })
    }

    pub(super) fn before(&self, run: &Bundle) -> Option<&Bundle> {
        series::previous(run, self.included())
    }

    /// The variants of the experiment that `run` belongs to, in order.
    pub(super) fn variants_of(&self, run: &Bundle) -> Vec<&Bundle> {
        let variants = self.heads.iter().filter(|other| series::alternated(run, other));
        variants.sorted_by_key(|variant| variant.experiment.as_ref().map(|own| own.index)).collect()
    }

    /// The first variant of the only experiment whose id starts so.
    pub(super) fn experiment(&self, name: &str) -> Option<&Bundle> {
        let id = |run: &'_ Bundle| Some(run.experiment.as_ref()?.id.clone());
        let matches =
            self.heads.iter().filter(|run| id(run).is_some_and(|id| id.starts_with(name)));
        let names_a_run = self
            .heads
            .iter()
            .any(|run| run.id.starts_with(name) || run.label.as_deref() == Some(name));
        matches.unique_by(|run| id(run)).exactly_one().ok().filter(|_| !names_a_run)
    }

    /// Whether `name` stands for the newest of some runs, so that its meaning changes as runs arrive.
    pub(super) fn is_relative(&self, name: &str) -> bool {
        let is_newest_of = |run: &Bundle| run.label.as_deref() == Some(name) || answers(run, name);
        is_latest(name)
            || (self.heads.iter().all(|run| run.id != name) && self.heads.iter().any(is_newest_of))
    }

    pub(super) fn find(&self, name: &str) -> Result<&Bundle> {
        let folder = self.folder.display();
        ensure!(!self.heads.is_empty(), "`{name}` is not a file, and {folder} holds no runs");
        if name == "latest" {
            return self.latest().inspect(|latest| self.mention_newer_than(latest));
        }
        if let Some(steps) = name.strip_prefix("latest~") {
            return self.before_latest(steps);
        }
        let newest = |matches: &dyn Fn(&Bundle) -> bool| {
            self.included()
                .rfind(|run| matches(run))
                .or_else(|| self.heads.iter().rfind(|run| matches(run)))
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

    /// Whoever has just made a quick run would otherwise read an older one's figures as its own.
    fn mention_newer_than(&self, latest: &Bundle) {
        let newest = self.newest_measured();
        if let Some(newest) = newest.filter(|newest| newest.id != latest.id) {
            let why = match newest.experiment {
                Some(_) => "a variant".into(),
                None => format!("a {} run", label::caveats(newest).join(", ")),
            };
            warn(format_args!("`latest` is {}, since the newer {} is {why}", latest.id, newest.id));
        }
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
        let matches: Vec<&Bundle> = self.heads.iter().rev().filter(starts_so).collect();
        match matches[..] {
            [only] => Ok(only),
            [] => bail!(
                "`{name}` is not a file, and matches no run in {} (`hipsight list` shows them)",
                self.folder.display()
            ),
            _ => {
                let line =
                    |run: &&Bundle| format!("\n  {}  {}", plain(&run.id), plain(&label::run(run)));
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
