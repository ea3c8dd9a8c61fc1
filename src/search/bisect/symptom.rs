//! The ways in which the last build is worse than the first, and where each of them began.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Search;
use super::builds::total;
use super::step::{Attempts, FailureKind, Step};
use crate::analysis::compare::Statistic;
use crate::analysis::explain::is_memory;
use crate::bundle::bisection::Purpose;
use crate::stats::bisection::{Belief, PairShift, Shift, Tally};
use crate::stats::thresholds::bisect::{ENDS_TAIL, MOST_FOLLOWED, NAMING_ERROR, SURE};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub id: String,
    /// The statistic that is slower. `None` for a case that fails.
    pub statistic: Option<Statistic>,
    /// The builds between which it was first seen.
    pub ends: [usize; 2],
}

/// What all the steps together say of one symptom.
pub struct Estimate<'a> {
    pub symptom: Symptom,
    pub belief: Belief,
    /// Of a slowdown.
    pub size: Option<Shift>,
    /// Builds that run, but in which this symptom cannot be judged, with the reason if there is one.
    pub skipped: BTreeMap<usize, Option<&'a String>>,
    /// The direct comparison by which a build can be named.
    pub confirmation: Option<&'a Step>,
}

impl Estimate<'_> {
    /// Whether the steps still bear the symptom out. Showing that two rates of failure are alike
    /// takes very many starts, so a failure has to keep the evidence on which it was taken up.
    pub fn is_standing(&self) -> bool {
        let refuted = if self.size.is_some() { SURE } else { ENDS_TAIL };
        self.confirmation.is_some() || self.belief.no_change() < refuted
    }

    /// The last good build and the first bad one, as far as they are known.
    pub fn pair(&self) -> [usize; 2] {
        self.confirmation.map_or(self.belief.likeliest().0, |step| step.plan.pair)
    }
}

impl Search {
    /// The symptoms that are followed: failures first, and then slowdowns from the clearest down.
    /// One that later steps have refuted is left out.
    pub(super) fn estimates(&self) -> Vec<Estimate<'_>> {
        let running = self.running();
        let (slowdowns, failures): (Vec<_>, Vec<_>) =
            self.symptoms().into_iter().partition(|symptom| symptom.statistic.is_some());
        let followed = |symptoms: Vec<Symptom>| {
            let estimates = symptoms.into_iter().filter_map(|it| self.estimate(it, &running));
            estimates.filter(Estimate::is_standing).take(MOST_FOLLOWED).collect_vec()
        };
        // A slower tail or more memory is followed only where no typical time or rate is worse.
        let (tails, medians): (Vec<_>, Vec<_>) =
            slowdowns.into_iter().partition(|it| it.statistic == Some(Statistic::P99));
        let (memory, medians) = medians.into_iter().partition(|it| is_memory(&it.id));
        let mut slowdowns = [medians, tails, memory].into_iter().map(followed);
        let slowdowns = slowdowns.find(|it| !it.is_empty()).unwrap_or_default();
        followed(failures).into_iter().chain(slowdowns).collect()
    }

    /// All that the comparisons of the ends have shown, the clearest first.
    pub(super) fn symptoms(&self) -> Vec<Symptom> {
        let mut found: Vec<(Symptom, f64)> = Vec::new();
        for ends in self.steps_for(Purpose::Ends).map(|step| step.plan.pair).unique() {
            let steps = self.steps_for(Purpose::Ends).filter(|step| step.plan.pair == ends);
            let results = steps.flat_map(|step| &step.results).into_group_map();
            for (id, results) in results.into_iter().sorted_by_key(|(id, _)| *id) {
                let symptom = |statistic| Symptom { id: id.clone(), statistic, ends };
                let tallies: [Tally; 2] =
                    [0, 1].map(|side| results.iter().map(|it| it.attempts[side].tally).sum());
                if fails_more_often(tallies) {
                    found.push((symptom(None), tallies[1].failure_rate()));
                }
                for statistic in [Statistic::Median, Statistic::P99] {
                    let figures = results.iter().flat_map(|result| &result.figures);
                    let figures = figures.filter(|it| it.statistic == statistic).collect_vec();
                    let Some(shift) = Shift::pooled(figures.iter().map(|it| it.shift)) else {
                        continue;
                    };
                    let is_sure = || shift.interval(ENDS_TAIL)[0] > self.margin();
                    if figures.iter().any(|it| it.is_regressed) || (figures.len() > 1 && is_sure())
                    {
                        found.push((symptom(Some(statistic)), shift.mean / shift.error));
                    }
                }
            }
        }
        found.sort_by(|(a, x), (b, y)| a.statistic.cmp(&b.statistic).then(y.total_cmp(x)));
        found.into_iter().map(|(symptom, _)| symptom).collect()
    }

    /// The steps with this purpose in which both builds ran.
    pub(super) fn steps_for(&self, purpose: Purpose) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.plan.purpose == purpose && step.is_complete())
    }

    /// Every measurement of a slowdown. Without a figure, a build that only ever times out is slower
    /// than any that has one.
    pub(super) fn shifts(&self, symptom: &Symptom) -> Vec<PairShift> {
        let steps = self.steps.iter().filter(|step| step.is_complete());
        steps.filter_map(|step| Some((step.plan.pair, shift(step, symptom)?))).collect()
    }

    /// `None` once one of the symptom's ends no longer runs.
    pub(super) fn estimate(&self, symptom: Symptom, running: &[usize]) -> Option<Estimate<'_>> {
        let ends @ [first, last] = symptom.ends;
        if !ends.iter().all(|end| running.contains(end)) {
            return None;
        }
        let attempts = self.attempts(&symptom.id);
        let kind = attempts.get(&last)?.iter().find_map(|it| it.given_up.as_ref());
        let is_bad = |other: &FailureKind| match symptom.statistic {
            Some(_) => other.is_timeout(),
            None => kind.is_none_or(|kind| kind == other),
        };
        let needed = self.attempts_needed();
        let hides_symptom = |steps: &[&Attempts]| {
            let tally = total(steps);
            let shows_it = steps.iter().any(|it| it.given_up.as_ref().is_some_and(is_bad));
            tally.worked == 0 && !shows_it && (tally.failed == 0 || tally.failed >= needed)
        };
        let skipped: BTreeMap<usize, Option<&String>> = (attempts.iter())
            .filter(|(build, steps)| !ends.contains(build) && hides_symptom(steps))
            .map(|(&build, steps)| (build, steps.last().and_then(|it| it.reason.as_ref())))
            .collect();
        let is_judged =
            |build: &usize| (first..=last).contains(build) && !skipped.contains_key(build);
        let builds = running.iter().copied().filter(is_judged).collect_vec();

        let (belief, size) = match symptom.statistic {
            Some(_) => Belief::of_slowdown(&builds, ends, &self.shifts(&symptom), self.margin())
                .map(|(belief, size)| (belief, Some(size)))?,
            None => {
                let tally = |build| attempts.get(build).map_or_else(Tally::default, |it| total(it));
                (Belief::of_failure(&builds, &builds.iter().map(tally).collect_vec()), None)
            }
        };
        let are_neighbours = |step: &&Step| builds.windows(2).any(|pair| pair == step.plan.pair);
        let mut direct = self.steps_for(Purpose::Confirm).filter(are_neighbours).collect_vec();
        direct.retain(|step| self.confirms(step, &symptom, &belief));
        Some(Estimate { confirmation: direct.pop(), symptom, belief, size, skipped })
    }

    /// Whether this direct comparison shows the symptom, and chance explains it only as rarely as
    /// [`NAMING_ERROR`] allows.
    fn confirms(&self, step: &Step, symptom: &Symptom, belief: &Belief) -> bool {
        let pair = step.plan.pair;
        let Some(result) = step.results.get(&symptom.id) else { return false };
        let Some(statistic) = symptom.statistic else {
            let [good, bad] = &result.attempts;
            let (likeliest, chance) = belief.likeliest();
            let shows_it = good.given_up.is_none() && bad.tally.failed > good.tally.failed;
            return shows_it && likeliest == pair && chance >= 1.0 - NAMING_ERROR;
        };
        if shift(step, symptom) == Some(Shift::BEYOND_MEASURE) {
            let all = total(&self.attempts(&symptom.id)[&pair[1]]);
            return all.worked == 0 && all.failed > self.attempts_needed();
        }
        // The rounds of these steps were fixed beforehand, and they had no part in choosing the pair.
        let direct = self.steps_for(Purpose::Confirm).filter(|other| other.plan.pair == pair);
        let all = direct.filter_map(|other| Some(other.figures(&symptom.id, statistic)?.shift));
        step.figures(&symptom.id, statistic).is_some_and(|figures| figures.is_regressed)
            && Shift::pooled(all).is_some_and(|shift| shift.p_value() <= NAMING_ERROR)
    }
}

fn shift(step: &Step, symptom: &Symptom) -> Option<Shift> {
    if let Some(figures) = step.figures(&symptom.id, symptom.statistic?) {
        return Some(figures.shift);
    }
    let [good, other] = &step.results.get(&symptom.id)?.attempts;
    let times_out = other.tally.worked == 0 && other.given_up.as_ref()?.is_timeout();
    (times_out && good.tally.worked > 0).then_some(Shift::BEYOND_MEASURE)
}

fn fails_more_often(tallies: [Tally; 2]) -> bool {
    tallies[1].failed > 1 && Belief::of_failure(&[0, 1], &tallies).no_change() < ENDS_TAIL
}
