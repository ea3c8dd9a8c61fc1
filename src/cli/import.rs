//! `hipsight import`.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};

use super::output::{complain, emit, warn};
use super::run::Meta;
use super::{Exit, ResultsDir};
use crate::bundle::{self, Bundle, Document, Runtime};
use crate::import::{self, Contents, Facts};
use crate::render::text::plain;
use crate::wording::label::count;

/// Stores other tools' output as bundles
///
/// Formats are recognised by content: rocm-bandwidth-test, TransferBench, nvbandwidth, BabelStream,
/// rccl-tests and nccl-tests, OSU, llama-bench, rocprof's stats, hipblaslt-bench and rocblas-bench,
/// Google Benchmark, nvbench, hyperfine, pytest-benchmark, hip-tests, the five reference programs, a
/// plain CSV (name, value, unit), and hipsight's own bundles and reports. A file's own device,
/// version and date are kept; the options give what it does not say.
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
        let imported = read(file, &name, &facts).and_then(|contents| match contents {
            Contents::Own(_) if args.merge => bail!("hipsight's own bundles are never merged"),
            Contents::Own(documents) => documents.iter().try_for_each(|own| folder.put(&name, own)),
            Contents::Foreign(bundles) if args.merge => rounds.add(&name, bundles),
            Contents::Foreign(bundles) => bundles.into_iter().try_for_each(|bundle| {
                folder.put(&name, &Document::parse(bundle::to_json(&bundle)?)?)
            }),
        });
        if let Err(error) = imported {
            complain(&error.context(format!("cannot import {name}")));
            exit = Exit::Unable;
        }
    }
    if !rounds.bundles.is_empty() {
        let name = format!("{} merged", count(rounds.bundles.len(), "file"));
        folder
            .put(&name, &Document::parse(bundle::to_json(&import::as_rounds(rounds.bundles)?)?)?)?;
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
    if file == "-" { "standard input".into() } else { plain(&file.to_string_lossy()) }
}

/// The file's contents with the user's facts filled in, after warning of what it lacks.
fn read(file: &Path, name: &str, facts: &Facts) -> Result<Contents> {
    let text =
        if file == "-" { bundle::read_limited(io::stdin()) } else { bundle::read_text(file) };
    let mut contents = import::contents(&text?)?;
    let warn = |sentence: &str| warn(format_args!("{name}: {sentence}"));
    match &mut contents {
        Contents::Own(_) if *facts == Facts::default() => {}
        Contents::Own(_) => {
            warn("hipsight's own bundles are stored unchanged, without the options.")
        }
        Contents::Foreign(bundles) => {
            for bundle in bundles {
                let contradictions = facts.fill(bundle);
                bundle.notes.iter().chain(&contradictions).for_each(|sentence| warn(sentence));
            }
        }
    }
    Ok(contents)
}

/// The runs that `--merge` has gathered.
#[derive(Default)]
struct Rounds {
    bundles: Vec<Bundle>,
    ids: HashSet<String>,
}

impl Rounds {
    fn add(&mut self, name: &str, mut bundles: Vec<Bundle>) -> Result<()> {
        ensure!(bundles.len() == 1, "it holds runs of several devices, versions or settings");
        if self.ids.insert(bundles[0].id.clone()) {
            self.bundles.append(&mut bundles);
        } else {
            // A copy would look like a round with no noise, and make any change look certain.
            warn(format_args!("{name}: An earlier file has the same figures; they count once."));
        }
        Ok(())
    }
}

/// The results folder, and where each id in it is stored.
struct Folder<'a> {
    results: &'a Path,
    paths: HashMap<String, PathBuf>,
}

impl<'a> Folder<'a> {
    fn open(results: &'a Path) -> Self {
        let stored =
            crate::store::load_bundles(results, |path, bundle| (bundle.id, path.to_path_buf()));
        Self { results, paths: stored.runs.into_iter().collect() }
    }

    fn put(&mut self, name: &str, document: &Document) -> Result<()> {
        let bundle = &document.bundle;
        let (verb, path) = match self.paths.get(&bundle.id) {
            Some(path) => ("already stored as", path.clone()),
            None => self.store(document)?,
        };
        let shown = plain(&path.to_string_lossy());
        if bundle::read(&path)? != *bundle {
            bail!("{shown} has the same id, {}, but other contents", plain(&bundle.id));
        }
        emit(&format!("{name}: {verb} {shown} ({})\n", plain(&describe(bundle))), None)?;
        self.paths.insert(bundle.id.clone(), path);
        Ok(())
    }

    fn store(&self, document: &Document) -> Result<(&'static str, PathBuf)> {
        // What is stored must be readable, so an import obeys the limits of a bundle.
        bundle::parse(&document.json).context("its bundle would be too large")?;
        match bundle::store_document(self.results, document) {
            Ok(path) => Ok(("stored as", path)),
            // Another import of the same file may have come first.
            Err(error) => match Self::open(self.results).paths.remove(&document.bundle.id) {
                Some(path) => Ok(("already stored as", path)),
                None => Err(error),
            },
        }
    }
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
