//! What one run shows, in sentences. The rules here hold for any suite, and each suite adds its own.

mod cores;
mod doubts;
mod links;
pub mod start_up;
#[cfg(test)]
pub mod testing;

pub use cores::finding as shared_cores;
pub use doubts::findings as doubts;

use crate::bundle::Bundle;
use crate::bundle::figure::is_gpu_timed;
use crate::units;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub suite: String,
    pub text: String,
    /// The finding reports a fault or a doubt, not only a fact.
    pub is_concern: bool,
}

impl Finding {
    pub fn new(suite: &str, text: String) -> Self {
        Self { suite: suite.into(), text, is_concern: false }
    }

    pub fn concern_if(self, is_concern: bool) -> Self {
        Self { is_concern, ..self }
    }
}

/// `1.4 times`, `470 times`.
pub fn times(ratio: f64) -> String {
    match ratio {
        ..0.995 => format!("{ratio:.2} times"),
        ..9.95 => format!("{ratio:.1} times"),
        ..99.5 => format!("{ratio:.0} times"),
        _ => format!("{} times", units::significant(ratio)),
    }
}

/// The weakest link of each suite whose matrix has a weak one.
pub fn weak_links(run: &Bundle) -> Vec<Finding> {
    if is_gpu_timed(run) { links::findings(run) } else { Vec::new() }
}
