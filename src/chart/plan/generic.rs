//! Charts for results that describe only themselves: a heat map for `from` and `to`, lines along a
//! numeric param, and bars for the rest.

use std::collections::HashMap;

use itertools::Itertools;

use super::pool::{Entry, Planned, Pool};
use super::shapes::{self, Sweep};
use super::{links, names};
use crate::analysis::group::group_by;
use crate::units;
use crate::wording::label;

/// Params whose numbers are names, so that a line between them would mean nothing.
const NOT_QUANTITIES: [&str; 7] = ["from", "to", "device", "gpu", "rank", "node", "test"];

pub fn charts(pool: Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    let mut singles = Vec::new();
    let families = group_by(pool.entries, |entry| (&entry.result.name, &entry.result.unit));
    for (_, family) in families {
        if family.len() == 1 {
            singles.extend(family);
            continue;
        }
        let title = names::title(family[0].result);
        if let Some(maps) = links::charts(&title, &family, pool.runs) {
            charts.extend(maps);
        } else if let Some(x) = swept_param(&family) {
            let hidden = fixed_along(&family, x);
            let line = |entry: &Entry| names::params_without(entry.result, &hidden);
            charts.extend(
                Sweep { title, x, derived: None, ideal: false, line: &line }
                    .charts(&family, pool.runs),
            );
        } else {
            charts.extend(shapes::bars(&title, &family, pool.runs, &|entry| {
                names::params(entry.result)
            }));
        }
    }
    for (_, mut entries) in
        group_by(singles, |e| (names::unit(e.result), names::direction(e.result)))
    {
        // Results of a similar size share a chart, since small bars vanish beside large ones.
        let size = |entry: &Entry| {
            entry.by_run.iter().flatten().map(|(_, spread)| spread.value).fold(0.0, f64::max)
        };
        entries.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let unit = names::unit(entries[0].result);
        let title =
            if units::is_time(&unit) { "Times".into() } else { format!("Results in {unit}") };
        // A result with a ceiling is read against that, and not against its neighbours.
        if entries.len() == 1 || entries.iter().all(|entry| entry.result.ceiling.is_some()) {
            charts.extend(entries.iter().flat_map(|entry| shapes::alone(entry, pool.runs)));
        } else {
            charts.extend(shapes::bars(&title, &entries, pool.runs, &|entry| {
                label::result(entry.result)
            }));
        }
    }
    charts
}

/// The numeric param with the most values, if it has enough for a line. A size wins a tie.
fn swept_param<'a>(family: &[Entry<'a>]) -> Option<&'a str> {
    let keys = family[0].result.params.keys().map(String::as_str);
    let numeric = keys.filter(|key| {
        !NOT_QUANTITIES.contains(key) && family.iter().all(|e| e.number(key).is_some())
    });
    let distinct = |key| family.iter().map(|entry| entry.text(key)).unique().count();
    let counted = numeric.map(|key| (distinct(key), names::is_size(key), key));
    counted.max().filter(|&(count, ..)| count >= 3).map(|(.., key)| key)
}

/// The params whose value follows from that of `x`, which therefore name no line.
fn fixed_along<'a>(family: &[Entry<'a>], x: &str) -> Vec<&'a str> {
    let decided = |key: &&str| {
        let mut seen = HashMap::new();
        family
            .iter()
            .all(|entry| *seen.entry(entry.text(x)).or_insert(entry.text(key)) == entry.text(key))
    };
    family[0].result.params.keys().map(String::as_str).filter(decided).collect()
}
