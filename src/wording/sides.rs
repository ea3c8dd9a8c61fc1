//! How a sentence tells two runs apart.

use crate::bundle::facts::{Difference, differences};
use crate::bundle::{Bundle, SourceKind};
use crate::store::series;
use crate::wording::label;

pub struct Sides {
    /// With its preposition: `on ROCm 7.1`.
    pub baseline: String,
    pub candidate: String,
    /// The keys of the differences that these names do not stand for.
    pub others: Vec<String>,
}

impl Sides {
    pub fn of(a: &Bundle, b: &Bundle) -> Self {
        let differences = differences(a, b);
        let named = |[baseline, candidate]: [String; 2], is_explained: &dyn Fn(&str) -> bool| {
            let others =
                differences.iter().map(|it| it.key.clone()).filter(|key| !is_explained(key));
            Self { baseline, candidate, others: others.collect() }
        };
        let on = |prefixes: &[&str], name: &dyn Fn(&Bundle) -> Option<String>| {
            let (baseline, candidate) = name(a).zip(name(b)).filter(|(a, b)| a != b)?;
            let is_explained = |key: &str| prefixes.iter().any(|prefix| key.starts_with(prefix));
            Some(named([baseline, candidate].map(|name| format!("on {name}")), &is_explained))
        };
        let by_variant = || {
            let variants = [&*a.experiment.as_ref()?.variant, &*b.experiment.as_ref()?.variant];
            let is_told_apart = series::alternated(a, b) && variants[0] != variants[1];
            is_told_apart.then(|| {
                named(with(variants), &|key| variants.iter().any(|variant| sets(variant, key)))
            })
        };
        let by_setting = || match &differences[..] {
            [only] => Some(named(setting(only)?, &|_| true)),
            _ => None,
        };
        // A log's label is its heading or its file.
        let by_log = || {
            let of_log = |run: &Bundle| {
                run.label.clone().filter(|_| run.source.kind == SourceKind::Imported)
            };
            let (baseline, candidate) = of_log(a).zip(of_log(b)).filter(|(a, b)| a != b)?;
            Some(named([baseline, candidate].map(|name| format!("in {name}")), &|_| false))
        };
        on(&["device.", "gpu."], &|run| run.device.name.clone())
            .or_else(|| on(&["runtime.", "lib."], &|run| label::runtime(&run.runtime)))
            .or_else(by_variant)
            .or_else(by_setting)
            .or_else(|| on(&["host"], &|run| run.host.clone()))
            .or_else(by_log)
            .or_else(|| {
                on(&["tool"], &|run| {
                    run.source.tool.clone().filter(|_| run.source.kind == SourceKind::Imported)
                })
            })
            .unwrap_or_else(|| {
                named(["in the baseline".into(), "in the candidate".into()], &|_| false)
            })
    }
}

/// Whether a variant's name, which holds the flags and variables that made it, accounts for a fact.
fn sets(variant: &str, key: &str) -> bool {
    match key.strip_prefix("env.") {
        Some(variable) => variant.split([' ', '=', '\'']).any(|word| word == variable),
        None if key == "run.wrap" => variant.contains("--wrap"),
        None => {
            key.starts_with("lib.")
                && ["--rocm", "--hip-lib"].iter().any(|flag| variant.contains(flag))
        }
    }
}

/// Names for a variable, a `--meta` value or a wrapper that differs.
fn setting(difference: &Difference) -> Option<[String; 2]> {
    let values = [&difference.baseline, &difference.candidate];
    if difference.key == "run.wrap" {
        return Some(with(values.map(|value| value.as_deref().unwrap_or_default())));
    }
    let name = ["env.", "meta."].iter().find_map(|prefix| difference.key.strip_prefix(prefix))?;
    Some(values.map(|value| match value {
        Some(value) => format!("with {name}={value}"),
        None => format!("with {name} unset"),
    }))
}

fn with(names: [&str; 2]) -> [String; 2] {
    let parts = label::distinguishing_parts(&names);
    [0, 1].map(|side| {
        if parts[side].is_empty() { "without it".into() } else { format!("with {}", parts[side]) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_are_named_by_what_differs() {
        let audit =
            ["--wrap 'env LD_AUDIT=/a.so SLOW=0 nice'", "--wrap 'env LD_AUDIT=/a.so SLOW=10 nice'"];
        assert_eq!(with(audit), ["with SLOW=0", "with SLOW=10"]);
        assert_eq!(with(["--rocm /a X=1", "--rocm /b X=1"]), ["with --rocm /a", "with --rocm /b"]);
        assert_eq!(
            with(["--wrap ''", "--wrap 'numactl -N 1'"]),
            ["without it", "with numactl -N 1"]
        );
    }
}
