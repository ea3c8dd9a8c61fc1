mod confirming;
mod noise;
mod properties;
mod rule;
mod shapes;
pub mod whole_runs;

use super::Digest;
use crate::bundle::Better;

/// A time with these round medians.
fn digest(id: impl ToString, medians: impl Into<Vec<f64>>) -> Digest {
    Digest {
        id: id.to_string(),
        unit: Some("us".into()),
        better: Some(Better::Lower),
        medians: medians.into(),
        ..Digest::default()
    }
}

pub fn percentage(outcomes: impl IntoIterator<Item = bool>) -> f64 {
    let outcomes: Vec<bool> = outcomes.into_iter().collect();
    100.0 * outcomes.iter().filter(|&&outcome| outcome).count() as f64 / outcomes.len() as f64
}
