//! One run: what failed, its findings, its headline figures and what was skipped.

use std::collections::BTreeMap;

use super::page::{BAD, DOUBTFUL, Entry, FAINT, PLAIN, Page, STRONG, pad};
use crate::bundle::figure::{Figure, headline_figures};
use crate::bundle::{Bundle, Measurement, Status};
use crate::chart::plan::names::better_way;
use crate::render::text::Detail;
use crate::suites::findings;
use crate::units;
use crate::wording::label;

/// How many results are named for one reason, short of [`Detail::All`].
const NAMED: usize = 3;

pub fn summary(run: &Bundle, detail: Detail, width: usize) -> String {
    let mut page = Page::new(width);
    page.paragraph("", &label::run(run), STRONG);
    page.paragraph("", &format!("{}: {}", run.id, label::outcome(run)), FAINT);
    for note in &label::notes(run) {
        page.paragraph("Note: ", note, DOUBTFUL);
    }
    by_reason(&mut page, run, Status::Failed, detail);
    page.blank_line();
    for suite in findings(run).chunk_by(|a, b| a.suite == b.suite) {
        for (index, finding) in suite.iter().enumerate() {
            let name = pad(if index == 0 { &finding.suite } else { "" }, 9, false);
            let (mark, style) = if finding.is_concern { ("!", DOUBTFUL) } else { (" ", PLAIN) };
            page.paragraph(&format!("{name} {mark} "), &finding.text, style);
        }
    }
    let figures = match detail {
        Detail::Brief => headline_figures(run),
        Detail::All => run.results.iter().filter_map(Figure::of).collect(),
    };
    page.blank_line();
    page.table(&figures.iter().map(|figure| entry(figure, detail)).collect::<Vec<_>>());
    by_reason(&mut page, run, Status::Skipped, detail);
    page.finish().trim_end().to_owned() + "\n"
}

fn entry(figure: &Figure, detail: Detail) -> Entry {
    let result = figure.result;
    let share =
        figure.share_of_ceiling().map(|share| format!("{} of limit", units::percent(share)));
    let target = result.target.map(|target| format!("target {}", figure.in_unit(target)));
    let remarks: Vec<String> =
        [result.aggregate.clone(), share, target].into_iter().flatten().collect();
    Entry {
        name: if detail == Detail::All { result.id() } else { label::result(result) },
        cells: vec![figure.quantity()],
        remark: remarks.join(", "),
        hint: better_way(result.better).into(),
    }
}

fn by_reason(page: &mut Page, run: &Bundle, status: Status, detail: Detail) {
    let mut groups: BTreeMap<&str, Vec<&Measurement>> = BTreeMap::new();
    for result in run.results.iter().filter(|result| result.status == status) {
        groups
            .entry(result.reason.as_deref().unwrap_or("no reason given"))
            .or_default()
            .push(result);
    }
    let total: usize = groups.values().map(Vec::len).sum();
    if total == 0 {
        return;
    }
    let (title, style) =
        if status == Status::Failed { ("failed", BAD) } else { ("skipped", STRONG) };
    page.heading(&format!("{title} ({total})"), style);
    for (reason, results) in groups {
        page.paragraph("  ", reason, PLAIN);
        let named = if detail == Detail::All { results.len() } else { NAMED };
        for result in results.iter().take(named) {
            page.paragraph("    ", &result.id(), FAINT);
        }
        if results.len() > named {
            page.paragraph("    ", &format!("and {} more", results.len() - named), FAINT);
        }
    }
}
