//! Turns a RUN on the command line into a bundle. `docs/comparing.md` lists the forms.

mod file;
mod run;

use std::cell::OnceCell;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::output::warn;
use crate::analysis::compare::Obstacle;
use crate::analysis::gate::Companion;
use crate::bundle::{Bundle, SourceKind};
use crate::config::Config;
use crate::figures::Pattern;
use crate::render::html::site;
use crate::store::Index;
use crate::store::series::is_trial;
use crate::wording::label;
pub use run::{Run, unpack};

/// For the help of every command that takes one.
pub const RUN_HELP: &str = "\
A RUN is a bundle's path; an id or its unique start; an experiment's id; a label (its newest run);
`latest`; `latest~N` (N before it, in its series); a query such as `host=node7,rocm=7.2`; a report
(`FILE#2` is its second run); or any file that `import` reads (`-` is standard input).";

/// The runs in `results`, with a warning for each file that has a fault.
pub fn index(results: &Path, config: &Config) -> Index {
    let index = quiet_index(results, config);
    index.warnings.iter().for_each(warn);
    index
}

/// The same for a command that leaves faulty files for `site` and `check` to report.
pub fn quiet_index(results: &Path, config: &Config) -> Index {
    Index::load(results, None, config, |path| !site::is_copy(path, results))
}

/// Reads the results folder only when a RUN needs it, and only once.
pub struct Selector<'a> {
    results: &'a Path,
    config: &'a Config,
    /// For the RUNs that are logs.
    patterns: &'a [Pattern],
    stored: OnceCell<Index>,
}

impl<'a> Selector<'a> {
    pub fn new(results: &'a Path, config: &'a Config) -> Self {
        Self { results, config, patterns: &[], stored: OnceCell::new() }
    }

    pub fn with_patterns(self, patterns: &'a [Pattern]) -> Self {
        Self { patterns, ..self }
    }

    /// Every run that `name` stands for: one, unless it is an experiment, or a file that holds more.
    pub fn all(&self, name: &str) -> Result<Vec<Run>> {
        if let Some(runs) = file::read(name, self.patterns) {
            return runs;
        }
        let stored = self.stored();
        match stored.experiment(name) {
            Some(variant) => self.open_variants_of(variant),
            None => Ok(vec![self.open(self.find(name)?)?]),
        }
    }

    /// As [`Self::all`], but a whole experiment where the newest run that `name` stands for is one of
    /// its variants.
    pub fn comparison(&self, name: &str) -> Result<Vec<Run>> {
        if !self.is_relative(name) || name.contains("variant=") {
            return self.all(name);
        }
        let stored = self.stored();
        let newest =
            if name == "latest" { stored.newest_measured() } else { stored.find(name).ok() };
        match newest.filter(|run| run.experiment.is_some() && !name.starts_with("latest~")) {
            Some(variant) => self.open_variants_of(variant),
            None => self.all(name),
        }
    }

    /// The last side's run says what `--try` found, so those runs are left out of a comparison of sides.
    fn open_variants_of(&self, variant: &Bundle) -> Result<Vec<Run>> {
        let mut variants = self.stored().variants_of(variant);
        if variants.iter().filter(|run| !is_trial(run)).count() > 1 {
            variants.retain(|run| !is_trial(run));
        }
        variants.into_iter().map(|head| self.open(head)).collect()
    }

    /// Of a file's several runs, the last: in a report, that is the one complained of.
    pub fn one(&self, name: &str) -> Result<Run> {
        let mut runs = self.all(name)?;
        if runs.len() > 1 {
            let choices = runs.iter().zip(1..).map(|(run, n)| match file::is_named(name) {
                true => format!("{name}#{n} is {}", run.bundle().id),
                false => run.bundle().id.clone(),
            });
            let choices = choices.collect::<Vec<_>>().join(", ");
            warn(format_args!(
                "{name} holds {} runs, and the last is used ({choices})",
                runs.len()
            ));
        }
        runs.pop().with_context(|| format!("{name} holds no run"))
    }

    /// The run that `candidate` is compared with when no baseline is named.
    pub fn baseline_of(&self, candidate: &Bundle) -> Result<Run> {
        let hint = match candidate.source.kind {
            SourceKind::Imported => {
                ". If one file holds both logs, put a heading above each, such as `Before:` and `After:`"
            }
            _ => "",
        };
        match self.stored().before(candidate) {
            Some(head) => self.open(head),
            None => bail!(
                "no run in {} comes before {} in its series: name a baseline too{hint}",
                self.results.display(),
                candidate.id.escape_debug()
            ),
        }
    }

    /// Why the `names` may not have found all that the user means. They are the baseline's, if it
    /// was named, and the candidate's.
    pub fn obstacles(
        &self,
        names: &[String],
        baseline: &Bundle,
        candidate: &Bundle,
    ) -> Vec<Obstacle> {
        let named = names
            .iter()
            .rev()
            .zip([candidate, baseline])
            .filter(|(name, _)| self.is_relative(name));
        let ambiguous = named.filter_map(|(name, run)| {
            Some(Obstacle::Ambiguous(name.clone(), Box::new(self.stored().ambiguity(name, run)?)))
        });
        let name = names.last().filter(|name| self.is_relative(name));
        let lost = name.and_then(|name| self.stored().lost_gpu(name, baseline, candidate));
        ambiguous.chain(lost.map(|run| Obstacle::LostGpu(Box::new(run.clone())))).collect()
    }

    /// The pairs of baseline and candidate that were measured together with this one, and that `name`
    /// stands for as well: the other variants, and the other GPUs of one command.
    pub fn companions(
        &self,
        name: &str,
        baseline: &Bundle,
        candidate: &Bundle,
    ) -> Result<Vec<Companion>> {
        if file::is_named(name)
            || !(self.is_relative(name) || self.stored().experiment(name).is_some())
        {
            return Ok(Vec::new());
        }
        let stored = self.stored();
        let open = |head| self.open(head).map(|run| run.document.bundle);
        let pair = |(baseline, candidate): (Option<_>, _)| {
            Ok(Companion { baseline: baseline.map(open).transpose()?, candidate: open(candidate)? })
        };
        stored.companions(name, baseline, candidate).into_iter().map(pair).collect()
    }

    /// Whoever has just made a quick run would otherwise read an older one's figures as its own.
    fn find(&self, name: &str) -> Result<&Bundle> {
        let found = self.stored().find(name)?;
        let newest = self.stored().newest_measured();
        if let Some(newest) = newest.filter(|newest| name == "latest" && newest.id != found.id) {
            let why = match newest.experiment {
                Some(_) => "a variant".into(),
                None => format!("a {} run", label::caveats(newest).join(", ")),
            };
            warn(format_args!("`latest` is {}, since the newer {} is {why}", found.id, newest.id));
        }
        Ok(found)
    }

    fn open(&self, head: &Bundle) -> Result<Run> {
        Run::open(self.stored().path(head))
    }

    fn is_relative(&self, name: &str) -> bool {
        !file::is_named(name) && self.stored().is_relative(name)
    }

    fn stored(&self) -> &Index {
        self.stored.get_or_init(|| index(self.results, self.config))
    }
}
