//! Finds ROCm and CUDA installs, and reads which release or build an install is.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs, iter};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;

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
        entry.path().is_file().then(|| (major, Reverse(name.len()), entry.path()))
    });
    versions.max().map(|(_, _, path)| path)
}

/// Looks in `prefix` itself, then in its `core-X.Y` folders, and last in its Python packages.
fn library_under(prefix: &Path, stem: &str) -> Option<PathBuf> {
    iter::once(prefix.to_owned())
        .chain(newest_first(prefix, "core-"))
        .chain(rocm_wheels(prefix))
        .cartesian_product(LIBRARY_FOLDERS)
        .find_map(|(root, folder)| library_in(&root.join(folder), stem))
}

/// The packages that may hold a ROCm runtime, in a Python environment or in its `site-packages`.
/// TheRock's wheel is `_rocm_sdk_core`, and PyTorch's older wheels bring a runtime of their own.
fn rocm_wheels(environment: &Path) -> Vec<PathBuf> {
    newest_first(&environment.join("lib"), "python")
        .into_iter()
        .flat_map(|python| [python.join("site-packages"), python.join("dist-packages")])
        .chain([environment.to_owned()])
        .flat_map(|packages| {
            newest_first(&packages, "_rocm_sdk_core").into_iter().chain([packages.join("torch")])
        })
        .collect()
}

/// The entries of `folder` whose names start with `prefix`, by falling version number.
fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let numbers = |path: &PathBuf| -> Vec<u32> {
        let text = path.to_string_lossy();
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
    };
    (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .sorted_by_key(|path| Reverse(numbers(path)))
        .collect()
}

/// HIP's library in the install that `--rocm` names.
pub fn hip_under(prefix: &Path) -> Result<PathBuf> {
    library_under(prefix, HIP).with_context(|| {
        format!(
            "{} holds no {HIP}.so: give --rocm the folder above `lib`, or a Python environment \
             with ROCm's wheels",
            prefix.display()
        )
    })
}

/// The folders of an install's libraries, given the one that holds HIP. TheRock's wheels keep rocBLAS,
/// hipBLASLt and RCCL in a package of their own for each family of GPUs.
pub fn library_folders(hip_folder: &Path) -> Vec<PathBuf> {
    let is_core_wheel = |package: &&Path| {
        package.file_name().is_some_and(|name| name.to_string_lossy().starts_with("_rocm_sdk_core"))
    };
    let packages = hip_folder.parent().filter(is_core_wheel).and_then(Path::parent);
    let others = packages.into_iter().flat_map(|it| newest_first(it, "_rocm_sdk_libraries"));
    iter::once(hip_folder.into()).chain(others.map(|package| package.join("lib"))).collect()
}

/// Every HIP library. The first is the one that is used without `--rocm`.
pub fn hip_libraries() -> Vec<PathBuf> {
    let prefixes = paths_from(&["ROCM_PATH"])
        .chain(["/opt/rocm", "/usr/local", "/usr"].map(PathBuf::from))
        .chain(newest_first(Path::new("/opt/rocm"), "core-"))
        .chain(newest_first(Path::new("/opt"), "rocm-"))
        .chain(paths_from(&["VIRTUAL_ENV", "CONDA_PREFIX"]));
    search(HIP, prefixes)
}

/// Every NVRTC library. It comes with CUDA's toolkit, not with the driver.
pub fn nvrtc_libraries() -> Vec<PathBuf> {
    let prefixes = paths_from(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"])
        .chain(["/usr/local/cuda", "/usr/local", "/usr"].map(PathBuf::from))
        .chain(newest_first(Path::new("/usr/local"), "cuda-"));
    search(NVRTC, prefixes)
}

fn paths_from(variables: &[&str]) -> impl Iterator<Item = PathBuf> {
    variables.iter().filter_map(env::var_os).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Looks along `LD_LIBRARY_PATH`, then under `prefixes`. A file with several names is listed once.
fn search(stem: &str, prefixes: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&library_path)
        .filter_map(|folder| library_in(&folder, stem))
        .chain(prefixes.filter_map(|prefix| library_under(&prefix, stem)))
        .unique_by(|library| fs::canonicalize(library).ok())
        .collect()
}

/// The text of `file` in the install that holds `library`.
fn read_in_install(library: &Path, file: &str) -> Option<String> {
    let library = fs::canonicalize(library).ok()?;
    let prefix = library.parent()?.parent()?;
    [prefix.join(file), prefix.join("core").join(file)]
        .iter()
        .find_map(|path| fs::read_to_string(path).ok())
}

fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The ROCm release that holds `library`. HIP's own version is not enough: 6.3.42134 is both ROCm
/// 6.3.2 and 6.3.3. Debian's and conda's builds name no release.
pub fn rocm_release(library: &Path) -> Option<String> {
    let text = read_in_install(library, ".info/version")
        .or_else(|| Manifest::of(library)?.rocm_version)?;
    text.trim().split('-').next().filter(|release| is_version(release)).map(str::to_owned)
}

/// What TheRock, ROCm's build system, records in each install that it makes.
#[derive(Deserialize)]
pub struct Manifest {
    rocm_version: Option<String>,
    rocm_package_version: Option<String>,
    #[serde(rename = "the_rock_commit")]
    pub commit: Option<String>,
}

impl Manifest {
    /// The manifest of the install that holds `library`.
    pub fn of(library: &Path) -> Option<Self> {
        serde_json::from_str(&read_in_install(library, "share/therock/therock_manifest.json")?).ok()
    }

    /// The name that tells apart builds of one release, such as `7.15.0a20260716`. A developer's
    /// own build has the package version `git`, which is no such name.
    pub fn build(&self) -> Option<String> {
        self.rocm_package_version.clone().filter(|version| is_version(version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, file: &str, text: &str) -> PathBuf {
        let path = root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    #[test]
    fn the_newest_library_and_its_release_are_found() {
        let prefix = tempfile::tempdir().unwrap();
        let root = prefix.path();
        for name in ["so", "so.7", "so.10", "so.10.0.1", "so.debug"] {
            write(root, &format!("lib/libamdhip64.{name}"), "");
        }
        let library = hip_under(root).unwrap();
        assert_eq!(library, root.join("lib/libamdhip64.so.10"));
        assert_eq!(rocm_release(&library), None);
        write(root, ".info/version", "6.1.1-9999\n");
        assert_eq!(rocm_release(&library).as_deref(), Some("6.1.1"));
    }

    #[test]
    fn each_kind_of_install_is_found_and_a_later_one_here_takes_precedence() {
        let prefix = tempfile::tempdir().unwrap();
        for folder in [
            "_rocm_sdk_core/lib",
            "lib/python3.12/site-packages/torch/lib",
            "lib/python3.12/site-packages/_rocm_sdk_core/lib",
            "core-7.9/lib",
            "core-7.14/lib",
            "core/lib",
            "lib",
        ] {
            let library = write(prefix.path(), &format!("{folder}/libamdhip64.so.7"), "");
            assert_eq!(hip_under(prefix.path()).unwrap(), library);
        }
    }

    #[test]
    fn a_manifest_names_the_release_and_the_build() {
        let prefix = tempfile::tempdir().unwrap();
        let library = write(prefix.path(), "lib/libamdhip64.so.7", "");
        let build_with = |manifest: &str| {
            write(prefix.path(), "share/therock/therock_manifest.json", manifest);
            Manifest::of(&library)?.build()
        };
        assert_eq!(build_with("{"), None);
        assert_eq!(build_with(r#"{"the_rock_commit": null, "rocm_package_version": "git"}"#), None);
        let nightly = r#"{"rocm_version": "7.15.0", "rocm_package_version": "7.15.0a20260716"}"#;
        assert_eq!(build_with(nightly).as_deref(), Some("7.15.0a20260716"));
        assert_eq!(rocm_release(&library).as_deref(), Some("7.15.0"));
    }
}
