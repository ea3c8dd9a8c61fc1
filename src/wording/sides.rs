//! How a sentence tells two runs apart.

use crate::bundle::facts::{Difference, differences};
use crate::bundle::keys::{GIT_SUBJECT, LIBRARY, PROGRAM_PATH};
use crate::bundle::{Bundle, Side, SourceKind};
use crate::store::series;
use crate::wording::label;

const UNNAMED: [&str; 2] = ["in the baseline", "in the candidate"];

pub struct Sides {
    /// With its preposition: `on ROCm 7.1`.
    pub baseline: String,
    pub candidate: String,
    /// The keys of the differences that these names do not stand for.
    pub others: Vec<String>,
    /// The names stand for a difference, which may be what changed a result.
    pub name_a_cause: bool,
    /// The names are those of two environments or images, which `others` tell apart.
    pub are_stacks: bool,
}

impl Sides {
    pub fn of(a: &Bundle, b: &Bundle) -> Self {
        let differences = differences(a, b);
        let named = |[baseline, candidate]: [String; 2], is_explained: &dyn Fn(&str) -> bool| {
            let others =
                differences.iter().map(|it| it.key.clone()).filter(|key| !is_explained(key));
            let others: Vec<String> = others.collect();
            let name_a_cause = others.len() < differences.len();
            Self { baseline, candidate, others, name_a_cause, are_stacks: false }
        };
        let on = |prefixes: &[&str], name: &dyn Fn(&Bundle) -> Option<String>| {
            let (baseline, candidate) = name(a).zip(name(b)).filter(|(a, b)| a != b)?;
            let is_explained = |key: &str| prefixes.iter().any(|prefix| key.starts_with(prefix));
            Some(named([baseline, candidate].map(|name| format!("on {name}")), &is_explained))
        };
        let chosen = [a, b].map(|run| run.side.clone().unwrap_or_default());
        let is_chosen = |key: &str| follows_from(&chosen, key);
        let by_stack = || {
            let [x, y] = &chosen;
            if x.commit != y.commit {
                return Some(named([at_commit(a)?, at_commit(b)?], &is_chosen));
            }
            let are_stacks = (&x.env, &x.image) != (&y.env, &y.image) && x.name != y.name;
            let names = [x, y].map(|side| format!("with {}", side.name));
            (are_stacks && !x.name.is_empty() && !y.name.is_empty()).then(|| Self {
                are_stacks,
                name_a_cause: false,
                ..named(names, &is_chosen)
            })
        };
        let by_variant = || {
            let variants = [&*a.experiment.as_ref()?.variant, &*b.experiment.as_ref()?.variant];
            let is_told_apart = series::alternated(a, b) && variants[0] != variants[1];
            is_told_apart.then(|| named(with(variants), &is_chosen))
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
            .or_else(by_stack)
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
            .unwrap_or_else(|| named(UNNAMED.map(String::from), &|_| false))
    }

    /// Takes these names where nothing else tells the runs apart.
    pub fn or_named(self, [baseline, candidate]: [String; 2]) -> Self {
        if self.baseline == UNNAMED[0] { Self { baseline, candidate, ..self } } else { self }
    }
}

/// Whether a fact differs just because the flags chose the two sides so.
fn follows_from([a, b]: &[Side; 2], key: &str) -> bool {
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
    if let Some(variable) = key.strip_prefix("env.") {
        // A wrapper such as `env X=1` sets variables too.
        let set_by_wrapper = |side: &Side| {
            side.wrap.iter().find(|word| word.split('=').next() == Some(variable)).cloned()
        };
        return a.variables.get(variable) != b.variables.get(variable)
            || set_by_wrapper(a) != set_by_wrapper(b);
    }
    key == "run.wrap" && a.wrap != b.wrap
        || starts_with(&["lib."]) && (&a.rocm, &a.hip_lib) != (&b.rocm, &b.hip_lib)
        || starts_with(&["image."]) && a.image != b.image
        || starts_with(&["git.", "program.", LIBRARY]) && a.commit != b.commit
        || key == PROGRAM_PATH && (a.env != b.env || a.build.is_some())
}

/// `at 3f9a1c2 (Fuse the norms)`.
fn at_commit(run: &Bundle) -> Option<String> {
    let commit = run.side.as_ref()?.commit.as_ref()?;
    let subject = run.environment.get(GIT_SUBJECT).map(|subject| format!(" ({subject})"));
    Some(format!("at {commit:.7}{}", subject.unwrap_or_default()))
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
