//! What is pasted into a tracker, in Markdown or in Jira's markup.

use super::cells::{Cells, better, tally};
use super::diff::{Detail, Diff};
pub use super::jira::Jira;
pub use super::markdown::Markdown;
pub use super::markup::{Align, Markup};
use crate::analysis::compare::{Difference, Row};
use crate::analysis::outline::Outline;
use crate::analysis::{label, reproduce};
use crate::render::ReportHeader;
use crate::suites::findings;
use crate::units;

/// The most lines in any one list of a summary.
const SHORT: usize = 8;

pub fn comparison(diff: Diff, detail: Detail, markup: &dyn Markup) -> String {
    let sections = diff.sections(detail);
    let rows: Vec<&Row> =
        sections.iter().flat_map(|section| section.shown.iter().copied()).collect();
    let headline = markup.strong(&markup.text(&diff.comparison.headline));
    document([vec![headline], comparison_blocks(diff, &rows, usize::MAX, markup)].concat())
}

/// What goes into a ticket beside its report, since trackers do not show HTML.
pub fn summary(outline: &Outline, header: &ReportHeader, markup: &dyn Markup) -> String {
    let title: Vec<&str> = header.ticket.iter().chain(&header.title).map(String::as_str).collect();
    let mut blocks = Vec::new();
    blocks.extend((!title.is_empty()).then(|| markup.heading(&markup.text(&title.join(": ")))));
    blocks.push(markup.strong(&markup.text(&outline.answer())));
    blocks.extend(header.note.iter().map(|note| markup.text(note)));
    match &outline.comparison {
        Some(comparison) => {
            let diff = Diff { baseline: outline.first(), candidate: outline.last(), comparison };
            let sections = diff.sections(Detail::Brief);
            let rows = sections.iter().flat_map(|section| section.shown.iter().copied());
            let is_news = |row: &&Row| row.verdict.is_change() || !comparison.is_judged();
            let rows: Vec<&Row> = rows.filter(is_news).take(SHORT).collect();
            blocks.extend(comparison_blocks(diff, &rows, SHORT, markup));
        }
        None => {
            let run = outline.first();
            let others = findings(run).into_iter().map(|finding| finding.text);
            let others = others.filter(|text| *text != outline.answer()).take(SHORT);
            let about = format!("Run: {} ({})", run.id, label::run(run));
            blocks.push(bullets([about].into_iter().chain(others), markup));
        }
    }
    let commands = reproduce::commands(outline.runs);
    let commands: Vec<String> = commands.iter().take(SHORT).map(|line| markup.code(line)).collect();
    let how = if commands.is_empty() {
        String::new()
    } else {
        format!(" To reproduce: {}", commands.join(", then "))
    };
    blocks.push(format!(
        "The charts and every sample are in {}.{how}",
        markup.code(header.file_name())
    ));
    document(blocks)
}

fn comparison_blocks(
    diff: Diff,
    rows: &[&Row],
    most_differences: usize,
    markup: &dyn Markup,
) -> Vec<String> {
    let comparison = diff.comparison;
    let sides = diff.sides().map(|(side, run)| format!("{side}: {run}"));
    let warnings = comparison.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let mut totals = format!(
        "In all: {}. The smallest change that matters is {}.",
        tally(comparison),
        units::percent(comparison.smallest_change)
    );
    if (1..comparison.rows.len()).contains(&rows.len()) {
        totals += &format!(" {} of {} rows are listed.", rows.len(), comparison.rows.len());
    }
    let differences = &comparison.environment[..comparison.environment.len().min(most_differences)];
    vec![
        bullets(sides.into_iter().chain(warnings), markup),
        row_table(rows, markup),
        markup.text(&totals),
        difference_table(differences, markup),
    ]
}

fn document(mut blocks: Vec<String>) -> String {
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// Both languages write a list alike.
fn bullets(items: impl IntoIterator<Item = String>, markup: &dyn Markup) -> String {
    let items = items.into_iter().map(|item| format!("* {}", markup.text(&item)));
    items.collect::<Vec<_>>().join("\n")
}

fn row_table(rows: &[&Row], markup: &dyn Markup) -> String {
    const COLUMNS: [(&str, Align); 7] = [
        ("Result", Align::Left),
        ("Better", Align::Left),
        ("Baseline", Align::Right),
        ("Candidate", Align::Right),
        ("Change", Align::Right),
        ("Interval", Align::Right),
        ("Verdict", Align::Left),
    ];
    let line = |row: &&Row| {
        let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
        let mut verdict = row.verdict.to_string();
        if row.verdict.is_change() {
            verdict = markup.strong(&verdict);
        }
        if !remark.is_empty() {
            verdict += &format!(": {}", markup.text(&remark));
        }
        let figures = [better(row.better), &baseline, &candidate, &change, &interval];
        let figures = figures.map(|figure| markup.text(figure));
        [markup.code(&row.name())].into_iter().chain(figures).chain([verdict]).collect()
    };
    let lines: Vec<Vec<String>> = rows.iter().map(line).collect();
    if lines.is_empty() { String::new() } else { markup.table(&COLUMNS, &lines) }
}

fn difference_table(differences: &[Difference], markup: &dyn Markup) -> String {
    let columns = ["What else differs", "Baseline", "Candidate"].map(|title| (title, Align::Left));
    let line = |difference: &Difference| {
        let [a, b] = difference.values();
        vec![markup.code(&difference.key), markup.text(a), markup.text(b)]
    };
    let lines: Vec<_> = differences.iter().map(line).collect();
    if lines.is_empty() { String::new() } else { markup.table(&columns, &lines) }
}
