//! Which build of a list is the first bad one: a probability for each, from all that was measured.
//!
//! The probabilities only choose what is measured next. A build is named on a direct comparison,
//! which does not depend on the change being a single step of a known size.

use std::iter::Sum;

use serde::{Deserialize, Serialize};
use statrs::distribution::{Continuous, StudentsT};
use statrs::function::beta::ln_beta;

use super::thresholds::bisect::{
    ATTEMPTS, BORROWED_FREEDOM, BUILD_SPREAD, CHANCE_OF_FAILING_IN_A_ROW, CONFIRMING_ERRORS,
    DISAGREEMENT, ENDS_TAIL, MOST_ODDS, NEARLY_ALL, PRIOR_OF_NO_CHANGE,
};
use super::{median, t_quantile, t_tail};

/// How much worse one build is than another, as the logarithm of a ratio.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    pub mean: f64,
    pub error: f64,
    pub freedom: usize,
}

impl Shift {
    /// Stands for a build that is too slow to finish.
    pub const BEYOND_MEASURE: Self = Self { mean: 10.0, error: 0.1, freedom: 100 };

    /// The mean of independent estimates. Each counts by its rounds and not by its error, which a
    /// few rounds can understate by far.
    pub fn pooled(shifts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let shifts: Vec<Self> = shifts.into_iter().collect();
        let sum = |term: fn(&Self) -> f64| shifts.iter().map(term).sum::<f64>();
        let weight = sum(|it| it.weight());
        (!shifts.is_empty()).then(|| Self {
            mean: sum(|it| it.weight() * it.mean) / weight,
            error: sum(|it| (it.weight() * it.error).powi(2)).sqrt() / weight,
            freedom: shifts.iter().map(|it| it.freedom).sum(),
        })
    }

    /// The true shift lies beyond each end with probability `tail`.
    pub fn interval(self, tail: f64) -> [f64; 2] {
        let reach = t_quantile(tail, self.freedom) * self.error;
        [self.mean - reach, self.mean + reach]
    }

    /// The chance of so large a shift between builds that are alike.
    pub fn p_value(self) -> f64 {
        t_tail(self.mean / self.error, self.freedom)
    }

    /// The rounds with which a fresh comparison would show this shift to lie beyond `margin`.
    pub fn rounds_to_confirm(self, margin: f64) -> usize {
        let excess = (self.mean - margin).max(f64::EPSILON);
        (self.weight() * (CONFIRMING_ERRORS * self.error / excess).powi(2)).ceil() as usize
    }

    /// Whether it is surely neither zero nor `whole`.
    pub fn is_part_of(self, whole: Self) -> bool {
        let [low, high] = self.interval(ENDS_TAIL);
        low > (1.0 - NEARLY_ALL) * whole.mean && high < NEARLY_ALL * whole.mean
    }

    fn weight(self) -> f64 {
        (self.freedom + 1) as f64
    }

    fn errors_from(self, other: Self) -> f64 {
        (self.mean - other.mean).abs() / self.error.hypot(other.error)
    }

    /// The logarithm of the odds that the two builds lie on either side of a change of this size.
    fn evidence_of(self, size: Self) -> f64 {
        let spread = BUILD_SPREAD * size.mean;
        let density = |distance: f64, known: f64| {
            let scale = self.error.hypot(known);
            // Welch and Satterthwaite: only the error of the step itself is estimated from its rounds.
            let freedom = (self.freedom as f64 * (scale / self.error).powi(4)).min(1e3);
            let student = StudentsT::new(0.0, 1.0, freedom).expect("the freedom is positive");
            student.ln_pdf(distance.max(0.0) / scale) - scale.ln()
        };
        // Far slower than the bad end is bad, and faster than the good end is good.
        let odds =
            density(size.mean - self.mean, spread.hypot(size.error)) - density(self.mean, spread);
        odds.clamp(-MOST_ODDS.ln(), MOST_ODDS.ln())
    }
}

/// How often a case was tried in a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub worked: usize,
    pub failed: usize,
}

impl Tally {
    pub fn total(self) -> usize {
        self.worked + self.failed
    }

    pub fn failure_rate(self) -> f64 {
        self.failed as f64 / self.total().max(1) as f64
    }

    /// How many failures in a row are believed, where sound builds fail as often as this.
    pub fn attempts_needed(self) -> usize {
        let attempts = CHANCE_OF_FAILING_IN_A_ROW.ln() / self.failure_rate().ln();
        (attempts.ceil() as usize).clamp(ATTEMPTS[0], ATTEMPTS[1])
    }

    /// The logarithm of its probability, averaged over all rates of failure with Jeffreys's prior.
    fn ln_probability(self) -> f64 {
        ln_beta(self.worked as f64 + 0.5, self.failed as f64 + 0.5) - ln_beta(0.5, 0.5)
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            worked: sum.worked + tally.worked,
            failed: sum.failed + tally.failed,
        })
    }
}

/// Two builds by their positions, and how much worse the second is.
pub type PairShift = ([usize; 2], Shift);

/// For each build that can be judged, the probability that it is the first bad one among those.
#[derive(Clone, Debug)]
pub struct Belief {
    /// Positions in the user's list, in order. The first is the good end.
    builds: Vec<usize>,
    /// One for each of `builds`. What they lack of 1 is the probability that none is bad.
    chances: Vec<f64>,
}

impl Belief {
    /// For a slowdown, with its size. `None` unless the steps between the `ends` leave room for a
    /// change beyond `margin`.
    ///
    /// The size comes from the steps between the ends, and then again from every step that probably
    /// spans the change and agrees with those.
    pub fn of_slowdown(
        builds: &[usize],
        ends: [usize; 2],
        steps: &[PairShift],
        margin: f64,
    ) -> Option<(Self, Shift)> {
        let steps = &moderated(steps);
        let of_ends = || steps.iter().filter(|(pair, _)| *pair == ends).map(|(_, shift)| *shift);
        let discord = |own: &Shift| -> f64 {
            of_ends().map(|other| own.errors_from(other).min(DISAGREEMENT)).sum()
        };
        // Of two that disagree, the later is believed.
        let typical = of_ends().rev().min_by(|a, b| discord(a).total_cmp(&discord(b)))?;
        let agrees = |shift: &Shift| shift.errors_from(typical) < DISAGREEMENT;
        let given = |size: Shift| {
            let size = Shift { mean: size.mean.max(margin), ..size };
            let evidence: Vec<f64> = steps.iter().map(|(_, it)| it.evidence_of(size)).collect();
            Self::new(builds, |first_bad| {
                let spanning = steps.iter().zip(&evidence);
                let spanning =
                    spanning.filter(|(([a, b], _), _)| *a < first_bad && first_bad <= *b);
                spanning.map(|(_, evidence)| evidence).sum()
            })
        };
        let first = given(Shift::pooled(of_ends().filter(agrees))?);
        let spans =
            |&[a, b]: &[usize; 2]| [a, b] == ends || first.is_bad(b) - first.is_bad(a) > 0.5;
        let spanning = steps.iter().filter(|(pair, _)| spans(pair)).map(|(_, shift)| *shift);
        let size = Shift::pooled(spanning.filter(agrees))?;
        (size.interval(ENDS_TAIL)[1] > margin).then(|| (given(size), size))
    }

    /// For a case that fails more often from some build on. The builds before it may be flaky too.
    /// There is a tally for each of `builds`.
    pub fn of_failure(builds: &[usize], tallies: &[Tally]) -> Self {
        let all: Tally = tallies.iter().copied().sum();
        let mut good = Tally::default();
        let mut before = tallies.iter();
        Self::new(builds, |_| {
            good = before.next().into_iter().copied().chain([good]).sum();
            let bad = Tally { worked: all.worked - good.worked, failed: all.failed - good.failed };
            match bad.failure_rate() > good.failure_rate() {
                true => good.ln_probability() + bad.ln_probability() - all.ln_probability(),
                false => f64::NEG_INFINITY,
            }
        })
    }

    /// `evidence` is asked for each build after the first, in order: the logarithm of the odds that
    /// the measurements give it against no change.
    fn new(builds: &[usize], mut evidence: impl FnMut(usize) -> f64) -> Self {
        let length = (builds[builds.len() - 1] - builds[0]) as f64;
        // A build also stands for the skipped ones just before it.
        let prior =
            |pair: &[usize]| (1.0 - PRIOR_OF_NO_CHANGE) * (pair[1] - pair[0]) as f64 / length;
        let odds = builds.windows(2).map(|pair| prior(pair).ln() + evidence(pair[1]));
        let odds: Vec<f64> = [f64::NEG_INFINITY].into_iter().chain(odds).collect();
        let no_change = PRIOR_OF_NO_CHANGE.ln();
        let most = odds.iter().copied().fold(no_change, f64::max);
        let total: f64 = odds.iter().chain([&no_change]).map(|odds| (odds - most).exp()).sum();
        let chances = odds.iter().map(|odds| (odds - most).exp() / total).collect();
        Self { builds: builds.to_vec(), chances }
    }

    /// The probability that the change came with this build or an earlier one.
    pub fn is_bad(&self, build: usize) -> f64 {
        self.chances[..self.builds.partition_point(|&other| other <= build)].iter().sum()
    }

    /// The probability that no build is bad.
    pub fn no_change(&self) -> f64 {
        1.0 - self.is_bad(usize::MAX)
    }

    /// The likeliest last good and first bad build, and their probability.
    pub fn likeliest(&self) -> ([usize; 2], f64) {
        let by_chance = |a: &usize, b: &usize| self.chances[*a].total_cmp(&self.chances[*b]);
        let at = (1..self.builds.len()).max_by(by_chance).unwrap_or(1);
        ([self.builds[at - 1], self.builds[at]], self.chances[at])
    }

    /// The build that is most nearly as likely good as bad, so that its test tells the most. Of two
    /// that are about as open, it is the earlier.
    pub fn most_open(&self) -> usize {
        let mut is_bad = 0.0;
        let distances = self.builds.iter().zip(&self.chances).skip(1).map(|(&build, chance)| {
            is_bad += chance;
            (build, (is_bad - 0.495f64).abs())
        });
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(self.builds[0], |(build, _)| build)
    }
}

/// Draws each step's error toward what the typical spread of all steps gives, since a few rounds can
/// agree by chance.
fn moderated(steps: &[PairShift]) -> Vec<PairShift> {
    let variance = |shift: &Shift| shift.error.powi(2) * shift.weight();
    let variances: Vec<f64> = steps.iter().map(|(_, shift)| variance(shift)).collect();
    let typical = median(&variances).unwrap_or_default();
    let moderate = |&(pair, shift): &PairShift| {
        let own = shift.freedom as f64;
        let mixed =
            (own * variance(&shift) + BORROWED_FREEDOM * typical) / (own + BORROWED_FREEDOM);
        (pair, Shift { error: (mixed / shift.weight()).sqrt().max(shift.error), ..shift })
    };
    steps.iter().map(moderate).collect()
}
