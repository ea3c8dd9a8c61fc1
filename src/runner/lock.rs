//! Keeps two runs from measuring one GPU at the same time.

use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};

use super::interrupt;

/// Waits until the GPU at this PCI address is ours, or the run is interrupted. The kernel lets go
/// of it when the file is closed, however the process ends.
pub fn acquire(address: &str, on_wait: impl FnOnce()) -> Result<File> {
    // Not TMPDIR, which differs between the users and jobs that must see each other.
    let folder = env::var_os("HIPSIGHT_LOCK_DIR").map_or("/tmp".into(), PathBuf::from);
    let name = address.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = folder.join(format!("hipsight-gpu-{name}.lock"));
    let failure = || format!("cannot lock {}", path.display());

    // Another user's file can be read, which is enough to lock it.
    let created = File::create_new(&path).inspect(|file| {
        let _ = file.set_permissions(Permissions::from_mode(0o644));
    });
    let file =
        created.or_else(|error| File::open(&path).map_err(|_| error)).with_context(failure)?;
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
