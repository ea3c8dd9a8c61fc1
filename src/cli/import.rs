//! `hipsight import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};

use super::output::{complain, emit, warn};
use super::run::Meta;
use super::scope::Figures;
use super::{Exit, ResultsDir};
use crate::bundle::{self, Bundle, Document, Runtime};
use crate::import::{self, Contents, Facts, Folder, Rounds, STANDARD_INPUT};
use crate::render::text::plain;
use crate::wording::label::count;

/// Stores other tools' output as bundles
///
/// Formats are recognised by content: the output of llama.cpp, ollama, vLLM, SGLang, GROMACS, LAMMPS,
/// rccl-tests, OSU, TransferBench, hipblaslt-bench and many more, a plain CSV (name, value, unit), and
/// hipsight's own bundles and reports. A file's own device, version and date are kept; the options
/// give what it does not say.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hipsight import *.log
  hipsight import --merge run1.txt run2.txt run3.txt --runtime rocm-6.3.1 --label before
  rocm-bandwidth-test | hipsight import -")]
pub struct Args {
    /// The files to read; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Make the files the rounds of one run, so that it gets verdicts
    #[arg(long)]
    merge: bool,
    /// The GPU's name, such as "AMD Instinct MI300X"
    #[arg(long, value_name = "NAME")]
    device_name: Option<String>,
    /// The GPU's partition mode, such as CPX
    #[arg(long, value_name = "MODE")]
    partition: Option<String>,
    /// The runtime, such as rocm-6.3.1 or cuda-12.4
    #[arg(long, value_name = "PLATFORM-VERSION", value_parser = import::parse_runtime)]
    runtime: Option<Runtime>,
    /// A name to call the run by
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// When it was measured, such as 2026-03-01 or 2026-03-01T10:15:00Z
    #[arg(long, value_parser = import::parse_date)]
    date: Option<DateTime<Utc>>,
    /// Where the figures were published
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    #[command(flatten)]
    figures: Figures,
    #[command(flatten)]
    meta: Meta,
    #[command(flatten)]
    results: ResultsDir,
}

pub fn execute(args: Args) -> Result<Exit> {
    let facts = args.facts();
    let mut folder = Folder::open(&args.results.path);
    let mut rounds = Rounds::default();
    let mut exit = Exit::Done;
    for file in &args.files {
        let name = name(file);
        let imported = read(file, &name, &facts, &args.figures).and_then(|contents| {
            let documents = match contents {
                Contents::Foreign(bundles) if args.merge => {
                    if !rounds.add(bundles)? {
                        warn(format_args!(
                            "{name}: An earlier file has the same figures; they count once."
                        ));
                    }
                    return Ok(());
                }
                _ if args.merge => bail!("hipsight's own bundles are never merged"),
                Contents::Foreign(bundles) => {
                    bundles.iter().map(as_stored).collect::<Result<_>>()?
                }
                Contents::Bundle(document) => vec![*document],
                Contents::Embedded(documents) => documents,
            };
            documents.iter().try_for_each(|document| put(&mut folder, &name, document))
        });
        if let Err(error) = imported {
            complain(&error.context(format!("cannot import {name}")));
            exit = Exit::Unable;
        }
    }
    if rounds.count() > 0 {
        let name = format!("{} merged", count(rounds.count(), "file"));
        put(&mut folder, &name, &as_stored(&rounds.into_run()?)?)?;
    }
    Ok(exit)
}

impl Args {
    fn facts(&self) -> Facts {
        // An unset variable in a script must not become an empty fact.
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        Facts {
            device_name: given(&self.device_name),
            partition: given(&self.partition),
            runtime: self.runtime.clone().unwrap_or_default(),
            label: given(&self.label),
            date: self.date,
            source: given(&self.source),
            meta: self.meta.facts(),
        }
    }
}

fn name(file: &Path) -> String {
    if file == STANDARD_INPUT { "standard input".into() } else { plain(&file.to_string_lossy()) }
}

/// The file's contents with the user's facts filled in, after warning of what it lacks.
fn read(file: &Path, name: &str, facts: &Facts, figures: &Figures) -> Result<Contents> {
    let mut contents = import::read(file, &figures.patterns)?;
    let warn = |sentence: &str| warn(format_args!("{name}: {sentence}"));
    match &mut contents {
        Contents::Foreign(bundles) => {
            for bundle in bundles {
                let contradictions = facts.fill(bundle);
                bundle.notes.iter().chain(&contradictions).for_each(|sentence| warn(sentence));
            }
        }
        _ if *facts == Facts::default() => {}
        _ => warn("hipsight's own bundles are stored unchanged, without the options."),
    }
    Ok(contents)
}

/// The options too may hold a secret.
fn as_stored(bundle: &Bundle) -> Result<Document> {
    let json = bundle::to_json(bundle)?;
    Ok(Document { bundle: serde_json::from_str(&json)?, json })
}

fn put(folder: &mut Folder, name: &str, document: &Document) -> Result<()> {
    let place = folder.put(document)?;
    let verb = if place.is_new { "stored as" } else { "already stored as" };
    let line = format!("{name}: {verb} {} ({})", place.path.display(), describe(&document.bundle));
    emit(&(plain(&line) + "\n"), None)
}

/// `BabelStream 5.0, AMD Instinct MI300A, 5 results, 3 rounds`.
fn describe(bundle: &Bundle) -> String {
    let rounds = bundle.results.iter().map(|result| result.rounds.len()).max().unwrap_or(0);
    let unnamed = if bundle.is_without_gpu() { "no GPU" } else { "unknown device" };
    let parts = [
        bundle.source.tool.clone(),
        Some(bundle.device.name.as_deref().unwrap_or(unnamed).into()),
        Some(count(bundle.results.len(), "result")),
        (rounds > 1).then(|| count(rounds, "round")),
        bundle.run.partial.then(|| "partial".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
