//! Where results and warnings go. All that is printed or written passes here, and loses its secrets.

use std::fmt::Display;
use std::fs::{self, Metadata};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::bundle::{self, secrets};
use crate::config::Config;
use crate::render::text::plain;

/// A line of progress, on standard error. It may quote a bundle, whose text must not steer the
/// terminal.
pub fn say(message: impl Display) {
    anstream::eprintln!("{}", plain(&secrets::mask_text(&message.to_string())));
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// An error with its causes. Its own line breaks stay.
pub fn complain(error: &anyhow::Error) {
    let message = secrets::mask_text(&format!("{error:#}"));
    anstream::eprintln!("error: {}", message.lines().map(plain).join("\n"));
}

/// Prints what the parser of the arguments has to say, which may quote them, and exits.
pub fn exit_with(message: &clap::Error) -> ! {
    if !message.use_stderr() {
        message.exit();
    }
    let unstyled = message.render().to_string();
    let masked = secrets::mask_text(&unstyled);
    if masked == unstyled {
        message.exit();
    }
    anstream::eprint!("{masked}");
    std::process::exit(message.exit_code())
}

/// To the file if there is one, else to standard output. Only a terminal gets colours.
pub fn emit(text: &str, file: Option<&Path>) -> Result<()> {
    match file {
        Some(path) if path != "-" => {
            write(path, anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => match anstream::stdout().write_all(secrets::mask_rendered(text).as_bytes()) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.context("cannot write to standard output"),
        },
    }
}

/// Refuses an `output` that is one of the command's inputs, by whatever path or link: a file among
/// the RUNs, the settings, or a stored run or trace in the `results` folder.
pub fn refuse_input(output: Option<&Path>, runs: &[String], results: &Path) -> Result<()> {
    let Some(output) = output.filter(|path| *path != "-") else { return Ok(()) };
    // Even a new file of that name would be read as the settings by the next command.
    ensure!(
        !output.ends_with("hipsight.toml"),
        "{} is an input: write to another file",
        output.display()
    );
    if !output.is_file() {
        return Ok(());
    }
    let files = runs.iter().flat_map(|name| {
        let name = if name == "-" { "/dev/stdin" } else { name };
        [Some(name), name.rsplit_once('#').map(|(file, _)| file)]
    });
    let mut inputs = files.flatten().map(PathBuf::from).chain(Config::path(results));
    let is_input = inputs.any(|input| is_same_file(&input, output))
        || crate::store::holds_run(results, |stored| is_same_file(stored, output))
        || is_attachment(output);
    ensure!(!is_input, "{} is an input: write to another file", output.display());
    Ok(())
}

/// Whether two paths lead to one file that exists.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(a).is_some_and(|first| Some(first) == identity(b))
}

fn is_attachment(path: &Path) -> bool {
    let is_trace = |folder: &Path| folder.to_string_lossy().ends_with(bundle::TRACE_SUFFIX);
    path.canonicalize().is_ok_and(|real| real.ancestors().skip(1).any(is_trace))
}

/// Writes a file whole or not at all, so that a full disk does not cost the one that was there.
/// A file that is replaced keeps its mode, and a link to it stays a link.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let masked = str::from_utf8(bytes).map(secrets::mask_rendered);
    let bytes = masked.as_ref().map_or(bytes, String::as_bytes);
    let write = || -> Result<()> {
        let existing = path.metadata().ok();
        let is_file = existing.as_ref().is_some_and(Metadata::is_file);
        ensure!(
            !(is_file && bundle::is_bundle(path)),
            "it is a bundle, and bundles are never replaced"
        );
        // Renaming would replace a device, a pipe or a link such as /dev/stdout itself, and would
        // part a file from its other names.
        let has_other_names = existing.as_ref().is_some_and(|found| found.nlink() > 1);
        if has_other_names || path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(fs::write(path, bytes)?);
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let staged = bundle::staged(&folder, &[])?;
        if let Some(existing) = existing {
            // Only root may give a file away. Anyone else becomes its owner, and keeps its group.
            let _ = fchown(&staged, None, Some(existing.gid()));
            let _ = fchown(&staged, Some(existing.uid()), None);
            staged.as_file().set_permissions(existing.permissions())?;
        }
        staged.as_file().write_all(bytes)?;
        staged.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
