//! `hipsight manual`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{Cli, Exit};

/// Writes a manual page for each command into a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hipsight manual ~/.local/share/man/man1")]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn execute(Args { folder }: Args) -> Result<Exit> {
    let written = fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
    written.with_context(|| format!("cannot write into {}", folder.display()))?;
    Ok(Exit::Done)
}
