//! `hipsight import`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Result<Exit> {
    bail!("`import` is not written yet")
}
