//! `diff`, `report`, `show` and `list`, through the real binary.

mod all_clear;
mod cores;
mod faults;
mod formats;
mod gate;
mod headline;
mod hostile_text;
mod report;
#[path = "../common/results_fixture.rs"]
mod results_fixture;
mod selecting;
