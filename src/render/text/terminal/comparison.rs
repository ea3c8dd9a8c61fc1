//! A comparison, with the changes first.

use anstyle::Style;

use super::page::{BAD, DOUBTFUL, Entry, FAINT, GOOD, PLAIN, Page, STRONG};
use crate::analysis::changes::report::Changes;
use crate::analysis::compare::{Diff, Row, Verdict};
use crate::analysis::explain::{self, Explanation, explain};
use crate::bundle::Bundle;
use crate::chart::plan::names::better_way;
use crate::render::text::cells::{Cells, standing, tally};
use crate::render::text::diff::Detail;
use crate::wording::comparison::{answer, thresholds};
use crate::wording::warnings::warnings;
use crate::wording::{explanation, label, series};

pub fn comparison(diff: Diff, detail: Detail, width: usize) -> String {
    let mut page = Page::new(width);
    page.headline(&answer(diff));
    page.blank_line();
    for (side, run) in diff.sides() {
        page.paragraph(&format!("{side:<11}"), &run, PLAIN);
    }
    for warning in &warnings(diff) {
        page.paragraph("Warning    ", warning, DOUBTFUL);
    }
    if let Some(explanation) = explain(diff) {
        where_the_time_went(&mut page, &explanation, detail);
    }
    for section in diff.sections(detail).iter().filter(|section| !section.shown.is_empty()) {
        page.heading(
            &format!("{} ({})", standing(section.first), section.total),
            style(section.first),
        );
        page.table(&section.shown.iter().map(|row| entry(row)).collect::<Vec<_>>());
        if section.total > section.shown.len() {
            let rest = section.total - section.shown.len();
            page.paragraph(
                "  ",
                &format!("and {rest} more: `hipsight diff --all` lists them"),
                FAINT,
            );
        }
    }
    if !diff.comparison.environment.is_empty() {
        page.heading("what differs", STRONG);
        let entries = diff.comparison.environment.iter().map(|difference| Entry {
            name: difference.key.clone(),
            remark: label::differing_entries(&difference.values()).join(" → "),
            ..Entry::default()
        });
        page.table(&entries.collect::<Vec<_>>());
    }
    let totals = format!("{}. {}", tally(diff.comparison), thresholds(diff.comparison));
    page.heading(&totals, PLAIN);
    page.finish()
}

fn where_the_time_went(page: &mut Page, found: &Explanation, detail: Detail) {
    page.heading(&explanation::TITLE.to_lowercase(), STRONG);
    let entry = |entry: &explain::Entry| {
        let [_, name] = explanation::names(entry);
        let [before, after, added] = explanation::figures(entry);
        let arrow = if before.is_empty() { "" } else { "→" };
        let cells = vec![before, arrow.into(), after, added];
        Entry { name, cells, remark: explanation::remark(entry), ..Entry::default() }
    };
    let most = if detail == Detail::All { usize::MAX } else { explanation::MOST_LISTED };
    page.table(&found.entries.iter().take(most).map(entry).collect::<Vec<_>>());
    page.paragraph("  ", &explanation::split(found), PLAIN);
}

/// For the variants of an experiment, baseline first: the first at which each metric changed.
pub fn variants(runs: &[Bundle], smallest_change: f64, width: usize) -> String {
    let mut page = Page::new(width);
    let runs: Vec<&Bundle> = runs.iter().collect();
    let changes = Changes::among(&runs, smallest_change);
    let names = label::run_names(&runs);
    if let Some(headline) = series::headline(&runs, &changes) {
        page.headline(&headline);
        page.blank_line();
    }
    if let Some(baseline) = names.first() {
        page.paragraph("Baseline: ", baseline, PLAIN);
    }
    for (at, run) in runs.iter().enumerate().skip(1) {
        page.heading(&series::at_run(&changes, at, run, &names[at]), STRONG);
        let with_verdict = |row: &Row| {
            let mut entry = entry(row);
            entry.cells.push(standing(row));
            entry
        };
        page.table(&changes.at(at).map(|change| with_verdict(&change.row)).collect::<Vec<_>>());
        page.paragraph("  ", &format!("`hipsight diff {}` has the rest", run.id), FAINT);
    }
    page.finish()
}

fn entry(row: &Row) -> Entry {
    let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
    let arrow = if baseline.is_empty() || candidate.is_empty() { "" } else { "→" };
    let interval = if interval.is_empty() { interval } else { format!("({interval})") };
    Entry {
        name: row.name(),
        cells: vec![baseline, arrow.into(), candidate, change, interval],
        remark,
        hint: better_way(row.better).into(),
    }
}

fn style(row: &Row) -> Style {
    match row.verdict {
        _ if row.is_new_failure => BAD,
        _ if row.suspect => DOUBTFUL,
        Verdict::Broken | Verdict::Regressed | Verdict::Failing => BAD,
        Verdict::Fixed | Verdict::Improved => GOOD,
        _ => STRONG,
    }
}
