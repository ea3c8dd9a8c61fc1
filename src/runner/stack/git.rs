//! `--git`: commits of the working folder's repository, each in a clone of its own. Nothing here writes
//! to that repository or its working tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::output_of;
use crate::bundle::keys::{GIT_COMMIT, GIT_FOLDER, GIT_MODIFIED, GIT_SOURCE, GIT_SUBJECT};
use crate::environment::Facts;

/// A hook's variables, which would point every command at the user's repository.
const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// Of a subject, in a side's name.
const LONGEST_SUBJECT: usize = 72;

#[derive(Clone)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    output_of(command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").args(arguments))
}

fn here(arguments: &[&str]) -> Result<String> {
    git(Path::new("."), arguments)
}

/// The commits that `rev-list` gives for these arguments.
fn listed(arguments: &[&str]) -> Result<Vec<Commit>> {
    let lines = here(&[&["rev-list", "--format=%H %s"], arguments, &["--"]].concat())?;
    let commit = |line: &str| {
        let (hash, subject) = line.split_once(' ').unwrap_or((line, ""));
        (hash != "commit").then(|| Commit { hash: hash.into(), subject: subject.into() })
    };
    Ok(lines.lines().filter_map(commit).collect())
}

impl Commit {
    pub fn named(revision: &str) -> Result<Self> {
        here(&["rev-parse", "--git-dir"])
            .context("--git needs a working folder in a repository")?;
        let hash = here(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        let hash =
            hash.ok().with_context(|| format!("--git {revision}: there is no such commit"))?;
        listed(&["--max-count=1", &hash])?.pop().context("git lists no commit")
    }

    /// `GOOD..BAD` with both ends, oldest first. It follows first parents, so that a merge stands for
    /// its branch and each commit is one that the main line really had.
    pub fn range(good: &str, bad: &str) -> Result<Vec<Self>> {
        let [first, last] =
            [good, bad].map(|end| Self::named(if end.is_empty() { "HEAD" } else { end }));
        let (first, last) = (first?, last?);
        let span = format!("{}..{}", first.hash, last.hash);
        let descendants = listed(&["--ancestry-path", &span])?;
        ensure!(
            !descendants.is_empty(),
            "--git {good}..{bad}: the first must be an ancestor of the second"
        );
        let descends: std::collections::HashSet<_> =
            descendants.iter().map(|it| &it.hash).collect();
        let mut line = listed(&["--first-parent", "--reverse", &span])?;
        line.retain(|commit| descends.contains(&commit.hash));
        Ok([first].into_iter().chain(line).collect())
    }

    /// `3f9a1c2 Fuse the norms`.
    pub fn name(&self) -> String {
        let subject: String = self.subject.chars().take(LONGEST_SUBJECT).collect();
        let dots = if subject.len() < self.subject.len() { "..." } else { "" };
        format!("{:.7} {subject}{dots}", self.hash).trim_end().into()
    }

    /// Makes `folder` a checkout of it, unless it is one, and gives the place in there that corresponds
    /// to the working folder.
    pub fn check_out(&self, folder: &Path) -> Result<PathBuf> {
        let done = folder.with_extension("done");
        if !done.exists() || !folder.exists() {
            self.clone_into(folder).with_context(|| format!("cannot check out {}", self.name()))?;
            fs::write(done, "")?;
        }
        let place: PathBuf =
            folder.join(here(&["rev-parse", "--show-prefix"])?).components().collect();
        // The working folder may be untracked, as `build` is.
        fs::create_dir_all(&place)?;
        Ok(place)
    }

    fn clone_into(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        let root = working_tree()?;
        here(&[
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--",
            &root,
            &folder.to_string_lossy(),
        ])?;
        let check_out = || git(folder, &["checkout", "--quiet", "--detach", &self.hash]);
        if check_out().is_err() {
            // A shallow repository lends no objects, so the clone has only those of its branches.
            git(folder, &["fetch", "--quiet", "--update-shallow", "origin", &self.hash])?;
            check_out()?;
        }
        if folder.join(".gitmodules").exists() {
            // A submodule's address may be relative to that of the repository's own origin.
            if let Some(origin) = origin() {
                git(folder, &["remote", "set-url", "origin", &origin])?;
            }
            git(folder, &["submodule", "--quiet", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    /// The readings tell a reproducer where to get it.
    pub fn facts(&self) -> Facts {
        let source = origin().or_else(|| working_tree().ok());
        let folder = here(&["rev-parse", "--show-prefix"]).ok().filter(|it| !it.is_empty());
        let facts = [
            (GIT_COMMIT, Some(self.hash.clone())),
            (GIT_SUBJECT, Some(self.subject.clone())),
            (GIT_SOURCE, source),
            (GIT_FOLDER, folder),
        ];
        facts.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
    }
}

/// The root of the repository's files.
pub fn working_tree() -> Result<String> {
    here(&["rev-parse", "--show-toplevel"])
}

fn origin() -> Option<String> {
    here(&["remote", "get-url", "origin"]).ok()
}

/// Its commit, and whether tracked files have changed since. There are none outside a repository.
pub fn facts_of_working_folder() -> Facts {
    let Some(head) =
        listed(&["--max-count=1", "HEAD"]).unwrap_or_default().into_iter().exactly_one().ok()
    else {
        return Facts::new();
    };
    let is_modified =
        here(&["status", "--porcelain", "--untracked-files=no"]).is_ok_and(|it| !it.is_empty());
    head.facts()
        .into_iter()
        .chain(is_modified.then(|| (GIT_MODIFIED.into(), "yes".into())))
        .collect()
}
