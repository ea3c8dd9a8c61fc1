//! Many runs at once: a series over time, a device over versions, a fleet of one model.
//!
//! These work on [`Record`]s, which are runs without their samples, so that years of them fit in
//! memory.

mod archive;
mod events;
pub mod fleet;
mod record;
mod steps;
mod timeline;
mod track;
pub mod versions;

pub use archive::{Archive, Series, latest};
pub use events::Event;
pub use record::{Catalogue, Metric, Reading, Record};
pub use track::Track;
