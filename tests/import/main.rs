//! Files in and out: `hipsight import`, `-o` and `--redact`, through the real binary.

mod command;
mod faults;
mod folder;
mod formats;
mod models;
mod output;
mod pastes;
mod published;
mod redaction;
mod saving;
mod secrets;
mod tools;
