//! What every executor can do.

use anyhow::Result;

use crate::bundle::profile::Profile;
use crate::bundle::{Answer, Doubt, Failure, Measurement, Runtime};
use crate::runner::collector::RoundCollector;
use crate::runner::probe::Survey;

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

    /// Whether the pattern of this `--metric` has matched, though perhaps no valid figure.
    fn has_matched(&self, _metric: &str) -> bool {
        false
    }

    /// What `--same` found in the latest round.
    fn answer(&self) -> Option<Answer> {
        None
    }

    /// Why the rounds may not have measured the variant that was asked for.
    fn doubts(&self) -> Vec<Doubt> {
        Vec::new()
    }

    /// One for each start of a command that is profiled.
    fn profiles(&self) -> Vec<Profile> {
        Vec::new()
    }

    /// Sentences for the reader.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
