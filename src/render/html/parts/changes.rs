//! The rows of a comparison as tables and tags.

use itertools::Itertools;

use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::analysis::outline;
use crate::bundle::Measurement;
use crate::bundle::facts::Difference;
use crate::bundle::summary::result_of;
use crate::render::text::Cells;
use crate::table::{Cell, Table, Tag, Tone};
use crate::wording::label::{cut_apart, differing_entries};

const MOST_DIFFERENCES: usize = 300;
const LONGEST_VALUE: usize = 400;

pub fn verdict_tag(verdict: Verdict) -> Tag {
    let tone = match verdict {
        Verdict::Broken | Verdict::Regressed | Verdict::Failing => Tone::Bad,
        Verdict::Fixed | Verdict::Improved => Tone::Good,
        _ => Tone::Plain,
    };
    tone.tag(verdict.as_str())
}

/// A tag for each verdict that occurs, with its count, the worst first.
pub fn tally(verdicts: impl IntoIterator<Item = Verdict>) -> Vec<Tag> {
    let tag = |(count, verdict)| Tag { text: format!("{count} {verdict}"), ..verdict_tag(verdict) };
    verdicts.into_iter().sorted().dedup_with_count().map(tag).collect()
}

/// The first `most` of `rows`.
pub fn row_table(rows: &[&Row], most: usize) -> Table {
    let cells = |row: &&Row| {
        let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
        let mut tags = vec![verdict_tag(row.verdict)];
        tags.extend(row.suspect.then(|| Tone::Warn.tag("suspect")));
        tags.extend(row.is_new_failure.then(|| Tone::Bad.tag("failed")));
        let name = Cell::result(&Measurement { better: row.better, ..result_of(&row.id) });
        let tone = if outline::fails(row) { Tone::Plain } else { tags[0].tone };
        vec![
            name.tags((row.statistic == Statistic::P99).then(|| Tone::Plain.tag("p99"))),
            Cell::new(baseline),
            Cell::new(candidate),
            Cell::new(change).note(interval).tone(tone),
            Cell::default().tags(tags).note(remark),
        ]
    };
    let table = Table::default().text(["Result"]).numbers(["Baseline", "Candidate", "Change"]);
    table.text(["Verdict"]).first_rows(most, rows.iter().map(cells)).stacked()
}

pub fn difference_table(differences: &[Difference], sides: [&str; 2]) -> Table {
    let row = |fact: &Difference| {
        let values = differing_entries(&fact.values());
        let values = cut_apart([&values[0], &values[1]], LONGEST_VALUE);
        [fact.key.clone()].into_iter().chain(values).map(Cell::new).collect()
    };
    let table = Table::default().text(["Fact"]).text(sides);
    table.first_rows(MOST_DIFFERENCES, differences.iter().map(row)).stacked()
}
