//! Where ROCm and CUDA are installed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

pub const HIP: &str = "libamdhip64";
pub const NVRTC: &str = "libnvrtc";

/// Where AMD's packages, conda, and Debian or Fedora keep libraries below a prefix.
const LIBRARY_FOLDERS: [&str; 7] = [
    "lib",
    "core/lib",
    "lib64",
    "lib/x86_64-linux-gnu",
    "usr/lib/x86_64-linux-gnu",
    "lib/aarch64-linux-gnu",
    "",
];

/// The highest major version of the library `stem` in `folder`, else its unversioned file.
pub fn library_in(folder: &Path, stem: &str) -> Option<PathBuf> {
    let prefix = format!("{stem}.so");
    let versions = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let major: u32 = match name.strip_prefix(&prefix)? {
            "" => 0,
            version => version.strip_prefix('.')?.split('.').next()?.parse().ok()?,
        };
        entry.path().is_file().then(|| (major, std::cmp::Reverse(name.len()), entry.path()))
    });
    versions.max().map(|(_, _, path)| path)
}

fn library_under(prefix: &Path, stem: &str) -> Option<PathBuf> {
    LIBRARY_FOLDERS.iter().find_map(|folder| library_in(&prefix.join(folder), stem))
}

/// HIP's library in the install that `--rocm` names.
pub fn hip_under(prefix: &Path) -> Result<PathBuf> {
    library_under(prefix, HIP).with_context(|| {
        format!("{} holds no {HIP}.so: give --rocm the folder above `lib`", prefix.display())
    })
}

/// Every HIP library, the one that is used without `--rocm` first.
pub fn hip_libraries() -> Vec<PathBuf> {
    search(HIP, &["ROCM_PATH"], "/opt", "rocm")
}

/// Every NVRTC library. It comes with CUDA's toolkit, not with the driver.
pub fn nvrtc_libraries() -> Vec<PathBuf> {
    search(NVRTC, &["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"], "/usr/local", "cuda")
}

/// Looks along `LD_LIBRARY_PATH`, then under `variables`, `parent/name`, the system's folders and
/// last the versioned installs `parent/name-*`.
fn search(stem: &str, variables: &[&str], parent: &str, name: &str) -> Vec<PathBuf> {
    let user_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path = env::split_paths(&user_path).filter_map(|folder| library_in(&folder, stem));

    let mut versioned: Vec<PathBuf> = (fs::read_dir(parent).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&format!("{name}-")))
        .map(|entry| entry.path())
        .collect();
    versioned.sort_by_key(|path| std::cmp::Reverse(numbers_in(&path.to_string_lossy())));
    let prefixes = (variables.iter().filter_map(env::var_os))
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
        .chain([Path::new(parent).join(name), "/usr/local".into(), "/usr".into()])
        .chain(versioned);

    let mut found: Vec<PathBuf> = Vec::new();
    for library in on_path.chain(prefixes.filter_map(|prefix| library_under(&prefix, stem))) {
        let same =
            |other: &PathBuf| fs::canonicalize(other).ok() == fs::canonicalize(&library).ok();
        if !found.iter().any(same) {
            found.push(library);
        }
    }
    found
}

fn numbers_in(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

/// The ROCm release that holds `library`. HIP's own version does not tell: 6.3.42134 is both ROCm
/// 6.3.2 and 6.3.3. Debian's and conda's builds name no release.
pub fn rocm_release(library: &Path) -> Option<String> {
    let library = fs::canonicalize(library).ok()?;
    let prefix = library.parent()?.parent()?;
    let files = [".info/version", "core/.info/version"];
    let text = files.iter().find_map(|file| fs::read_to_string(prefix.join(file)).ok())?;
    let release = text.trim().split('-').next()?;
    release.starts_with(|c: char| c.is_ascii_digit()).then(|| release.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_library_and_its_release_are_found() {
        let prefix = tempfile::tempdir().unwrap();
        let root = prefix.path();
        for folder in ["lib", ".info"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        for name in ["so", "so.7", "so.10", "so.10.0.1", "so.debug"] {
            fs::write(root.join(format!("lib/libamdhip64.{name}")), "").unwrap();
        }
        let library = hip_under(root).unwrap();
        assert_eq!(library, root.join("lib/libamdhip64.so.10"));
        assert_eq!(rocm_release(&library), None);
        fs::write(root.join(".info/version"), "6.1.1-9999\n").unwrap();
        assert_eq!(rocm_release(&library).as_deref(), Some("6.1.1"));
    }
}
