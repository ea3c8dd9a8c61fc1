//! Every threshold by which hipsight judges, each with its reason.

pub mod bisect;
pub mod explain;
mod gate;
mod rounds;
mod two_runs;

pub use gate::*;
pub use rounds::*;
pub use two_runs::*;
