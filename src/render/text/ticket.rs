//! What is pasted into a tracker, in Markdown or in Jira's markup.

use std::cell::Cell;

use itertools::Itertools;

use super::cells::{Cells, better, standing, tally};
use super::diff::Detail;
pub use super::jira::Jira;
pub use super::markdown::Markdown;
pub use super::markup::{Align, Markup};
use crate::analysis::changes::Change;
use crate::analysis::compare::{Diff, Row};
use crate::analysis::explain::{Entry, Explanation, explain};
use crate::analysis::outline::{Highlights, Outline};
use crate::bundle::facts::Difference;
use crate::bundle::{Bundle, Status};
use crate::render::ReportHeader;
use crate::render::problem::ProblemFindings;
use crate::suites::findings;
use crate::table::Table;
use crate::wording::comparison::{answer, thresholds};
use crate::wording::problems::report::NextStep;
use crate::wording::warnings::warnings;
use crate::wording::{Answer, explanation, label};

/// The most lines in any one list of a report's summary.
const SHORT: usize = 12;
/// No comment could hold more rows than this.
const MOST_LINES: usize = 1000;

const ROW_COLUMNS: [(&str, Align); 7] = [
    ("Result", Align::Left),
    ("Better", Align::Left),
    ("Baseline", Align::Right),
    ("Candidate", Align::Right),
    ("Change", Align::Right),
    ("Interval", Align::Right),
    ("Verdict", Align::Left),
];

/// Writes the blocks of a comment, within limits that it says it has applied.
struct Writer<'a> {
    markup: &'a dyn Markup,
    /// In any one list or table.
    most_lines: usize,
    /// In any one text.
    most_characters: usize,
    has_cut_text: Cell<bool>,
}

/// Fits a comment, unless every row is asked for.
pub fn comparison(diff: Diff, detail: Detail, markup: &dyn Markup) -> String {
    let sections = diff.sections(detail);
    let rows = sections.iter().flat_map(|section| section.shown.iter().copied()).collect_vec();
    let answer = answer(diff);
    let blocks = |writer: &Writer| {
        let headline = writer.headline(&answer);
        [vec![headline], writer.comparison(diff, &rows, "hipsight diff --all lists the rest")]
            .concat()
    };
    match detail {
        Detail::Brief => fitted(markup, MOST_LINES, blocks),
        Detail::All => Writer::new(markup, usize::MAX, usize::MAX).document(&blocks),
    }
}

/// What goes into a ticket beside its report, since trackers do not show HTML.
pub fn summary(
    outline: &Outline,
    header: &ReportHeader,
    has_reproducer: bool,
    markup: &dyn Markup,
) -> String {
    let title = header.ticket.iter().chain(&header.title).join(": ");
    let answer = outline.answer(findings);
    let (commands, placeholders) = outline.commands();
    let steps = &outline.series.all;
    let compared = outline.comparison.as_ref().map(|comparison| {
        let Highlights { failures, changes, others, .. } = Highlights::of(comparison, SHORT);
        // Without any verdict, as between two pasted logs, the bare changes are the whole answer.
        let unjudged = if comparison.is_judged() { Vec::new() } else { others };
        let diff = Diff { baseline: outline.first(), candidate: outline.last(), comparison };
        (diff, [failures, changes, unjudged].concat())
    });
    fitted(markup, SHORT, |writer| {
        let mut blocks = Vec::new();
        blocks.extend((!title.is_empty()).then(|| markup.heading(&writer.text(&title))));
        blocks.push(writer.headline(&answer));
        blocks.extend(outline.bisection());
        blocks.extend(header.note.iter().map(|note| writer.text(note)));
        match &compared {
            Some((diff, _)) if !steps.is_empty() => {
                blocks.extend(writer.series(outline.runs, steps, &warnings(*diff)))
            }
            Some((diff, rows)) => {
                blocks.extend(writer.comparison(*diff, rows, "the report has the rest"))
            }
            None => blocks.push(writer.run(outline.first(), &answer.text())),
        }
        let mut ending =
            format!("The charts and every sample are in {}.", writer.code(header.file_name()));
        if let Some(name) = header.reproducer_name.as_ref().filter(|_| has_reproducer) {
            let does = if outline.changes().is_empty() { "runs one case" } else { "reproduces it" };
            ending += &format!(" {} {does} without hipsight.", writer.code(name));
        }
        if !commands.is_empty() {
            let lines = commands.iter().take(writer.most_lines).map(|line| writer.command(line));
            ending
                .extend(placeholders.iter().map(|sentence| format!(" {}", writer.text(sentence))));
            ending += &format!(" To reproduce: {}", lines.format(", then "));
        }
        blocks.extend([ending, writer.left_out(commands.len(), "command")]);
        blocks
    })
}

/// The same for a problem's report. `machine` has the facts that a maintainer asks for first.
pub fn problem(
    findings: &ProblemFindings,
    machine: &[(&str, String)],
    steps: &[NextStep],
    header: &ReportHeader,
    has_reproducer: bool,
    markup: &dyn Markup,
) -> String {
    let title =
        header.ticket.iter().chain([header.title.as_ref().unwrap_or(&findings.title)]).join(": ");
    let machine = machine.iter().map(|(name, value)| format!("{name}: {value}")).collect_vec();
    fitted(markup, SHORT, |writer| {
        let mut blocks =
            vec![markup.heading(&writer.text(&title)), writer.headline(&findings.answer)];
        let notes = findings.notes.iter().map(|note| &note.text);
        blocks.extend(header.note.iter().chain(notes).map(|note| writer.text(note)));
        blocks.extend([
            writer.plain_table(&findings.places),
            writer.left_out(findings.places.len(), "place"),
            writer.bullets(&machine),
        ]);
        let step = |step: &NextStep| {
            format!("{} {}", writer.text(&step.purpose), writer.command(&step.command))
        };
        blocks.extend(steps.iter().map(step));
        let reproducer = if has_reproducer { " and a reproducer" } else { "" };
        blocks.push(format!(
            "The evidence{reproducer} can be found in {}. The problem's id is {}.",
            writer.code(header.file_name()),
            writer.code(&findings.id)
        ));
        blocks
    })
}

/// Tries fewer lines, and then shorter texts, until the document fits a comment.
fn fitted(
    markup: &dyn Markup,
    most_lines: usize,
    blocks: impl Fn(&Writer) -> Vec<String>,
) -> String {
    let mut writer = Writer::new(markup, most_lines, markup.longest_comment() / 2);
    loop {
        let document = writer.document(&blocks);
        // Trackers count UTF-16 units, and their forms send a line break as two characters.
        let length = document.encode_utf16().count() + document.lines().count();
        if length <= markup.longest_comment() || writer.most_characters == 0 {
            return document;
        }
        writer = match writer.most_lines {
            ..=SHORT => Writer::new(markup, writer.most_lines, writer.most_characters / 2),
            lines => {
                let fewer = (lines * markup.longest_comment() / length).min(lines * 9 / 10);
                Writer::new(markup, fewer.max(SHORT), writer.most_characters)
            }
        };
    }
}

impl<'a> Writer<'a> {
    fn new(markup: &'a dyn Markup, most_lines: usize, most_characters: usize) -> Self {
        Self { markup, most_lines, most_characters, has_cut_text: Cell::new(false) }
    }

    fn document(&self, blocks: &impl Fn(&Self) -> Vec<String>) -> String {
        let mut blocks = blocks(self);
        let notice = "To fit a comment, long texts are cut where they end in “…”.";
        blocks.extend(self.has_cut_text.get().then(|| notice.into()));
        blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
    }

    fn text(&self, text: &str) -> String {
        self.markup.text(&self.cut(text))
    }

    fn code(&self, text: &str) -> String {
        self.markup.code(&self.cut(text))
    }

    fn command(&self, line: &str) -> String {
        self.markup.command(&self.cut(line))
    }

    fn cut(&self, text: &str) -> String {
        let Some((end, _)) = text.char_indices().nth(self.most_characters) else {
            return text.into();
        };
        self.has_cut_text.set(true);
        format!("{}…", &text[..end])
    }

    /// The command that it may end in is set as code.
    fn headline(&self, answer: &Answer) -> String {
        let ending = answer
            .command
            .as_ref()
            .map(|line| format!("\n\n{} {}", Answer::LEAD_IN, self.command(line)));
        let sentences = match answer.rest() {
            [] | [_] => self.markup.strong(&self.text(&answer.text())),
            list => {
                let items = list.iter().map(|item| format!("\n* {}", self.text(item))).join("");
                format!("{}\n{items}", self.markup.strong(&self.text(answer.first())))
            }
        };
        sentences + &ending.unwrap_or_default()
    }

    /// A sentence on the lines that a list of `total` has no room for.
    fn left_out(&self, total: usize, noun: &str) -> String {
        match total.saturating_sub(self.most_lines) {
            0 => String::new(),
            count => format!("Left out: {}.", label::count(count, &format!("more {noun}"))),
        }
    }

    /// Both languages write a list alike.
    fn bullets(&self, items: &[String]) -> String {
        items.iter().take(self.most_lines).map(|item| format!("* {}", self.text(item))).join("\n")
    }

    /// The run's name, what failed, and its findings other than the `answer`.
    fn run(&self, run: &Bundle, answer: &str) -> String {
        let failed = run.results.iter().filter(|result| result.status == Status::Failed);
        let failed = failed.map(|result| {
            format!(
                "Failed: {}: {}",
                result.id(),
                result.reason.as_deref().unwrap_or("no reason given")
            )
        });
        let findings =
            findings(run).into_iter().map(|found| found.text).filter(|text| text != answer);
        let name = format!("Run: {} ({})", run.id, label::run(run));
        let lines = [name].into_iter().chain(failed).chain(findings).collect_vec();
        [self.bullets(&lines), self.left_out(lines.len(), "finding")].join("\n\n").trim_end().into()
    }

    /// `rest` says where the rows are that it does not list.
    fn comparison(&self, diff: Diff, rows: &[&Row], rest: &str) -> Vec<String> {
        let comparison = diff.comparison;
        let sides = diff.sides().map(|(side, run)| format!("{side}: {run}"));
        let warnings = warnings(diff).into_iter().map(|warning| format!("Warning: {warning}"));
        let lines = sides.into_iter().chain(warnings).collect_vec();
        let rows = &rows[..rows.len().min(self.most_lines)];
        let mut totals = format!("In all: {}. {}", tally(comparison), thresholds(comparison));
        if (1..comparison.rows.len()).contains(&rows.len()) {
            let total = label::count(comparison.rows.len(), "row");
            totals += &format!(" {} of {total} are listed; {rest}.", rows.len());
        }
        vec![
            self.bullets(&lines),
            self.left_out(lines.len(), "warning"),
            self.table(&ROW_COLUMNS, rows.iter().map(|row| self.row_cells(row)).collect()),
            self.markup.text(&totals),
            explain(diff).map(|it| self.explanation(&it)).unwrap_or_default(),
            self.difference_table(&comparison.environment),
            self.left_out(comparison.environment.len(), "difference"),
        ]
    }

    fn explanation(&self, found: &Explanation) -> String {
        let columns = [
            ("Cause", Align::Left),
            ("Baseline", Align::Right),
            ("Candidate", Align::Right),
            ("Adds", Align::Right),
            ("What changed", Align::Left),
        ];
        let line = |entry: &Entry| {
            let [_, name] = explanation::names(entry);
            let rest = explanation::figures(entry).into_iter().chain([explanation::remark(entry)]);
            [name].into_iter().chain(rest).map(|cell| self.text(&cell)).collect()
        };
        let lines = found.entries.iter().take(explanation::MOST_LISTED).map(line).collect();
        let blocks = [self.table(&columns, lines), self.text(&explanation::split(found))];
        blocks.iter().filter(|block| !block.is_empty()).join("\n\n")
    }

    /// The runs, and a row for each of `steps` with the name of the run at which it shows.
    fn series(&self, runs: &[Bundle], steps: &[Change], warnings: &[String]) -> Vec<String> {
        let names =
            (1..).zip(runs).map(|(n, run)| format!("Run {n}: {} ({})", run.id, label::run(run)));
        let warnings = warnings.iter().map(|warning| format!("Warning: {warning}")).collect_vec();
        let mut columns = [&[("First at", Align::Left)][..], &ROW_COLUMNS].concat();
        columns[3].0 = "Before";
        columns[4].0 = "After";
        let places = label::run_names(&runs.iter().collect_vec());
        let line =
            |step: &Change| [vec![self.text(&places[step.at])], self.row_cells(&step.row)].concat();
        vec![
            self.bullets(&names.collect_vec()),
            self.left_out(runs.len(), "run"),
            self.bullets(&warnings),
            self.table(&columns, steps.iter().take(self.most_lines).map(line).collect()),
            self.left_out(steps.len(), "change"),
        ]
    }

    fn row_cells(&self, row: &Row) -> Vec<String> {
        let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
        let mut verdict = standing(row);
        if row.verdict.is_change() || row.is_new_failure {
            verdict = self.markup.strong(&verdict);
        }
        if !remark.is_empty() {
            verdict += &format!(": {}", self.text(&remark));
        }
        let figures = [better(row.better), &baseline, &candidate, &change, &interval];
        let figures = figures.map(|figure| self.text(figure));
        [self.code(&row.name())].into_iter().chain(figures).chain([verdict]).collect()
    }

    fn difference_table(&self, differences: &[Difference]) -> String {
        let columns = ["What differs", "Baseline", "Candidate"].map(|title| (title, Align::Left));
        let line = |difference: &Difference| {
            let values = label::differing_entries(&difference.values());
            vec![self.code(&difference.key), self.text(&values[0]), self.text(&values[1])]
        };
        self.table(&columns, differences.iter().take(self.most_lines).map(line).collect())
    }

    /// Without the notes and the tags of its cells.
    fn plain_table(&self, table: &Table) -> String {
        let align = |is_numeric| if is_numeric { Align::Right } else { Align::Left };
        let columns = table.columns.iter().map(|it| (&*it.title, align(it.numeric))).collect_vec();
        let rows = table.rows.iter().take(self.most_lines);
        let lines = rows.map(|row| row.iter().map(|cell| self.text(&cell.text)).collect());
        self.table(&columns, lines.collect())
    }

    fn table(&self, columns: &[(&str, Align)], lines: Vec<Vec<String>>) -> String {
        if lines.is_empty() { String::new() } else { self.markup.table(columns, &lines) }
    }
}
