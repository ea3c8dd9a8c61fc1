//! Plans rounds and variants, and collects their results. It prints nothing: an [`Observer`] is told
//! what happens.
//!
//! A round is a fresh process. Samples within a process are not independent, a crash or a hang in a
//! driver then costs one case, two ROCm versions cannot share a process, and a worker can be started
//! through any wrapper.

mod assemble;
mod capture;
mod collector;
pub mod cores;
mod executor;
mod first_round;
pub mod interrupt;
mod lock;
mod observer;
mod probe;
mod process;
mod program;
mod protocol;
mod request;
mod rounds;
mod schedule;
mod selection;
mod sides;
mod simulator;
pub mod slurm;
mod stack;
mod variant;
pub mod worker;

pub use self::assemble::Finished;
pub use self::capture::{LAST_OUTPUT, with_last_lines};
pub use self::executor::VariantFailed;
pub use self::observer::{Notice, Observer, Stage};
pub use self::probe::{Prober, Survey};
pub use self::process::Launcher;
pub use self::program::Program;
pub use self::request::Request;
pub use self::rounds::Runner;
pub use self::selection::Selection;
pub use self::sides::{SideChoices, Vary, assignment};
pub use self::simulator::Simulator;
pub use self::variant::Variant;
