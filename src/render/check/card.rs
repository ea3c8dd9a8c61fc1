//! Problems as HTML: a card for an incident, and a table.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use crate::analysis::problems::{Incident, Kind, Problem};
use crate::config::Config;
use crate::render::html::parts::{Cell, ChartBlock, Table, Tag, Tone};
use crate::store::Record;
use crate::wording::label;
use crate::wording::problems as words;

/// The look of cards and of the grid of GPUs, for the site and for the report of `check`.
pub const STYLESHEET: &str = include_str!("../../../static/site.cards.css");

/// What happened, what changed with it, and where to read on.
#[derive(Default, Template)]
#[template(path = "check/card.html")]
pub struct Card {
    pub anchor: Option<String>,
    pub tone: Tone,
    pub heading: String,
    pub tags: Vec<Tag>,
    pub sentence: String,
    /// The id of the result that the sentence is about.
    pub id: Option<String>,
    pub cause: Option<String>,
    pub notes: Vec<NoteView>,
    pub tables: Vec<Table>,
    /// Each link's text and address.
    pub links: Vec<(String, String)>,
    pub chart: Option<ChartBlock>,
}

impl HtmlSafe for Card {}

pub struct NoteView {
    pub text: String,
    /// The ticket's id, and its address if a tracker is set.
    pub ticket: Option<(String, Option<String>)>,
}

impl Card {
    /// Lists at most `rows` of the incident's other problems.
    pub fn of_incident(incident: &Incident, rows: usize) -> Self {
        let lead = incident.lead();
        let others = &incident.problems[1..];
        let row = |problem: &&Problem| vec![what(problem)];
        let more = Table::default().text(["Problem"]).rows(others.iter().map(row));
        let place = |occurrence| vec![Cell::new(words::occurrence(occurrence))];
        let places = lead.occurrences.iter().filter(|_| lead.occurrences.len() > 1).map(place);
        let places = Table::default().text(["Place"]).rows(places);
        Self {
            tone: tone(lead.kind()),
            heading: capitalized(words::since(lead)),
            tags: tags(incident.problems.iter().map(|problem| problem.kind())),
            sentence: words::problem(lead),
            id: lead.worst().id().map(String::from),
            cause: words::cause(lead.earliest()),
            tables: vec![
                more.at_most(rows).folded(format!("{} more with it", others.len())).closed(),
                places.at_most(rows).folded("Each place").closed(),
            ],
            ..Self::default()
        }
    }
}

/// `link` gives the address of a run's page.
pub fn table<'a: 'b, 'b>(
    problems: impl IntoIterator<Item = &'b Problem<'a>>,
    link: impl Fn(&Record) -> Option<String>,
) -> Table {
    let row = |problem: &Problem| {
        let run = problem.first_run().unwrap_or(problem.earliest().series.newest());
        vec![what(problem), Cell::new(capitalized(words::since(problem))).link(link(run))]
    };
    Table::default().text(["Problem", "When"]).rows(problems.into_iter().map(row)).stacked()
}

/// Slowdowns that are not sure, in a fold.
pub fn watched_table(problems: &[Problem], link: impl Fn(&Record) -> Option<String>) -> Table {
    let summary = format!(
        "Being watched: {}, not yet sure",
        label::count(problems.len(), "possible slowdown")
    );
    table(problems, link).at_most(200).folded(summary).closed()
}

pub fn accepted_table(problems: &[Problem], config: &Config) -> Table {
    let row = |problem: &Problem| {
        let acceptance = problem.worst().acceptance?;
        let ticket = acceptance.ticket.as_deref();
        let ticket = ticket.map(|ticket| Cell::new(ticket).link(config.ticket_url(ticket)));
        let tag = Tone::Plain.tag(words::kind(problem.kind()));
        Some(vec![
            what(problem).tags([tag]),
            Cell::new(&acceptance.reason),
            ticket.unwrap_or_default(),
        ])
    };
    let table = Table::default().text(["Problem", "Accepted because", "Ticket"]);
    table.rows(problems.iter().filter_map(row)).at_most(500).stacked()
}

/// A tag for each kind that occurs, with its count.
pub fn tags(kinds: impl IntoIterator<Item = Kind>) -> Vec<Tag> {
    let counts = kinds.into_iter().sorted().dedup_with_count();
    counts.map(|(count, kind)| tone(kind).tag(words::count_of(count, kind))).collect()
}

pub fn tone(kind: Kind) -> Tone {
    match kind {
        Kind::Vanished | Kind::Overdue => Tone::Warn,
        _ => Tone::Bad,
    }
}

fn what(problem: &Problem) -> Cell {
    let tag = match problem.worst().is_watched() {
        true => Tone::Warn.tag("watched"),
        false => tone(problem.kind()).tag(words::kind(problem.kind())),
    };
    Cell::new(words::problem(problem)).tags([tag]).note(problem.worst().id().unwrap_or_default())
}

fn capitalized(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
