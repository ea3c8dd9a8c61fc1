//! Turns a RUN on the command line into a bundle. `docs/comparing.md` lists the forms.

mod companions;
mod doubt;
mod file;
mod query;
mod run;
mod stored;

use std::cell::OnceCell;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::output::warn;
use crate::bundle::Bundle;
use crate::config::Config;
pub use query::answers;
pub use run::{Run, unpack};
pub use stored::Stored;

/// For the help of every command that takes one.
pub const RUN_HELP: &str = "\
A RUN is a bundle's path; an id or its unique start; an experiment's id; a label (its newest run);
`latest`; `latest~N` (N before it, in its series); a query such as `host=node7,rocm=7.2`; a report
(`FILE#2` is its second run); or any file that `import` reads (`-` is standard input).";

pub struct Companion {
    /// Absent for the first run of a series.
    pub baseline: Option<Bundle>,
    pub candidate: Bundle,
}

/// Reads the results folder only when a RUN needs it, and only once.
pub struct Selector<'a> {
    results: &'a Path,
    config: &'a Config,
    stored: OnceCell<Stored>,
}

impl<'a> Selector<'a> {
    pub fn new(results: &'a Path, config: &'a Config) -> Self {
        Self { results, config, stored: OnceCell::new() }
    }

    /// Every run that `name` stands for: one, unless it is an experiment, or a file that holds more.
    pub fn all(&self, name: &str) -> Result<Vec<Run>> {
        if let Some(runs) = file::read(name) {
            return runs;
        }
        let stored = self.stored();
        match stored.experiment(name) {
            Some(variant) => self.open_variants_of(variant),
            None => Ok(vec![stored.open(stored.find(name)?)?]),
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

    fn open_variants_of(&self, variant: &Bundle) -> Result<Vec<Run>> {
        self.stored()
            .variants_of(variant)
            .into_iter()
            .map(|head| self.stored().open(head))
            .collect()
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
        match self.stored().before(candidate) {
            Some(head) => self.stored().open(head),
            None => bail!(
                "no run in {} comes before {} in its series: name a baseline too",
                self.results.display(),
                candidate.id.escape_debug()
            ),
        }
    }

    /// Why `name` may not stand for the run that the user means, if that is so.
    pub fn doubt(&self, name: &str, chosen: &Bundle) -> Option<String> {
        self.is_relative(name).then(|| doubt::about(self.stored(), name, chosen))?
    }

    /// A run that was measured with `baseline`, on a GPU that the command of `candidate` left out.
    pub fn lost_gpu(&self, name: &str, baseline: &Bundle, candidate: &Bundle) -> Option<&Bundle> {
        self.is_relative(name)
            .then(|| companions::lost_gpu(self.stored(), name, baseline, candidate))?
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
        let open = |head| stored.open(head).map(|run| run.document.bundle);
        let pair = |(baseline, candidate): (Option<_>, _)| {
            Ok(Companion { baseline: baseline.map(open).transpose()?, candidate: open(candidate)? })
        };
        companions::of(stored, name, baseline, candidate).into_iter().map(pair).collect()
    }

    fn is_relative(&self, name: &str) -> bool {
        !file::is_named(name) && self.stored().is_relative(name)
    }

    fn stored(&self) -> &Stored {
        self.stored.get_or_init(|| Stored::load(self.results).excluding(&self.config.exclusions))
    }
}
