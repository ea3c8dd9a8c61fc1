//! The words for kinds of problem, outcomes and counts.

use itertools::Itertools;

use crate::analysis::problems::{Kind, Outcome};
use crate::config::Acceptance;
use crate::units;
use crate::wording::label;

/// More differences or hosts than this are counted, not named.
pub const MOST_NAMED: usize = 4;
/// A fact's value or a command is cut to this many characters.
pub const LONGEST_FACT: usize = 48;

pub fn kind(kind: Kind) -> String {
    kind.as_str().replace('_', " ")
}

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Problems => "fail",
        Outcome::CannotJudge => "cannot judge",
        Outcome::Ok => "pass",
    }
}

/// `1 problem is`, `2 problems are`.
pub fn counted(count: usize, noun: &str, singular: &str, plural: &str) -> String {
    format!("{} {}", label::count(count, noun), if count == 1 { singular } else { plural })
}

/// `The new executor trades this for memory. (GPU-12)`
pub fn acceptance(acceptance: &Acceptance) -> String {
    let ticket = acceptance.ticket.as_ref().map(|ticket| format!(" ({ticket})"));
    acceptance.reason.clone() + &ticket.unwrap_or_default()
}

/// `2 broken, 1 regressed`.
pub fn tally(kinds: impl IntoIterator<Item = Kind>) -> Vec<String> {
    let counts = kinds.into_iter().sorted().dedup_with_count();
    counts.map(|(count, kind)| count_of(count, kind)).collect()
}

/// `2 broken`, `2 outliers`.
pub fn count_of(count: usize, of: Kind) -> String {
    match of {
        Kind::Outlier => label::count(count, "outlier"),
        _ => format!("{} {}", units::grouped(count as i64), kind(of)),
    }
}
