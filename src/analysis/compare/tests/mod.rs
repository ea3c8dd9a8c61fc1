mod confirming;
mod key_results;
mod noise;
mod properties;
mod replay;
mod rule;
mod shapes;
pub mod whole_runs;

use crate::bundle::Better;
use crate::bundle::summary::Summary;

/// A time with these round medians.
fn summary(id: impl ToString, medians: impl Into<Vec<f64>>) -> Summary {
    Summary {
        id: id.to_string(),
        unit: Some("us".into()),
        better: Some(Better::Lower),
        medians: medians.into(),
        ..Summary::default()
    }
}

pub fn percentage(outcomes: impl IntoIterator<Item = bool>) -> f64 {
    let outcomes: Vec<bool> = outcomes.into_iter().collect();
    100.0 * outcomes.iter().filter(|&&outcome| outcome).count() as f64 / outcomes.len() as f64
}
