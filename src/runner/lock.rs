//! Keeps two runs from measuring one GPU at the same time.

use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags};

use super::interrupt;

/// Waits until the GPU at this PCI address is ours, or the run is interrupted. The kernel releases
/// the lock when the file is closed, however the process ends.
pub fn acquire(address: &str, on_wait: impl FnOnce()) -> Result<File> {
    // Not TMPDIR, which differs between the users and jobs that must see each other.
    let folder = env::var_os("HIPSIGHT_LOCK_DIR").map_or("/tmp".into(), PathBuf::from);
    let name = address.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = folder.join(format!("hipsight-gpu-{name}.lock"));
    let failure = || format!("cannot lock {}", path.display());

    let file = open(&path).with_context(failure)?;
    let mut on_wait = Some(on_wait);
    while !interrupt::is_requested() {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::WouldBlock) => on_wait.take().into_iter().for_each(|tell| tell()),
            Err(TryLockError::Error(error)) => return Err(error).with_context(failure),
        }
        thread::sleep(Duration::from_millis(50));
    }
    Ok(file)
}

fn open(path: &Path) -> Result<File> {
    let error = match File::create_new(path) {
        Ok(file) => {
            let _ = file.set_permissions(Permissions::from_mode(0o644));
            return Ok(file);
        }
        Err(error) => error,
    };
    // Another user's file can be read, which is enough to lock it. Without NONBLOCK, opening a FIFO
    // would wait for a writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).map_err(|_| error)?);
    ensure!(
        file.metadata()?.is_file(),
        "it is not a regular file: remove it, or set HIPSIGHT_LOCK_DIR to another folder"
    );
    Ok(file)
}
