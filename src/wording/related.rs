//! Rows of one metric that moved the same way, which a sentence speaks of together.

use itertools::Itertools;

use crate::analysis::compare::{Row, Statistic};
use crate::analysis::group::group_by;
use crate::bundle::Measurement;
use crate::bundle::summary::{metric_of, result_of};
use crate::units;
use crate::wording::label;

/// More results than this are counted, not named.
const MOST_NAMED: usize = 3;

pub struct Related<'a> {
    /// At least one.
    pub rows: Vec<&'a Row>,
}

impl<'a> Related<'a> {
    /// In the order of their first rows.
    pub fn groups(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Self> {
        let groups =
            group_by(rows, |row| (metric_of(&row.id).to_owned(), row.statistic, row.verdict));
        groups.into_iter().map(|(_, rows)| Self { rows }).collect()
    }

    /// `Graph launch (graph_3 and graph_5)`, or `Scattered copy (12 cases)`.
    pub fn subject(&self) -> String {
        let ids = self
            .rows
            .iter()
            .map(|row| &row.id)
            .sorted_by(|a, b| crate::analysis::order::natural(a, b));
        let results: Vec<Measurement> = ids.map(|id| result_of(id)).collect();
        let title = label::title(&results[0].suite, &results[0].name);
        let subject = match &results[..] {
            [only] => label::result(only),
            few if few.len() <= MOST_NAMED && few.iter().all(|result| result.params.len() == 1) => {
                let params = few.iter().flat_map(|result| &result.params);
                format!(
                    "{title} ({})",
                    label::list(&params.map(|(key, value)| label::param(key, value)).collect_vec())
                )
            }
            many => format!("{title} ({} cases)", many.len()),
        };
        match self.rows[0].statistic {
            Statistic::Median => subject,
            Statistic::P99 => subject + " at p99",
        }
    }

    /// `11% slower (8 to 14%)` for one row that has a verdict, and `9 to 12% slower` for several.
    /// `None` for checks.
    pub fn amount(&self) -> Option<String> {
        let first = self.rows[0];
        let has_risen = first.candidate? > first.baseline?;
        let word = super::change::direction(first.unit.as_deref().unwrap_or_default(), has_risen);
        let Some(sizes) = self.sizes() else {
            let difference = (first.candidate? - first.baseline?).abs();
            return Some(format!("{} {word}", units::quantity(difference, first.unit.as_deref()?)));
        };
        let interval = first.interval.filter(|_| self.rows.len() == 1 && first.verdict.is_change());
        let interval = interval
            .map(|[low, high]| if has_risen { range(low, high) } else { range(-high, -low) });
        let interval = interval.map(|text| format!(" ({text})")).unwrap_or_default();
        Some(format!("{sizes} {word}{interval}"))
    }

    /// `9 to 12%`.
    pub fn sizes(&self) -> Option<String> {
        let sizes = self.rows.iter().filter_map(|row| Some(row.change?.abs()));
        sizes.minmax().into_option().map(|(least, most)| range(least, most))
    }
}

/// `8 to 14%`, or `8%` where both ends read the same.
fn range(from: f64, to: f64) -> String {
    let [from, to] = [from, to].map(units::percent);
    if from == to { to } else { format!("{} to {to}", from.trim_end_matches('%')) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_back_its_result() {
        let odd =
            Measurement::new("s", "a[0]/b").with_param("z", 4096u32).with_param("k", "%5B,x=y");
        assert_eq!(result_of(&odd.id()), odd);
    }
}
