//! The verdict of a row from the rounds of two runs. `docs/statistics.md` gives the reasons for each
//! step, and `static/rule.js` repeats the steps for the Compare page.
//!
//! All figures are natural logarithms of round values, signed so that positive is worse.
//!
//! 1. [`Estimate::new`]: each row's shift, and the spread of each run.
//! 2. [`drift`]: unless the rounds alternated, all errors grow by how much the rows disagree.
//! 3. [`tail_probability`]: one confidence level for each direction, allowing for their number.
//! 4. [`Judge::judge`]: each row's interval, from which its verdict is read.

use std::collections::HashMap;

use super::trimmed::Level;
use super::{Verdict, mean, median, standard_deviation, t_quantile, t_tail, winsorized_logs};

use super::thresholds::{
    EQUIVALENCE_TAIL, FALSE_DISCOVERIES, FAR_APART, MAX_DRIFT, MIN_ROUNDS, MIN_SPREAD,
    ROUND_COUNTS, ROWS_FOR_DRIFT,
};

/// What one row's rounds say, before the other rows are considered.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The difference of the levels, which is tested.
    shift: f64,
    /// The change of the medians, which is shown. The interval always holds it.
    shown: f64,
    levels: [Level; 2],
    /// A standard error that no number of rounds reduces.
    added_error: f64,
    /// The shift may be too high by up to this much, or too low if this is negative.
    bias: f64,
    nearest: Option<Nearest>,
}

/// See [`nearest_round`].
#[derive(Clone, Copy, Debug)]
struct Nearest {
    shift: f64,
    spread: f64,
}

impl Estimate {
    /// `sign` is 1 where lower is better, and -1 where higher is.
    pub fn new(baseline: &[f64], candidate: &[f64], sign: f64) -> Option<Self> {
        if baseline.len().min(candidate.len()) < MIN_ROUNDS {
            return None;
        }
        let (a, b) = (winsorized_logs(baseline, sign)?, winsorized_logs(candidate, sign)?);
        let levels = [Level::new(&a)?, Level::new(&b)?];
        Some(Self {
            shift: levels[1].mean - levels[0].mean,
            shown: sign * (median(candidate)?.ln() - median(baseline)?.ln()),
            levels,
            added_error: 0.0,
            bias: 0.0,
            nearest: nearest_round(&a, &b),
        })
    }

    pub fn allowing_for(self, added_error: f64, bias: f64) -> Self {
        Self { added_error, bias, ..self }
    }

    /// How much of a distance is left if the bias has added to it all that it can.
    fn unbiased(&self, distance: f64) -> f64 {
        distance.abs() - (self.bias * distance.signum()).max(0.0)
    }

    /// What a change is held against. A run in a quiet spell understates how far the machine can move,
    /// and the other run shows it.
    fn larger_spread(&self) -> f64 {
        self.levels[0].spread.max(self.levels[1].spread)
    }

    /// Welch's standard error and degrees of freedom, which show a change to be small. Drift adds
    /// differences, and only by chance hides one, so each run's own spread is enough for that.
    fn welch(&self) -> (f64, usize) {
        let variance: f64 = self.levels.iter().map(|level| level.error().powi(2)).sum();
        let parts = self.levels.iter().map(|level| level.error().powi(4) / level.freedom as f64);
        let freedom = variance.powi(2) / parts.sum::<f64>();
        (variance.sqrt().hypot(self.added_error), freedom.round() as usize)
    }

    fn error(&self) -> f64 {
        self.error_of(self.larger_spread())
    }

    fn error_of(&self, spread: f64) -> f64 {
        let share = 1.0 / self.levels[0].rounds as f64 + 1.0 / self.levels[1].rounds as f64;
        (spread * share.sqrt()).hypot(self.added_error)
    }

    /// Reaches `errors` standard errors to either side.
    fn interval(&self, errors: f64, error: f64) -> [f64; 2] {
        let mut low = self.shift - errors * error;
        let mut high = self.shift + errors * error;
        if let Some(Nearest { shift, spread }) = self.nearest {
            let reach = errors * self.error_of(spread);
            if shift > 0.0 {
                low = low.max(shift - reach);
            } else {
                high = high.min(shift + reach);
            }
        }
        [(low - self.bias.max(0.0)).min(self.shown), (high - self.bias.min(0.0)).max(self.shown)]
    }

    fn freedom(&self) -> usize {
        self.levels[0].freedom + self.levels[1].freedom
    }

    /// The chance of so large a shift if the true one were just the margin.
    fn p_value(&self, margin: f64, drift: f64) -> f64 {
        if self.shift.abs() <= margin || self.shown * self.shift.signum() <= margin {
            return 1.0;
        }
        let t =
            |shift: f64, spread| (self.unbiased(shift) - margin) / (drift * self.error_of(spread));
        let of_nearest = self.nearest.map_or(0.0, |nearest| t(nearest.shift, nearest.spread));
        t_tail(t(self.shift, self.larger_spread()).max(of_nearest), self.freedom())
    }
}

/// If even the nearest round of the noisier run lies far from the quieter run: its distance, and
/// the quieter run's spread. How much further the other rounds lie then says nothing against a
/// change. `a` and `b` are sorted.
fn nearest_round(a: &[f64], b: &[f64]) -> Option<Nearest> {
    let spreads = [standard_deviation(a)?, standard_deviation(b)?];
    let (quiet, noisy, direction) =
        if spreads[0] <= spreads[1] { (a, b, 1.0) } else { (b, a, -1.0) };
    let centre = mean(quiet)?;
    let distance = centre.clamp(noisy[0], noisy[noisy.len() - 1]) - centre;
    let spread = spreads[0].min(spreads[1]).max(MIN_SPREAD);
    (distance.abs() >= FAR_APART.ln()).then_some(Nearest { shift: direction * distance, spread })
}

/// How many standard errors the typical row lies from the typical shift.
///
/// Rounds in a row cannot see the machine drift between two runs, but the rows can: they scatter
/// more than their errors allow. A change to a few rows, or to all alike, leaves this at 1. After
/// Devlin and Roeder's genomic control (Biometrics 55, 1999).
fn drift(estimates: &[Estimate]) -> f64 {
    if estimates.len() < ROWS_FOR_DRIFT {
        return 1.0;
    }
    let shifts: Vec<f64> = estimates.iter().map(|row| row.shift).collect();
    let typical = median(&shifts).unwrap_or_default();
    let distances: Vec<f64> =
        estimates.iter().map(|row| row.unbiased(row.shift - typical) / row.error()).collect();
    median(&distances).unwrap_or_default().clamp(1.0, MAX_DRIFT)
}

/// The one-sided tail at which intervals are drawn: that of the last row which the step-down
/// procedure of Gavrilov, Benjamini and Sarkar (Annals of Statistics 37, 2009) accepts.
///
/// Its first step is as strict as Bonferroni's, so at least one row must be significant alone.
/// Benjamini and Hochberg's step-up would accept many weak rows that merely drifted together.
fn tail_probability(mut p_values: Vec<f64>) -> f64 {
    p_values.sort_unstable_by(f64::total_cmp);
    let rows = p_values.len() as f64;
    let step = |rank: usize| {
        let (rank, rate) = (rank as f64, FALSE_DISCOVERIES);
        (rank * rate / (rows + 1.0 - rank * (1.0 - rate))).min(EQUIVALENCE_TAIL)
    };
    let accepted = p_values.iter().zip(1..).take_while(|&(&p, rank)| p <= step(rank)).count();
    step(accepted.max(1))
}

pub struct Judgement {
    pub verdict: Verdict,
    pub interval: [f64; 2],
    pub rounds_needed: Option<usize>,
}

/// What all the rows of one comparison share.
pub struct Judge {
    margin: f64,
    pub drift: f64,
    /// For gains and for slowdowns, so that many real gains do not ease the test of a slowdown.
    tails: [f64; 2],
    /// Student's t by the bits of its tail and by its degrees of freedom. It is slow to compute.
    quantiles: HashMap<(u64, usize), f64>,
}

impl Judge {
    pub fn new(estimates: &[Estimate], smallest_change: f64, alternated: bool) -> Self {
        let margin = smallest_change.ln_1p();
        let drift = if alternated { 1.0 } else { drift(estimates) };
        let tails = [false, true].map(|is_worse| {
            let p_value = |row: &Estimate| {
                if (row.shift > 0.0) == is_worse { row.p_value(margin, drift) } else { 1.0 }
            };
            tail_probability(estimates.iter().map(p_value).collect())
        });
        Self { margin, drift, tails, quantiles: HashMap::new() }
    }

    pub fn judge(&mut self, row: &Estimate) -> Judgement {
        let (verdict, interval) = self.verdict(row);
        let rounds_needed =
            if verdict == Verdict::Inconclusive { self.rounds_needed(row) } else { None };
        Judgement { verdict, interval, rounds_needed }
    }

    fn verdict(&mut self, row: &Estimate) -> (Verdict, [f64; 2]) {
        let (error, freedom) = row.welch();
        let narrow = row.interval(self.errors(EQUIVALENCE_TAIL, freedom), error);
        let tail = self.tails[usize::from(row.shift > 0.0)];
        let wide = row.interval(self.errors(tail, row.freedom()), row.error());
        Verdict::of_intervals(narrow, wide, self.margin)
    }

    /// The fewest rounds a run that would give a verdict, were the shift and spread to stay.
    fn rounds_needed(&mut self, row: &Estimate) -> Option<usize> {
        let fewest = row.levels[0].rounds.min(row.levels[1].rounds);
        ROUND_COUNTS.into_iter().filter(|&rounds| rounds > fewest).find(|&rounds| {
            let levels = row.levels.map(|level| level.with_rounds(rounds));
            let longer = Estimate { levels, shown: row.shift, ..*row };
            self.verdict(&longer).0 != Verdict::Inconclusive
        })
    }

    /// How many standard errors an interval reaches, to leave this tail beyond it.
    fn errors(&mut self, tail: f64, freedom: usize) -> f64 {
        let t = self.quantiles.entry((tail.to_bits(), freedom));
        *t.or_insert_with(|| t_quantile(tail, freedom)) * self.drift
    }
}
