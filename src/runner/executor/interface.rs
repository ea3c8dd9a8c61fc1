//! What every executor can do.

use anyhow::Result;

use crate::bundle::{self, Failure, Measurement, Runtime};
use crate::runner::collector::RoundCollector;
use crate::runner::probe::Survey;

/// Why rounds may not have measured the variant that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct Doubt {
    pub text: String,
    pub is_certain: bool,
    pub stored: bundle::Doubt,
}

/// Runs the rounds of one variant on one device.
pub trait Executor {
    /// What is known so far of the machine, the runtime and the GPU.
    fn survey(&self) -> &Survey;

    /// The results that are known before the first round, without samples.
    fn planned(&self) -> Vec<Measurement>;

    /// The numbers of the GPUs on which a round puts work.
    fn devices(&self) -> Vec<usize>;

    /// Measures the results that have these ids once, and tells the collector how each ended.
    fn run_round(&mut self, ids: &[String], collector: &mut RoundCollector) -> Result<()>;

    /// The best value that the hardware allows for a result.
    fn ceiling(&self, _id: &str) -> Option<f64> {
        None
    }

    /// The runtime on which the rounds ran.
    fn runtime(&self) -> Runtime;

    /// How the user's command failed.
    fn failure(&self) -> Option<Failure> {
        None
    }

    fn doubt(&self) -> Option<Doubt> {
        None
    }
}
