//! The tables of one run's results.

use crate::analysis::figure::Figure;
use crate::analysis::group::group_by;
use crate::analysis::label;
use crate::analysis::summary::{mean, standard_deviation};
use crate::bundle::{Better, FlagKind, Measurement, Status};
use crate::chart::Spread;
use crate::chart::plan::{self, names};
use crate::render::text::better;
use crate::table::{Cell, Table, Tag, Tone};
use crate::units::{percent, significant};

/// Every quantity, with its spread, its limit and whatever is wrong with it.
pub fn quantities(results: &[&Measurement]) -> Table {
    let row = |result: &&Measurement| {
        let (spread, unit) = (plan::spread(result), names::unit(result));
        let value = spread.map(|spread| spread.value);
        let range = spread.filter(|_| result.rounds.len() > 1);
        let range =
            range.map(|range| format!("{} – {}", significant(range.low), significant(range.high)));
        let figure =
            Cell::quantity(value, &unit).note(result.aggregate.clone().unwrap_or_default());
        let limit = value.and_then(|value| against_limit(Figure { result, value }));
        vec![
            name(result),
            figure,
            Cell::new(range.unwrap_or_default()),
            samples(result).filter(|_| value.is_some()).unwrap_or_default(),
            Cell::new(better(result.better)),
            limit.unwrap_or_default(),
            remarks(result),
        ]
    };
    let table = Table::default().text(["Result"]).numbers([
        "Median",
        "Range of rounds",
        "Samples: mean ± sd, range",
        "Better",
        "Limit",
    ]);
    table.text(["Remarks"]).rows(results.iter().map(row))
}

/// Checks, and results that failed or were flagged: rows whose state matters more than a figure.
pub fn states(results: &[&Measurement]) -> Table {
    let row = |result: &&Measurement| vec![name(result), remarks(result)];
    Table::default().text(["Result", "State"]).rows(results.iter().map(row))
}

/// Whether a reader should look at it before trusting the run.
pub fn needs_attention(result: &Measurement) -> bool {
    result.status == Status::Failed || !result.flags.is_empty() || is_impossible(result)
}

fn name(result: &Measurement) -> Cell {
    Cell::new(label::result(result)).note(result.id())
}

/// All samples of all rounds, as hip-tests reduces them.
fn samples(result: &Measurement) -> Option<Cell> {
    let all = result.rounds.concat();
    let (mean, deviation) = (mean(&all)?, standard_deviation(&all).filter(|sd| sd.is_finite())?);
    let Spread { low, high, .. } = Spread::among(mean, &all);
    let [mean, deviation, low, high] = [mean, deviation, low, high].map(significant);
    let has_samples = all.len() > result.rounds.len();
    has_samples.then(|| Cell::new(format!("{mean} ± {deviation}")).note(format!("{low} – {high}")))
}

fn is_impossible(result: &Measurement) -> bool {
    result.ceiling.is_some() && Figure::of(result).is_some_and(|figure| figure.is_impossible())
}

fn against_limit(figure: Figure) -> Option<Cell> {
    if let Some((target, met)) = figure.result.target.zip(figure.meets_target()) {
        let (word, tone) = if met { ("met", Tone::Good) } else { ("missed", Tone::Bad) };
        return Some(Cell::new(word).tone(tone).note(format!("target {}", figure.in_unit(target))));
    }
    let (share, ceiling) = (figure.share_of_ceiling()?, figure.in_unit(figure.result.ceiling?));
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
        FlagKind::Other => "flagged",
    }
}
