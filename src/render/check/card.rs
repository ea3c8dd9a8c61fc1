//! Problems as HTML: a card for an incident, and a table.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use crate::analysis::history::Archive;
use crate::analysis::problems::{Incident, Kind, Problem};
use crate::bundle::Bundle;
use crate::bundle::facts::facts;
use crate::config::{Config, Note};
use crate::render::html::parts::{Cell, ChartBlock, Table, Tag, Tone};
use crate::wording::label::{self, capitalized};
use crate::wording::problems as words;

/// The look of cards and of the grid of GPUs, for the site and for the report of `check`.
pub const STYLESHEET: &str = include_str!("../../../static/site.cards.css");

/// What a vendor needs to find a card and to repeat the measurement, and each fact's title.
const CARD_FACTS: [(&str, &str); 9] = [
    ("device.name", "Model"),
    ("device.pci_address", "PCI address"),
    ("gpu.serial", "Serial number"),
    ("gpu.uuid", "UUID"),
    ("gpu.vbios", "VBIOS"),
    ("gpu.power_cap", "Power cap"),
    ("link.hops", "Link"),
    ("driver.version", "Driver"),
    ("os.kernel", "Kernel"),
];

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

impl NoteView {
    pub fn new(text: &str, ticket: Option<&String>, config: &Config) -> Self {
        let ticket = ticket.map(|ticket| (ticket.clone(), config.ticket_url(ticket)));
        Self { text: text.into(), ticket }
    }

    /// A note that is on several runs is given once.
    pub fn all<'a>(notes: impl IntoIterator<Item = &'a Note>, config: &Config) -> Vec<Self> {
        let view = |note: &Note| {
            Self::new(note.text.as_deref().unwrap_or_default(), note.ticket.as_ref(), config)
        };
        notes.into_iter().unique_by(|&note| std::ptr::from_ref(note)).map(view).collect()
    }

    /// Those on a run at which it began, on any host, and why it is accepted.
    pub fn of_problem(problem: &Problem, archive: &Archive) -> Vec<Self> {
        let starts = problem.occurrences.iter().filter_map(|it| it.first_run);
        let notes = starts.flat_map(|run| &archive.runs[archive.position(run)].notes).copied();
        let accepted = Self::of_acceptance(problem, archive.config);
        Self::all(notes, archive.config).into_iter().chain(accepted).collect()
    }

    pub fn of_acceptance(problem: &Problem, config: &Config) -> Option<Self> {
        let acceptance = problem.worst().acceptance?;
        let text = format!("Accepted: {}", acceptance.reason);
        Some(Self::new(&text, acceptance.ticket.as_ref(), config))
    }
}

impl Card {
    /// Lists at most `rows` of the incident's other problems. `link` gives the address of a report.
    pub fn of_incident(
        incident: &Incident,
        rows: usize,
        link: impl Fn(&Problem) -> Option<String>,
    ) -> Self {
        let lead = incident.lead();
        let others = &incident.problems[1..];
        let row = |problem: &&Problem| vec![what(problem), report(link(problem))];
        let more =
            Table::default().text(["Problem", "Details"]).first_rows(rows, others.iter().map(row));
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
                more.stacked().folded(format!("{} more with it", others.len())).closed(),
                places.at_most(rows).folded("Each place").closed(),
            ],
            ..Self::default()
        }
    }
}

/// `link` gives the address of a problem's report.
pub fn table<'a: 'b, 'b>(
    problems: impl IntoIterator<Item = &'b Problem<'a>>,
    link: impl Fn(&Problem) -> Option<String>,
) -> Table {
    let row = |problem: &Problem| {
        vec![what(problem), Cell::new(capitalized(words::since(problem))), report(link(problem))]
    };
    let table = Table::default().text(["Problem", "When", "Details"]);
    table.rows(problems.into_iter().map(row)).stacked()
}

fn report(link: Option<String>) -> Cell {
    link.map(|link| Cell::new("Report").link(Some(link))).unwrap_or_default()
}

/// Slowdowns that are not sure, in a fold.
pub fn watched_table(problems: &[Problem], link: impl Fn(&Problem) -> Option<String>) -> Table {
    let summary = format!(
        "Being watched: {}, not yet sure",
        label::count(problems.len(), "possible slowdown")
    );
    table(problems, link).at_most(200).folded(summary).closed()
}

pub fn accepted_table(
    problems: &[Problem],
    config: &Config,
    link: impl Fn(&Problem) -> Option<String>,
) -> Table {
    let row = |problem: &Problem| {
        let acceptance = problem.worst().acceptance?;
        let ticket = acceptance.ticket.as_deref();
        let ticket = ticket.map(|ticket| Cell::new(ticket).link(config.ticket_url(ticket)));
        let tag = Tone::Plain.tag(words::kind(problem.kind()));
        Some(vec![
            what(problem).tags([tag]),
            Cell::new(&acceptance.reason),
            ticket.unwrap_or_default(),
            report(link(problem)),
        ])
    };
    let table = Table::default().text(["Problem", "Accepted because", "Ticket", "Details"]);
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

/// Those of [`CARD_FACTS`] that `run` has recorded.
pub fn card_facts(run: &Bundle) -> Vec<(&'static str, String)> {
    let known = facts(run);
    CARD_FACTS.iter().filter_map(|&(key, title)| Some((title, known.get(key)?.clone()))).collect()
}
