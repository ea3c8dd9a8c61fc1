//! One module for each kind of page.

pub mod devices;
pub mod diff;
mod event;
pub mod feed;
pub mod fleet;
pub mod history;
pub mod overview;
pub mod picker;
pub mod run;
pub mod runs;
mod trend;
pub mod versions;

use super::address::{DEVICES, FLEET, HISTORY, OVERVIEW, VERSIONS};
use super::links::{Link, Links, existing, site_title};
