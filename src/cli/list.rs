//! `hipsight list`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Result<Exit> {
    bail!("`list` is not written yet")
}
