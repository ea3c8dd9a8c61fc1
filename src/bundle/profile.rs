//! The totals of one profiled start of a program.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// What recorded it.
    pub tool: String,
}
