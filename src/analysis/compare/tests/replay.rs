//! Confirms as a run does, with rounds that are given beforehand.

use super::percentage;
use crate::analysis::compare::confirm::next_step_of;
use crate::analysis::compare::{Row, judge};
use crate::bundle::summary::Summary;
use crate::stats::DEFAULT_SMALLEST_CHANGE;

/// The results of two variants, each with all the confirming rounds that it may be asked for.
pub type Sides = [Vec<Summary>; 2];

/// The end of the given rounds is the budget.
pub fn replay(given: &Sides) -> Vec<Row> {
    let budget = given[0].iter().map(|result| result.confirming_medians.len()).max().unwrap();
    let mut taken = given.clone().map(|side| side.iter().map(|it| cut(it, 0)).collect::<Vec<_>>());
    let mut used = 0;
    while let Some(step) =
        next_step_of(&taken, DEFAULT_SMALLEST_CHANGE).filter(|step| used + step.rounds <= budget)
    {
        used += step.rounds;
        for (result, all) in taken.iter_mut().flatten().zip(given.iter().flatten()) {
            if step.ids.contains(&result.id) {
                *result = cut(all, used);
            }
        }
    }
    judge(&taken[0], &taken[1], DEFAULT_SMALLEST_CHANGE, true).rows
}

/// The percentage of replays that have such a row.
pub fn share(replays: &[Vec<Row>], holds: fn(&Row) -> bool) -> f64 {
    percentage(replays.iter().map(|rows| rows.iter().any(holds)))
}

/// How many rounds the confirming stage took, on average.
pub fn confirming_rounds(replays: &[Vec<Row>]) -> f64 {
    let longest =
        |rows: &Vec<Row>| rows.iter().filter_map(|row| row.confirming_rounds).max().unwrap_or(0);
    replays.iter().map(longest).sum::<usize>() as f64 / replays.len() as f64
}

/// The result with no more than this many confirming rounds.
pub fn cut(result: &Summary, confirming_rounds: usize) -> Summary {
    let mut cut = result.clone();
    cut.confirming_medians.truncate(confirming_rounds);
    cut.confirming_p99s.truncate(confirming_rounds);
    if let Some(cores) = &mut cut.cores {
        cores.confirming_clocks.truncate(confirming_rounds);
    }
    cut
}
