//! `hipsight diff`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use askama::Template;

use super::output::{emit, refuse_input, warn};
use super::report::attachments;
use super::scope::Scope;
use super::select::{RUN_HELP, Run, Selector, unpack};
use super::{Exit, ResultsDir};
use crate::analysis::compare::{Gate, Obstacle};
use crate::analysis::gate::companions_in_file;
use crate::analysis::outline::Outline;
use crate::config::Config;
use crate::render::ReportHeader;
use crate::render::html::report::Report;
use crate::render::text::ticket::{self, Jira, Markdown};
use crate::render::text::{Detail, csv, json, junit, terminal};
use crate::wording::warnings::warnings;

const EXAMPLES: &str = "\
Examples:
  hipsight diff latest
  hipsight diff rocm=7.1 rocm=7.2 --format markdown
  hipsight diff stable latest --fail-on-regression --format junit -o junit.xml";

/// Compares a baseline with a candidate, and gives each result a verdict
#[derive(clap::Args)]
#[command(after_help = format!("{RUN_HELP}\n\n{EXAMPLES}"))]
pub struct Args {
    /// The baseline and the candidate, or only the candidate, which is then compared with the run
    /// before it in its series
    #[arg(value_name = "RUN", num_args = 1..=2, required = true)]
    runs: Vec<String>,
    /// How to write the comparison
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 if a row is regressed or broken or a new case fails, and with 2 if the runs cannot be judged
    #[arg(long)]
    fail_on_regression: bool,
    /// List every row in text, Markdown and Jira, as the other formats always do
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    results: ResultsDir,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Jira,
    Csv,
    Junit,
    Html,
}

pub fn execute(args: Args) -> Result<Exit> {
    let config = Config::load(&args.results.path)?;
    refuse_input(args.output.as_deref(), &args.runs, &args.results.path)?;
    let selector =
        Selector::new(&args.results.path, &config).with_patterns(&args.scope.figures.patterns);
    let (runs, between) = select(&args.runs, &selector)?;
    let attachments = if args.format == Format::Html { attachments(&runs) } else { Vec::new() };
    let (bundles, sources) = unpack(runs);
    let shown = args.scope.narrow(&bundles)?;
    let smallest_change = args.scope.smallest_change(&config);
    let mut outline = Outline::new(&bundles, smallest_change).about(&shown);
    if let (Some(comparison), [baseline, candidate]) = (&mut outline.comparison, &bundles[..]) {
        let idle =
            args.scope.idle_filters(&bundles).into_iter().map(|it| Obstacle::IdleFilter(it.into()));
        let obstacles = selector.obstacles(&args.runs, baseline, candidate).into_iter().chain(idle);
        obstacles.for_each(|obstacle| comparison.obstruct(obstacle));
        let mut companions = companions_in_file(baseline, &unpack(between).0, candidate);
        companions.extend(selector.companions(
            &args.runs[args.runs.len() - 1],
            baseline,
            candidate,
        )?);
        comparison.judge_also(companions, args.scope.matcher());
    }
    let diff = outline.diff().context("a comparison takes two runs")?;

    let detail = if args.all { Detail::All } else { Detail::Brief };
    let text = match args.format {
        Format::Text => terminal::comparison(diff, detail, terminal::width()),
        Format::Json => json::comparison(diff)?,
        Format::Markdown => ticket::comparison(diff, detail, &Markdown),
        Format::Jira => ticket::comparison(diff, detail, &Jira),
        Format::Csv => csv::comparison(diff)?,
        Format::Junit => junit::comparison(diff)?,
        Format::Html => Report::new(&outline, &args.header(), &sources, &attachments).render()?,
    };
    emit(&text, args.output.as_deref())?;
    // The text has the warnings in it, and a person at a terminal need not read them twice.
    if args.format != Format::Text || args.output.is_some() || !std::io::stdout().is_terminal() {
        warnings(diff).iter().for_each(warn);
    }
    match &diff.comparison.gate {
        Gate::Failed if args.fail_on_regression => Ok(Exit::Failed),
        Gate::CannotJudge(why) if args.fail_on_regression => bail!("the gate cannot judge: {why}"),
        _ => Ok(Exit::Done),
    }
}

impl Args {
    fn header(&self) -> ReportHeader {
        let name = self.output.as_deref().and_then(Path::file_name);
        ReportHeader {
            file_name: name.map(|name| name.to_string_lossy().into()),
            filter: self.scope.filter.clone(),
            ..ReportHeader::default()
        }
    }
}

/// The baseline and the candidate, and the runs between them where one name stands for several.
fn select(names: &[String], selector: &Selector) -> Result<([Run; 2], Vec<Run>)> {
    if let [baseline, candidate] = names {
        return Ok(([selector.one(baseline)?, selector.one(candidate)?], Vec::new()));
    }
    let mut runs = selector.all(&names[0])?.into_iter();
    match (runs.next(), runs.next_back()) {
        (Some(first), Some(last)) => Ok(([first, last], runs.collect())),
        (Some(only), None) => Ok(([selector.baseline_of(only.bundle())?, only], Vec::new())),
        (None, _) => bail!("{} holds no run", names[0]),
    }
}
