//! Every threshold by which hipsight judges, each with its reason.

pub mod bisect;
mod confirming;
pub mod explain;
mod fleet;
mod gate;
mod history;
mod one_run;
mod rounds;
mod schedule;
mod sides;
mod two_runs;

pub use confirming::*;
pub use fleet::*;
pub use gate::*;
pub use history::*;
pub use one_run::*;
pub use rounds::*;
pub use schedule::*;
pub use sides::*;
pub use two_runs::*;
