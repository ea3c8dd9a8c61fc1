//! Many runs at once: a series over time, a device over versions, and the GPUs of one model.
//!
//! These work on [`Record`]s, which are runs without their samples, so that years of them fit in
//! memory.

mod archive;
pub mod devices;
mod events;
pub mod fleet;
mod pool;
mod recovery;
mod steps;
mod tentative;
mod timeline;
mod track;
pub mod versions;

pub use archive::{Archive, Series};
pub use events::{Change, Event};
pub use pool::Verdicts;
pub use steps::Step;
pub use track::Track;
