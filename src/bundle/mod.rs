//! The stored model of a run, and reading, writing and finding bundles. See `docs/bundle.md`.

mod folder;
mod measurement;
mod model;
mod param;
mod read;
mod store;

pub use folder::{Loaded, TRACE_SUFFIX, find, load};
pub use measurement::{Better, Flag, FlagKind, Measurement, Status};
pub use model::{
    Bundle, Device, Experiment, Mode, READING_PREFIX, RunInfo, Runtime, SCHEMA, Source, SourceKind,
};
pub use param::Param;
pub use read::{decode, parse, read};
pub use store::{new_id, slug, store, to_json};
