//! What else differs between two runs, with what can matter first.

use itertools::Itertools;

use super::label;
use super::sides::Sides;
use crate::bundle::Bundle;
use crate::bundle::facts::{Difference, differences};
use crate::bundle::keys::{
    COMMAND, CONDA_BUILD, GIT_COMMIT, GIT_SUBJECT, LIBRARY, PACKAGE, PROGRAM_HASH, PROGRAM_PATH,
    SCRIPT_HASH,
};

/// More differences than this are counted, not named.
const NAMED: usize = 3;

/// The differences that the sides' names do not stand for, or else what was compared to find none.
pub fn other_differences(sides: &Sides, baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    let mut causes = causes(sides, baseline, candidate);
    if causes.is_empty() {
        return none_found(&[baseline, candidate]);
    }
    if causes.len() > NAMED + 1 {
        let rest = causes.split_off(NAMED).len();
        causes.push(format!("{rest} more"));
    }
    let opening = if sides.are_stacks { "They differ in" } else { "The runs also differ in" };
    Some(format!("{opening} {}.", label::list(&causes)))
}

/// For a result that has changed, where more than one thing could have changed it.
pub fn several_causes(sides: &Sides, baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    let count = causes(sides, baseline, candidate).len() + usize::from(sides.name_a_cause);
    (count > 1).then(|| "With several differences, any of them may be the cause.".into())
}

/// A claim about what all of `runs` have recorded, and no more. There is none if one recorded nothing.
pub fn none_found(runs: &[&Bundle]) -> Option<String> {
    let all_have = |prefix: &str| {
        runs.iter().all(|run| run.environment.keys().any(|key| key.starts_with(prefix)))
    };
    let parts = [
        ("", "machine"),
        ("", "runtime"),
        ("", "variables"),
        (PROGRAM_HASH, "program"),
        (PACKAGE, "packages"),
        (LIBRARY, "libraries"),
    ];
    let parts = parts
        .into_iter()
        .filter(|(prefix, _)| all_have(prefix))
        .map(|(_, part)| part)
        .collect_vec();
    let (last, others) = parts.split_last()?;
    Some(format!("No other difference was found in the {} or {last}.", others.join(", ")))
}

/// What is said of the series that begins with `first`, and seems to continue the one that ended with
/// `last`. It is a predicate, without a full stop.
pub fn continuation(first: &Bundle, last: &Bundle) -> String {
    let (old, flag) = match first.host == last.host {
        true => (format!("of `{}`", label::program(last).unwrap_or_default()), "--name"),
        false => (format!("on {}", last.host.as_deref().unwrap_or("another host")), "--machine"),
    };
    format!(
        "seems to continue the series {old}, and is not compared with it: {flag} keeps one history \
         from now on, and pinning {} as a baseline says that this one is new",
        first.id
    )
}

/// Each thing that differs, once. A package accounts for the files that came with it.
fn causes(sides: &Sides, baseline: &Bundle, candidate: &Bundle) -> Vec<String> {
    let mut others = differences(baseline, candidate);
    others.retain(|difference| sides.others.contains(&difference.key));
    let has = |prefixes: &[&str]| {
        others.iter().any(|it| prefixes.iter().any(|prefix| it.key.starts_with(prefix)))
    };
    let has_package = has(&[PACKAGE, CONDA_BUILD]);
    let follows = |key: &str| {
        key == GIT_SUBJECT && has(&[GIT_COMMIT])
            || key == PROGRAM_PATH && has(&[PROGRAM_HASH])
            || has_package
                && [LIBRARY, PROGRAM_HASH, PROGRAM_PATH].iter().any(|it| key.starts_with(it))
    };
    others.iter().filter(|it| !follows(&it.key)).map(cause).unique().collect()
}

pub fn cause(difference: &Difference) -> String {
    let key = difference.key.as_str();
    if let Some(package) = key.strip_prefix(PACKAGE) {
        return match (&difference.baseline, &difference.candidate) {
            (Some(old), Some(new)) => format!("{package} ({old} to {new})"),
            (None, _) => format!("{package} (added)"),
            (_, None) => format!("{package} (removed)"),
        };
    }
    let named = |prefix, what| key.strip_prefix(prefix).map(|name| format!("{what} {name}"));
    named(CONDA_BUILD, "the build of").or_else(|| named(LIBRARY, "the library")).unwrap_or_else(
        || {
            match key {
                COMMAND => "the command's words",
                GIT_COMMIT => "the commit",
                PROGRAM_HASH => "the program",
                SCRIPT_HASH => "the script",
                key => key,
            }
            .into()
        },
    )
}
