//! `site`, through the real binary. What needs a browser is in `tests/browser`.

#[path = "../common/desk.rs"]
#[allow(dead_code, reason = "shared with the tests of other commands")]
mod desk;
mod faults;
mod folder;
mod history;
mod pages;
mod reader;
mod settings;
