//! Every threshold by which hipsight judges, each with its reason.

pub mod bisect;
mod confirming;
pub mod explain;
mod fleet;
mod gate;
mod rounds;
mod history;
mod schedule;
mod two_runs;

pub use confirming::*;
pub use fleet::*;
pub use gate::*;
pub use rounds::*;
pub use history::*;
pub use schedule::*;
pub use two_runs::*;
