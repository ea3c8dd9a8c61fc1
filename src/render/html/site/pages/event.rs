//! An event as a card: what changed, what changed with it, and what the team has noted.

use itertools::Itertools;

use super::{Links, existing};
use crate::analysis::compare::Row;
use crate::analysis::history::{Change, Event, Series};
use crate::config::Note;
use crate::render::check::card::{Card, NoteView};
use crate::render::check::words::{self, MOST_NAMED, describe};
use crate::render::html::parts::{Tag, Tone, difference_table, row_table, tally};
use crate::render::html::site::model::{Run, Site};
use crate::wording::label::{self, date, day};

/// Lists at most `rows` of the event's changes.
pub fn card(links: Links, series: &Series, event: &Event, rows: usize) -> Card {
    let lead = event.lead();
    // The sentence says all that there is to say of a lone row.
    let rows = if event.changes.len() > 1 { rows } else { 0 };
    let changes: Vec<&Row> = event.changes.iter().map(|change| &change.row).collect();
    let facts = if event.environment.len() > MOST_NAMED { &event.environment[..] } else { &[] };
    let verdicts = tally(event.changes.iter().map(|change| change.row.verdict));
    Card {
        anchor: Some(anchor(links.site, event)),
        tone: if lead.still_holds() { Tone::Bad } else { Tone::Good },
        heading: date(&event.run.head),
        tags: verdicts.into_iter().chain(state(series, event)).collect(),
        sentence: sentence(event, ""),
        id: Some(lead.row.id.clone()),
        cause: Some(cause(series, event)),
        notes: notes(links.site, links.site.run(event.run)),
        tables: vec![
            row_table(&changes, rows).folded(label::count(changes.len(), "result")).closed(),
            difference_table(facts, ["Before", "After"])
                .at_most(40)
                .folded("What else changed")
                .closed(),
        ],
        links: existing([("The run", links.run(event.run)), ("Its diff", links.diff(event.run))]),
        chart: None,
    }
}

/// Names an event's card on the first page of its history.
pub fn anchor(site: &Site, event: &Event) -> String {
    format!("at-{}", site.run(event.run).slug)
}

/// Says that an event is over, or that few runs show it as yet.
pub fn state(series: &Series, event: &Event) -> Option<Tag> {
    let lead = event.lead();
    let runs_since = series.history.runs.iter().rev().position(|run| std::ptr::eq(*run, event.run));
    match (lead.undone_by, runs_since?) {
        (Some(_), _) => Some(Tone::Good.tag("since recovered")),
        (None, 0) if lead.is_tentative => Some(Tone::Plain.tag("in the latest run only")),
        (None, 1) if lead.is_tentative => Some(Tone::Plain.tag("in the latest 2 runs")),
        (None, _) => None,
    }
}

pub fn notes(site: &Site, run: &Run) -> Vec<NoteView> {
    let view = |note: &&Note| NoteView {
        text: note.text.clone().unwrap_or_default(),
        ticket: note.ticket.as_ref().map(|ticket| (ticket.clone(), site.config.ticket_url(ticket))),
    };
    run.notes.iter().map(view).collect()
}

/// The change that leads an event. `place` is empty, or words such as ` on node7`.
pub fn sentence(event: &Event, place: &str) -> String {
    let Change { row, .. } = event.lead();
    describe(row, event.run.about(&row.id).map(label::result), place)
}

/// What changed beside the results, and what undid the change if anything has.
pub fn cause(series: &Series, event: &Event) -> String {
    let undone = event.lead().undone_by.map(|run| {
        let changed = series.history.event_at(run).map(|event| &event.environment[..]);
        let with = changed.filter(|facts| !facts.is_empty()).map(words::facts);
        let with = with.map(|facts| format!(", with {facts}")).unwrap_or_default();
        format!("It was undone by {}{with}.", day(&run.head))
    });
    [words::event_cause(event)].into_iter().chain(undone).join(" ")
}
