//! `hipsight import`, through the real binary.

mod command;
mod folder;
mod formats;
mod published;
mod saving;
