//! What to measure next, given all the steps so far.

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Search;
use super::builds::total;
use super::step::{Observation, Step};
use super::symptom::{Estimate, Symptom};
use crate::analysis::explain::is_memory;
use crate::bundle::bisection::{Outcome, Purpose};
use crate::stats::bisection::Shift;
use crate::stats::thresholds::bisect::{
    ENDS_TAIL, FAILURES_TO_CONFIRM, MOST_COMPARISONS, MOST_CONFIRMATIONS, MOST_MEASURED_AGAIN,
    MOST_ROUNDS, MOST_TESTS_OF_A_BUILD, PATIENCE, STARTS_TO_SEE_FAILURES, SURE, TEST_ROUNDS,
    WORTH_CONFIRMING,
};

pub enum Action {
    Measure(Plan),
    Conclude(Outcome),
}

/// One alternating run of two builds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub purpose: Purpose,
    pub pair: [usize; 2],
    /// The results to measure. None means all.
    pub ids: Vec<String>,
    /// The rounds that are taken whatever they cost.
    pub first_rounds: usize,
    /// The rounds in all, if `budget` allows.
    pub rounds: usize,
    pub budget: Duration,
    pub(super) symptom: Option<Symptom>,
}

impl Search {
    pub fn next(&self) -> Action {
        if self.steps.iter().any(|step| step.no_effect.is_some()) {
            return Action::Conclude(Outcome::NoEffect);
        }
        let estimates = self.estimates();
        if let Some(lead) = self.lead(&estimates) {
            // Memory has hardly any noise, so it shows long before a slowdown of any size does.
            let is_only_memory = lead.size.is_some() && is_memory(&lead.symptom.id);
            let of_time = is_only_memory.then(|| self.compare_ends(lead.symptom.ends, true));
            if let Some(plan) = of_time.flatten() {
                return Action::Measure(plan);
            }
            let [last_good, first_bad] = lead.pair().map(|build| build + 1);
            return match lead.confirmation {
                Some(_) => Action::Conclude(Outcome::Found { last_good, first_bad }),
                None => Action::Measure(self.follow(lead, &estimates)),
            };
        }
        if let Some(step) =
            self.steps_for(Purpose::Confirm).last().filter(|_| !estimates.is_empty())
        {
            let [before, suspect] = step.plan.pair.map(|build| build + 1);
            return Action::Conclude(Outcome::Unconfirmed { before, suspect });
        }
        match self.running()[..] {
            [first, .., last] => match self.compare_ends([first, last], false) {
                Some(plan) => Action::Measure(plan),
                None => Action::Conclude(
                    (self.stops_after(last))
                        .unwrap_or(Outcome::EndsAlike { first: first + 1, last: last + 1 }),
                ),
            },
            [only] => Action::Conclude(self.stops_after(only).unwrap_or(Outcome::TooFewRun)),
            [] => Action::Conclude(Outcome::TooFewRun),
        }
    }

    /// The symptom that the search follows now: the clearest, until it is placed and another has
    /// surely begun before it.
    pub(super) fn lead<'a, 'b>(&self, estimates: &'a [Estimate<'b>]) -> Option<&'a Estimate<'b>> {
        let is_open = |it: &&Estimate| {
            it.confirmation.is_some()
                || self.taken(Purpose::Confirm, it).count() < MOST_CONFIRMATIONS
        };
        let open = estimates.iter().filter(is_open).collect_vec();
        let mut lead = *open.first()?;
        while lead.confirmation.is_some() || self.next_test(lead).is_none() {
            let [good, _] = lead.pair();
            let is_earlier =
                |it: &&&Estimate| it.pair()[1] <= good && it.belief.is_bad(good) >= SURE;
            let Some(earlier) = open.iter().find(is_earlier) else { break };
            lead = earlier;
        }
        Some(lead)
    }

    /// Whether more rounds of a step that is under way, and is the latest, would tell nothing new.
    pub(super) fn has_had_enough(&self) -> bool {
        let Some(step) = self.steps.last().filter(|step| step.is_complete()) else { return true };
        let is_given_up = |it: &Observation| it.attempts.iter().any(|side| side.given_up.is_some());
        let symptom = step.plan.symptom.clone().filter(|_| step.plan.purpose == Purpose::Test);
        let Some(symptom) = symptom else { return step.results.values().all(is_given_up) };
        if step.results.get(&symptom.id).is_none_or(is_given_up) {
            return true;
        }
        let build = step.plan.pair[1];
        self.estimate(symptom, &self.running()).is_none_or(|estimate| {
            let is_bad = estimate.belief.is_bad(build);
            is_bad.max(1.0 - is_bad) >= SURE || estimate.skipped.contains_key(&build)
        })
    }

    fn follow(&self, lead: &Estimate, estimates: &[Estimate]) -> Plan {
        let followed = estimates.iter().map(|it| it.symptom.id.clone());
        let plan = |purpose, pair, ids: Vec<String>, [first_rounds, rounds]: [usize; 2]| Plan {
            purpose,
            pair,
            ids: ids.into_iter().unique().collect(),
            first_rounds,
            rounds,
            budget: self.settings.budget,
            symptom: Some(lead.symptom.clone()),
        };
        if let Some(build) = self.next_test(lead) {
            let pair = [lead.symptom.ends[0], build];
            return plan(Purpose::Test, pair, followed.collect(), TEST_ROUNDS);
        }
        let pair = lead.pair();
        let first = self.settings.rounds;
        let needed = match lead.size {
            Some(size) => size.rounds_to_confirm(self.margin()),
            None => self.rounds_to_fail(lead),
        };
        let repeats = self.taken(Purpose::Confirm, lead).filter(|it| it.plan.pair == pair).count();
        let rounds = (needed.clamp(first, MOST_ROUNDS) << repeats).min(MOST_ROUNDS);
        let ids = self.symptoms().into_iter().map(|symptom| symptom.id).collect();
        plan(Purpose::Confirm, pair, ids, [first, rounds])
    }

    /// The build to test, unless the symptom is placed as well as tests can place it.
    fn next_test(&self, estimate: &Estimate) -> Option<usize> {
        let ends @ [first, last] = estimate.symptom.ends;
        let tests = self.taken(Purpose::Test, estimate).map(|step| step.plan.pair[1]).collect_vec();
        let tests_of = |build| tests.iter().filter(|&&tested| tested == build).count();

        // A build that is like neither end may show that the ends were measured wrongly.
        let shifts = self.shifts(&estimate.symptom);
        let is_between = |shift: Shift| estimate.size.is_some_and(|size| shift.is_part_of(size));
        if tests_of(last) == 0
            && shifts.iter().any(|&(pair, shift)| pair != ends && is_between(shift))
        {
            return Some(last);
        }

        let most_tests = MOST_TESTS_OF_A_BUILD * (2 + (last - first).ilog2() as usize);
        let told = tests.iter().filter(|build| !estimate.skipped.contains_key(build)).count();
        let build = estimate.belief.most_open();
        let is_placed = estimate.belief.likeliest().1 >= WORTH_CONFIRMING;
        (!is_placed && tests_of(build) < MOST_TESTS_OF_A_BUILD && told < most_tests)
            .then_some(build)
    }

    /// The steps that were taken for a symptom's sake.
    fn taken<'a>(&'a self, purpose: Purpose, of: &'a Estimate) -> impl Iterator<Item = &'a Step> {
        self.steps_for(purpose).filter(|step| step.plan.symptom.as_ref() == Some(&of.symptom))
    }

    /// The rounds in which a bad build can be expected to fail several times.
    fn rounds_to_fail(&self, estimate: &Estimate) -> usize {
        let attempts = self.attempts(&estimate.symptom.id);
        let bad = attempts.range(estimate.pair()[1]..).flat_map(|(_, steps)| steps);
        (FAILURES_TO_CONFIRM / total(&bad.copied().collect_vec()).failure_rate()) as usize
    }

    /// The next comparison of the ends. There is none once they are shown to be alike, or the budget
    /// is spent.
    fn compare_ends(&self, ends: [usize; 2], ignores_memory: bool) -> Option<Plan> {
        let settings = &self.settings;
        let taken = self.steps_for(Purpose::Ends).filter(|it| it.plan.pair == ends).collect_vec();
        let plan = |ids, first_rounds, rounds, budget| {
            let purpose = Purpose::Ends;
            Some(Plan { purpose, pair: ends, ids, first_rounds, rounds, budget, symptom: None })
        };
        let Some(latest) = taken.last() else {
            return plan(Vec::new(), settings.rounds, settings.rounds, settings.budget);
        };
        let spent = Duration::from_secs_f64(taken[1..].iter().map(|step| step.seconds).sum());
        let left = settings.budget.checked_sub(spent).filter(|_| taken.len() < MOST_COMPARISONS)?;

        let rounds: usize = taken.iter().map(|step| step.plan.rounds).sum();
        let is_patient = rounds < PATIENCE || settings.is_budget_chosen;
        let results = taken.iter().flat_map(|step| &step.results).into_group_map().into_iter();
        let open = results
            .filter(|(id, _)| !(ignores_memory && is_memory(id)))
            .filter(|(id, _)| is_patient || latest.results.contains_key(*id))
            .filter_map(|(id, results)| Some((id, self.suspicion(&results, is_patient)?)))
            .sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        let ids = open.take(MOST_MEASURED_AGAIN).map(|(id, _)| id.clone()).collect_vec();
        if ids.is_empty() && !(settings.is_command && rounds < STARTS_TO_SEE_FAILURES) {
            return None;
        }
        let first_rounds = settings.rounds.min(TEST_ROUNDS[0]);
        plan(ids, first_rounds, (2 * latest.plan.rounds).min(MOST_ROUNDS), left)
    }

    /// How strongly a result's comparisons suggest that it is worse in the last build, if that is
    /// still an open question.
    fn suspicion(&self, results: &[&Observation], is_patient: bool) -> Option<f64> {
        let [first, last] =
            [0, 1].map(|side| total(&results.iter().map(|it| &it.attempts[side]).collect_vec()));
        let figures = results.iter().flat_map(|result| &result.figures);
        let is_hidden = first.failed > 0 && last.worked > 0 && figures.clone().next().is_none();
        let fails_more = last.failure_rate() > first.failure_rate();
        if is_patient && first.worked > 0 && (is_hidden || fails_more) {
            return Some(f64::INFINITY);
        }
        let by_statistic = figures.map(|it| (it.statistic, it.shift)).into_group_map();
        let margin = self.margin();
        let is_open = |shift: &Shift| {
            shift.mean - shift.error > margin
                || (is_patient && shift.interval(ENDS_TAIL)[1] > margin)
        };
        let open = by_statistic.into_values().filter_map(Shift::pooled).filter(is_open);
        open.map(|shift| (shift.mean - margin) / shift.error).reduce(f64::max)
    }

    /// If builds follow the last one that runs, what is bad about the last build is that it does not.
    fn stops_after(&self, last: usize) -> Option<Outcome> {
        let obstacles = self.obstacles();
        let (first, _) = obstacles.range(last..).find(|(_, it)| it.failures.is_some())?;
        // The first of a pair is started first, so it has started if the second was the one to fail.
        let has_started = |step: &Step| match step.plan.pair.map(|build| build == last) {
            [true, _] => step.obstacles[0].is_none(),
            [_, is_second] => is_second && step.is_complete(),
        };
        let is_known_to_run = self.steps.iter().any(has_started);
        is_known_to_run
            .then_some(Outcome::StopsRunning { last_good: last + 1, first_bad: first + 1 })
    }
}
