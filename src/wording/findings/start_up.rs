//! What a command's first start cost beyond the others.

use super::{Finding, times};
use crate::bundle::Bundle;
use crate::bundle::summary::round_medians;
use crate::figures::{SUITE, WALL_TIME};
use crate::stats::median;
use crate::stats::thresholds::{LEAST_START_UP, START_UP_FACTOR};
use crate::units;

/// The median of the rounds leaves that cost out, and a user who compiles kernels pays it.
pub fn finding(run: &Bundle) -> Option<Finding> {
    let time =
        run.results.iter().find(|result| result.suite == SUITE && result.name == WALL_TIME)?;
    let rounds = round_medians(time);
    let (&first, later @ [_, _, ..]) = rounds.split_first()? else { return None };
    let usual = median(later)?;
    let stands_out =
        later.iter().all(|time| first > START_UP_FACTOR * time) && first - usual > LEAST_START_UP;
    let text = format!(
        "The first start took {}, {} as long as the later ones ({}). The command has a start-up cost \
         that it then keeps in a cache, as for compiled kernels, and its wall time leaves that out.",
        units::quantity(first, "s"),
        times(first / usual),
        units::quantity(usual, "s"),
    );
    stands_out.then(|| Finding::new(SUITE, text).concern_if(true))
}
