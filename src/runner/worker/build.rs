//! A side's `--build`. A worker runs it, so that it has the side's variables, wrapper and image.

use std::fs::File;

use anyhow::{Context, Result, ensure};

use super::descendants;
use super::place::Additions;
use crate::runner::protocol::Build;

pub fn run(Build { place, script, log }: Build) -> Result<()> {
    let log = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = Additions::of(&place)?.command("sh", &place);
    // With `-e`, a step that fails is not hidden by one after it.
    command.args(["-ec", &script]).stdout(log.try_clone()?).stderr(log);
    descendants::adopt_orphans();
    let status = command.status().context("cannot start `sh`")?;
    descendants::kill_all();
    ensure!(status.success(), "{status}");
    Ok(())
}
