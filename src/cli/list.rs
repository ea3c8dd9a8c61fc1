//! `hipsight list`.

use anyhow::Result;

use super::output::{emit, warn};
use super::select::Stored;
use super::{Exit, ResultsDir};
use crate::render::text::{json, terminal};

/// Lists the stored runs, newest first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hipsight list\n  hipsight list --results /shared/results --format json"
)]
pub struct Args {
    /// How to write the list
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    results: ResultsDir,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn execute(args: Args) -> Result<Exit> {
    let stored = Stored::load(&args.results.path);
    if stored.heads.is_empty() {
        warn(format_args!(
            "{} holds no runs: `hipsight run` makes one",
            args.results.path.display()
        ));
    }
    let runs = stored.heads.iter().rev();
    let text = match args.format {
        Format::Text => terminal::list(runs),
        Format::Json => json::list(runs.map(|run| (run, stored.path(run))))?,
    };
    emit(&text, None)?;
    Ok(Exit::Done)
}
