//! Many runs at once: a series over time, a device over versions, and the GPUs of one model.
//!
//! These work on records, which are runs without their samples, so that years of them fit in memory.

mod archive;
pub mod bisection;
pub mod devices;
pub mod fleet;
mod series;
pub mod versions;

pub use archive::{Archive, IdleSetting};
pub use series::Series;
