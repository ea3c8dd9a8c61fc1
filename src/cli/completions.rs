//! `hipsight completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::output::emit;
use super::{Cli, Exit};

/// Prints a script that completes hipsight's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hipsight completions bash > ~/.local/share/bash-completion/completions/hipsight
  hipsight completions fish > ~/.config/fish/completions/hipsight.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "hipsight", &mut script);
    emit(&String::from_utf8(script)?, None)?;
    Ok(Exit::Done)
}
