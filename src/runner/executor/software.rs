//! What a command's starts have shown of its software, over a run's first rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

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
        let named = usual.map(|(file, (hash, _))| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            (stem(file), format!("{name} {}", hash.as_deref().unwrap_or_default()))
        });
        let fact = |(stem, files): (String, Vec<String>)| {
            (
                format!("{LIBRARY}{stem}"),
                files.iter().map(|file| file.trim_end()).sorted().dedup().join(", "),
            )
        };
        named.into_group_map().into_iter().map(fact).collect()
    }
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
