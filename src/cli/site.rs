//! `hipsight site`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Result<Exit> {
    bail!("`site` is not written yet")
}

/// Renders the site as `hipsight site` would, and returns the path of its first page.
pub fn update(_results: &std::path::Path, _out: &std::path::Path) -> Result<std::path::PathBuf> {
    bail!("`site` is not written yet")
}
