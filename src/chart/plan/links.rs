//! Charts for results between a `from` and a `to`: a heat map, or bars for the weakest links.

use std::collections::HashMap;

use itertools::Itertools;

use super::names;
use super::pool::{Entry, Overlay, Planned};
use super::shapes::{self, MOST_BARS};
use crate::analysis::group::group_by;
use crate::analysis::matrix::{Matrix, Standing, without_number};
use crate::bundle::Better;
use crate::chart::heat::{Cell, Heat};
use crate::chart::{Chart, Plot};
use crate::units::Unit;
use crate::wording::label;

/// A larger heat map cannot be read.
const MOST_CELLS: usize = 80 * 80;
/// A heat map draws its empty cells too, so it may have only this many cells for each link.
const MOST_CELLS_A_LINK: usize = 16;

/// Charts for each value of the other params, unless the results are more a sweep than a matrix.
pub fn charts(title: &str, family: &[Entry], runs: &[Overlay]) -> Option<Vec<Planned>> {
    if family.iter().any(|entry| entry.text("from").is_empty() || entry.text("to").is_empty()) {
        return None;
    }
    let pairs = family.iter().map(|entry| (entry.text("from"), entry.text("to"))).unique().count();
    let facets = group_by(family, |entry| names::params_without(entry.result, &["from", "to"]));
    if pairs < facets.len().max(2) {
        return None;
    }
    let charts = facets.iter().flat_map(|(facet, links)| {
        let title = if facet.is_empty() { title.into() } else { format!("{title}, {facet}") };
        let cells = ends(links, "from").len() * ends(links, "to").len();
        if cells > MOST_CELLS.min(MOST_CELLS_A_LINK * links.len()) {
            return weakest(&title, links, runs);
        }
        let maps = shapes::ends(&title, runs).into_iter();
        maps.map(|(run, title)| heat_map(title, links, run)).collect()
    });
    Some(charts.collect())
}

/// The distinct values of `key`, with `gpu2` before `gpu10`.
fn ends<'a>(links: &[&'a Entry], key: &str) -> Vec<&'a str> {
    let ends = links.iter().map(|entry| entry.text(key));
    ends.sorted_by_key(|end| (without_number(end), end.len(), *end)).dedup().collect()
}

fn weakest(title: &str, links: &[&Entry], runs: &[Overlay]) -> Vec<Planned> {
    let merit = |entry: &Entry| {
        let value =
            (0..runs.len()).rev().find_map(|run| entry.spread(run)).map_or(0.0, |it| it.value);
        if entry.result.better == Some(Better::Lower) { -value } else { value }
    };
    let weakest = links.iter().k_smallest_by(MOST_BARS, |a, b| merit(a).total_cmp(&merit(b)));
    let weakest = weakest.map(|&entry| entry.clone()).collect_vec();
    let title =
        format!("{title}: the {} weakest of {}", weakest.len(), label::count(links.len(), "link"));
    let label = |entry: &Entry| format!("{} to {}", entry.text("from"), entry.text("to"));
    shapes::bars(&title, &weakest, runs, &label)
}

fn heat_map(title: String, links: &[&Entry], run: usize) -> Planned {
    let value = |entry: &Entry| Some(entry.spread(run)?.value);
    let matrix = Matrix::of(links.iter().filter_map(|entry| Some((entry.result, value(entry)?))));
    let stored = names::unit(links[0].result);
    let least = links.iter().filter_map(|entry| value(entry)).reduce(f64::min);
    let unit = Unit::suited_to(least.unwrap_or_default(), &stored);
    let cell = |entry: &&Entry| {
        let value = value(entry)?;
        let standing = matrix.standing(entry.result, value);
        Some(Cell {
            text: unit.number(value),
            merit: standing.map_or(1.0, |standing| standing.merit),
            marked: standing.is_some_and(Standing::is_weak),
        })
    };
    let by_pair: HashMap<_, _> =
        links.iter().map(|&entry| ((entry.text("from"), entry.text("to")), entry)).collect();
    let columns = ends(links, "to");
    let row = |from: &str| {
        let cells = columns.iter().map(|&to| by_pair.get(&(from, to)).and_then(cell));
        (from.to_string(), cells.collect())
    };
    let rows = ends(links, "from").into_iter().map(row).collect();
    let columns = columns.into_iter().map(String::from).collect();
    let heat = Heat { row_title: "from".into(), column_title: "to".into(), columns, rows };
    let note = format!(
        "{}, {}; a framed link is over 20% worse than most of its kind",
        unit.symbol,
        names::direction(links[0].result)
    );
    shapes::planned(Chart { title, note, plot: Plot::Heat(heat) }, links.iter().copied())
}
