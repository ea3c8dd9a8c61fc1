//! From raw samples to the figures that are shown.

use crate::bundle::Measurement;

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// Each round's median. The round, not the sample, is the unit of replication.
pub fn round_medians(measurement: &Measurement) -> Vec<f64> {
    measurement.rounds.iter().filter_map(|round| median(round)).collect()
}

/// The figure that stands for a result: the median of its rounds' medians.
pub fn value(measurement: &Measurement) -> Option<f64> {
    median(&round_medians(measurement))
}
