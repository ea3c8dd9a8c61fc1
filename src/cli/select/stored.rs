//! A RUN that names a stored run: by id, label, place in a series or query.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Run;
use crate::analysis::compare::facts;
use crate::analysis::label;
use crate::analysis::series::{self, Series};
use crate::bundle::{self, Bundle, Document, SourceKind};
use crate::cli::output::warn;
use crate::config::Exclusion;
use crate::render::text::plain;

/// How many runs a refusal lists.
const CHOICES: usize = 10;

/// The runs of a results folder, without their results.
pub struct Stored {
    folder: PathBuf,
    /// Oldest first.
    pub heads: Vec<Bundle>,
    paths: HashMap<String, PathBuf>,
    /// The ids of the runs that are never `latest` or a baseline, unless they are named.
    excluded: HashSet<String>,
}

impl Stored {
    pub fn load(folder: &Path) -> Self {
        let loaded = bundle::load(folder, |path, run| {
            ((run.id.clone(), path.to_owned()), Bundle { results: Vec::new(), ..run })
        });
        loaded.warnings.iter().for_each(warn);
        let (paths, mut heads): (_, Vec<Bundle>) = loaded.runs.into_iter().unzip();
        heads.sort_by(series::chronological);
        Self { folder: folder.into(), heads, paths, excluded: HashSet::new() }
    }

    pub(super) fn excluding(self, exclusions: &[Exclusion]) -> Self {
        let named = exclusions.iter().filter_map(|it| series::named(&self.heads, &it.run));
        Self { excluded: named.map(|position| self.heads[position].id.clone()).collect(), ..self }
    }

    fn included(&self) -> impl DoubleEndedIterator<Item = &Bundle> {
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

    pub(super) fn find(&self, name: &str) -> Result<&Bundle> {
        let folder = self.folder.display();
        ensure!(!self.heads.is_empty(), "`{name}` is not a file, and {folder} holds no runs");
        if name == "latest" {
            return self.latest().inspect(|latest| self.mention_newer_than(latest));
        }
        if let Some(steps) = name.strip_prefix("latest~") {
            return self.before_latest(steps);
        }
        let newest =
            |matches: &dyn Fn(&Bundle) -> bool| self.heads.iter().rfind(|run| matches(run));
        let found = newest(&|run| run.id == name)
            .or_else(|| newest(&|run| run.label.as_deref() == Some(name)))
            .or_else(|| newest(&|run| answers(run, name)));
        found.map_or_else(|| self.by_prefix(name), Ok)
    }

    /// The newest among the latest of each series. An experiment stands in only where no series is.
    fn latest(&self) -> Result<&Bundle> {
        let mut members: BTreeMap<Series, Vec<&Bundle>> = BTreeMap::new();
        for (series, run) in self.included().filter_map(|run| Some((Series::of(run)?, run))) {
            members.entry(series).or_default().push(run);
        }
        let latest = members.into_values().filter_map(series::latest);
        latest
            .max_by(|a, b| series::chronological(a, b))
            .or_else(|| self.newest_measured())
            .with_context(|| {
                format!("{} holds no measured run to be `latest`", self.folder.display())
            })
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

/// Whether `query` is `KEY=VALUE,...` and `run` meets every term of it.
pub fn answers(run: &Bundle, query: &str) -> bool {
    query.split(',').all(|term| {
        term.split_once('=').is_some_and(|(key, value)| meets(run, key.trim(), value.trim()))
    })
}

fn meets(run: &Bundle, key: &str, wanted: &str) -> bool {
    let is = |fact: &Option<String>| fact.as_deref() == Some(wanted);
    // `7.2` is any 7.2.x, and not 7.20.
    let has_version = || {
        let rest = run.runtime.version.as_deref().and_then(|version| version.strip_prefix(wanted));
        rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    let is_named = |name: &String| name.to_lowercase().contains(&wanted.to_lowercase());
    match key {
        "label" => is(&run.label),
        "arch" => is(&run.device.arch),
        "platform" => is(&run.runtime.platform),
        "device" => run.device.name.as_ref().is_some_and(is_named) || is(&run.device.arch),
        "rocm" | "cuda" => run.runtime.platform.as_deref() == Some(key) && has_version(),
        "version" => has_version(),
        "source" => label::source(run.source.kind) == wanted,
        "variant" => run.experiment.as_ref().is_some_and(|own| own.variant == wanted),
        _ => is(&facts(run).remove(key)),
    }
}
