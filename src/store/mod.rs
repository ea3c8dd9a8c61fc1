//! The results folder: its files, one cached index of them, and which runs belong together.

mod cache;
mod folder;
mod index;
mod record;
pub mod series;

pub use cache::{FEWEST_RUNS, STATE_FOLDER, seal, unseal};
pub use folder::{Loaded, Unreadable, holds_run, load as load_bundles};
pub use index::{Stored, load};
pub use record::{Catalogue, Definition, Reading, Record};
