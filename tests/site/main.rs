//! `site`, through the real binary. What needs a browser is in `tests/browser`.

mod faults;
mod folder;
mod history;
mod pages;
mod reader;
#[path = "../common/results_fixture.rs"]
#[allow(dead_code, reason = "shared with the tests of other commands")]
mod results_fixture;
mod settings;
