//! Whether a time has grown from one set of starts to another.

use super::thresholds::MIN_SPREAD;
use super::thresholds::explain::{GROWTH_TAIL, PLAIN_GROWTH, PROFILES};
use super::{mean, standard_deviation, t_tail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    None,
    /// It is large, but its rounds are too few or too scattered to show it.
    Likely,
    Sure,
}

/// `least` is the smallest growth that counts, as a share of `before`: with the rounds for a test,
/// and without.
pub fn growth(before: &[f64], after: &[f64], [tested, untested]: [f64; 2]) -> Growth {
    let [a, b] = [before, after].map(|side| mean(side).unwrap_or_default());
    let exceeds = |share: f64| b > a * (1.0 + share);
    if before.len().min(after.len()) < PROFILES {
        return if exceeds(untested) { Growth::Likely } else { Growth::None };
    }
    let variance = |side: &[f64], mean: f64| {
        standard_deviation(side).unwrap_or_default().max(MIN_SPREAD * mean).powi(2)
            / side.len() as f64
    };
    let error = (variance(before, a) + variance(after, b)).sqrt();
    let freedom = before.len() + after.len() - 2;
    if exceeds(tested) && t_tail((b - a) / error, freedom) <= GROWTH_TAIL {
        Growth::Sure
    } else if exceeds(PLAIN_GROWTH) && b - a > error * 2.0 {
        Growth::Likely
    } else {
        Growth::None
    }
}
