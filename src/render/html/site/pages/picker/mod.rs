//! The page that compares any two runs in the browser, and the files that it loads.

mod data;
mod page;

pub use data::{NAMES, data_path, names, script};
pub use page::{ASSETS, render};
