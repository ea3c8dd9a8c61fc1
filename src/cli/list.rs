//! `hipsight list`.

use anyhow::Result;

use super::output::{emit, warn};
use super::select::index;
use super::{Exit, ResultsDir, run};
use crate::config::Config;
use crate::render::text::{json, terminal};
use crate::suites;

const EXAMPLES: &str = "\
Examples:
  hipsight list
  hipsight list --results /shared/results --format json
  hipsight list --cases --suite graph";

/// Lists the stored runs, newest first, or what can be measured
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("Cases", |group| group.requires("cases")))]
pub struct Args {
    /// How to write the list
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    results: ResultsDir,
    /// List the ids of the cases that `run` would measure
    #[arg(long)]
    cases: bool,
    #[command(flatten, next_help_heading = "With --cases")]
    chosen: run::Cases,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn execute(args: Args) -> Result<Exit> {
    if args.cases {
        return list_cases(&args);
    }
    let stored = index(&args.results.path, &Config::default());
    if stored.runs.is_empty() {
        warn(format_args!(
            "{} holds no runs: `hipsight run` makes one",
            args.results.path.display()
        ));
    }
    let runs = stored.heads().rev();
    let text = match args.format {
        Format::Text => terminal::list(runs),
        Format::Json => json::list(runs.map(|run| (run, stored.path(run))))?,
    };
    emit(&text, None)?;
    Ok(Exit::Done)
}

fn list_cases(args: &Args) -> Result<Exit> {
    let selection = args.chosen.selection();
    let mut results: Vec<_> =
        suites::cases(&args.chosen.plan()?).into_iter().map(|case| case.result).collect();
    results.retain(|result| selection.includes(result));
    if results.is_empty() {
        warn("no case matches");
    }
    let ids = results.iter().map(|result| result.id());
    let text = match args.format {
        Format::Text => ids.map(|id| id + "\n").collect(),
        Format::Json => serde_json::to_string_pretty(&Vec::from_iter(ids))? + "\n",
    };
    emit(&text, None)?;
    Ok(Exit::Done)
}
