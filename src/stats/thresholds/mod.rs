//! Every threshold by which hipsight judges, each with its reason.

pub mod bisect;
pub mod explain;
mod gate;
mod two_runs;

pub use gate::*;
pub use two_runs::*;
