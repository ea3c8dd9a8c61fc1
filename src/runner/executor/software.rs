//! What a command's starts have shown of its software, over a run's first rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::bundle::keys::LIBRARY;
use crate::environment::Facts;
use crate::runner::protocol::{Mapped, Stack};

#[derive(Default)]
pub struct Software {
    pub runtime: Option<Mapped>,
    runtime_files: BTreeSet<PathBuf>,
    /// Each file's hash, and the number of starts that mapped it.
    files: BTreeMap<PathBuf, (Option<String>, usize)>,
    starts: usize,
}

impl Software {
    pub fn known_files(&self) -> BTreeSet<PathBuf> {
        self.files.keys().chain(&self.runtime_files).cloned().collect()
    }

    /// Brings `facts` up to date with one more start.
    pub fn add(&mut self, stack: Stack, facts: &mut Facts) {
        self.starts += 1;
        self.runtime_files.extend(stack.runtime_files);
        // A start that ended before it was looked at again may have shown only a part.
        if self.runtime.as_ref().is_none_or(|runtime| runtime.unchosen.is_none()) {
            self.runtime = stack.runtime.or(self.runtime.take());
        }
        for (file, hash) in stack.files {
            self.files.entry(file).or_insert((hash, 0)).1 += 1;
        }
        facts.retain(|key, _| !key.starts_with(LIBRARY));
        facts.extend(stack.facts.into_iter().chain(self.library_facts()));
    }

    /// Only of the files that most starts mapped. A compiler's output has another name each time.
    fn library_facts(&self) -> Facts {
        let usual = self.files.iter().filter(|(_, (_, starts))| 2 * starts > self.starts);
        let (modules, others): (Vec<_>, Vec<_>) =
            usual.partition(|(file, _)| python_package(file).is_some());
        let described = |(file, (hash, _)): (&PathBuf, &(Option<String>, usize))| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            format!("{name} {}", hash.as_deref().unwrap_or_default()).trim_end().to_owned()
        };
        let listed = |files: Vec<_>| files.into_iter().map(described).sorted().dedup().join(", ");
        let libraries = others.into_iter().into_group_map_by(|(file, _)| stem(file));
        let libraries = libraries.into_iter().map(|(name, files)| (name, listed(files)));
        // NumPy alone has a dozen, which change together.
        let modules = modules.into_iter().into_group_map_by(|(file, _)| python_package(file));
        let modules = modules.into_iter().map(|(package, files)| {
            let count = files.len();
            let hash = xxh3_64(listed(files).as_bytes()) >> 32;
            (package.unwrap_or_default(), format!("extension modules ({count}) {hash:08x}"))
        });
        modules.chain(libraries).map(|(name, value)| (format!("{LIBRARY}{name}"), value)).collect()
    }
}

/// The package of which a file is an extension module, or `lib-dynload` for one of Python's own.
fn python_package(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    let is_module = name.contains(".cpython-") || name.contains(".abi3.");
    let is_top = |path: &&Path| {
        path.ends_with("lib-dynload")
            || path.parent().is_some_and(|it| it.to_string_lossy().ends_with("-packages"))
    };
    file.ancestors().find(is_top).filter(|_| is_module).map(stem)
}

/// A file's name without what changes from one version to the next: `libopenblas` for
/// `libopenblas-0cf96a72.3.23.so`.
fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split('.').next().unwrap_or_default();
    let is_version = |part: &&str| {
        let digits = part.trim_start_matches(['r', 'v']);
        digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (digits.len() >= 8 || digits.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut parts = name.split('-');
    parts.next().into_iter().chain(parts.filter(|part| !is_version(part))).join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_libraries_of_most_starts_are_recorded_with_a_package_s_modules_as_one() {
        let (mut software, mut facts) = (Software::default(), Facts::new());
        for compiled in ["/tmp/a1.so", "/tmp/b2.so", "/tmp/c3.so"] {
            let modules =
                ["core/a", "b"].map(|it| format!("/site-packages/numpy/{it}.cpython-312.so"));
            let files = [compiled, "/lib/libm.so.6", &modules[0], &modules[1]];
            let files = files.map(|file| (file.into(), Some("00".into()))).into();
            software.add(Stack { files, ..Stack::default() }, &mut facts);
        }
        assert_eq!(Vec::from_iter(facts.keys()), ["library.libm", "library.numpy"]);
        assert_eq!(facts["library.libm"], "libm.so.6 00");
        assert!(facts["library.numpy"].starts_with("extension modules (2)"));
    }

    #[test]
    fn two_versions_of_a_library_have_one_name() {
        for (file, name) in [
            ("/a/libopenblas64_p-r0-0cf96a72.3.23.dev.so", "libopenblas64_p"),
            ("libmkl_rt.so.2", "libmkl_rt"),
            ("libggml-cpu.so.0.9.4", "libggml-cpu"),
            ("_multiarray_umath.cpython-312-x86_64-linux-gnu.so", "_multiarray_umath"),
            ("llama-server", "llama-server"),
        ] {
            assert_eq!(stem(Path::new(file)), name);
        }
    }
}
