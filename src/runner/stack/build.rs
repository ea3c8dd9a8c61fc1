//! `--build`: runs once for each side, and is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::python::{self, WriteTimes};
use crate::environment::libraries::sha256;
use crate::runner::process::Ending;
use crate::runner::protocol::{Build, Job, Place, Task};
use crate::runner::variant::Variant;
use crate::runner::with_last_lines;

/// How many files of the working folder are looked at, to see what a build wrote.
const MOST_WATCHED: usize = 50_000;
const WATCHED_DEPTH: usize = 6;
const LOG_END: u64 = 8 << 10;

/// By their folders, the builds that this process has made or used.
static BUILT: Mutex<BTreeMap<PathBuf, Built>> = Mutex::new(BTreeMap::new());

struct Built {
    side: String,
    /// The programs and packages that it wrote where other sides can see them.
    written: BTreeSet<PathBuf>,
    /// Where the side's Python finds its packages.
    package_folders: Vec<PathBuf>,
}

/// The side cannot be tested, which says nothing of whether it is good or bad.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildFailed(pub(super) String);

/// A commit is built once for all runs, unless it installs outside its own folders. Any other build may
/// read files that have changed since, so it runs once in each run of hipsight, and finds its prefix as
/// it left it.
pub fn run(
    variant: &Variant,
    script: &str,
    folder: &Path,
    command: &[String],
    remark: impl Fn(String),
) -> Result<()> {
    let done = folder.join("built");
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if built.contains_key(folder) {
        return Ok(());
    }
    let name = if variant.name.is_empty() { "it" } else { &variant.name };
    let is_in_container = variant.image.is_some();
    let env = variant.place.env.as_deref().map(std::path::absolute).transpose()?;
    // The build may be what makes the environment.
    let env = env.filter(|env| is_in_container || env.join("bin").is_dir());
    let is_command_here = !is_in_container && !command.is_empty();
    let packages = is_command_here.then(|| python::package_folders(env.as_deref()));
    let package_folders = packages.unwrap_or_default();
    let mut own = Built { side: name.into(), written: BTreeSet::new(), package_folders };
    if variant.commit.is_some() && done.exists() {
        built.insert(folder.into(), own);
        return Ok(());
    }
    let log = folder.join("build.log");
    remark(format!("Building {name}, with its output in {}.", log.display()));
    let prefix = folder.join("prefix");
    if !done.exists() && prefix.exists() {
        // Half an install would pass for a whole one.
        fs::remove_dir_all(&prefix)
            .with_context(|| format!("cannot remove {}", prefix.display()))?;
    }
    fs::create_dir_all(&prefix)?;
    let _ = fs::remove_file(&done);

    let watch = || {
        let mut times = programs(variant.commit.is_none(), env.as_deref(), command);
        times.extend(python::install_times(&own.package_folders));
        times
    };
    let before = watch();
    let began = Instant::now();
    let place = Place { env: env.clone(), ..variant.place.clone() };
    let task =
        Task::Build(Build { place, script: script.into(), is_in_container, log: log.clone() });
    let launcher = variant.without_trial().launcher;
    let (ending, _) = launcher.run(&Job { runtime: None, task }, Duration::MAX, drop)?;
    if matches!(ending, Ending::Interrupted) {
        return Ok(());
    }
    if let Some(cause) = ending.failure(Duration::MAX) {
        let failure = format!("its build failed ({cause}), as {} shows", log.display());
        return Err(BuildFailed(with_last_lines(&failure, &[end_of(&log)])).into());
    }

    let written = watch().into_iter().filter(|(file, time)| before.get(file) != Some(time));
    own.written = written.map(|(file, _)| file).collect();
    for other in built.values() {
        let is_shared = |file: &&PathBuf| {
            other.written.contains(*file)
                || other.package_folders.iter().any(|folder| file.parent() == Some(folder))
        };
        if let Some(file) = own.written.iter().find(is_shared) {
            bail!(
                "the build of {name} writes {}, which {} would then run too: install into \
                 $HIPSIGHT_PREFIX, or into an environment that the build makes there",
                file.display(),
                other.side
            );
        }
    }
    if variant.commit.is_none() || own.written.is_empty() {
        fs::write(&done, "")?;
    }
    built.insert(folder.into(), own);
    remark(format!("Built in {:.0} s.", began.elapsed().as_secs_f64()));
    Ok(())
}

/// The programs and libraries that sides could share.
fn programs(in_working_folder: bool, env: Option<&Path>, command: &[String]) -> WriteTimes {
    let cache = super::cache().unwrap_or_default();
    let working = std::env::current_dir().ok().filter(|_| in_working_folder);
    let roots = working.iter().map(PathBuf::as_path).chain(env);
    let walk = |root| {
        let entries = WalkDir::new(root).max_depth(WATCHED_DEPTH).into_iter();
        entries
            .filter_entry(|entry| entry.path() != cache && entry.file_name() != ".git")
            .flatten()
            .take(MOST_WATCHED)
    };
    let program = |entry: walkdir::DirEntry| {
        let metadata = fs::symlink_metadata(entry.path()).ok().filter(|it| !it.is_dir())?;
        let name = entry.file_name().to_string_lossy();
        let is_named = command
            .iter()
            .any(|word| entry.path().ends_with(word.trim_start_matches("./")) && !word.is_empty());
        let is_code = metadata.mode() & 0o111 != 0
            || name.ends_with(".py")
            || name.ends_with(".so")
            || name.contains(".so.");
        (is_code || is_named).then(|| entry.path().to_owned())
    };
    let bare_name = command.first().filter(|name| !name.contains('/'));
    let on_path = bare_name.and_then(|name| which::which(name).ok());
    let named = command.iter().map(PathBuf::from).filter(|it| it.is_absolute() && it.is_file());
    let outside: Vec<PathBuf> = on_path.into_iter().chain(named).collect();
    let installed =
        library_folders(&outside).flat_map(|it| WalkDir::new(it).max_depth(1)).flatten();
    let installed: Vec<_> = installed.filter(|it| !it.path().starts_with(&cache)).collect();
    let all = roots.flat_map(walk).chain(installed).filter_map(program).chain(outside);
    all.filter_map(python::write_time).collect()
}

/// Where the loader looks for the libraries of these `programs`, and so where `make install` puts them.
fn library_folders(programs: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let own = programs.iter().filter_map(|program| Some(program.parent()?.parent()?.to_owned()));
    let prefixes = own.chain(["/usr", "/usr/local", "/opt/rocm"].map(PathBuf::from));
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let usual = prefixes.flat_map(move |it| ["lib", "lib64", &multiarch].map(|name| it.join(name)));
    let chosen = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let chosen: Vec<PathBuf> =
        std::env::split_paths(&chosen).filter(|it| it.is_absolute()).collect();
    usual.chain(chosen)
}

/// The hashes of the scripts outside the checkout that a build's line names, which no commit fixes.
pub fn scripts_named_by(script: &str) -> Vec<String> {
    let is_script = |path: &&Path| {
        let mut start = [0; 2];
        let has_mark = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"#!";
        has_mark || path.extension().is_some_and(|ending| ending == "sh" || ending == "py")
    };
    let words = shlex::split(script).unwrap_or_default();
    let files = words.iter().map(Path::new).filter(|path| path.is_absolute() && path.is_file());
    files.filter(is_script).filter_map(sha256).collect()
}

fn end_of(log: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(log).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_END)))?;
        file.read_to_end(&mut bytes)
    });
    String::from_utf8_lossy(&bytes).into_owned()
}
