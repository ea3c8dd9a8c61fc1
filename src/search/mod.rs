//! Searches that drive the runner: each decides from its runs so far what is measured next.

pub mod bisect;
pub mod explain;
pub mod stages;
pub mod trying;
