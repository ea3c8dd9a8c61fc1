//! Makes a side ready when a run first needs it: pulls its image, checks out its commit and builds it.

mod build;
pub mod git;
pub mod image;
pub mod python;
mod search_paths;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

pub use self::build::BuildFailed;
use super::observer::{Notice, Observer};
use super::request::Request;
use super::variant::Variant;
use crate::bundle::keys::{BUILD_PREFIX, IMAGE_DIGEST, IMAGE_NAME};
use crate::gpu::install;

/// `variant` as its rounds run it.
pub fn prepare(variant: &Variant, request: &Request, observer: &dyn Observer) -> Result<Variant> {
    let mut ready = variant.clone();
    let remark = |text| observer.notice(Notice::Remark(text));
    let digest = variant.image.as_ref().map(|image| image.fetch(remark)).transpose()?;
    let needs_folder = variant.commit.is_some() || variant.build.is_some();
    let folder = needs_folder.then(|| own_folder(variant, digest.as_deref())).transpose()?;
    // Another run may be making the same build.
    let _lock = folder.as_deref().map(lock).transpose()?;

    if let Some((commit, folder)) = variant.commit.as_ref().zip(folder.as_ref()) {
        let place = commit.check_out(&folder.join("source"));
        ready.place.folder = Some(place.map_err(|error| BuildFailed(format!("{error:#}")))?);
        ready.facts.extend(commit.facts());
    } else if request.program.is_some() {
        ready.facts.extend(git::facts_of_working_folder());
    }
    if let Some((image, digest)) = variant.image.as_ref().zip(digest) {
        ready.launcher = image.around(&variant.launcher, folder.as_deref())?;
        ready
            .facts
            .extend([(IMAGE_NAME.into(), image.name.clone()), (IMAGE_DIGEST.into(), digest)]);
    }
    if let Some((script, folder)) = variant.build.as_ref().zip(folder.as_ref()) {
        ready.place.prefix = Some(folder.join("prefix"));
        ready.facts.insert(BUILD_PREFIX.into(), folder.join("prefix").display().to_string());
        build::run(&ready, script, folder, request.program_words(), remark)?;
        use_build(&mut ready, &folder.join("prefix"), request.program.is_some());
    }
    let checkout = ready.place.folder.clone();
    for path in [&mut ready.rocm, &mut ready.overlay, &mut ready.place.env].into_iter().flatten() {
        let built = checkout.as_ref().map(|checkout| checkout.join(&path)).filter(|it| it.exists());
        *path = built.map_or_else(|| std::path::absolute(&path), Ok)?;
    }
    let is_on_host = variant.commit.is_some() && variant.image.is_none();
    if let Some(folder) = folder.filter(|_| is_on_host && request.program.is_some()) {
        let tree = Path::new(&git::working_tree()?).canonicalize()?;
        let packages = python::package_folders(ready.place.env.as_deref());
        ready.place.search_first =
            search_paths::of_checkout(&tree, &folder.join("source"), &packages)?;
    }
    if request.program.is_none() {
        // The suites have no command to look for, but a ROCm to load.
        ready.rocm = ready.rocm.or(ready.place.env.clone());
        ensure!(
            variant.commit.is_none() || ready.names_runtime(),
            "the suites would measure the same runtime for every commit: name the one that --build \
             makes with --hip-lib or --rocm"
        );
    }
    Ok(ready)
}

/// What a build has installed into its prefix is the side's environment or its ROCm.
fn use_build(ready: &mut Variant, prefix: &Path, is_for_command: bool) {
    let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| prefix.join(mark).exists());
    if install::hip_under(prefix).is_ok() && !(is_environment && is_for_command) {
        ready.rocm.get_or_insert(prefix.into());
    }
    if prefix.join("bin").is_dir() && is_for_command {
        ready.place.env.get_or_insert(prefix.into());
    }
}

/// Where builds and images are kept.
fn cache() -> Result<PathBuf> {
    let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || folder("XDG_CACHE_HOME").or(env::home_dir().map(|home| home.join(".cache")));
    let cache = folder("HIPSIGHT_CACHE_DIR").or_else(|| Some(usual()?.join("hipsight")));
    Ok(std::path::absolute(cache.context("there is no home folder: set HIPSIGHT_CACHE_DIR")?)?)
}

/// Named by all that decides what is built. A variable of `--try` does not.
fn own_folder(variant: &Variant, digest: Option<&str>) -> Result<PathBuf> {
    let side = variant.without_trial().side();
    let side = crate::bundle::Side { name: String::new(), ..side };
    let scripts = variant.build.as_deref().map(build::scripts_named_by).unwrap_or_default();
    let key = format!("{side:?} {:?} {digest:?} {scripts:?}", env::current_dir()?);
    let folder = cache()?.join("builds").join(format!("{:016x}", xxh3_64(key.as_bytes())));
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
    locked.with_context(|| format!("cannot lock {}", path.display()))
}

/// What a tool such as `git` prints, or its last words as the error.
pub(super) fn output_of(command: &mut std::process::Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(std::process::Stdio::null()).output();
    let output = output.with_context(|| format!("cannot start `{program}`"))?;
    let failure = format!("`{program}` failed ({})", output.status);
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), super::with_last_lines(&failure, &[errors]));
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}
