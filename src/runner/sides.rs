//! From the flags that choose sides to the variants of a run, each with a short name.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::stack::git::Commit;
use super::stack::image::Image;
use super::variant::Variant;
use crate::bundle::secrets;
use crate::gpu::install;

/// The values of the flags. Those of the first six pair by position, where `""` is none.
#[derive(Clone, Debug, Default)]
pub struct SideChoices {
    pub rocm: Vec<String>,
    pub hip_lib: Vec<String>,
    pub env: Vec<String>,
    pub image: Vec<String>,
    pub git: Vec<String>,
    pub wrap: Vec<String>,
    pub vary: Vec<Vary>,
    pub build: Option<String>,
}

/// `NAME=A,B`, where `\,` is a comma and an empty value unsets.
#[derive(Clone, Debug)]
pub struct Vary {
    name: String,
    values: Vec<String>,
}

/// The name and the rest of `NAME=...`, which bundles will store.
pub fn assignment<'a>(text: &'a str, form: &str) -> Result<(&'a str, &'a str)> {
    let Some(parts) = text.split_once('=').filter(|(name, _)| !name.is_empty()) else {
        bail!("write it as {form}");
    };
    ensure!(!secrets::holds_secret(text), "it looks like a secret, and bundles would store it");
    Ok(parts)
}

impl FromStr for Vary {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, list) = assignment(text, "NAME=A,B")?;
        // No argument can hold a NUL, so it can stand for the escaped commas.
        let list = list.replace("\\,", "\0");
        let values = list.split(',').map(|value| value.replace('\0', ",")).collect();
        Ok(Self { name: name.into(), values })
    }
}

impl Vary {
    /// Of a list of folders such as `PATH`, the entries that not all values have.
    fn own_entries<'a>(&self, value: &'a str) -> Option<Vec<&'a str>> {
        let is_common =
            |entry: &&str| self.values.iter().all(|other| other.split(':').contains(entry));
        let is_list = self.name.ends_with("PATH") && self.values.len() > 1;
        is_list.then(|| value.split(':').filter(|entry| !is_common(entry)).collect())
    }

    fn shown(&self, value: &str) -> String {
        match self.own_entries(value).filter(|own| own.len() < value.split(':').count()) {
            Some(own) => own.into_iter().chain(["..."]).join(":"),
            None => value.into(),
        }
    }
}

impl SideChoices {
    /// The first is the baseline. `program` is the first word of the user's command, if there is one.
    pub fn variants(&self, program: Option<&str>) -> Result<Vec<Variant>> {
        if let Some(range) = self.git.iter().find(|revision| revision.contains("..")) {
            bail!("--git {range}: a range is for `bisect`. To compare two commits, repeat --git");
        }
        let commit =
            |revision: &String| (!revision.is_empty()).then(|| Commit::named(revision)).transpose();
        self.with_commits(self.git.iter().map(commit).try_collect()?, program)
    }

    /// The builds that `bisect` searches, in the user's order: `paths` if there are any, or else the
    /// sides of the flags, where `--git` may be a range.
    pub fn builds(&self, paths: &[String], program: Option<&str>) -> Result<Vec<Variant>> {
        let range = self.git.iter().exactly_one().ok().and_then(|range| range.split_once(".."));
        let mut builds = match range {
            _ if !paths.is_empty() => {
                paths.iter().map(|path| self.with_path(path, program)).try_collect()?
            }
            Some((good, bad)) => self
                .with_commits(Commit::range(good, bad)?.into_iter().map(Some).collect(), program)?,
            None => self.variants(program)?,
        };
        ensure!(builds.len() >= 2, "give at least two builds, the first good and the last bad");
        // A build is named as the user wrote it, without its flag.
        for build in &mut builds {
            let is_whole_name = |path: &&String| {
                ["--rocm", "--hip-lib"].iter().any(|flag| build.name == format!("{flag} {path}"))
            };
            if let Some(path) = self.rocm.iter().chain(&self.hip_lib).find(is_whole_name) {
                build.name = path.clone();
            }
        }
        check_program(&builds, program)?;
        Ok(builds)
    }

    /// A BUILD of `bisect`: a library, a ROCm install, an environment or an image file.
    fn with_path(&self, path: &String, program: Option<&str>) -> Result<Variant> {
        let folder = Path::new(path);
        let found = folder.metadata().with_context(|| format!("cannot find the build {path}"))?;
        let has_program = program.is_some_and(|program| has_program(folder, program));
        let is_python = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists());
        let is_env = program.is_some()
            && folder.join("bin").is_dir()
            && (install::hip_under(folder).is_err()
                || is_python
                    && (has_program
                        || folder.join("bin/python").exists()
                            && program.is_some_and(is_interpreter)));
        let mut choices = self.clone();
        let flag = match found.is_dir() {
            true if is_env => &mut choices.env,
            true => &mut choices.rocm,
            false if path.ends_with(".sif") => &mut choices.image,
            false => &mut choices.hip_lib,
        };
        flag.push(path.clone());
        let only = choices.variants(program)?.into_iter().exactly_one().ok().context(
            "give the list either as BUILDs or by the variant flags: beside BUILDs, a flag can only \
             say what they all share",
        )?;
        Ok(Variant { name: path.clone(), ..only })
    }

    fn with_commits(
        &self,
        commits: Vec<Option<Commit>>,
        program: Option<&str>,
    ) -> Result<Vec<Variant>> {
        let counts = [
            ("--rocm", self.rocm.len()),
            ("--hip-lib", self.hip_lib.len()),
            ("--env", self.env.len()),
            ("--image", self.image.len()),
            ("--git", commits.len()),
            ("--wrap", self.wrap.len()),
        ];
        let count = counts.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1);
        if let Some((flag, times)) = counts.iter().find(|&&(_, times)| times > 1 && times != count)
        {
            bail!(
                "{flag} is given {times} times and another flag {count} times: repeated flags pair by \
                 position, so give '' where a variant has none"
            );
        }
        let image = |name: &String| (!name.is_empty()).then(|| Image::named(name)).transpose();
        let images: Vec<Option<Image>> = self.image.iter().map(image).try_collect()?;

        let mut variants = Vec::new();
        for (position, name) in self.names(&commits, count).into_iter().enumerate() {
            let image = at(&images, position).cloned().flatten();
            let commit = at(&commits, position).cloned().flatten();
            variants.push(
                self.paired(position, Variant { name, image, commit, ..Variant::default() })?,
            );
        }
        for (index, vary) in self.vary.iter().enumerate() {
            let name = &vary.name;
            ensure!(
                self.vary[..index].iter().all(|it| it.name != *name),
                "--vary names {name} twice"
            );
            if name == "PATH" && variants.iter().all(is_plain) {
                let entries = vary
                    .values
                    .iter()
                    .flat_map(|value| vary.own_entries(value).unwrap_or_default());
                for entry in entries.filter(|entry| !entry.is_empty()) {
                    ensure!(Path::new(entry).is_dir(), "--vary PATH: there is no folder {entry}");
                }
            }
            let with = |(variant, value): (&Variant, &String)| {
                variant.clone().with_variable(name, value, &vary.shown(value))
            };
            variants = variants.iter().cartesian_product(&vary.values).map(with).collect();
        }
        check_program(&variants, program)?;
        Ok(variants)
    }

    /// Adds the paths and the wrapper at `position` to `variant`.
    fn paired(&self, position: usize, mut variant: Variant) -> Result<Variant> {
        let value = |values| at::<String>(values, position).filter(|value| !value.is_empty());
        if let Some(text) = value(&self.wrap) {
            let words = shlex::split(text);
            variant.launcher.wrap =
                words.with_context(|| format!("--wrap {text}: a quote is not closed"))?;
        }
        variant.build = self.build.clone();
        // A worker may start in another folder, but a commit's build has its own.
        let is_built = variant.commit.is_some() && variant.build.is_some();
        let path = |text: &String| {
            if is_built { Ok(PathBuf::from(text)) } else { absolute(text) }
        };
        variant.rocm = value(&self.rocm).map(path).transpose()?;
        variant.overlay = value(&self.hip_lib).map(path).transpose()?;
        variant.place.env = value(&self.env).map(path).transpose()?;
        if let Some(env) = variant.place.env.as_ref().filter(|_| is_plain(&variant)) {
            ensure!(env.is_dir(), "--env {}: there is no such folder", env.display());
            ensure!(env.join("bin").is_dir(), "--env {} has no `bin` folder", env.display());
        }
        Ok(variant)
    }

    /// The name of each position, from the flags that are repeated.
    fn names(&self, commits: &[Option<Commit>], count: usize) -> Vec<String> {
        let with_flag = |flag: &str, values: &[String]| {
            values
                .iter()
                .map(
                    |value| {
                        if value.is_empty() { String::new() } else { format!("{flag} {value}") }
                    },
                )
                .collect_vec()
        };
        let mut parts = vec![
            (
                "--git",
                commits
                    .iter()
                    .map(|it| it.as_ref().map(Commit::name).unwrap_or_default())
                    .collect(),
            ),
            ("--image", last_parts(&self.image)),
            ("--env", last_parts(&self.env)),
            ("--rocm", with_flag("--rocm", &self.rocm)),
            ("--hip-lib", with_flag("--hip-lib", &self.hip_lib)),
        ];
        // A wrapper that comes with a stack of its own would only lengthen the name.
        if !parts[..4].iter().any(|(_, names)| names.len() == count && names.iter().all_unique()) {
            parts.push(("--wrap", with_flag("--wrap", &self.wrap)));
        }
        parts.retain(|(_, names)| names.len() > 1);
        let name = |position: usize| {
            let part = |(flag, names): &(&str, Vec<String>)| match &*names[position] {
                "" => format!("no {flag}"),
                name => name.into(),
            };
            parts.iter().map(part).join(", ")
        };
        (0..count).map(name).collect()
    }
}

/// A path through `..` would lead nowhere once the working folder is gone.
fn absolute(path: &str) -> std::io::Result<PathBuf> {
    let resolved = path.split('/').contains(&"..").then(|| Path::new(path).canonicalize().ok());
    resolved.flatten().map_or_else(|| std::path::absolute(path), Ok)
}

/// A flag that is given once is for every position.
fn at<T>(values: &[T], position: usize) -> Option<&T> {
    values.get(position).or(values.last())
}

/// Whether its files can be looked for now and here. A wrapper or an image may lead to another file
/// system, and a build may make them.
fn is_plain(variant: &Variant) -> bool {
    variant.launcher.wrap.is_empty() && variant.image.is_none() && variant.build.is_none()
}

/// The fewest last parts of each path that tell them apart: `b7126`, or `old/.venv`.
fn last_parts(paths: &[String]) -> Vec<String> {
    let parts =
        paths.iter().map(|path| path.trim_end_matches('/').split('/').collect_vec()).collect_vec();
    let ends = |count: usize| {
        parts.iter().map(move |parts| parts[parts.len().saturating_sub(count)..].join("/"))
    };
    let distinct = parts.iter().unique().count();
    let count = (1..).find(|&count| ends(count).unique().count() == distinct);
    ends(count.unwrap_or(1)).collect()
}

fn has_program(env: &Path, program: &str) -> bool {
    !program.contains('/') && env.join("bin").join(program).exists()
}

fn is_interpreter(program: &str) -> bool {
    ["sh", "bash"].contains(&program) || program.ends_with(".py") || program.ends_with(".sh")
}

/// A program that one environment lacks would be found further along the path, and be taken for its own.
fn check_program(variants: &[Variant], program: Option<&str>) -> Result<()> {
    let Some(program) = program else { return Ok(()) };
    let envs = || {
        variants
            .iter()
            .filter(|it| it.image.is_none() && it.build.is_none())
            .filter_map(|it| it.place.env.as_deref())
            .filter(|env| env.is_dir())
    };
    let is_expected = program.starts_with("python") && !program.contains('/')
        || envs().any(|env| has_program(env, program));
    match envs().find(|env| is_expected && !has_program(env, program)) {
        Some(env) => bail!("the environment {} has no bin/{program}", env.display()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(rocm: &[&str], wrap: &[&str], vary: &[&str]) -> Result<Vec<String>> {
        let owned = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
        let vary = vary.iter().map(|text| text.parse()).try_collect()?;
        let choices =
            SideChoices { rocm: owned(rocm), wrap: owned(wrap), vary, ..SideChoices::default() };
        Ok(choices.variants(None)?.into_iter().map(|variant| variant.name).collect())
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
    fn a_name_has_only_the_part_of_a_path_that_differs() {
        let short = |paths: [&str; 2]| last_parts(&paths.map(String::from));
        assert_eq!(short(["/x/b1/", "y/b2"]), ["b1", "b2"]);
        assert_eq!(short(["/x/old/.venv", "new/.venv"]), ["old/.venv", "new/.venv"]);
        assert_eq!(short(["/x/a", "/x/a"]), ["a", "a"]);
        let lists = names(&[], &[], &["PATH=/usr:/bin:/gone,/bin:/gone"]).unwrap();
        assert_eq!(lists, ["PATH=/usr:...", "PATH=..."]);
    }

    #[test]
    fn mistakes_are_refused() {
        assert!(names(&["/a", "/b"], &["x", "y", "z"], &[]).is_err());
        assert!(names(&[], &["'open"], &[]).is_err());
        let typo = "PATH=/no/such/bin:/bin,/bin";
        for vary in [&["X"][..], &["=1,2"], &["X=1", "X=2"], &["API_TOKEN=a,b"], &[typo]] {
            assert!(names(&[], &[], vary).is_err(), "{vary:?}");
        }
    }
}
