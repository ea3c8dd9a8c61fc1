//! Carries out one step of a search, as an alternating run of its two builds.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::Search;
use super::plan::{Action, Plan};
use super::step::{Obstacle, Step};
use crate::analysis::compare::{Diff, compare};
use crate::bundle::bisection::{Bisection, Outcome, Purpose};
use crate::bundle::{BisectPlace, Bundle, Doubt, FlagKind, Status};
use crate::runner::{Finished, Observer, Request, Runner, Selection, VariantFailed, interrupt};
use crate::search::explain::Setup;
use crate::wording::comparison::headline;

/// Adds the step to the search, unless the user interrupts it, and returns the runs to be stored.
///
/// The variants of `all` are the builds.
pub fn take_step(
    search: &mut Search,
    plan: &Plan,
    all: &Request,
    device: usize,
    observer: &dyn Observer,
) -> Result<Vec<Finished>> {
    let start = Instant::now();
    let request = request_for(plan, all);
    let measured = Runner::new(&request, device, observer).and_then(|mut runner| {
        let step = take_rounds(search, plan, &mut runner, &all.selection)?;
        Ok((step, runner.finish(false)))
    });
    let (step, mut runs) = match measured {
        Ok(measured) => measured,
        Err(error) => (failed_step(plan, error)?, Vec::new()),
    };
    if !interrupt::is_requested() {
        search.steps.push(Step { seconds: start.elapsed().as_secs_f64(), ..step }.masked()?);
        search.record_in(runs.iter_mut().map(|run| &mut run.bundle));
    }
    if runs.iter().flat_map(|run| &run.bundle.experiment).any(|it| it.bisect.is_some()) {
        let smallest_change = search.settings.smallest_change;
        let setup = Setup { request: &request, device, observer, smallest_change };
        setup.explain(&mut runs, search.settings.explain);
        if let [Finished { bundle: baseline, .. }, Finished { bundle: candidate, .. }] = &runs[..]
            && let Some(step) = search.steps.pop()
        {
            let comparison = &compare(baseline, candidate, smallest_change);
            let explained = headline(Diff { baseline, candidate, comparison }).to_string();
            search.steps.push(Step { headline: Some(explained), ..step }.masked()?);
        }
    }
    Ok(runs)
}

fn request_for(plan: &Plan, all: &Request) -> Request {
    let pair = plan.pair.map(|build| &all.variants[build]);
    // A command gives all its figures at once, so there is nothing to save by leaving some out.
    let is_narrowed = !plan.ids.is_empty() && all.program.is_none();
    Request {
        selection: if is_narrowed { Selection::new(&[], &plan.ids) } else { all.selection.clone() },
        needs_chosen_runtime: pair[0].rocm != pair[1].rocm || pair[0].overlay != pair[1].overlay,
        variants: pair.map(Clone::clone).into(),
        rounds: plan.first_rounds,
        ..all.clone()
    }
}

fn take_rounds(
    search: &mut Search,
    plan: &Plan,
    runner: &mut Runner,
    selection: &Selection,
) -> Result<Step> {
    runner.attempts = search.attempts_needed();
    runner.take_first_rounds()?;
    let deadline = Instant::now().checked_add(plan.budget);
    let mut taken = plan.first_rounds;
    loop {
        let runs = runner.bundles();
        let mut comparison = compare(&runs[0], &runs[1], search.settings.smallest_change);
        // A command's wall time is always measured, but it counts only if `--filter` allows.
        comparison.narrow(&runs[0], &runs[1], |id| selection.matches_filters(id));
        let step = Step::observed(plan, [&runs[0], &runs[1]], &comparison, taken, runner.attempts);
        let (step, wanted, attempts) = search.review(step, taken);
        runner.attempts = attempts;
        match runner.take_further_rounds(wanted, &|_, _| true, deadline)? {
            0 => return Ok(step),
            more => taken += more,
        }
    }
}

/// An error that one build caused is a finding of the step. Any other ends the search.
fn failed_step(plan: &Plan, error: anyhow::Error) -> Result<Step> {
    let mut step = Step::new(plan);
    if error.is::<Doubt>() {
        step.no_effect = Some(format!("{error}."));
    } else if let Some(failed) = error.downcast_ref::<VariantFailed>() {
        let reason = error.chain().skip(1).join(": ");
        step.obstacles[failed.index] =
            Some(Obstacle { reason, failures: (!failed.is_untestable).then_some(1) });
    } else {
        return Err(error);
    }
    Ok(step)
}

impl Search {
    /// Looks at a step that has `taken` rounds so far. Gives it back with the number of rounds to add
    /// now, and the number of failures in a row that are believed.
    pub(super) fn review(&mut self, step: Step, taken: usize) -> (Step, usize, usize) {
        // A test is looked at after every pair of rounds. The others end early only by failing.
        let stride = if step.plan.purpose == Purpose::Test { 2 } else { taken };
        let left = step.plan.rounds.saturating_sub(taken);
        self.steps.push(step);
        let wanted = if left == 0 || self.has_had_enough() { 0 } else { stride.min(left) };
        let attempts = self.attempts_needed();
        (self.steps.pop().expect("it was just added"), wanted, attempts)
    }

    /// Writes into the latest step's runs where the search now stands.
    fn record_in<'a>(&self, runs: impl Iterator<Item = &'a mut Bundle>) {
        let Some(step) = self.steps.last() else { return };
        let outcome = match self.next() {
            Action::Conclude(outcome) => Some(outcome),
            Action::Measure(_) => None,
        };
        let builds = self.builds(outcome);
        let positions = step.plan.pair.map(|build| build + 1);
        let [last_good, first_bad] = positions;
        let is_answer = outcome == Some(Outcome::Found { last_good, first_bad });
        let failing = step.plan.symptom.as_ref().filter(|it| is_answer && it.statistic.is_none());
        for run in runs {
            let Some(experiment) = &mut run.experiment else { continue };
            let position = positions[experiment.index];
            experiment.bisect = is_answer.then_some(BisectPlace { position, builds: builds.len() });
            experiment.bisection = Some(Bisection {
                id: self.id.clone(),
                step: self.steps.len(),
                purpose: step.plan.purpose,
                position,
                builds: builds.clone(),
                outcome,
            });
            if failing.is_some() && position == first_bad {
                restore_failures(run);
            }
        }
    }
}

/// A build that is named for failing now and then is stored as failed, as `run` would store it, so
/// that its report shows what is wrong.
fn restore_failures(run: &mut Bundle) {
    for result in run.results.iter_mut().filter(|result| result.status == Status::Ok) {
        if let Some(flag) = result.flags.iter().rfind(|flag| flag.kind == FlagKind::Retried) {
            result.reason = Some(flag.detail.clone());
            result.status = Status::Failed;
        }
    }
}
