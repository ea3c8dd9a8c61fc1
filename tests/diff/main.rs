//! `diff`, `report`, `show` and `list`, through the real binary.

#[path = "../common/desk.rs"]
mod desk;
mod faults;
mod formats;
mod gate;
mod hostile_text;
mod report;
mod selecting;
