//! Describes the software that a command really ran.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::packages;
use super::runtime::Chosen;
use super::watch::Watch;
use crate::bundle::keys::{FOLDER, PROGRAM_HASH, PROGRAM_PATH, SCRIPT_HASH, is_script};
use crate::environment::Facts;
use crate::environment::libraries::{self, Libraries};
use crate::runner::protocol::{Stack, Start};
use crate::runner::worker::place::Additions;
use crate::units::MIB;

/// Of a larger library, this many blocks of 1 MiB are hashed, evenly spread. PyTorch maps gigabytes.
const MOST_BLOCKS: u64 = 64;

/// Only files that are not `known` are hashed.
pub fn describe(
    start: &Start,
    additions: &Additions,
    watch: &Watch,
    chosen: &Chosen,
    known: &BTreeSet<PathBuf>,
) -> Stack {
    let is_of_runtime = |file: &&Path| chosen.name_of(file).is_some();
    let seen = watch.all_files().map(PathBuf::as_path).chain(chosen.preloaded());
    let runtime_files: BTreeSet<PathBuf> = seen.filter(is_of_runtime).map(PathBuf::from).collect();
    // Of two copies of a library, the one that was not chosen is the news.
    let (unchosen, others): (Vec<_>, Vec<_>) =
        runtime_files.iter().partition(|file| chosen.is_unchosen(file));
    let named = |file: &PathBuf| Some((chosen.name_of(file)?.to_owned(), file.clone()));
    let mut runtime: Libraries = others.into_iter().chain(unchosen).filter_map(named).collect();
    runtime.retain(|_, file| !known.contains(file));

    let folder = start.place.folder.clone().or_else(|| env::current_dir().ok()).unwrap_or_default();
    let program = which::which_in(&start.words[0], additions.get("PATH"), &folder).ok();
    let mut lasting = watch.lasting_files();
    let environments = environments(start, additions, program.as_deref(), lasting.keys());
    let python_path = additions.get("PYTHONPATH").unwrap_or_default();
    let python_path = env::split_paths(&python_path).map(|entry| folder.join(entry)).collect();

    let mut facts = libraries::facts_of(&runtime);
    facts.extend(packages::facts(python_path, &environments, lasting.keys()));
    if known.is_empty() {
        facts.extend(program_facts(start, &folder, program.as_deref()));
    }

    // The worker itself is mapped between a fork and its exec.
    let apart = [env::current_exe().ok(), program.and_then(|path| fs::canonicalize(path).ok())];
    lasting.retain(|file, _| {
        !runtime_files.contains(file) && !apart.iter().flatten().any(|it| it == file)
    });
    let hashed = |(file, code): (PathBuf, Range<u64>)| {
        let hash = (!known.contains(&file)).then(|| hash(&file, code)).flatten();
        (file, hash)
    };
    let files = lasting.into_par_iter().map(hashed).collect();
    Stack { facts, files, runtime: chosen.mapped(&runtime_files), runtime_files }
}

fn program_facts(start: &Start, folder: &Path, program: Option<&Path>) -> Facts {
    let script = start.words[1..]
        .iter()
        .filter(|word| is_script(word))
        .find_map(|word| libraries::sha256(&folder.join(word)));
    let facts = [
        (PROGRAM_PATH, program.map(|path| path.display().to_string())),
        (PROGRAM_HASH, program.and_then(libraries::sha256)),
        (SCRIPT_HASH, script),
        (FOLDER, Some(folder.display().to_string())),
    ];
    facts.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

/// The side's own environment, the program's, and that of the `python3` that a script would start.
fn environments<'a>(
    start: &Start,
    additions: &Additions,
    program: Option<&Path>,
    mut mapped: impl Iterator<Item = &'a PathBuf>,
) -> Vec<PathBuf> {
    let is_python = |path: &Path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"))
    };
    let prefix = |program: &Path| Some(program.parent()?.parent()?.to_owned());
    let is_environment = |prefix: &PathBuf| {
        program.is_some_and(is_python)
            || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| prefix.join(mark).exists())
    };
    let own = start.place.env.clone().or(program.and_then(prefix).filter(is_environment));
    let on_path = || {
        let running = fs::canonicalize(mapped.find(|file| is_python(file))?).ok()?;
        let found = which::which_in("python3", additions.get("PATH"), "/").ok()?;
        prefix(&found).filter(|_| fs::canonicalize(&found).is_ok_and(|found| found == running))
    };
    Vec::from_iter(own.or_else(on_path))
}

/// conda writes an environment's path into its libraries, so of those only the `code` is hashed.
fn hash(path: &Path, code: Range<u64>) -> Option<String> {
    let file = File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let part = if packages::conda_prefix(path).is_some() { code } else { 0..length };
    let end = part.end.min(length);
    let step = (end.saturating_sub(part.start) / MOST_BLOCKS).max(MIB as u64);
    let mut hash = Xxh3::with_seed(length);
    let mut block = vec![0; MIB];
    for start in (part.start..end).step_by(step as usize) {
        let block = &mut block[..(end - start).min(MIB as u64) as usize];
        file.read_exact_at(block, start).ok()?;
        hash.update(block);
    }
    Some(format!("{:08x}", hash.digest() >> 32))
}
