//! Finds the first bad build of a list. See `docs/bisect.md`.
//!
//! A [`Search`] is nothing but the steps that it has taken. What it believes, what it measures next
//! and what it answers are all computed from those, so no step is final and a journal is their list.

mod answer;
mod builds;
mod journal;
mod measure;
mod plan;
mod step;
mod symptom;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use self::answer::{Answer, Flakiness, PartialStep};
pub use self::journal::Journal;
pub use self::measure::take_step;
pub use self::plan::{Action, Plan};
use self::step::Step;
use super::explain::When;

/// Builds are known by their positions in the user's list, from 0.
pub struct Search {
    pub id: String,
    pub settings: Settings,
    steps: Vec<Step>,
}

pub struct Settings {
    /// The builds' names, in order.
    pub builds: Vec<String>,
    /// A user's command is measured, and not the suites.
    pub is_command: bool,
    /// The first rounds of the ends and of the last pair.
    pub rounds: usize,
    pub smallest_change: f64,
    /// The time that further rounds may take, for the ends and in each later step.
    pub budget: Duration,
    /// The user chose the budget, so all of it is spent on ends that may differ.
    pub is_budget_chosen: bool,
    /// Whether the last good build and the first bad one are profiled.
    pub explain: When,
}

impl Search {
    pub fn new(settings: Settings) -> Self {
        let now = chrono::Utc::now();
        let distinct = format!("{:?} {} {now:?}", settings.builds, std::process::id());
        let id = crate::bundle::new_id(Some(now), "bisection", distinct.as_bytes());
        Self { id, settings, steps: Vec::new() }
    }

    pub fn steps_taken(&self) -> usize {
        self.steps.len()
    }

    /// The smallest change that matters, as a logarithm.
    fn margin(&self) -> f64 {
        self.settings.smallest_change.ln_1p()
    }
}
