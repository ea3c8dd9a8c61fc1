//! The tables of one run's results.

use crate::analysis::group::group_by;
use crate::bundle::figure::Figure;
use crate::bundle::{Better, FlagKind, Measurement, Status};
use crate::chart::Spread;
use crate::chart::plan::{self, names};
use crate::render::text::better;
use crate::stats::{mean, standard_deviation};
use crate::table::{Cell, Table, Tag, Tone};
use crate::units::{Unit, percent, significant};
use crate::wording::label;

/// A metric with more results than this gets a table of its own.
const MANY: usize = 16;
const MOST_TABLES: usize = 100;

/// Every quantity, with its spread, its limit and whatever is wrong with it, in `most` rows. The
/// title and the direction of a metric with many results are given once, in its table's caption.
pub fn quantities(results: &[&Measurement], most: usize) -> Vec<Table> {
    let metrics = group_by(results.iter().copied(), |result| (&result.name, &result.unit));
    let (large, small): (Vec<_>, Vec<_>) =
        metrics.into_iter().map(|(_, results)| results).partition(|results| results.len() > MANY);
    let share = |some: &[_]| (most * some.len()).div_ceil(results.len().max(1));
    let mixed = small.concat();
    let named = |result: &&Measurement| row(name(result), result, better(result.better));
    let own = large.iter().take(MOST_TABLES).map(|results| {
        let caption = [names::title(results[0]), names::direction(results[0]).into()];
        let rows = results.iter().map(|result| row(Cell::new(result.id()), result, ""));
        columns()
            .caption(caption.join(": ").trim_end_matches([':', ' ']))
            .first_rows(share(results), rows)
    });
    [columns().first_rows(share(&mixed), mixed.iter().map(named))].into_iter().chain(own).collect()
}

fn columns() -> Table {
    let figures = ["Median", "Range of rounds", "Samples: mean ± sd, range", "Better", "Limit"];
    Table::default().text(["Result"]).numbers(figures).text(["Remarks"])
}

/// All figures of a row are in the unit of its median.
fn row(name: Cell, result: &Measurement, better: &str) -> Vec<Cell> {
    let mut cells = vec![name];
    if let Some(Spread { value, low, high }) = plan::spread(result) {
        let stored = result.unit.as_deref().unwrap_or_default();
        let unit = Unit::suited_to(value, stored);
        let range = (result.rounds.len() > 1).then(|| span(unit, low, high));
        cells.extend([
            Cell::quantity(Some(value), stored).note(result.aggregate.clone().unwrap_or_default()),
            Cell::new(range.unwrap_or_default()),
            samples(result, unit).unwrap_or_default(),
            Cell::new(better),
            against_limit(Figure { result, value }).unwrap_or_default(),
        ]);
    }
    cells.resize_with(6, Cell::default);
    cells.push(remarks(result));
    cells
}

fn span(unit: Unit, low: f64, high: f64) -> String {
    unit.number(low) + "–" + &unit.number(high)
}

/// Checks, and results that failed or were flagged: rows whose state matters more than a figure.
pub fn states(results: &[&Measurement], most: usize) -> Table {
    let row = |result: &&Measurement| vec![name(result), remarks(result)];
    Table::default().text(["Result", "State"]).first_rows(most, results.iter().map(row))
}

/// Whether it worked, but should not be taken at face value.
pub fn is_in_doubt(result: &Measurement) -> bool {
    result.status != Status::Failed && (result.doubtful_flag().is_some() || is_impossible(result))
}

fn name(result: &Measurement) -> Cell {
    Cell::new(label::result(result)).note(result.id())
}

/// All samples of all rounds, as hip-tests reduces them.
fn samples(result: &Measurement, unit: Unit) -> Option<Cell> {
    let all = Some(result.rounds.concat()).filter(|all| all.len() > result.rounds.len())?;
    let mean = mean(&all)?;
    let deviation = standard_deviation(&all).filter(|deviation| deviation.is_finite())?;
    let Spread { low, high, .. } = Spread::among(mean, &all);
    let text = format!("{} ± {}", unit.number(mean), unit.number(deviation));
    Some(Cell::new(text).note(span(unit, low, high)))
}

fn is_impossible(result: &Measurement) -> bool {
    result.ceiling.is_some() && Figure::of(result).is_some_and(|figure| figure.is_impossible())
}

fn against_limit(figure: Figure) -> Option<Cell> {
    if let Some((target, met)) = figure.result.target.zip(figure.meets_target()) {
        let (word, tone) = if met { ("met", Tone::Good) } else { ("missed", Tone::Bad) };
        return Some(Cell::new(word).tone(tone).note(format!("target {}", figure.in_unit(target))));
    }
    let share = figure.share_of_ceiling()?;
    let ceiling = figure.in_unit(figure.result.ceiling?);
    Some(match figure.result.better? {
        Better::Higher => Cell::new(percent(share)).note(format!("of {ceiling}")),
        Better::Lower => Cell::new(format!("{}×", significant(1.0 / share)))
            .note(format!("the floor of {ceiling}")),
    })
}

fn remarks(result: &Measurement) -> Cell {
    let mut tags: Vec<Tag> = match result.status {
        Status::Ok if result.is_check() => vec![Tone::Good.tag("passed")],
        Status::Ok => Vec::new(),
        Status::Failed => vec![Tone::Bad.tag("failed")],
        Status::Skipped => vec![Tone::Plain.tag("skipped")],
    };
    tags.extend(is_impossible(result).then(|| Tone::Bad.tag("beyond its physical limit")));
    let mut notes: Vec<String> = result.reason.iter().cloned().collect();
    for (word, flags) in group_by(&result.flags, |flag| flag_word(flag.kind)) {
        tags.push(Tone::Warn.tag(word));
        let rounds: Vec<String> =
            flags.iter().map(|flag| flag.round.saturating_add(1).to_string()).collect();
        notes.push(format!("round {}: {}", label::list(&rounds), flags[0].detail));
    }
    Cell::default().tags(tags).note(notes.join("; "))
}

fn flag_word(kind: FlagKind) -> &'static str {
    match kind {
        FlagKind::Throttled => "throttled",
        FlagKind::Shared => "GPU shared",
        FlagKind::RejectedSamples => "samples rejected",
        FlagKind::Retried => "retried",
        FlagKind::Disturbed => "core shared",
        FlagKind::Other => "flagged",
    }
}
