//! The results folder: its files, one cached index of them, and which runs belong together.

mod ambiguity;
mod cache;
mod companions;
pub mod continuation;
mod folder;
mod index;
mod names;
mod query;
mod record;
pub mod series;

pub use ambiguity::Ambiguity;
pub use cache::{FEWEST_RUNS, STATE_FOLDER, seal, unseal};
pub use folder::{holds_run, load as load_bundles};
pub use index::{Index, Stored};
pub use query::answers;
pub use record::{Catalogue, Definition, Reading, Record};
