//! A change as sentences: how large it is, and what has become of it.

use super::label;
use crate::analysis::changes::{Change, Recovery, Shape};
use crate::analysis::compare::{Statistic, Verdict};
use crate::stats::thresholds::RECENT_RUNS;
use crate::units;

const LONGEST_REASON: usize = 200;

/// `Graph launch (graph_3) became 11% slower on node7, from 8.20 µs to 9.10 µs.` `place` is empty,
/// or words such as ` on node7`.
pub fn sentence(change: &Change, place: &str) -> String {
    clause(&label::result(&change.definition.about), change, place)
}

/// The same with its id, for a list in which names may repeat.
pub fn line(change: &Change) -> String {
    clause(&change.row.id, change, "")
}

fn clause(name: &str, change: &Change, place: &str) -> String {
    let row = &change.row;
    let Some((before, after)) = row
        .baseline
        .zip(row.candidate)
        .filter(|_| !matches!(row.verdict, Verdict::Broken | Verdict::Fixed))
    else {
        return match row.verdict {
            Verdict::Fixed => format!("{name} works again{place}."),
            _ => format!(
                "{name} broke{place}{}.",
                because(row.reason.as_ref().map(ToString::to_string).as_deref())
            ),
        };
    };
    let unit = change.definition.unit();
    let amount = amount(unit, before, after);
    let moved = match change.shape {
        _ if before == 0.0 => "rose".into(),
        Shape::Recurring(count) => {
            format!("was {amount} in {count} of the last {RECENT_RUNS} runs")
        }
        _ if !change.is_sure() => format!("looks {amount}"),
        Shape::Creep => format!("gradually became {amount}"),
        Shape::Step | Shape::Blip(_) if units::is_time(unit) => format!("became {amount}"),
        Shape::Step | Shape::Blip(_) => {
            let verb = if after > before { "rose" } else { "fell" };
            format!("{verb} by {}", units::percent((after / before - 1.0).abs()))
        }
    };
    let tail = if row.statistic == Statistic::P99 { " at p99" } else { "" };
    let [before, after] = [before, after].map(|value| units::quantity(value, unit));
    format!("{name}{tail} {moved}{place}, from {before} to {after}.")
}

/// What has become of it, if anything. `when` gives words such as `in ROCm 7.2` for a position.
pub fn recovery(change: &Change, when: impl Fn(usize) -> String) -> Option<String> {
    Some(match change.recovery {
        Recovery::None => return None,
        Recovery::Full { at } if let Shape::Blip(runs) = change.shape => {
            format!("It is a blip of {}, and is fixed {}.", label::count(runs, "run"), when(at))
        }
        Recovery::Full { at } => format!("It is fixed {}.", when(at)),
        Recovery::Partial { at, figure, is_sure } => {
            let unit = change.definition.unit();
            format!(
                "It partly recovered {}, and {} still {}, at {}.",
                when(at),
                if is_sure { "is" } else { "may be" },
                amount(unit, change.row.baseline?, figure),
                units::quantity(figure, unit)
            )
        }
    })
}

/// `11% slower`, `8% lower`.
fn amount(unit: &str, before: f64, after: f64) -> String {
    format!("{} {}", units::percent((after / before - 1.0).abs()), direction(unit, after > before))
}

pub fn direction(unit: &str, has_risen: bool) -> &'static str {
    match (units::is_time(unit), has_risen) {
        (true, true) => "slower",
        (true, false) => "faster",
        (false, true) => "higher",
        (false, false) => "lower",
    }
}

/// A colon and the start of `reason`, or nothing.
pub fn because(reason: Option<&str>) -> String {
    let start = |reason: &str| reason.chars().take(LONGEST_REASON).collect::<String>();
    reason.map(|reason| format!(": {}", start(reason).trim_end_matches('.'))).unwrap_or_default()
}
