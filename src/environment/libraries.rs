//! The runtime libraries that a process has really mapped, and the build that they belong to.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::system::name;
use super::{Facts, known};
use crate::gpu::Choice;
use crate::gpu::install::Manifest;

/// The path of each library, by its name without `lib` and `.so`.
pub type Libraries = BTreeMap<String, PathBuf>;

/// The fact that a bundle stores as `runtime.build`, and not in its environment.
pub const BUILD_KEY: &str = "runtime.build";

pub const HIP: &str = "amdhip64";
pub const HSA: &str = "hsa-runtime64";
pub const CUDA: &str = "cuda";
/// Stands for a `--hip-lib` that is none of `NAMES`.
pub const OVERLAY: &str = "overlay";
const SIMULATOR: &str = "rocjitsu";
const NAMES: [&str; 10] =
    [HIP, HSA, "hsakmt", "rocdxg", "rocm_kpack", "amd_comgr", "hiprtc", CUDA, "nvrtc", SIMULATOR];

/// Each file from which a process runs code, with the part of it that holds that code. There are none
/// if it has ended.
pub fn code_files(process: impl std::fmt::Display) -> BTreeMap<PathBuf, Range<u64>> {
    let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    let file = |line: &str| {
        let (addresses, permissions, offset) = line.split(' ').next_tuple()?;
        let path = &line[line.find('/').filter(|_| permissions.contains('x'))?..];
        let (start, end) = addresses.split_once('-')?;
        let [start, end, offset] = [start, end, offset].map(|it| u64::from_str_radix(it, 16).ok());
        let is_file = !path.ends_with(" (deleted)") && !path.starts_with("/dev/");
        is_file.then_some((PathBuf::from(path), offset?..offset? + end? - start?))
    };
    String::from_utf8_lossy(&maps).lines().filter_map(file).collect()
}

/// Those of this process. `overlay` is included whatever its file name. A library may load another of
/// its own name, and then the one that was chosen counts.
fn mapped(rocm: Option<&Path>, overlay: Option<&Path>) -> Libraries {
    let named = |path: PathBuf| {
        let is_overlay = Some(&*path) == overlay;
        Some((runtime_name(&name(&path)).or(is_overlay.then_some(OVERLAY))?.to_owned(), path))
    };
    let is_chosen =
        |path: &PathBuf| [overlay, rocm].map(|it| it.is_some_and(|it| path.starts_with(it)));
    code_files("self").into_keys().sorted_by_key(is_chosen).filter_map(named).collect()
}

/// Which of `NAMES` a file is. A wheel's own copy has a hash added: `libamdhip64-1a2b3c.so.6`.
pub fn runtime_name(file: &str) -> Option<&'static str> {
    let (stem, _) = file.strip_prefix("lib")?.split_once(".so")?;
    let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = stem.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(stem, |(name, _)| name);
    NAMES.into_iter().find(|name| *name == stem)
}

/// Whether rocjitsu is loaded. Its library is the only sign, as it reports a real GPU's properties.
pub fn is_simulated() -> bool {
    mapped(None, None).contains_key(SIMULATOR)
}

/// The facts of this process's libraries. One whose path is in `recorded` is not hashed again.
pub fn facts(choice: Option<&Choice>, recorded: &Facts) -> Facts {
    let paths = choice.map_or([None; 2], |choice| [choice.rocm.as_ref(), choice.overlay.as_ref()]);
    let [rocm, overlay] = paths.map(|path| fs::canonicalize(path?).ok());
    let mut libraries = mapped(rocm.as_deref(), overlay.as_deref());
    let mut facts = build_facts(&libraries, overlay.as_deref());
    libraries.retain(|name, path| {
        recorded.get(&path_key(name)).is_none_or(|recorded| Path::new(recorded) != path)
    });
    facts.extend(file_facts(&libraries));
    facts
}

/// The path and hash of each library, and the name and commit of their build.
pub fn facts_of(libraries: &Libraries) -> Facts {
    build_facts(libraries, None).into_iter().chain(file_facts(libraries)).collect()
}

/// The install is the one that holds HIP, or the HSA runtime where an overlay has replaced HIP.
fn build_facts(libraries: &Libraries, overlay: Option<&Path>) -> Facts {
    let mut paths = [HIP, HSA].into_iter().filter_map(|name| libraries.get(name));
    let installed = paths.find(|path| Some(path.as_path()) != overlay);
    let Some(manifest) = installed.and_then(|library| Manifest::of(library)) else {
        return Facts::new();
    };
    known([(BUILD_KEY, manifest.build()), ("runtime.commit", manifest.commit)])
}

fn file_facts(libraries: &Libraries) -> Facts {
    let entries = libraries.par_iter().flat_map_iter(|(name, path)| {
        known([
            (path_key(name), Some(path.display().to_string())),
            (format!("lib.{name}.sha256"), sha256(path)),
        ])
    });
    entries.collect()
}

fn path_key(name: &str) -> String {
    format!("lib.{name}.path")
}

pub fn sha256(path: &Path) -> Option<String> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path).ok()?);
    let mut hash = Sha256::new();
    while let block @ [_, ..] = reader.fill_buf().ok()? {
        let length = block.len();
        hash.update(block);
        reader.consume(length);
    }
    Some(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_known_under_a_wheel_s_name_too() {
        assert_eq!(runtime_name("libamdhip64-1a2b3c.so.6"), Some(HIP));
        assert_eq!(runtime_name("libhsa-runtime64.so.1.18.0"), Some(HSA));
        assert_eq!(runtime_name("libnvrtc-builtins.so.13"), None);
        assert_eq!(runtime_name("libcudart.so.12"), None);
    }
}
