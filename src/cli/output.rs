//! Where results and warnings go.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::bundle;
use crate::render::text::plain;

/// A message may quote a bundle, whose text must not steer the terminal.
pub fn warn(message: impl Display) {
    anstream::eprintln!("warning: {}", plain(&message.to_string()));
}

/// An error with its causes. Its own line breaks stay.
pub fn complain(error: &anyhow::Error) {
    let lines: Vec<String> = format!("{error:#}").lines().map(plain).collect();
    anstream::eprintln!("error: {}", lines.join("\n"));
}

/// To the file if there is one, else to standard output. Only a terminal gets colours.
pub fn emit(text: &str, file: Option<&Path>) -> Result<()> {
    match file {
        Some(path) if path != "-" => {
            write(path, anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => match anstream::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.context("cannot write to standard output"),
        },
    }
}

/// Whole or not at all, so that a full disk does not cost the file that was there.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let is_bundle = path.is_file() && bundle::read(path).is_ok();
        ensure!(!is_bundle, "it is a bundle, and bundles are never replaced");
        // A device, a pipe or a link is written through, not replaced.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(fs::write(path, bytes)?);
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        bundle::staged(&folder, bytes)?.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
