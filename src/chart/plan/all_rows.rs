//! The one picture of all rows of a comparison.

use itertools::Itertools;

use crate::analysis::compare::{Comparison, Row, Statistic, Verdict};
use crate::analysis::group::group_by;
use crate::bundle::summary::result_of;
use crate::chart::{Chart, Key, Mark, Palette, Plot, Strips};
use crate::units;
use crate::wording::label;

/// Fewer are as quickly read from their table.
const FEWEST_ROWS: usize = 12;
const MOST_STRIPS: usize = 12;

const KEYS: [(&str, Palette); 4] = [
    ("regressed", Palette::Bad),
    ("suspect", Palette::Series(1)),
    ("improved", Palette::Series(2)),
    ("no change found", Palette::Muted),
];

/// The change of each result's median, in a strip for each suite.
pub fn chart(comparison: &Comparison) -> Option<Chart> {
    let medians = comparison.rows.iter().filter(|row| row.statistic == Statistic::Median);
    let marks = medians.filter_map(|row| Some((row.suite(), mark(row)?))).collect_vec();
    if marks.len() < FEWEST_ROWS {
        return None;
    }
    let title = format!("All {} at a glance", label::count(marks.len(), "result"));
    let used = KEYS.iter().filter(|(_, colour)| marks.iter().any(|(_, it)| it.colour == *colour));
    let is_judged = comparison.is_judged();
    let legend = used.filter(|_| is_judged).map(|&(label, colour)| Key {
        label: label.into(),
        colour,
        dashed: false,
    });
    let legend = legend.collect();
    let named = marks.iter().map(|&(suite, _)| suite).unique().take(MOST_STRIPS).collect_vec();
    let strips =
        group_by(marks, |(suite, _)| if named.contains(suite) { *suite } else { "others" });
    let strips = strips.into_iter().map(|(suite, marks)| {
        (suite.to_owned(), marks.into_iter().map(|(_, mark)| mark).collect())
    });
    let margin = comparison.smallest_change;
    Some(Chart {
        title,
        note: format!("a mark is a result; the band is within {}", units::percent(margin)),
        plot: Plot::Strips(Strips { margin, strips: strips.collect(), legend }),
    })
}

fn mark(row: &Row) -> Option<Mark> {
    let change = row.change.filter(|change| *change > -1.0 && row.better.is_some())?;
    let key = match row.verdict {
        Verdict::Regressed => 0,
        _ if row.suspect => 1,
        Verdict::Improved => 2,
        _ => 3,
    };
    let colour = KEYS[key].1;
    let tip =
        || format!("{} · {}", units::signed_percent(change), label::result(&result_of(&row.id)));
    let tip = if colour == Palette::Muted { String::new() } else { tip() };
    Some(Mark { ratio: (1.0 + change).powf(row.sign()), colour, tip })
}
