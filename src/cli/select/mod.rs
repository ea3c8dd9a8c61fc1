//! Turns a RUN on the command line into a bundle. `docs/comparing.md` lists the forms.

mod file;
mod stored;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::output::warn;
use crate::bundle::{Bundle, Document};
use crate::config::Config;
pub use stored::{Stored, answers};

/// For the help of every command that takes one.
pub const RUN_HELP: &str = "\
A RUN is a bundle's path; an id or its unique start; a label (its newest run); `latest`;
`latest~N` (N before it, in its series); a query such as `host=node7,rocm=7.2`; a report
(`FILE#2` is its second run); or any file that `import` reads (`-` is standard input).";

pub struct Run {
    pub document: Document,
    /// The bundle's own file, beside which its attachments lie.
    pub path: Option<PathBuf>,
}

impl Run {
    pub fn bundle(&self) -> &Bundle {
        &self.document.bundle
    }
}

/// Each run's bundle, and the text that it came from.
pub fn unpack(runs: impl IntoIterator<Item = Run>) -> (Vec<Bundle>, Vec<String>) {
    runs.into_iter().map(|run| (run.document.bundle, run.document.json)).unzip()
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

    /// Every run that `name` stands for: one, unless it is a file that holds more.
    pub fn all(&self, name: &str) -> Result<Vec<Run>> {
        if let Some(runs) = file::read(name) {
            return runs;
        }
        let head = self.stored().find(name)?;
        Ok(vec![self.stored().open(head)?])
    }

    /// Of a file's several runs, the last: in a report, that is the one complained of.
    pub fn one(&self, name: &str) -> Result<Run> {
        let mut runs = self.all(name)?;
        if runs.len() > 1 {
            let choices =
                runs.iter().zip(1..).map(|(run, n)| format!("{name}#{n} is {}", run.bundle().id));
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

    pub fn is_newest_partial(&self) -> bool {
        self.stored().newest_measured().is_some_and(|run| run.run.partial)
    }

    fn stored(&self) -> &Stored {
        self.stored.get_or_init(|| Stored::load(self.results).excluding(&self.config.exclusions))
    }
}
