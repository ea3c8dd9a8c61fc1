//! A side's `--build`. A worker runs it, so that it has the side's variables, wrapper and image.

use std::fs::File;
use std::{io, thread};

use anyhow::{Context, Result, ensure};

use super::descendants;
use super::place::Additions;
use crate::bundle::secrets;
use crate::runner::protocol::Build;
use crate::runner::stack::python;

pub fn run(Build { place, script, is_in_container, log }: Build) -> Result<()> {
    let log = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = Additions::of(&place)?.command("sh", &place);
    let (output, into_output) = io::pipe()?;
    // With `-e`, a step that fails is not hidden by one after it.
    command.args(["-ec", &script]).stdout(into_output.try_clone()?).stderr(into_output);
    let logging = thread::spawn(move || secrets::copy_masked(output, log));
    let packages = is_in_container.then(|| python::package_folders(place.env.as_deref()));
    let installed = || packages.as_deref().map(python::install_times);
    let before = installed();
    descendants::adopt_orphans();
    let status = command.status().context("cannot start `sh`")?;
    descendants::kill_all();
    // The log is whole once nothing holds the pipe open.
    drop(command);
    logging.join().expect("copying does not panic").context("cannot write the build's log")?;
    ensure!(status.success(), "{status}");
    ensure!(
        installed() == before,
        "it installs Python packages into the container, which is not kept: make an environment in \
         $HIPSIGHT_PREFIX, with `python3 -m venv --system-site-packages`"
    );
    Ok(())
}
