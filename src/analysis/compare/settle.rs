//! The alternating run that settles a suspect.

use std::path::Path;

use itertools::Itertools;

use super::facts::differences;
use super::row::Row;
use crate::analysis::reproduce;
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, SourceKind};
use crate::store::series;

/// More results than this are chosen by their metrics.
const MOST_FILTERS: usize = 3;
/// Enough for the few results that are left.
const ROUNDS: &str = "30";
const PLACEHOLDERS: [&str; 2] = ["OLD", "NEW"];
const CHOOSING_FLAGS: [&str; 5] = ["--suite", "--filter", "--rounds", "--precision", "--budget"];
const VARIANT_FLAGS: [&str; 4] = ["--rocm", "--hip-lib", "--wrap", "--vary"];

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
    let is_experiment = series::alternated(baseline, candidate);
    let variants = if is_experiment { Vec::new() } else { variants(baseline, candidate) };
    let (flags, program) = candidate.run.flags_and_program();
    let mut words = vec!["hipsight".to_owned(), "run".to_owned()];
    let mut flags = flags.iter();
    while let Some(word) = flags.next() {
        let is_replaced = VARIANT_FLAGS.contains(&word.as_str()) && variants.contains(word);
        if is_replaced || CHOOSING_FLAGS.contains(&word.as_str()) {
            flags.next();
        } else {
            words.push(word.clone());
        }
    }
    words.extend(variants);
    if program.is_empty() {
        words.extend(filters(rows).into_iter().flat_map(|filter| ["--filter".into(), filter]));
    }
    words.extend(["--rounds".into(), ROUNDS.into()]);
    if !program.is_empty() {
        words.push("--".into());
        words.extend_from_slice(program);
    }
    Some(words.iter().map(|word| reproduce::quote(word)).join(" "))
}

/// The command comes last, so that it can be pasted.
pub fn sentence(command: &str) -> String {
    let has_placeholders = PLACEHOLDERS.iter().all(|word| command.contains(word));
    let legend =
        if has_placeholders { "Put the folders of the two runtimes for OLD and NEW. " } else { "" };
    format!("{legend}To settle it: {command}")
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

/// The flags that make two separate runs the two variants of one.
fn variants(baseline: &Bundle, candidate: &Bundle) -> Vec<String> {
    let runs = [baseline, candidate];
    let both = |flag: &str, [a, b]: [&str; 2]| {
        if a == b { Vec::new() } else { [flag, a, flag, b].map(String::from).to_vec() }
    };
    let mut words = both(
        "--hip-lib",
        runs.map(|run| run.run.values_of("--hip-lib").next().unwrap_or_default()),
    );
    if let [Some(old), Some(new)] = runs.map(install) {
        words.extend(both("--rocm", [old, new]));
    }
    let differences = differences(baseline, candidate);
    let variables = differences
        .iter()
        .filter_map(|it| Some((it.key.strip_prefix("env.")?, [&it.baseline, &it.candidate])))
        .collect_vec();
    let mut wrappers = runs.map(|run| run.environment.get("run.wrap").cloned().unwrap_or_default());
    let has_other_runtime =
        differences.iter().any(|it| it.key.starts_with("lib.") || it.key.starts_with("runtime."));
    let has_other_setting = !variables.is_empty() || wrappers[0] != wrappers[1];
    let mut settings = [Vec::new(), Vec::new()];
    if words.is_empty() && (has_other_runtime || !has_other_setting) {
        match candidate.runtime.platform.as_deref() {
            Some("rocm") => words.extend(both("--rocm", PLACEHOLDERS)),
            _ => settings = PLACEHOLDERS.map(|folder| vec![format!("LD_LIBRARY_PATH={folder}")]),
        }
    }
    // `--vary` multiplies the variants, so it serves only where nothing else differs.
    if let ([(name, values)], true) =
        (&variables[..], words.is_empty() && settings[0].is_empty() && wrappers[0] == wrappers[1])
    {
        let [a, b] = values.map(|value| value.as_deref().unwrap_or_default().replace(',', "\\,"));
        return vec!["--vary".into(), format!("{name}={a},{b}")];
    }
    for (side, settings) in settings.iter_mut().enumerate() {
        for (name, values) in &variables {
            match values[side] {
                Some(value) => settings.push(format!("{name}={value}")),
                None => settings.insert(0, format!("--unset={name}")),
            }
        }
        if !settings.is_empty() {
            wrappers[side] = format!("env {} {}", shell_words::join(&*settings), wrappers[side])
                .trim_end()
                .into();
        }
    }
    words.extend(both("--wrap", [&wrappers[0], &wrappers[1]]));
    words
}

/// The folder of the ROCm that a run used.
fn install(run: &Bundle) -> Option<&str> {
    run.run.values_of("--rocm").next().or_else(|| {
        let library = Path::new(run.environment.get("lib.amdhip64.path")?);
        library.ancestors().find(|folder| folder.ends_with("lib"))?.parent()?.to_str()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(facts: [&[(&str, &str)]; 2], candidate_flags: &str) -> String {
        let mut runs = facts.map(|facts| Bundle {
            environment: facts.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            ..Bundle::default()
        });
        runs[1].run.command = format!("hipsight run {candidate_flags}")
            .split_whitespace()
            .map(String::from)
            .collect();
        let command = command(&runs[0], &runs[1], &[]).unwrap();
        shell_words::split(&command).unwrap()[2..].join("|").replace("|--rounds|30", "")
    }

    #[test]
    fn two_runs_become_two_variants() {
        assert_eq!(flags([&[], &[("env.A", "1")]], "--suite graph"), "--vary|A=,1");
        assert_eq!(
            flags([&[], &[("lib.x", "1")]], "--quick --hip-lib /b"),
            "--quick|--hip-lib||--hip-lib|/b"
        );
        assert_eq!(
            flags([&[("env.B", "0")], &[("env.A", "1"), ("env.B", "2")]], ""),
            "--wrap|env '--unset=A' 'B=0'|--wrap|env 'A=1' 'B=2'"
        );
        assert!(sentence(&flags([&[], &[]], "")).starts_with("Put the folders"));
    }
}
