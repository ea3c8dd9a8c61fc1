//! The command line: one file a command.

mod bisect;
mod check;
mod completions;
mod diff;
mod doctor;

mod import;
mod list;
mod manual;
mod output;
mod report;
mod run;
mod scope;
mod select;
mod show;
mod site;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "\
With no command, hipsight does `run`.

Examples:
  hipsight
  hipsight diff latest
  hipsight report rocm=7.1 rocm=7.2 -o ROCM-25757.html --ticket ROCM-25757";

/// Benchmarks a GPU runtime, compares runs and renders them as a static site
#[derive(Parser)]
#[command(version, propagate_version = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Diff(diff::Args),
    Check(check::Args),
    Bisect(Box<bisect::Args>),
    Report(report::Args),
    Site(site::Args),
    List(list::Args),
    Show(show::Args),
    Import(import::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Manual(manual::Args),
    /// Does one job for `run` or `doctor`
    #[command(hide = true)]
    Worker,
}

/// The flag of every command that reads or writes stored runs.
#[derive(Args, Clone)]
struct ResultsDir {
    /// The folder of stored runs, searched recursively
    #[arg(long = "results", value_name = "DIR", default_value = "results")]
    path: PathBuf,
}

/// How a command ended. The numbers are a contract with scripts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    /// A case failed, or the gate found a regression.
    Failed = 1,
    /// The command could not do its job.
    Unable = 2,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let cli =
        Cli::try_parse_from(arguments()).unwrap_or_else(|message| output::exit_with(&message));
    let exit = dispatch(cli).unwrap_or_else(|error| {
        output::complain(&error);
        Exit::Unable
    });
    ExitCode::from(exit as u8)
}

/// The command line, with `run` put in where it names no command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let first = arguments.get(1).map(|word| word.to_string_lossy());
    let is_general = |word: &str| ["-h", "--help", "-V", "--version"].contains(&word);
    if first.is_none_or(|word| word.starts_with('-') && !is_general(&word)) {
        arguments.insert(arguments.len().min(1), "run".into());
    }
    arguments
}

fn dispatch(cli: Cli) -> anyhow::Result<Exit> {
    match cli.command {
        Command::Run(args) => run::execute(*args),
        Command::Doctor(args) => doctor::execute(args),
        Command::Completions(args) => completions::execute(args),
        Command::Manual(args) => manual::execute(args),
        Command::Worker => crate::runner::worker::serve().map(|()| Exit::Done),
        Command::Diff(args) => diff::execute(args),
        Command::Check(args) => check::execute(args),
        Command::Bisect(args) => bisect::execute(*args),
        Command::Import(args) => import::execute(args),
        Command::List(args) => list::execute(args),
        Command::Report(args) => report::execute(args),
        Command::Show(args) => show::execute(args),
        Command::Site(args) => site::execute(args),
    }
}
