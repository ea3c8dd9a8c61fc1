//! `hipsight diff`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Result<Exit> {
    bail!("`diff` is not written yet")
}
