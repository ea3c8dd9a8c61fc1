//! The sentences of the pages of versions.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::change::recovery;
use super::problems::{self, MOST_NAMED, counted};
use crate::analysis::changes::Shape;
use crate::analysis::compare::Verdict;
use crate::analysis::history::versions::{Lineage, Pooled, VersionChange};
use crate::bundle::{Runtime, SourceKind};
use crate::wording::{Answer, label};

pub const TOO_FEW_ROUNDS: &str = "No figure has the rounds for a verdict in two versions.";

/// The device, and the program if it is not the suites that were run.
pub fn subject(lineage: &Lineage) -> String {
    label::subject(&lineage.latest().head)
}

pub fn title(lineage: &Lineage) -> String {
    format!(
        "{} by {} version",
        subject(lineage),
        runtime(lineage, None).unwrap_or("runtime".into())
    )
}

/// `ROCm 7.2`, for the version at this position.
pub fn name(lineage: &Lineage, version: usize) -> String {
    runtime(lineage, Some(lineage.versions[version].name)).unwrap_or_default()
}

fn runtime(lineage: &Lineage, version: Option<&str>) -> Option<String> {
    let platform = lineage.latest().head.runtime.platform.clone();
    label::runtime(&Runtime { platform, version: version.map(String::from), ..Runtime::default() })
}

/// `7.2`, or `7.1 to 7.3` where the first version with the change cannot be told.
pub fn range(lineage: &Lineage, change: &VersionChange) -> String {
    let ends = [change.change.earliest, change.change.latest];
    ends.iter().map(|&at| lineage.versions[at].name).dedup().join(" to ")
}

/// The worst change that still holds, or else the worst of all, or else what may be one.
pub fn answer(lineage: &Lineage) -> Answer {
    let holds = |change: &&VersionChange| change.change.remains();
    let is_steady = |change: &&VersionChange| intermittent(lineage, change).is_none();
    let holding = || lineage.changes.iter().filter(holds);
    let worst = holding().find(is_steady).or(holding().next()).or(lineage.changes.first());
    let nothing = format!("No result is found to differ from {}.", name(lineage, 0));
    match (worst, &lineage.suspect) {
        (Some(change), _) => sentence(lineage, change),
        (None, Some(suspect)) => {
            sentence(lineage, suspect).after("No change is certain, but there is a suspect.")
        }
        (None, None) if lineage.is_judged => Answer::of(nothing),
        (None, None) => Answer::of(TOO_FEW_ROUNDS),
    }
}

/// In how many runs of its version a broken case failed, and of how many, unless it failed in all.
fn intermittent(lineage: &Lineage, change: &VersionChange) -> Option<(usize, usize)> {
    let own = Some(&change.change).filter(|own| own.row.verdict == Verdict::Broken)?;
    let result = Pooled::of(&lineage.versions[own.at].runs, &own.row.id)?;
    (result.failed_runs < result.tried_runs).then_some((result.failed_runs, result.tried_runs))
}

fn sentence(lineage: &Lineage, change: &VersionChange) -> Answer {
    let own = &change.change;
    let mut place = match own.earliest == own.latest {
        true => format!(" at {}", name(lineage, own.at)),
        false if own.shape == Shape::Creep => format!(
            " between {} and {}",
            name(lineage, own.baseline),
            lineage.versions[own.latest].name
        ),
        false => format!(
            " at a version from {} to {}",
            name(lineage, own.earliest),
            lineage.versions[own.latest].name
        ),
    };
    if !lineage.chains.iter().map(|chain| chain.hosts().next()).all_equal() {
        place += &format!(" on {}", some_of(change.hosts.iter().flatten(), "other host"));
    }
    if let Some((failed, tried)) = intermittent(lineage, change) {
        place += &format!(", in {failed} of {tried} runs");
    }
    let fixed = recovery(own, |at| format!("in {}", name(lineage, at)));
    let others = (!change.other_causes.is_empty())
        .then(|| format!("Changed with it: {}.", problems::facts(&change.other_causes)));
    let sentences = [super::change::sentence(own, &place)].into_iter().chain(fixed).chain(others);
    Answer { sentences: sentences.collect(), command: None }
}

/// What a reader must know before putting a change down to a version.
pub fn warnings(lineage: &Lineage) -> Vec<String> {
    let mut warnings = Vec::new();
    if lineage.latest().head.source.kind == SourceKind::Simulated {
        warnings.push(
            "These runs are simulated: their times are the simulator's, not a real GPU's.".into(),
        );
    }
    for (at, version) in lineage.versions.iter().enumerate().rev().take(MOST_NAMED) {
        if let failing @ 1.. = version.failing_cases() {
            let cases = counted(failing, "case", "fails", "fail");
            warnings.push(format!("{cases} in some or all runs of {}.", name(lineage, at)));
        }
    }
    if lineage.hosts_differ() {
        warnings.push(
            "The hosts differ too, so a change may be the host's and not the version's.".into(),
        );
    }
    if let Some(facts) = facts(&lineage.other_differences()) {
        warnings.push(format!(
            "A change may have another cause than the version: {facts} changed too."
        ));
    }
    let versions = lineage.versions.iter().enumerate().rev();
    let unsteady = versions.filter_map(|(at, version)| Some((at, facts(&version.unsteady_facts)?)));
    warnings.extend(unsteady.take(MOST_NAMED).map(|(at, facts)| {
        let version = name(lineage, at);
        format!("Among the runs of {version}, {facts} changed. What that did is not put down to the version; see History.")
    }));
    if let count @ 1.. = lineage.method_changes() {
        let results = label::count(count, "result");
        warnings.push(format!(
            "The method of {results} changed, and figures of different methods are not compared."
        ));
    }
    if lineage.local_builds > 0 {
        let runs = label::count(lineage.local_builds, "run");
        warnings.push(format!("Left out: {runs} with a locally built library."));
    }
    warnings
}

fn facts(keys: &BTreeSet<String>) -> Option<String> {
    (!keys.is_empty()).then(|| some_of(keys, "other fact"))
}

/// The first few of `names`, and a count of the rest, each of which is a `noun`.
pub fn some_of(names: impl IntoIterator<Item = impl ToString>, noun: &str) -> String {
    let mut names = names.into_iter().map(|name| name.to_string()).collect_vec();
    if names.len() > MOST_NAMED + 1 {
        let rest = names.split_off(MOST_NAMED);
        names.push(label::count(rest.len(), noun));
    }
    label::list(&names)
}
