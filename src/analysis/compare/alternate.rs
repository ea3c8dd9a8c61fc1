//! The alternating run that would confirm or clear a suspect.

use std::path::Path;

use itertools::Itertools;

use super::Row;
use crate::analysis::reproduce;
use crate::bundle::facts::differences;
use crate::bundle::keys::{GIT_COMMIT, GIT_MODIFIED, PACKAGE};
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, RunInfo, Settings, Side, SourceKind, command};
use crate::store::series;

/// More results than this are chosen by their metrics.
const MOST_FILTERS: usize = 3;
/// Enough for the few results that are left.
const ROUNDS: usize = 30;
const PLACEHOLDERS: [&str; 2] = ["OLD", "NEW"];
pub const BUILDS_BETWEEN: &str = "BETWEEN";

/// A line for a shell that measures just `rows`, with the two sides in turn. Where the bundles do not
/// say how to get a side back, it has the placeholders OLD and NEW. `None` for another tool's runs,
/// and for two machines or models, which cannot take turns.
pub fn command(baseline: &Bundle, candidate: &Bundle, rows: &[&Row]) -> Option<String> {
    if [baseline, candidate].iter().any(|run| run.source.kind == SourceKind::Imported) {
        return None;
    }
    if baseline.device.name != candidate.device.name || baseline.host != candidate.host {
        return None;
    }
    let run = RunInfo { settings: narrowed(candidate, rows), ..candidate.run.clone() };
    Some(reproduce::line(candidate, &command::words(&run, &sides(baseline, candidate))))
}

/// A line for a shell that finds the commit or the build between two runs that made `rows` worse.
/// Unless the runs name commits, it has the placeholder [`BUILDS_BETWEEN`].
pub fn bisect_command(baseline: &Bundle, candidate: &Bundle, rows: &[&Row]) -> Option<String> {
    let [old, new] = sides(baseline, candidate);
    let ends = |pick: fn(&Side) -> &Option<String>| {
        pick(&old).clone().zip(pick(&new).clone()).filter(|(old, new)| old != new)
    };
    let (builds, shared) = match ends(|side| &side.commit) {
        Some((good, bad)) => {
            (vec!["--git".into(), format!("{good}..{bad}")], Side { commit: None, ..new.clone() })
        }
        None => {
            let (good, bad) = ends(|side| &side.env).or(ends(|side| &side.rocm))?;
            let shared = Side { wrap: new.wrap.clone(), ..Side::default() };
            (vec![good, BUILDS_BETWEEN.into(), bad], shared)
        }
    };
    let mut run = candidate.run.clone();
    run.settings = Settings { rounds: None, ..narrowed(candidate, rows) };
    let mut words = command::words(&run, &[shared]);
    words.splice(1..2, ["bisect".into()].into_iter().chain(builds));
    Some(reproduce::line(candidate, &words))
}

/// The settings of `run`, for measuring just `rows`.
fn narrowed(run: &Bundle, rows: &[&Row]) -> Settings {
    Settings {
        suites: Vec::new(),
        filters: if run.run.program.is_empty() { filters(rows) } else { Vec::new() },
        rounds: Some(ROUNDS),
        precision: None,
        budget_seconds: None,
        ..run.run.settings.clone()
    }
}

pub fn has_placeholders(command: &str) -> bool {
    PLACEHOLDERS.iter().all(|word| command.contains(word))
}

fn filters(rows: &[&Row]) -> Vec<String> {
    let ids = rows.iter().map(|row| row.id.as_str()).unique().collect_vec();
    let by_metric = ids.iter().copied().into_group_map_by(|id| metric_of(id));
    let filters = ids.iter().map(|&id| {
        let is_whole_metric = ids.len() >= MOST_FILTERS && by_metric[metric_of(id)].len() > 1;
        if is_whole_metric { format!("{}[*", metric_of(id)) } else { id.to_owned() }
    });
    filters.unique().take(MOST_FILTERS).collect()
}

/// The two sides of one run that stand for these two runs. Separate runs can also differ in what no
/// flag chose, such as the installed ROCm or an inherited variable.
fn sides(baseline: &Bundle, candidate: &Bundle) -> [Side; 2] {
    let runs = [baseline, candidate];
    let mut sides = runs.map(|run| run.side.clone().unwrap_or_default());
    if series::alternated(baseline, candidate) {
        return sides;
    }
    if let [Some(old), Some(new)] = runs.map(install)
        && old != new
        && sides
            .iter()
            .all(|side| side.env.is_none() && side.image.is_none() && side.build.is_none())
    {
        sides[0].rocm = Some(old.into());
        sides[1].rocm = Some(new.into());
    }
    let differences = differences(baseline, candidate);
    for difference in &differences {
        let Some(name) = difference.key.strip_prefix("env.") else { continue };
        sides[0].variables.insert(name.into(), difference.baseline.clone());
        sides[1].variables.insert(name.into(), difference.candidate.clone());
    }
    let was_clean = |run: &Bundle| !run.environment.contains_key(GIT_MODIFIED);
    if differences.iter().any(|it| it.key == GIT_COMMIT) && runs.into_iter().all(was_clean) {
        for (side, run) in sides.iter_mut().zip(runs) {
            side.commit = run.environment.get(GIT_COMMIT).cloned();
        }
    }
    if differences.iter().any(|it| it.key.starts_with(PACKAGE)) && sides[0].env == sides[1].env {
        // One environment was upgraded, or the image was.
        let is_built = sides.iter().any(|side| side.image.is_some() || side.build.is_some());
        for (side, folder) in sides.iter_mut().zip(PLACEHOLDERS).filter(|_| !is_built) {
            side.env = Some(folder.into());
        }
    }
    let has_other_runtime =
        differences.iter().any(|it| it.key.starts_with("lib.") || it.key.starts_with("runtime."));
    let [old, new] = &sides;
    let stack = |side: &Side| [&side.rocm, &side.hip_lib, &side.env, &side.image].map(Clone::clone);
    let choose_same_runtime = stack(old) == stack(new);
    if old.is_same_as(new) || has_other_runtime && choose_same_runtime {
        for (side, folder) in sides.iter_mut().zip(PLACEHOLDERS) {
            match candidate.runtime.platform.as_deref() {
                Some("rocm") => side.rocm = Some(folder.into()),
                _ => drop(side.variables.insert("LD_LIBRARY_PATH".into(), Some(folder.into()))),
            }
        }
    }
    sides
}

/// The folder of the ROCm that a run used.
fn install(run: &Bundle) -> Option<&str> {
    run.side.as_ref().and_then(|side| side.rocm.as_deref()).or_else(|| {
        let library = Path::new(run.environment.get("lib.amdhip64.path")?);
        library.ancestors().find(|folder| folder.ends_with("lib"))?.parent()?.to_str()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(facts: [&[(&str, &str)]; 2], hip_lib: Option<&str>) -> String {
        let mut runs = facts.map(|facts| Bundle {
            environment: facts.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            ..Bundle::default()
        });
        runs[1].run.settings.suites = vec!["graph".into()];
        runs[1].side = Some(Side { hip_lib: hip_lib.map(String::from), ..Side::default() });
        let command = command(&runs[0], &runs[1], &[]).unwrap();
        shlex::split(&command).unwrap()[2..].join("|").replace("|--rounds|30", "")
    }

    #[test]
    fn two_runs_become_two_variants() {
        assert_eq!(flags([&[], &[("env.A", "1")]], None), "--vary|A=,1");
        assert_eq!(flags([&[], &[("lib.x", "1")]], Some("/b")), "--hip-lib||--hip-lib|/b");
        assert_eq!(
            flags([&[("env.B", "0")], &[("env.A", "1"), ("env.B", "2")]], None),
            "--wrap|env -uA 'B=0'|--wrap|env 'A=1' 'B=2'"
        );
        assert!(has_placeholders(&flags([&[], &[]], None)));
    }
}
