//! A user's own command, which is measured in place of the suites.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::bundle::{Bundle, Measurement};

/// How long one start of a command may take, unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Program {
    pub words: Vec<String>,
    /// It is shown only the GPU under test. Otherwise it may use them all.
    pub is_confined: bool,
    pub reader: Rc<dyn OutputReader>,
}

/// What one start of the command gave.
#[derive(Serialize, Deserialize)]
pub struct Output {
    pub seconds: f64,
    pub stdout: String,
    pub stderr: String,
}

/// Turns a command's output into results.
pub trait OutputReader {
    /// The results that every round must give, without samples.
    fn expected(&self) -> Vec<Measurement>;

    /// The results of one round. Each has its samples in `rounds`, or says why it failed.
    fn read(&self, output: &Output) -> Vec<Measurement>;

    /// Fails if the variants' first round shows that more of them would be wasted.
    fn check_first_round(&self, runs: &[Bundle]) -> Result<()>;
}
