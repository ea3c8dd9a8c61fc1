//! Chooses the charts for one run, or for several overlaid.
//!
//! A built-in suite takes the results that it has a chart for. Whatever is left, and every
//! other suite, gets charts from its params.

pub mod generic;
pub mod names;
mod pool;
pub mod shapes;

pub use pool::{Entry, Overlay, Planned, Pool, limit, run_colour, spread};
pub use shapes::distribution_of as distribution;
