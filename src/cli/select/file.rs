//! A RUN that names a file: a bundle, a report, or another tool's output.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::run::Run;
use crate::bundle::Document;
use crate::cli::output::warn;
use crate::figures::Pattern;
use crate::import::{self, Contents, STANDARD_INPUT};
use crate::render::text::plain;

/// `None` if `name` is neither a file nor `FILE#N`.
pub fn read(name: &str, patterns: &[Pattern]) -> Option<Result<Vec<Run>>> {
    if is_file(name) {
        return Some(runs(name, patterns));
    }
    let (file, position) = name.rsplit_once('#').filter(|(file, _)| is_file(file))?;
    Some(runs(file, patterns).and_then(|runs| Ok(vec![pick(file, runs, position)?])))
}

pub fn is_named(name: &str) -> bool {
    is_file(name) || name.rsplit_once('#').is_some_and(|(file, _)| is_file(file))
}

/// A pipe counts, so that `diff <(ssh node7 cat run.json) latest` works.
fn is_file(name: &str) -> bool {
    name == STANDARD_INPUT || Path::new(name).metadata().is_ok_and(|found| !found.is_dir())
}

fn pick(file: &str, mut runs: Vec<Run>, position: &str) -> Result<Run> {
    match position.parse::<usize>() {
        Ok(position) if (1..=runs.len()).contains(&position) => Ok(runs.swap_remove(position - 1)),
        _ => {
            let choices = runs
                .iter()
                .zip(1..)
                .map(|(run, n)| format!("\n  {file}#{n}  {}", plain(&run.bundle().id)));
            bail!("{file} has no run #{position}. It holds:{}", choices.collect::<String>())
        }
    }
}

fn runs(name: &str, patterns: &[Pattern]) -> Result<Vec<Run>> {
    let runs = parse(name, patterns).with_context(|| format!("cannot read {name}"))?;
    for doubt in runs.iter().filter_map(|run| run.bundle().implausible_samples()) {
        warn(format_args!("{name}: {doubt}"));
    }
    Ok(runs)
}

fn parse(name: &str, patterns: &[Pattern]) -> Result<Vec<Run>> {
    let documents = match import::read(name.as_ref(), patterns)? {
        Contents::Bundle(document) => {
            return Ok(vec![Run { document: *document, path: Some(name.into()) }]);
        }
        Contents::Embedded(documents) => documents,
        Contents::Foreign(mut bundles) => {
            for note in bundles.iter().flat_map(|bundle| &bundle.notes) {
                warn(format_args!("{name}: {note}"));
            }
            import::label_by_file(&mut bundles, name.as_ref());
            bundles.into_iter().map(Document::new).collect::<Result<_>>()?
        }
    };
    Ok(documents.into_iter().map(|document| Run { document, path: None }).collect())
}
