//! The list of builds, from the BUILD arguments or from the variant flags.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::cli::run::cases::repeated;
use crate::cli::run::options::VariantFlags;
use crate::runner::Variant;

/// In the user's order. Each is named as the user wrote it.
pub fn list(paths: &[String], flags: &VariantFlags) -> Result<Vec<Variant>> {
    let builds = if paths.is_empty() { from_flags(flags)? } else { from_paths(paths, flags)? };
    ensure!(builds.len() >= 2, "give at least two builds, the first good and the last bad");
    Ok(builds)
}

fn from_flags(flags: &VariantFlags) -> Result<Vec<Variant>> {
    let mut builds = flags.variants()?;
    for build in &mut builds {
        let mut paths = flags.rocm.iter().chain(&flags.hip_lib);
        let is_whole_name = |path: &&String| {
            ["--rocm", "--hip-lib"].iter().any(|flag| build.name == format!("{flag} {path}"))
        };
        if let Some(path) = paths.find(is_whole_name) {
            build.name = path.clone();
        }
    }
    Ok(builds)
}

fn from_paths(paths: &[String], flags: &VariantFlags) -> Result<Vec<Variant>> {
    let build = |path: &String| {
        let found = fs::metadata(path).with_context(|| format!("cannot find the build {path}"))?;
        let mut flags = flags.clone();
        if found.is_dir() { &mut flags.rocm } else { &mut flags.hip_lib }.push(path.clone());
        let mut variants = flags.variants()?;
        ensure!(
            variants.len() == 1,
            "give the list either as BUILDs or by the variant flags: beside BUILDs, a flag can only \
             say what they all share"
        );
        Ok(Variant { name: path.clone(), ..variants.remove(0) })
    };
    paths.iter().map(build).collect()
}

/// The variant flags with which `run` alternates just these two.
pub fn flags_for(pair: [&Variant; 2]) -> Vec<String> {
    let paths = |flag, paths: [&Option<std::path::PathBuf>; 2]| {
        once_or_twice(
            flag,
            paths.map(|path| path.as_ref().map(|it| it.display().to_string()).unwrap_or_default()),
        )
    };
    let mut flags = paths("--rocm", pair.map(|build| &build.rocm));
    flags.extend(paths("--hip-lib", pair.map(|build| &build.overlay)));

    let mut wraps = pair.map(|build| build.public_wrap.clone());
    // `--vary` multiplies the variants, so it can tell the two apart only where nothing else does.
    let [a, b] = pair;
    let mut is_told_apart = a.rocm != b.rocm || a.overlay != b.overlay || wraps[0] != wraps[1];
    for ((name, first), (_, second)) in a.launcher.variables.iter().zip(&b.launcher.variables) {
        let values = [first, second];
        let [first, second] =
            values.map(|it| it.as_deref().unwrap_or_default().replace(',', "\\,"));
        if first == second {
            flags.extend(["--vary".into(), format!("{name}={first}")]);
        } else if !is_told_apart {
            flags.extend(["--vary".into(), format!("{name}={first},{second}")]);
            is_told_apart = true;
        } else {
            for (wrap, value) in wraps.iter_mut().zip(values) {
                let setting =
                    value.as_ref().map_or(format!("-u{name}"), |it| format!("{name}={it}"));
                *wrap = format!("{wrap} env {}", shell_words::quote(&setting)).trim().into();
            }
        }
    }
    flags.extend(if is_told_apart {
        once_or_twice("--wrap", wraps)
    } else {
        repeated("--wrap", wraps)
    });
    flags
}

fn once_or_twice(flag: &str, [first, second]: [String; 2]) -> Vec<String> {
    match first == second {
        true => repeated(flag, Some(first).filter(|value| !value.is_empty())),
        false => repeated(flag, [first, second]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For the first and the last build.
    fn flags(rocm: &[&str], vary: &[&str]) -> String {
        let flags = VariantFlags {
            rocm: rocm.iter().map(|&path| path.into()).collect(),
            vary: vary.iter().map(|text| text.parse().unwrap()).collect(),
            ..VariantFlags::default()
        };
        let builds = list(&[], &flags).unwrap();
        flags_for([&builds[0], &builds[builds.len() - 1]]).join("|")
    }

    #[test]
    fn the_flags_for_a_pair_make_exactly_its_two_variants() {
        assert_eq!(flags(&["/a", "/b", "/c"], &["X=1"]), "--rocm|/a|--rocm|/c|--vary|X=1");
        assert_eq!(flags(&["/a"], &["X=,1,2"]), "--rocm|/a|--vary|X=,2");
        assert_eq!(flags(&[], &["X=1,1"]), "--vary|X=1|--wrap||--wrap|");
        assert_eq!(
            flags(&["/a", "/b"], &["X=,1"]),
            "--rocm|/a|--rocm|/b|--wrap|env -uX|--wrap|env 'X=1'"
        );
    }
}
