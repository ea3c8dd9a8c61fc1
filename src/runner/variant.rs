//! The variants that `--rocm`, `--hip-lib`, `--wrap` and `--vary` make.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use super::process::Launcher;
use crate::bundle::{Side, secrets};
use crate::environment::variables::looks_secret;
use crate::gpu::{Backend, Choice};

#[derive(Clone, Default)]
pub struct Variant {
    /// What sets it apart from the others. Empty if it is alone.
    pub name: String,
    pub rocm: Option<PathBuf>,
    pub overlay: Option<PathBuf>,
    /// The wrapper as the user typed it, without its secrets.
    pub public_wrap: String,
    pub launcher: Launcher,
}

impl Variant {
    /// Whether `--rocm` or `--hip-lib` says which runtime it is.
    pub fn names_runtime(&self) -> bool {
        self.rocm.is_some() || self.overlay.is_some()
    }

    pub fn side(&self) -> Side {
        let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        Side {
            name: self.name.clone(),
            rocm: text(&self.rocm),
            hip_lib: text(&self.overlay),
            wrap: secrets::mask_words(&self.launcher.wrap),
            variables: self.launcher.variables.iter().cloned().collect(),
        }
    }

    pub fn choice(&self, backend: Backend) -> Choice {
        Choice { backend, rocm: self.rocm.clone(), overlay: self.overlay.clone() }
    }
}

/// `NAME=A,B`, where `\,` is a comma and an empty value unsets.
#[derive(Clone)]
pub struct Vary {
    name: String,
    values: Vec<String>,
}

impl FromStr for Vary {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((name, list)) = text.split_once('=').filter(|(name, _)| !name.is_empty()) else {
            bail!("write it as NAME=A,B");
        };
        ensure!(
            !looks_secret(name, list) && secrets::mask_text(list) == list,
            "it looks like a secret, and bundles would store it"
        );
        // No argument can hold a NUL, so it can stand for the escaped commas.
        let list = list.replace("\\,", "\0");
        Ok(Self {
            name: name.into(),
            values: list.split(',').map(|v| v.replace('\0', ",")).collect(),
        })
    }
}

impl std::fmt::Display for Vary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let values: Vec<_> = self.values.iter().map(|value| value.replace(',', "\\,")).collect();
        write!(f, "{}={}", self.name, values.join(","))
    }
}

/// The first is the baseline.
pub fn variants(
    rocm: &[String],
    overlay: &[String],
    wrap: &[String],
    vary: &[Vary],
) -> Result<Vec<Variant>> {
    let flags = [("--rocm", rocm), ("--hip-lib", overlay), ("--wrap", wrap)];
    let count = flags.iter().map(|(_, values)| values.len()).max().unwrap_or(0).max(1);
    if let Some((flag, values)) = flags.iter().find(|(_, v)| v.len() > 1 && v.len() != count) {
        bail!(
            "{flag} is given {} times and another flag {count} times: repeated flags pair by \
             position, so give '' where a variant has none",
            values.len()
        );
    }

    // A wrapper that comes with an install, such as its container, would only lengthen the name.
    let has_own_installs = rocm.iter().collect::<HashSet<_>>().len() == count;
    let naming = &flags[..if has_own_installs { 2 } else { 3 }];

    let mut variants = Vec::new();
    for position in 0..count {
        let [rocm, overlay, wrap] = flags.map(|(_, values)| {
            values
                .get(position.min(values.len().saturating_sub(1)))
                .filter(|value| !value.is_empty())
        });
        let repeated = naming.iter().filter(|(_, values)| values.len() > 1);
        let name = repeated.map(|(flag, values)| match values[position].as_str() {
            "" => format!("no {flag}"),
            value => format!("{flag} {}", secrets::mask_command(value)),
        });
        let public_wrap = wrap.map(|text| secrets::mask_command(text)).unwrap_or_default();
        let wrap = wrap.map(|text| {
            shlex::split(text).with_context(|| format!("--wrap {text}: a quote is not closed"))
        });
        variants.push(Variant {
            name: name.collect::<Vec<_>>().join(", "),
            rocm: rocm.map(|path| absolute("--rocm", path)).transpose()?,
            overlay: overlay.map(|path| absolute("--hip-lib", path)).transpose()?,
            public_wrap,
            launcher: Launcher {
                wrap: wrap.transpose()?.unwrap_or_default(),
                variables: Vec::new(),
            },
        });
    }

    for (index, Vary { name, values }) in vary.iter().enumerate() {
        ensure!(vary[..index].iter().all(|v| v.name != *name), "--vary names {name} twice");
        let with = |variant: &Variant, value: &String| {
            let mut variant = variant.clone();
            let set = Some(value.clone()).filter(|value| !value.is_empty());
            let part =
                if set.is_some() { format!("{name}={value}") } else { format!("{name} unset") };
            variant.name =
                if variant.name.is_empty() { part } else { format!("{}, {part}", variant.name) };
            variant.launcher.variables.push((name.clone(), set));
            variant
        };
        variants =
            variants.iter().flat_map(|v| values.iter().map(|value| with(v, value))).collect();
    }
    Ok(variants)
}

/// A worker may start in another folder. Whether it exists is for the worker to say: a
/// wrapper may lead to another file system.
fn absolute(flag: &str, path: &str) -> Result<PathBuf> {
    std::path::absolute(Path::new(path)).with_context(|| format!("{flag} {path}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(rocm: &[&str], wrap: &[&str], vary: &[&str]) -> Result<Vec<String>> {
        let owned = |words: &[&str]| words.iter().map(|&word| word.into()).collect::<Vec<String>>();
        let vary = vary.iter().map(|text| text.parse()).collect::<Result<Vec<_>>>()?;
        let made = variants(&owned(rocm), &[], &owned(wrap), &vary)?;
        Ok(made.into_iter().map(|variant| variant.name).collect())
    }

    #[test]
    fn repeated_flags_pair_and_variables_multiply() {
        assert_eq!(names(&["/a"], &["nice"], &[]).unwrap(), [""]);
        assert_eq!(names(&["/a", "/b"], &["x", "y"], &[]).unwrap(), ["--rocm /a", "--rocm /b"]);
        assert_eq!(
            names(&["/a", "/a"], &["", "nice"], &[r"X=0\,1,"]).unwrap(),
            [
                "--rocm /a, no --wrap, X=0,1",
                "--rocm /a, no --wrap, X unset",
                "--rocm /a, --wrap nice, X=0,1",
                "--rocm /a, --wrap nice, X unset"
            ]
        );
    }

    #[test]
    fn mistakes_are_refused() {
        assert!(names(&["/a", "/b"], &["x", "y", "z"], &[]).is_err());
        assert!(names(&[], &["'open"], &[]).is_err());
        for vary in [&["X"][..], &["=1,2"], &["X=1", "X=2"], &["API_TOKEN=a,b"]] {
            assert!(names(&[], &[], vary).is_err(), "{vary:?}");
        }
    }
}
