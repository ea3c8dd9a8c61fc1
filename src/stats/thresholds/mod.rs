//! Every threshold by which hipsight judges, each with its reason.

mod two_runs;

pub use two_runs::*;
