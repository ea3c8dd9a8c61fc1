//! Chooses the charts for one run, or for several overlaid.
//!
//! A built-in suite takes the results that it has a chart for. Whatever is left, and every
//! other suite, gets charts from its params.

mod across;
pub mod all_rows;
pub mod generic;
mod links;
pub mod names;
mod pool;
pub mod shapes;

pub use across::Across;
pub use pool::{Entry, Overlay, Planned, Pool, limit, spread};
