mod noise;
mod properties;
mod rule;
mod shapes;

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

fn scaled(digest: &Digest, factor: f64) -> Digest {
    Digest {
        medians: digest.medians.iter().map(|value| value * factor).collect(),
        ..digest.clone()
    }
}
