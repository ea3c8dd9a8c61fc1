//! The logarithms of a run's rounds, with one outlier at each end pulled in.

use super::thresholds::{OUTLIER_REACH, ROUNDS_TO_WINSORIZE};

/// Logarithms, with a wild lowest or highest one pulled in so that it cannot hide a change. `None`
/// unless every value is positive.
pub fn winsorized_logs_in_order(values: &[f64]) -> Option<Vec<f64>> {
    let logs = values.iter().map(|value| Some(value.ln()).filter(|log| log.is_finite()));
    let logs = logs.collect::<Option<Vec<f64>>>()?;
    if logs.len() < ROUNDS_TO_WINSORIZE {
        return Some(logs);
    }
    let mut sorted = logs.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let second_lowest = sorted[1];
    let second_highest = sorted[sorted.len() - 2];
    let reach = (second_highest - second_lowest).max(OUTLIER_REACH);
    Some(
        logs.into_iter()
            .map(|log| log.clamp(second_lowest - reach, second_highest + reach))
            .collect(),
    )
}

/// The same from best to worst, so that no sum over them depends on the order of the rounds. `sign` is 1
/// where lower is better, and -1 where higher is.
pub fn winsorized_logs(values: &[f64], sign: f64) -> Option<Vec<f64>> {
    let mut logs = winsorized_logs_in_order(values)?;
    logs.iter_mut().for_each(|log| *log *= sign);
    logs.sort_unstable_by(f64::total_cmp);
    Some(logs)
}
