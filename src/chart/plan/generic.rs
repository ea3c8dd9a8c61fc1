//! Charts for results that describe only themselves: a heat map for `from` and `to`, lines along a
//! numeric param, and bars for the rest.

use std::collections::{BTreeMap, BTreeSet};

use super::names;
use super::pool::{Entry, Overlay, Planned, Pool};
use super::shapes::{self, Sweep};
use crate::analysis::group::group_by;
use crate::analysis::label;
use crate::analysis::matrix::{Matrix, Standing, without_number};
use crate::chart::heat::{Cell, Heat};
use crate::chart::{Chart, Plot};
use crate::units::significant;

/// Params whose numbers are names, so that a line between them would mean nothing.
const NOT_QUANTITIES: [&str; 7] = ["from", "to", "device", "gpu", "rank", "node", "test"];

pub fn charts(pool: Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    let mut loners = Vec::new();
    let families = group_by(pool.entries, |entry| (&entry.result.name, &entry.result.unit));
    for (_, family) in families {
        let title = names::title(family[0].result);
        if family.len() == 1 {
            loners.extend(family);
        } else if let Some(maps) = matrices(&title, &family, pool.runs) {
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
        group_by(loners, |e| (names::unit(e.result), names::direction(e.result)))
    {
        // Neighbours in a chart should be of a size, or the small ones vanish.
        let size = |entry: &Entry| {
            entry.by_run.iter().flatten().map(|(_, spread)| spread.value).fold(0.0, f64::max)
        };
        entries.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let title = format!("Results in {}", names::unit(entries[0].result));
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

fn distinct<'a>(family: &'a [Entry], key: &str) -> BTreeSet<&'a str> {
    family.iter().map(|entry| entry.text(key)).collect()
}

/// The numeric param with the most values, if it has enough for a line. A size wins a tie.
fn swept_param<'a>(family: &[Entry<'a>]) -> Option<&'a str> {
    let keys = family[0].result.params.keys().map(String::as_str);
    let numeric = keys.filter(|key| {
        !NOT_QUANTITIES.contains(key) && family.iter().all(|e| e.number(key).is_some())
    });
    let counted = numeric.map(|key| (distinct(family, key).len(), names::is_size(key), key));
    counted.max().filter(|&(count, ..)| count >= 3).map(|(.., key)| key)
}

/// The params that `x` decides, itself and the constant ones included. They tell no lines apart.
fn fixed_along<'a>(family: &[Entry<'a>], x: &str) -> Vec<&'a str> {
    let decided = |key: &&str| {
        let mut seen = BTreeMap::new();
        family
            .iter()
            .all(|entry| *seen.entry(entry.text(x)).or_insert(entry.text(key)) == entry.text(key))
    };
    family[0].result.params.keys().map(String::as_str).filter(decided).collect()
}

/// A map for each value of the other params, unless the family is more of a sweep than a matrix.
fn matrices(title: &str, family: &[Entry], runs: &[Overlay]) -> Option<Vec<Planned>> {
    let linked =
        family.iter().all(|entry| !entry.text("from").is_empty() && !entry.text("to").is_empty());
    let pairs: BTreeSet<_> =
        family.iter().map(|entry| (entry.text("from"), entry.text("to"))).collect();
    let facets = group_by(family, |entry| names::params_without(entry.result, &["from", "to"]));
    if !linked || pairs.len() < facets.len().max(2) {
        return None;
    }
    let maps = facets.iter().flat_map(|(facet, links)| {
        let title = if facet.is_empty() { title.into() } else { format!("{title}, {facet}") };
        shapes::ends(&title, runs).into_iter().map(|(run, title)| matrix(title, links, run))
    });
    Some(maps.collect())
}

fn matrix(title: String, links: &[&Entry], run: usize) -> Planned {
    let value = |entry: &Entry| Some(entry.spread(run)?.value);
    let matrix = Matrix::of(links.iter().filter_map(|entry| Some((entry.result, value(entry)?))));
    let cell = |entry: &&Entry| {
        let value = value(entry)?;
        let standing = matrix.standing(entry.result, value);
        Some(Cell {
            text: significant(value),
            merit: standing.map_or(1.0, |standing| standing.merit),
            marked: standing.is_some_and(Standing::is_weak),
        })
    };

    let ends = |key| {
        let mut ends: Vec<&str> = links.iter().map(|entry| entry.text(key)).collect();
        ends.sort_by_key(|end| (without_number(end), end.len(), *end));
        ends.dedup();
        ends
    };
    let by_pair: BTreeMap<_, _> =
        links.iter().map(|&entry| ((entry.text("from"), entry.text("to")), entry)).collect();
    let columns = ends("to");
    let row = |from: &str| {
        (
            from.to_string(),
            columns.iter().map(|&to| by_pair.get(&(from, to)).and_then(cell)).collect(),
        )
    };
    let rows = ends("from").into_iter().map(row).collect();
    let columns = columns.into_iter().map(String::from).collect();
    let heat = Heat { row_title: "from".into(), column_title: "to".into(), columns, rows };
    let (unit, direction) = (names::unit(links[0].result), names::direction(links[0].result));
    let note =
        format!("{unit}, {direction}; a framed link is over 20% worse than most of its kind");
    shapes::planned(Chart { title, note, plot: Plot::Heat(heat) }, links.iter().copied())
}
