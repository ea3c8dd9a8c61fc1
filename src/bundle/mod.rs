//! The stored model of a run, and reading and writing bundles. See `docs/bundle.md`.

pub mod bisection;
pub mod command;
mod embedded;
pub mod facts;
pub mod figure;
pub mod keys;
mod limits;
mod measurement;
mod migrate;
mod model;
mod outcome;
mod param;
pub mod profile;
mod read;
mod redact;
pub mod secrets;
mod settings;
mod side;
mod store;
pub mod summary;
#[cfg(test)]
mod tests;

pub use embedded::{embeddable, embedded};
pub use limits::{MAX_BYTES, MAX_RESULTS, check as check_limit};
pub use measurement::{Better, Flag, FlagKind, Measurement, Status};
pub use model::{
    BisectPlace, Bundle, Device, Experiment, Mode, READING_PREFIX, RunInfo, Runtime, SCHEMA,
    Source, SourceKind,
};
pub use outcome::{Answer, Doubt, Failure, Trial, Workaround};
pub use param::Param;
pub use read::{
    Document, OtherJson, attachment_path, decode, is_bundle, parse, read, read_bytes, read_limited,
    read_text,
};
pub use redact::{Author, Redactor};
pub use secrets::REDACTED;
pub use settings::{MetricPattern, Settings};
pub use side::Side;
pub use store::{new_id, slug, staged, store, store_document, to_json};

/// Ends the name of the folder beside a traced run's bundle that holds its attachments.
pub const TRACE_SUFFIX: &str = ".trace";
