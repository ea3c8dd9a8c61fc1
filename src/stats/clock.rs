//! How a result depends on the processor's clock, which turbo moves by a tenth within seconds.
//!
//! A call that only computes is as much slower as the clock is, and a copy that waits for the GPU is
//! not slower at all. So a result is taken to go with a power of the clock between 0 and 1. The power is
//! fitted to rounds of the same run only, so no difference between runs can enter it.

use itertools::Itertools;

use super::thresholds::{
    CLOCK_FIT_ROUNDS, MAX_CLOCK_GAP, MIN_SPREAD, USUAL_CLOCK_POWER, USUAL_CLOCK_POWER_ERROR,
};
use super::{mean, median};

/// The median distance between two normal values, in their standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;

/// The value and the clock of each of some rounds that were taken under the same conditions.
#[derive(Clone, Copy)]
pub struct ClockedRounds<'a> {
    pub values: &'a [f64],
    pub clocks: &'a [f64],
}

#[derive(Clone, Copy, Debug)]
pub struct ClockFit {
    /// Signed so that a value is `clock^-power` times a constant.
    power: f64,
    power_error: f64,
    /// The logarithm of the clock to which rounds are brought.
    common: f64,
    /// The widest difference between the mean logarithms of the runs' clocks.
    gap: f64,
}

impl ClockFit {
    /// `sign` is 1 where lower is better, and -1 where higher is. `None` unless all values are positive,
    /// and for runs whose clocks are so far apart that somebody changed them.
    pub fn new(runs: &[ClockedRounds], sign: f64) -> Option<Self> {
        let logs = |values: &[f64]| -> Vec<f64> { values.iter().map(|it| it.ln()).collect() };
        let means: Vec<f64> =
            runs.iter().map(|run| mean(&logs(run.clocks))).collect::<Option<_>>()?;
        let (lowest, highest) = means.iter().copied().minmax().into_option()?;
        let is_positive = |run: &ClockedRounds| run.values.iter().all(|it| it.ln().is_finite());
        if highest - lowest > MAX_CLOCK_GAP || !runs.iter().all(is_positive) {
            return None;
        }

        // For each two rounds of one run: how much slower the clock was, and how much worse the value.
        let mut pairs = Vec::new();
        let mut squares = 0.0;
        for run in runs {
            let rounds = logs(run.clocks).into_iter().zip(logs(run.values));
            let rounds = rounds.take(CLOCK_FIT_ROUNDS).collect_vec();
            for (index, (clock, value)) in rounds.iter().enumerate() {
                for (other_clock, other_value) in &rounds[..index] {
                    pairs.push([other_clock - clock, sign * (value - other_value)]);
                    squares += (other_clock - clock).powi(2) / rounds.len() as f64;
                }
            }
        }
        let slope = weighted_median_slope(&pairs).unwrap_or_default();
        let distances = pairs.iter().map(|[x, y]| (y - slope * x).abs()).collect_vec();
        let spread = (median(&distances).unwrap_or_default() / MEDIAN_DISTANCE).max(MIN_SPREAD);

        // The slope and the usual power, each weighted by its precision.
        let own = squares / spread.powi(2);
        let usual = USUAL_CLOCK_POWER_ERROR.powi(-2);
        let power = (own * slope + usual * USUAL_CLOCK_POWER) / (own + usual);
        Some(Self {
            power: sign * power.clamp(0.0, 1.0),
            power_error: (own + usual).sqrt().recip(),
            common: mean(&means)?,
            gap: highest - lowest,
        })
    }

    /// What a round's value would have been at the runs' mean clock.
    pub fn apply(&self, value: f64, clock: f64) -> f64 {
        value * (self.power * (clock.ln() - self.common)).exp()
    }

    /// The standard error that this adds to the logarithm of a change between two of the runs.
    pub fn error(&self) -> f64 {
        self.power_error * self.gap
    }
}

/// The slope with the least absolute errors, which no outlier moves (Jaeckel, 1972).
fn weighted_median_slope(pairs: &[[f64; 2]]) -> Option<f64> {
    let slopes = pairs.iter().filter(|[x, _]| *x != 0.0).map(|[x, y]| (y / x, x.abs()));
    let mut left = pairs.iter().map(|[x, _]| x.abs()).sum::<f64>() / 2.0;
    let middle = slopes.sorted_by(|a, b| a.0.total_cmp(&b.0)).find(|(_, weight)| {
        left -= weight;
        left <= 1e-12
    });
    middle.map(|(slope, _)| slope)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOW: [f64; 5] = [2.3, 2.4, 2.5, 2.4, 2.6];
    const FAST: [f64; 5] = [2.6, 2.7, 2.5, 2.8, 2.7];

    /// The ratio of two runs at one clock, when the second is really `factor` times the first.
    fn ratio(power: f64, factor: f64, spoil: fn(&mut [f64; 5])) -> f64 {
        let mut a = SLOW.map(|clock| clock.powf(-power));
        let b = FAST.map(|clock| factor * clock.powf(-power));
        spoil(&mut a);
        let runs =
            [(&a, &SLOW), (&b, &FAST)].map(|(values, clocks)| ClockedRounds { values, clocks });
        let fit = ClockFit::new(&runs, if power < 0.0 { -1.0 } else { 1.0 }).unwrap();
        fit.apply(b[0], FAST[0]) / fit.apply(a[0], SLOW[0])
    }

    #[test]
    fn the_clock_is_taken_out_and_a_real_change_is_left() {
        for (power, factor) in itertools::iproduct!([1.0, 0.4, 0.0, -1.0], [1.0, 1.1]) {
            assert!((ratio(power, factor, |_| {}) - factor).abs() < 1e-3, "{power} {factor}");
            assert!((ratio(power, factor, |a| a[3] *= 3.0) - factor).abs() < 1e-3, "an outlier");
        }
    }

    #[test]
    fn steady_clocks_leave_the_power_unknown_and_distant_ones_are_a_change() {
        let fit = |clock: f64| {
            let clocks = [[2.5; 5], [clock; 5]];
            let runs = clocks.each_ref().map(|clocks| ClockedRounds { values: &[1.0; 5], clocks });
            ClockFit::new(&runs, 1.0).map(|fit| fit.error())
        };
        assert_eq!(fit(2.5), Some(0.0));
        assert!(fit(2.7).unwrap() > 0.03);
        assert_eq!(fit(1.8), None);
    }
}
