//! `hipsight show`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{emit, refuse_input};
use super::select::{RUN_HELP, Selector};
use super::{Exit, ResultsDir};
use crate::config::Config;
use crate::render::text::{Detail, csv, terminal};
use crate::suites::scaling::simulator_csv;

const EXAMPLES: &str = "\
Examples:
  hipsight show latest
  hipsight show nightly --format csv -o nightly.csv";

/// Prints one run's findings and figures
#[derive(clap::Args)]
#[command(after_help = format!("{RUN_HELP}\n\n{EXAMPLES}"))]
pub struct Args {
    /// The run to show
    #[arg(default_value = "latest")]
    run: String,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// List every figure in the text, not only the headline ones
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    results: ResultsDir,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The summary that `run` prints
    Text,
    /// A line for each result
    Csv,
    /// The simulator's scaling, as rocjitsu's own scaling program prints it
    RocjitsuCsv,
}

pub fn execute(args: Args) -> Result<Exit> {
    refuse_input(args.output.as_deref(), std::slice::from_ref(&args.run), &args.results.path)?;
    let config = Config::load(&args.results.path)?;
    let run = Selector::new(&args.results.path, &config).one(&args.run)?;
    let detail = if args.all { Detail::All } else { Detail::Brief };
    let text = match args.format {
        Format::Text => terminal::summary(run.bundle(), detail, terminal::width()),
        Format::Csv => csv::run(run.bundle())?,
        Format::RocjitsuCsv => simulator_csv::scaling(run.bundle())?,
    };
    emit(&text, args.output.as_deref())?;
    Ok(Exit::Done)
}
