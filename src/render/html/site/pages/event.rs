//! An event as a card: what changed, what changed with it, and what the team has noted.

use askama::Template;

use super::{Link, Links, existing};
use crate::analysis::compare::{Difference, Row, Verdict};
use crate::analysis::history::Event;
use crate::analysis::label;
use crate::render::html::parts::{
    ChartBlock, Table, Tag, change_table, date, difference_table, tally,
};
use crate::render::html::site::model::{Run, Site};
use crate::units;

/// More differences than this are counted in the sentence, and named in a table.
const NAMED_DIFFERENCES: usize = 3;
const CARD_NAMES: [&str; 2] = ["gpu.serial", "gpu.uuid"];

#[derive(Template)]
#[template(path = "site/event.html")]
pub struct EventCard {
    pub anchor: Option<String>,
    pub heading: String,
    pub tags: Vec<Tag>,
    pub links: Vec<Link>,
    pub chart: Option<ChartBlock>,
    tone: &'static str,
    sentence: String,
    cause: String,
    notes: Vec<NoteView>,
    changes: Table,
    differences: Table,
}

pub struct NoteView {
    pub text: String,
    /// The ticket's id, and its address if a tracker is set.
    pub ticket: Option<(String, Option<String>)>,
}

impl EventCard {
    /// Lists at most `rows` of the event's changes.
    pub fn new(links: Links, event: &Event, rows: usize) -> Self {
        // The sentence says all that there is to say of a lone row.
        let rows = if event.rows.len() > 1 { rows } else { 0 };
        let changes: Vec<&Row> = event.rows.iter().take(rows).collect();
        let unnamed =
            if event.environment.len() > NAMED_DIFFERENCES { &event.environment[..] } else { &[] };
        let summary = match changes.len() {
            shown if shown < event.rows.len() => {
                format!("The worst {shown} of {} results", event.rows.len())
            }
            all => label::count(all, "result"),
        };
        Self {
            anchor: None,
            chart: None,
            heading: date(&event.run.head),
            tone: if event.rows[0].verdict.is_regression() { "bad" } else { "good" },
            tags: tally(event.rows.iter().map(|row| row.verdict)),
            sentence: sentence(event, ""),
            cause: cause(event),
            notes: notes(links.site, links.site.run(event.run)),
            changes: change_table(&changes, |row| event.run.about(&row.id))
                .folded(summary)
                .closed(),
            differences: difference_table(unnamed, ["Before", "After"])
                .at_most(40)
                .folded("What else changed")
                .closed(),
            links: existing([
                ("The run", links.run(event.run)),
                ("Its diff", links.diff(event.run)),
            ]),
        }
    }
}

pub fn notes(site: &Site, run: &Run) -> Vec<NoteView> {
    let view = |note: &&crate::config::Note| NoteView {
        text: note.text.clone().unwrap_or_default(),
        ticket: note.ticket.as_ref().map(|ticket| (ticket.clone(), site.config.ticket_url(ticket))),
    };
    run.notes.iter().map(view).collect()
}

/// The worst of an event: `Graph launch (graph_3) became 11% slower, from 8.20 to 9.10 µs.`
pub fn sentence(event: &Event, place: &str) -> String {
    let Some(row) = event.rows.first() else { return String::new() };
    describe(row, event.run.about(&row.id).map(label::result), place)
}

/// `name` stands for the row's id where it is known. `place` is empty, or words such as ` on node7`.
pub fn describe(row: &Row, name: Option<String>, place: &str) -> String {
    let name = name.unwrap_or_else(|| row.id.clone());
    let tail = if row.name() == row.id { "" } else { " at p99" };
    let unit = row.unit.as_deref().unwrap_or_default();
    let (Some(change), Some(before), Some(after)) = (row.change, row.baseline, row.candidate)
    else {
        return match (row.verdict, &row.reason) {
            (Verdict::Fixed, _) => format!("{name} works again{place}."),
            (_, Some(reason)) => format!(
                "{name} broke{place}: {}.",
                reason.chars().take(200).collect::<String>().trim_end_matches('.')
            ),
            (_, None) => format!("{name} broke{place}."),
        };
    };
    let amount = units::percent(change.abs());
    let moved = match (units::is_time(unit), change > 0.0) {
        (true, true) => format!("became {amount} slower"),
        (true, false) => format!("became {amount} faster"),
        (false, true) => format!("rose by {amount}"),
        (false, false) => format!("fell by {amount}"),
    };
    format!(
        "{name}{tail} {moved}{place}, from {} to {}.",
        units::significant(before),
        units::quantity(after, unit)
    )
}

/// What changed beside the results.
pub fn cause(event: &Event) -> String {
    let control = event.rows.iter().any(|row| row.is_control() && row.change.is_some());
    let control =
        if control { " The host control moved, so the machine itself changed speed." } else { "" };
    // Two serial numbers would fill the sentence, and say only this.
    let (names, others): (Vec<_>, Vec<_>) =
        event.environment.iter().partition(|fact| CARD_NAMES.contains(&&*fact.key));
    let is_swapped = names.iter().any(|fact| fact.baseline.is_some() && fact.candidate.is_some());
    let environment = match (is_swapped, &others[..]) {
        (true, []) => "It is another card of the same model.".into(),
        (true, _) => format!("It is another card of the same model. {}", environment(&others)),
        (false, _) => environment(&event.environment.iter().collect::<Vec<_>>()),
    };
    environment + control
}

fn environment(differences: &[&Difference]) -> String {
    let named = |difference: &&Difference| {
        let [before, after] =
            difference.values().map(|value| value.chars().take(48).collect::<String>());
        format!("{} from {before} to {after}", difference.key)
    };
    let version = differences.iter().find(|difference| difference.key == "runtime.version");
    match (differences.len(), version) {
        (0, _) => "Nothing changed in the recorded environment.".into(),
        (..=NAMED_DIFFERENCES, _) => format!(
            "Changed with it: {}.",
            label::list(&differences.iter().map(named).collect::<Vec<_>>())
        ),
        (count, Some(version)) => {
            format!("Changed with it: {}, and {} other facts.", named(version), count - 1)
        }
        (count, None) => format!("{count} facts of the environment changed with it."),
    }
}
