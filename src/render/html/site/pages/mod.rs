//! One module for each kind of page.

pub mod bisection;
pub mod devices;
pub mod diff;
mod event;
pub mod feed;
pub mod fleet;
pub mod history;
pub mod overview;
pub mod picker;
pub mod problem;
pub mod run;
pub mod runs;
pub mod settings;
pub mod versions;

use super::address::{DEVICES, FLEET, HISTORY, OVERVIEW, VERSIONS};
use super::links::{Link, Links, existing, site_title};
