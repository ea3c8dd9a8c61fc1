//! Results between a `from` and a `to`, each compared with the links of its kind.

use std::collections::HashMap;

use super::group::group_by;
use crate::bundle::{Better, Measurement};
use crate::stats::median;
use crate::stats::thresholds::WEAK_LINK;

/// How a link stands among the others of its matrix.
#[derive(Clone, Copy)]
pub struct Standing {
    /// The median of its kind.
    pub typical: f64,
    /// How many times better than that it is: below 1 is worse.
    pub merit: f64,
}

impl Standing {
    pub fn is_weak(self) -> bool {
        self.merit < WEAK_LINK
    }
}

/// The typical figure of each kind of link in one matrix.
pub struct Matrix<'a>(HashMap<[&'a str; 2], f64>);

impl<'a> Matrix<'a> {
    pub fn of(links: impl IntoIterator<Item = (&'a Measurement, f64)>) -> Self {
        let kinds = links.into_iter().filter_map(|(result, value)| Some((kind(result)?, value)));
        let typical = |(kind, alike): (_, Vec<(_, f64)>)| {
            Some((kind, median(&alike.iter().map(|link| link.1).collect::<Vec<_>>())?))
        };
        Self(group_by(kinds, |link| link.0).into_iter().filter_map(typical).collect())
    }

    /// `None` for a result that crosses no link.
    pub fn standing(&self, result: &'a Measurement, value: f64) -> Option<Standing> {
        let typical = *self.0.get(&kind(result)?)?;
        let is_time = result.better == Some(Better::Lower);
        Some(Standing { typical, merit: if is_time { typical / value } else { value / typical } })
    }
}

/// `from` and `to`.
pub fn ends(result: &Measurement) -> Option<[&str; 2]> {
    Some([result.params.get("from")?.as_str(), result.params.get("to")?.as_str()])
}

/// `gpu` of `gpu3`.
pub fn without_number(end: &str) -> &str {
    end.trim_end_matches(|character: char| character.is_ascii_digit())
}

/// The kind of a link is the kinds of its two ends, such as CPU to GPU. A device's copy to itself has
/// no kind, since it crosses no link and is many times faster.
fn kind(result: &Measurement) -> Option<[&str; 2]> {
    ends(result).filter(|[from, to]| from != to).map(|ends| ends.map(without_number))
}
