//! The site's folder: one build at a time, whole files only, and no harm to files of others.
//!
//! A list names every file that is ours. It grows before a new file is written and shrinks after a
//! stale one is removed, so a build that is killed at any moment leaves nothing unaccounted for.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anstream::eprintln;
use anyhow::{Context, Result, bail};
use rayon::current_thread_index;

use super::address::{GENERATOR, OVERVIEW};
use crate::store::STATE_FOLDER;

pub const LIST: &str = ".hipsight/files";
const LOCK: &str = ".hipsight/lock";
const STAGING: &str = ".hipsight/staging";

/// A smaller bundle is simply copied.
const SMALLEST_LINKED: usize = 128 * crate::units::KIB;

pub struct Output {
    folder: PathBuf,
    /// The files that earlier builds wrote, or were about to.
    listed: BTreeSet<String>,
    claimed: BTreeSet<String>,
    /// Released when the process ends, however it ends.
    _lock: File,
}

/// Whether `folder` holds a site that hipsight wrote.
pub fn exists(folder: &Path) -> bool {
    fs::read_to_string(folder.join(OVERVIEW)).is_ok_and(|page| page.contains(GENERATOR))
}

impl Output {
    /// Waits until no other build is writing into `folder`.
    pub fn lock(folder: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            fs::create_dir_all(folder.join(STATE_FOLDER))?;
            let lock = File::options().create(true).append(true).open(folder.join(LOCK))?;
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                eprintln!("Waiting for another build of {}", folder.display());
            }
            lock.lock()?;
            fs::create_dir_all(folder.join(STAGING))?;
            let list = absent_is_empty(fs::read_to_string(folder.join(LIST)))?;
            let listed = list.lines().filter(|path| stays_inside(path)).map(String::from).collect();
            Ok(Self { folder: folder.into(), listed, claimed: BTreeSet::new(), _lock: lock })
        };
        open().with_context(|| format!("cannot write into {}", folder.display()))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Announces the files of this build. It is refused if that would overwrite someone else's.
    pub fn claim(&mut self, paths: BTreeSet<String>) -> Result<()> {
        // A copy of a site that left the hidden list behind is still ours.
        let is_copy = self.listed.is_empty() && exists(&self.folder);
        for path in paths.difference(&self.listed).map(|path| self.folder.join(path)) {
            if !is_copy && path.symlink_metadata().is_ok() {
                bail!(
                    "{} was not written by hipsight: move it, or choose another --out",
                    path.display()
                );
            }
        }
        self.write_list(paths.union(&self.listed))?;
        let parents: BTreeSet<_> =
            paths.iter().filter_map(|path| Path::new(path).parent()).collect();
        for parent in parents.into_iter().map(|parent| self.folder.join(parent)) {
            fs::create_dir_all(&parent)
                .with_context(|| format!("cannot create {}", parent.display()))?;
        }
        self.claimed = paths;
        Ok(())
    }

    /// A reader sees the old file or the new one, and never a part of either.
    pub fn write(&self, path: &str, contents: &[u8]) -> Result<()> {
        let staged = self.staged("file");
        let path = self.folder.join(path);
        let written = fs::write(&staged, contents).and_then(|()| fs::rename(&staged, &path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Publishes a bundle whose text is `text`. A large one becomes a hard link to the `stored`
    /// file, where that is the same and anyone may read it, and so takes no further space.
    pub fn share(&self, path: &str, text: &str, stored: &Path) -> Result<()> {
        // Nothing is ever written to this name, so no write can reach the stored file through it.
        let staged = self.staged("link");
        let link = || -> io::Result<bool> {
            let stored = stored.canonicalize()?;
            let file = stored.metadata()?;
            if file.len() != text.len() as u64 || file.mode() & 0o444 != 0o444 {
                return Ok(false);
            }
            absent_is_empty(fs::remove_file(&staged))?;
            fs::hard_link(stored, &staged)?;
            fs::rename(&staged, self.folder.join(path)).map(|()| true)
        };
        if text.len() >= SMALLEST_LINKED && link().unwrap_or(false) {
            return Ok(());
        }
        self.write(path, text.as_bytes())
    }

    /// A name in the staging folder that only this thread uses.
    fn staged(&self, kind: &str) -> PathBuf {
        let thread = current_thread_index().map_or(0, |index| index + 1);
        self.folder.join(STAGING).join(format!("{kind}-{thread}"))
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        let path = self.folder.join(path);
        absent_is_empty(fs::remove_file(&path))
            .with_context(|| format!("cannot remove {}", path.display()))
    }

    pub fn size(&self, path: &str) -> Option<u64> {
        Some(fs::metadata(self.folder.join(path)).ok()?.len())
    }

    pub fn remove_stale(&self) -> Result<()> {
        for path in self.listed.difference(&self.claimed) {
            self.remove(path)?;
            if let Some((parent, _)) = path.split_once('/') {
                // Fails, as it should, while the folder holds anything.
                let _ = fs::remove_dir(self.folder.join(parent));
            }
        }
        self.write_list(self.claimed.iter())
    }

    fn write_list<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<()> {
        self.write(LIST, paths.flat_map(|path| [path, "\n"]).collect::<String>().as_bytes())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // What cannot be removed now goes with the next build.
        let _ = fs::remove_dir_all(self.folder.join(STAGING));
    }
}

/// The list is a file that anyone may have edited.
fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn absent_is_empty<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        outcome => outcome,
    }
}
