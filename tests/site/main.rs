//! `site` and `check`, through the real binary. What needs a browser is in `tests/browser`.

mod agreement;
mod bisection;
mod changes;
mod check;
mod faults;
mod fleet;
mod folder;
mod history;
mod pages;
mod problems;
mod reader;
mod real;
#[path = "../common/results_fixture.rs"]
#[allow(dead_code, reason = "shared with the tests of other commands")]
mod results_fixture;
mod settings;
mod shapes;
mod stories;
mod tickets;
mod versions;
