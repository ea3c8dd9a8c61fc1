//! Storing runs, with a fallback for a results folder that fails.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow};

use crate::bundle::secrets::mask_attachment;
use crate::bundle::{self, TRACE_SUFFIX};
use crate::cli::output;
use crate::runner::Finished;

/// More than any one bundle needs.
const ROOM: usize = 2 * crate::units::MIB;

/// Finds a full or read-only disk before anything is measured.
pub fn ensure_room(results: &Path) -> Result<()> {
    let try_writing = || {
        fs::create_dir_all(results)?;
        let mut trial = tempfile::tempfile_in(results)?;
        trial.write_all(&vec![b'#'; ROOM])?;
        trial.sync_all()
    };
    try_writing().with_context(|| format!("cannot store runs in {}", results.display()))
}

/// If `results` fails after all, the run goes into the temporary folder, or else to standard output,
/// and the error says where it is. `run` becomes what was stored, which has no secrets.
pub fn keep(results: &Path, run: &mut Finished) -> Result<PathBuf> {
    let error = match store(results, run) {
        Ok(path) => return Ok(path),
        Err(error) => error,
    };
    let place = match store(&env::temp_dir(), run) {
        Ok(path) => format!("in {}", path.display()),
        Err(_) => {
            output::emit(&bundle::to_json(&run.bundle)?, None)?;
            "on standard output".into()
        }
    };
    Err(anyhow!("{error:#}; the measurements are {place}, for `hipsight import`"))
}

/// The bundle comes last, so that it never names a file that is not there.
fn store(results: &Path, run: &mut Finished) -> Result<PathBuf> {
    let safe =
        |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
    let json = serde_json::to_string(&run.bundle)?;
    run.bundle = serde_json::from_str(&bundle::to_json(&run.bundle)?)?;
    run.bundle.attachments.clear();
    for (name, text) in &run.attachments {
        let path = format!("{}{TRACE_SUFFIX}/{}", safe(&run.bundle.id), safe(name));
        output::write(&results.join(&path), mask_attachment(text, &json).as_bytes())?;
        run.bundle.attachments.push(path);
    }
    bundle::store(results, &run.bundle)
}
