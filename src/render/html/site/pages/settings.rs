//! What `hipsight.toml` says of some runs: notes, exclusions, pinned baselines and budgets.

use itertools::Itertools;

use super::Links;
use crate::analysis::history::Series;
use crate::analysis::problems::budgets_in;
use crate::render::html::parts::{Cell, Table, Tag, Tone};
use crate::render::html::site::model::Site;
use crate::store::Record;
use crate::store::series::SeriesKey;
use crate::wording::label;

const MOST_ROWS: usize = 100;

/// The runs that would be in `series`, were they not excluded.
pub fn excluded_from<'a>(site: &Site<'a>, series: &Series) -> Vec<&'a Record> {
    let excluded = site.runs.iter().filter(|run| run.excluded.is_some());
    let own = excluded.filter(|run| SeriesKey::of(run.head).as_ref() == Some(&series.key));
    own.map(|run| &run.stored.record).collect()
}

/// A row for each note, exclusion and pin among the runs of `all`, the newest first.
pub fn remarks(links: Links, all: &[&Series]) -> Table {
    let site = links.site;
    let mut remarks = Vec::new();
    for series in all {
        for record in series.runs.iter().copied().chain(excluded_from(site, series)) {
            let run = site.run(record);
            let mut add =
                |kind, text: &str, ticket| remarks.push((record, kind, text.to_owned(), ticket));
            for note in run.notes {
                add("note", note.text.as_deref().unwrap_or_default(), note.ticket.as_ref());
            }
            if let Some(reason) = run.excluded {
                add("excluded", reason, None);
            }
            if series.pinned.is_some_and(|pinned| std::ptr::eq(pinned, record)) {
                add("pinned", "Later runs are also held against this one.", None);
            }
        }
    }
    remarks.sort_by_key(|(record, ..)| std::cmp::Reverse(record.head.started));
    let row = |(record, kind, text, ticket): (&Record, &str, String, Option<&String>)| {
        let place = [record.head.host.clone(), label::runtime(&record.head.runtime)];
        let ticket = ticket.map(|ticket| Cell::new(ticket).link(site.config.ticket_url(ticket)));
        vec![
            Cell::new(label::day(&record.head))
                .link(links.run(record))
                .tags([Tone::Plain.tag(kind)])
                .note(place.into_iter().flatten().join(" · ")),
            Cell::new(text),
            ticket.unwrap_or_default(),
        ]
    };
    let table = Table::default().text(["Run", "Remark", "Ticket"]);
    table
        .first_rows(MOST_ROWS, remarks.into_iter().map(row))
        .stacked()
        .folded("Notes and exclusions")
}

/// The results of `run` that have a budget, first those that are over it.
pub fn budgets(site: &Site, run: &Record) -> Table {
    let budgeted = budgets_in(run, site.config).sorted_by_key(|it| !it.is_over);
    let over = budgeted.as_slice().iter().filter(|it| it.is_over).count();
    let summary = match over {
        0 => format!("{} met", label::count(budgeted.len(), "budget")),
        _ => format!("Over budget: {over} of {}", label::count(budgeted.len(), "result")),
    };
    let rows = budgeted.map(|it| {
        let [value, budget] =
            [it.value, it.budget].map(|figure| Cell::quantity(Some(figure), it.metric.unit()));
        let state = if it.is_over { Tone::Bad.tag("over") } else { Tone::Good.tag("met") };
        vec![Cell::result(&it.metric.about), value, budget, Cell::default().tags([state])]
    });
    let table = Table::default().text(["Result"]).numbers(["Median", "Budget", "State"]);
    table.first_rows(MOST_ROWS, rows).stacked().folded(summary)
}

/// Counts the budgets that `series` meets, its accepted problems and its excluded runs.
pub fn tags(site: &Site, series: &Series) -> Vec<Tag> {
    let met = budgets_in(series.latest, site.config).filter(|it| !it.is_over).count();
    let [_, _, accepted] = site.assessment.of_series(series);
    let counts = [
        (met, "budget", "met", Tone::Good),
        (accepted.len(), "problem", "accepted", Tone::Plain),
        (excluded_from(site, series).len(), "run", "excluded", Tone::Plain),
    ];
    let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
    counts
        .map(|(count, noun, state, tone)| {
            tone.tag(format!("{} {state}", label::count(count, noun)))
        })
        .collect()
}
