//! The stages after a run's first rounds. `analysis` decides what is needed, and the runner takes it.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;

use crate::analysis::compare::confirm::Batch;
use crate::analysis::precision::{rounds_needed, worth_another_round};
use crate::bundle::Bundle;
use crate::runner::{Notice, Runner, interrupt};
use crate::stats::thresholds::{
    FURTHER_TIME, MOST_FURTHER_ROUNDS, MOST_PRECISE_ROUNDS, ROUNDS_OF_ALL,
};
use crate::wording::label::count;

/// Takes a few rounds of every case, and then short ones of the cheap cases whose rounds differ.
pub fn spread_rounds(runner: &mut Runner) -> Result<()> {
    // Time that is lost to a shared core has a limit of its own.
    let start = Instant::now();
    let spent = |runner: &Runner| start.elapsed().saturating_sub(runner.lost_time());
    runner.take_rounds_of_all(ROUNDS_OF_ALL)?;
    let whole_round = spent(runner) / ROUNDS_OF_ALL as u32;
    let end = whole_round.mul_f64(ROUNDS_OF_ALL as f64 + FURTHER_TIME);
    let costs = runner.costs();
    // What a round takes beside its cases, such as starting the runtime.
    let mut overhead = whole_round.saturating_sub(costs.values().sum()) / 2;

    for rounds_left in (1..=MOST_FURTHER_ROUNDS as u32).rev() {
        let before = spent(runner);
        let left = end.saturating_sub(before);
        let for_cases = (left / rounds_left).saturating_sub(overhead).max(overhead);
        let ids = worth_another_round(&runner.bundles(), &costs, for_cases);
        if ids.is_empty() || left < overhead || interrupt::is_requested() {
            break;
        }
        runner.take_further_rounds(1, &|id, _| ids.contains(id), None)?;
        let taken = spent(runner).saturating_sub(before);
        overhead = taken.saturating_sub(ids.iter().map(|id| costs[id]).sum());
    }
    Ok(())
}

/// Gives the noisy cases more rounds than the `taken` that all have. Their number depends on the
/// spread alone, never on a change that was seen, so it does not bias a verdict.
pub fn reach_precision(
    runner: &mut Runner,
    taken: usize,
    precision: f64,
    deadline: Option<Instant>,
) -> Result<()> {
    let mut needs: BTreeMap<String, usize> = BTreeMap::new();
    for result in runner.bundles().iter().flat_map(|bundle| &bundle.results) {
        let needed = rounds_needed(result, precision).unwrap_or(0).min(MOST_PRECISE_ROUNDS);
        let most = needs.entry(result.id()).or_default();
        *most = needed.max(*most);
    }
    needs.retain(|_, needed| *needed > taken);
    let Some(&most) = needs.values().max().filter(|_| !interrupt::is_requested()) else {
        return Ok(());
    };
    let cases = count(needs.len(), "case");
    say(runner, format!("That precision takes more rounds of {cases}, up to {most}."));

    let is_wanted = |id: &str, round| needs.get(id).is_some_and(|&needed| needed > round);
    let reached = taken + runner.take_further_rounds(most - taken, &is_wanted, deadline)?;
    let short = needs.values().filter(|&&needed| needed > reached).count();
    if short > 0 && !interrupt::is_requested() {
        let short = count(short, "case");
        warn(runner, format!("the budget is spent, with {short} short of the precision"));
    }
    Ok(())
}

/// Gives fresh rounds to the results that `next_step` names, until it names none or time is up.
pub fn confirm(
    runner: &mut Runner,
    next_step: impl Fn(&[Bundle]) -> Option<Batch>,
    deadline: Option<Instant>,
) -> Result<()> {
    let start = Instant::now();
    let mut rounds = 0;
    while !interrupt::is_requested() {
        let Some(step) = next_step(&runner.bundles()) else { break };
        let results = count(step.ids.len(), "result");
        let fresh = count(step.rounds, "fresh round");
        let first = step.ids.first().map_or("", String::as_str);
        let more = if step.ids.len() > 1 { " and others" } else { "" };
        say(runner, format!("Confirming {results} in {fresh}: {first}{more}."));
        let taken = runner.take_confirming_rounds(step.rounds, &step.ids, deadline)?;
        rounds += taken;
        if taken < step.rounds {
            if deadline.is_some_and(|end| Instant::now() >= end) {
                let note = format!("the budget was spent with {results} still being confirmed");
                warn(runner, format!("{note}: a larger --budget gives more rounds"));
                runner.note(format!("Confirming stopped early: {note}."));
            }
            break;
        }
    }
    if rounds > 0 {
        let seconds = start.elapsed().as_secs_f64();
        say(runner, format!("Confirming took {seconds:.1} s, for {}.", count(rounds, "round")));
    }
    Ok(())
}

fn say(runner: &Runner, text: String) {
    runner.observer.notice(Notice::Remark(text));
}

fn warn(runner: &Runner, text: String) {
    runner.observer.notice(Notice::Warning(text));
}
