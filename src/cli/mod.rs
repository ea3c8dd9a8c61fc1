//! The command line: one file a command.

mod diff;
mod import;
mod list;
mod output;
mod report;
mod scope;
mod select;
mod show;
mod site;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

/// Benchmarks a GPU runtime, compares runs and renders them as a static site.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Diff(diff::Args),
    Import(import::Args),
    List(list::Args),
    Report(report::Args),
    Show(show::Args),
    Site(site::Args),
}

/// The flag of every command that reads or writes stored runs.
#[derive(Args, Clone)]
struct ResultsDir {
    /// The folder of stored runs, searched recursively
    #[arg(long = "results", value_name = "DIR", default_value = "results")]
    path: PathBuf,
}

/// How a command ended. The numbers are a contract with scripts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    /// A case failed, or the gate found a regression.
    Failed = 1,
    /// The command could not do its job.
    Unable = 2,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let exit = dispatch(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        Exit::Unable
    });
    ExitCode::from(exit as u8)
}

fn dispatch(cli: Cli) -> anyhow::Result<Exit> {
    match cli.command {
        Command::Diff(args) => diff::execute(args),
        Command::Import(args) => import::execute(args),
        Command::List(args) => list::execute(args),
        Command::Report(args) => report::execute(args),
        Command::Show(args) => show::execute(args),
        Command::Site(args) => site::execute(args),
    }
}
