//! Which results get confirming rounds, and when they have had enough.
//!
//! The choices here decide only what is measured. [`judge`] reads the verdicts from the stored
//! rounds, and stays valid whatever was chosen, since it allows for every suspect and every look.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::clocks::at_one_clock;
use super::judge::judge;
use super::{Row, Statistic};
use crate::bundle::Bundle;
use crate::bundle::summary::{Summary, suite_of};
use crate::catalog;
use crate::stats::Verdict;
use crate::stats::paired::{self, PairedEstimate};
use crate::stats::thresholds::{
    KEY_ALLOWANCE, LOOKS, MOST_CHOSEN, MOST_WITH_SUSPECTS, STILL_PROMISING,
};

/// The next confirming rounds to take.
#[derive(Debug, PartialEq)]
pub struct Batch {
    pub ids: Vec<String>,
    /// In every variant.
    pub rounds: usize,
}

/// What an alternating run should measure next. The first variant is the baseline.
pub fn next_step(variants: &[Bundle], smallest_change: f64) -> Option<Batch> {
    let variants: Vec<Vec<Summary>> = variants.iter().map(Summary::all).collect();
    next_step_of(&variants, smallest_change)
}

pub(super) fn next_step_of(variants: &[Vec<Summary>], smallest_change: f64) -> Option<Batch> {
    let (baseline, others) = variants.split_first()?;
    let taken = baseline.iter().map(|result| result.confirming_medians.len()).max()?;
    let look = LOOKS.iter().position(|&(pairs, _)| pairs > taken)?;
    let margin = smallest_change.ln_1p();
    let open: Vec<Undecided> = others
        .iter()
        .flat_map(|candidate| undecided(baseline, candidate, smallest_change))
        .collect();
    let ids = match look {
        0 if taken == 0 => most_suspect(&open, margin),
        0 => return None,
        _ => {
            let goes_on = |result: &&Undecided| {
                let allowance = if result.is_slower_key { KEY_ALLOWANCE } else { 0.0 };
                let needed = STILL_PROMISING[look - 1] - allowance;
                result.row.confirming_rounds == Some(taken)
                    && result.promise(margin).is_some_and(|t| t > needed)
            };
            open.iter().filter(goes_on).map(|result| result.row.id.clone()).unique().collect()
        }
    };
    (!ids.is_empty()).then(|| Batch { ids, rounds: LOOKS[look].0 - taken })
}

/// An inconclusive row that more rounds could settle.
struct Undecided<'a> {
    row: Row,
    sides: [Cow<'a, Summary>; 2],
    /// From the rounds that every result got.
    first: PairedEstimate,
    /// It is the median of a key result, and those rounds show it worse.
    is_slower_key: bool,
}

fn undecided<'a>(
    baseline: &'a [Summary],
    candidate: &'a [Summary],
    smallest_change: f64,
) -> Vec<Undecided<'a>> {
    let by_id = [baseline, candidate]
        .map(|side| side.iter().map(|result| (&*result.id, result)).collect::<HashMap<_, _>>());
    let has_gpu = baseline.iter().any(|result| !catalog::is_control(suite_of(&result.id)));
    let keys = catalog::key_results(baseline.iter().map(|result| &*result.id));
    let open = |row: Row| {
        let sides = [*by_id[0].get(&*row.id)?, *by_id[1].get(&*row.id)?];
        let (sides, _) = at_one_clock(sides.map(Cow::Borrowed));
        let [a, b] = sides.each_ref().map(|side| row.statistic.rounds(side));
        let first = PairedEstimate::new(a, b, row.sign())?;
        let is_slower_key =
            keys.contains(&*row.id) && row.statistic == Statistic::Median && first.shift > 0.0;
        Some(Undecided { first, is_slower_key, sides, row })
    };
    let rows = judge(baseline, candidate, smallest_change, true).rows.into_iter();
    rows.filter(|row| row.verdict == Verdict::Inconclusive && row.interval.is_some())
        .filter(|row| !(has_gpu && row.is_control()))
        .filter_map(open)
        .collect()
}

fn most_suspect(open: &[Undecided], margin: f64) -> Vec<String> {
    let suspicion = |result: &Undecided| paired::suspicion(&result.first, margin);
    let ranked = open
        .iter()
        .filter(|result| suspicion(result) > 0.0)
        .sorted_by(|a, b| suspicion(b).total_cmp(&suspicion(a)));
    let joining = open.iter().filter(|result| result.row.suspect || result.is_slower_key);
    let joining: HashSet<&str> = joining.map(|result| &*result.row.id).collect();
    let ids = ranked.map(|result| &*result.row.id).unique().enumerate();
    let chosen = ids.filter(|(rank, id)| *rank < MOST_CHOSEN || joining.contains(id));
    chosen.take(MOST_WITH_SUSPECTS).map(|(_, id)| id.into()).collect()
}

impl Undecided<'_> {
    /// By how many standard errors all its rounds lie beyond the margin, in the direction that the
    /// first rounds suggested.
    fn promise(&self, margin: f64) -> Option<f64> {
        let statistic = self.row.statistic;
        let [a, b] = self
            .sides
            .each_ref()
            .map(|side| [statistic.rounds(side), statistic.confirming_rounds(side)].concat());
        let all = PairedEstimate::new(&a, &b, self.row.sign())?;
        Some((all.shift * self.first.shift.signum() - margin) / all.error)
    }
}
