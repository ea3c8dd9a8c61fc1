//! The alternating run that settles a suspect.

use std::path::Path;

use itertools::Itertools;

use super::digest::metric_of;
use super::facts::differences;
use super::row::Row;
use crate::analysis::{reproduce, series};
use crate::bundle::{Bundle, SourceKind};

/// More results than this are chosen by their metrics.
const MOST_FILTERS: usize = 3;
/// Enough for the few results that are left.
const ROUNDS: &str = "30";
const CHOOSING_FLAGS: [&str; 5] = ["--suite", "--filter", "--rounds", "--precision", "--budget"];
const VARIANT_FLAGS: [&str; 4] = ["--rocm", "--hip-lib", "--wrap", "--vary"];

/// A line for a shell that measures just `rows`, with the two sides in turn. Where the bundles do not
/// say how to get a side back, it has the placeholders OLD and NEW. `None` for another tool's runs.
pub fn command(baseline: &Bundle, candidate: &Bundle, rows: &[&Row]) -> Option<String> {
    if [baseline, candidate].iter().any(|run| run.source.kind == SourceKind::Imported) {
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

fn filters(rows: &[&Row]) -> Vec<String> {
    let ids = rows.iter().map(|row| row.id.as_str()).unique().collect_vec();
    let by_metric = ids.iter().copied().into_group_map_by(|id| metric_of(id));
    let filters = ids.iter().map(|&id| {
        let is_whole_metric = ids.len() >= MOST_FILTERS && by_metric[metric_of(id)].len() > 1;
        if is_whole_metric { format!("{}[*", metric_of(id)) } else { id.to_owned() }
    });
    filters.unique().take(MOST_FILTERS).collect()
}

/// The flags that make two separate runs the variants of one.
fn variants(baseline: &Bundle, candidate: &Bundle) -> Vec<String> {
    let both = |flag: &str, [a, b]: [&str; 2]| [flag, a, flag, b].map(String::from).to_vec();
    let mut words = Vec::new();
    let [old, new] = [baseline, candidate].map(install);
    let differences = differences(baseline, candidate);
    let has_other_runtime =
        differences.iter().any(|it| it.key.starts_with("lib.") || it.key.starts_with("runtime."));
    let is_rocm = candidate.runtime.platform.as_deref() == Some("rocm");
    let placeholders = if is_rocm {
        both("--rocm", ["OLD", "NEW"])
    } else {
        both("--wrap", ["env LD_LIBRARY_PATH=OLD", "env LD_LIBRARY_PATH=NEW"])
    };
    match old.zip(new).filter(|(old, new)| old != new) {
        Some((old, new)) => words.extend(both("--rocm", [old, new])),
        None if has_other_runtime => words.extend(placeholders.clone()),
        None => {}
    }
    for difference in &differences {
        let values = [&difference.baseline, &difference.candidate]
            .map(|value| value.as_deref().unwrap_or_default());
        if let Some(name) = difference.key.strip_prefix("env.") {
            let [a, b] = values.map(|value| value.replace(',', "\\,"));
            words.extend(["--vary".into(), format!("{name}={a},{b}")]);
        } else if difference.key == "run.wrap" && !words.iter().any(|word| word == "--wrap") {
            words.extend(both("--wrap", values));
        }
    }
    if words.is_empty() { placeholders } else { words }
}

/// The folder of the ROCm that a run used.
fn install(run: &Bundle) -> Option<&str> {
    run.run.values_of("--rocm").next().or_else(|| {
        let library = Path::new(run.environment.get("lib.amdhip64.path")?);
        library.ancestors().find(|folder| folder.ends_with("lib"))?.parent()?.to_str()
    })
}
