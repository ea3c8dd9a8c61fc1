//! Estimators and tests on plain numbers, and every threshold. Nothing here knows a bundle.

pub mod bisection;
pub mod clock;
mod descriptive;
pub mod growth;
pub mod log_rounds;
pub mod paired;
pub mod shifts;
mod student;
pub mod thresholds;
pub mod trimmed;
pub mod unpaired;
mod verdict;
mod winsorize;

pub use descriptive::{mean, median, percentile, standard_deviation};
pub use student::{t_quantile, t_tail};
pub use thresholds::DEFAULT_SMALLEST_CHANGE;
pub use verdict::Verdict;
pub use winsorize::{winsorized_logs, winsorized_logs_in_order};
