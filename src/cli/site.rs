//! `hipsight site`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output::{emit, warn};
use super::{Exit, ResultsDir};
use crate::config::Config;
use crate::render::html::site::{self, Built, Options};
use crate::wording::label;

/// Renders the stored runs as a static site
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hipsight site --out /srv/www/gpu --keep-pages 60")]
pub struct Args {
    #[command(flatten)]
    results: ResultsDir,
    /// The folder to write the site into
    #[arg(long, value_name = "DIR", default_value = "site")]
    out: PathBuf,
    /// Give only the newest N runs a run page and a diff page; histories keep every run
    #[arg(long, value_name = "N")]
    keep_pages: Option<usize>,
    /// Build even if that drops most of the runs that the site shows now
    #[arg(long)]
    allow_shrink: bool,
    /// Open the site in a browser
    #[arg(long)]
    open: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    let options = Options { keep_pages: args.keep_pages, allow_shrink: args.allow_shrink };
    let built = build(&args.results.path, &args.out, options)?;
    emit(&format!("{}: {}\n", built.index.display(), label::count(built.runs, "run")), None)?;
    if args.open
        && let Err(error) = open::that_detached(&built.index)
    {
        warn(format!("cannot open a browser: {error}"));
    }
    Ok(Exit::Done)
}

/// Renders the site as `hipsight site` would, and returns the path of its first page.
pub fn update(results: &Path, out: &Path) -> Result<PathBuf> {
    Ok(build(results, out, Options::default())?.index)
}

fn build(results: &Path, out: &Path, options: Options) -> Result<Built> {
    let built = site::build(results, out, &Config::load(results)?, options)?;
    for warning in &built.warnings {
        warn(warning);
    }
    Ok(built)
}
