//! `hipsight bisect`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn execute(_: Args) -> Result<Exit> {
    bail!("this build has no `bisect` command")
}
