//! An event as a card: what changed, what changed with it, and what the team has noted.

use itertools::Itertools;

use super::{Links, existing};
use crate::analysis::changes::Event;
use crate::analysis::compare::Row;
use crate::analysis::history::Series;
use crate::render::check::card::{Card, NoteView};
use crate::render::html::parts::{Tag, Tone, difference_table, row_table, tally};
use crate::render::html::site::model::{Run, Site};
use crate::store::Record;
use crate::wording::change;
use crate::wording::label::{self, date, day};
use crate::wording::problems::{self as words, MOST_NAMED};

/// Lists at most `rows` of the event's changes.
pub fn card(links: Links, series: &Series, event: &Event, rows: usize) -> Card {
    let lead = event.lead();
    let run = series.run_of(event);
    let environment = &series.history.facts[event.at];
    // The sentence says all that there is to say of a lone row.
    let rows = if event.changes.len() > 1 { rows } else { 0 };
    let changes: Vec<&Row> = event.changes.iter().map(|change| &change.row).collect();
    let facts = if environment.len() > MOST_NAMED { &environment[..] } else { &[] };
    let verdicts = tally(event.changes.iter().map(|change| change.row.verdict));
    let problem = links.site.problems_at(run).first().copied();
    let accepted = links.site.problems_at(run).iter().copied();
    let accepted = accepted.filter_map(|it| NoteView::of_acceptance(it, links.site.config));
    let accepted = accepted.unique_by(|note| note.text.clone());
    Card {
        anchor: Some(anchor(links.site, run)),
        tone: if lead.remains() { Tone::Bad } else { Tone::Good },
        heading: date(&run.head),
        tags: verdicts.into_iter().chain(state(series, event)).collect(),
        sentence: change::sentence(lead, ""),
        id: Some(lead.row.id.clone()),
        cause: Some(cause(series, event)),
        notes: notes(links.site, links.site.run(run)).into_iter().chain(accepted).collect(),
        tables: vec![
            row_table(&changes, rows).folded(label::count(changes.len(), "result")).closed(),
            difference_table(facts, ["Before", "After"])
                .at_most(40)
                .folded("What else changed")
                .closed(),
        ],
        links: existing([
            ("The problem's report", problem.and_then(|it| links.problem(it))),
            ("The run", links.run(run)),
            ("Against the run before", links.diff(run)),
        ]),
        chart: None,
    }
}

pub fn notes(site: &Site, run: &Run) -> Vec<NoteView> {
    NoteView::all(run.notes.iter().copied(), site.config)
}

/// Each note on any of `runs`, once.
pub fn notes_on<'a>(site: &Site, runs: impl IntoIterator<Item = &'a Record>) -> Vec<NoteView> {
    let notes = runs.into_iter().flat_map(|run| site.run(run).notes).copied();
    NoteView::all(notes, site.config)
}

/// `text` with the labels of `runs` and the notes on them, for the small line of a table's cell.
pub fn with_remarks(site: &Site, text: Option<String>, runs: &[&Record]) -> String {
    let labels = runs.iter().filter_map(|run| run.head.label.clone()).unique();
    let notes = notes_on(site, runs.iter().copied()).into_iter().map(|note| note.text);
    text.into_iter().chain(labels).chain(notes).join(" · ")
}

/// Names the card of the event at `run`, on the first page of its history.
pub fn anchor(site: &Site, run: &Record) -> String {
    format!("at-{}", site.run(run).slug)
}

/// Says that an event is over, or that few runs show it as yet.
pub fn state(series: &Series, event: &Event) -> Option<Tag> {
    let lead = event.lead();
    match lead.undone_at() {
        Some(_) => Some(Tone::Good.tag("since recovered")),
        None => words::few_runs(series, lead)
            .filter(|_| lead.row.has_value())
            .map(|it| Tone::Plain.tag(it)),
    }
}

/// What changed beside the results, and what has become of the change.
pub fn cause(series: &Series, event: &Event) -> String {
    let history = &series.history;
    let when = |at: usize| {
        let with = Some(&history.facts[at][..]).filter(|facts| !facts.is_empty()).map(words::facts);
        let with = with.map(|facts| format!(", with {facts}")).unwrap_or_default();
        format!("on {}{with}", day(&history.runs[at].head))
    };
    let recovery = change::recovery(event.lead(), when);
    [words::change_cause(history, event.lead())].into_iter().chain(recovery).join(" ")
}
