//! A single run, held against the recent runs of its series.

use indexmap::IndexMap;
use itertools::Itertools;

use super::confirm::Batch;
use super::judge::judge;
use super::{Row, Statistic, settle};
use crate::bundle::Bundle;
use crate::bundle::summary::Summary;
use crate::stats::{Verdict, median};
use crate::wording::label;
use crate::wording::related::Related;

pub const RECENT_RUNS: usize = 5;
const MOST_SUSPECTS: usize = 10;
const FRESH_ROUNDS: usize = 7;

/// The fresh rounds that a single run should take. `recent` is oldest first.
pub fn next_step_in_series(run: &Bundle, recent: &[Bundle], smallest_change: f64) -> Option<Batch> {
    if run.results.iter().any(|result| !result.confirming_rounds.is_empty()) {
        return None;
    }
    let slower = slower_than_most(&Summary::all(run), recent, smallest_change);
    let ids: Vec<String> = slower.into_iter().take(MOST_SUSPECTS).map(|row| row.id).collect();
    (!ids.is_empty()).then_some(Batch { ids, rounds: FRESH_ROUNDS })
}

/// What to tell of a single run's slow results, with the command that finds their cause.
pub fn series_note(run: &Bundle, recent: &[Bundle], smallest_change: f64) -> Option<String> {
    let summaries = Summary::all(run);
    let first_rounds: Vec<Summary> = summaries
        .iter()
        .map(|result| Summary { confirming_medians: Vec::new(), ..result.clone() })
        .collect();
    let suspects = slower_than_most(&first_rounds, recent, smallest_change);
    let earlier = match recent.len() {
        1 => "the run before".into(),
        count => format!("the last {count} runs"),
    };
    let fresh = |row: &Row| {
        median(&summaries.iter().find(|result| result.id == row.id)?.confirming_medians)
    };
    let lasts = |row: &&Row| match fresh(row).zip(row.baseline) {
        Some((fresh, usual)) => {
            row.sign() * (fresh / usual).ln() > smallest_change.ln_1p().max(row.magnitude() / 2.0)
        }
        None => true,
    };
    let lasting: Vec<&Row> = suspects.iter().filter(lasts).collect();
    let groups = Related::groups(lasting.iter().copied());
    let Some(worst) = groups.first() else {
        let results = label::count(suspects.len(), "result");
        return (!suspects.is_empty()).then(|| {
            format!("{results} looked slower than in {earlier}, but not in fresh rounds.")
        });
    };
    let mut text = format!("{} looks {} than in {earlier}", worst.subject(), worst.amount()?);
    text += if worst.rows.iter().any(|row| fresh(row).is_some()) {
        ", and did so again in fresh rounds."
    } else {
        "."
    };
    if lasting.len() > worst.rows.len() {
        text += &format!(
            " The same holds for {}.",
            label::count(lasting.len() - worst.rows.len(), "more result")
        );
    }
    text += " A single run cannot tell whether the machine or the runtime moved.";
    let command = settle::command(recent.last()?, run, &lasting);
    Some(
        text + &command
            .map(|command| format!(" {}", format!("To settle it: {command}")))
            .unwrap_or_default(),
    )
}

/// The medians that are regressed or suspect against at least half of `recent`, the largest change
/// first. Each row's baseline is the median of those runs' figures.
fn slower_than_most(run: &[Summary], recent: &[Bundle], smallest_change: f64) -> Vec<Row> {
    let mut by_id: IndexMap<String, Vec<Row>> = IndexMap::new();
    for baseline in recent {
        for row in judge(&Summary::all(baseline), run, smallest_change, false).rows {
            if row.statistic == Statistic::Median && row.interval.is_some() && !row.is_control() {
                by_id.entry(row.id.clone()).or_default().push(row);
            }
        }
    }
    let against_usual = |mut rows: Vec<Row>| {
        let slower =
            rows.iter().filter(|row| row.suspect || row.verdict == Verdict::Regressed).count();
        let usual = median(&rows.iter().filter_map(|row| row.baseline).collect_vec())?;
        let is_slower = 2 * slower >= rows.len();
        let row = rows.pop()?;
        let change = row.candidate? / usual - 1.0;
        (is_slower && row.sign() * change.ln_1p() > smallest_change.ln_1p()).then_some(Row {
            baseline: Some(usual),
            change: Some(change),
            interval: None,
            verdict: Verdict::Inconclusive,
            suspect: true,
            ..row
        })
    };
    by_id
        .into_values()
        .filter_map(against_usual)
        .sorted_by(|a, b| b.magnitude().total_cmp(&a.magnitude()))
        .collect()
}
