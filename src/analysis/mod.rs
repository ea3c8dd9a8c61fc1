//! Pure functions over bundles: summaries, verdicts, steps in a history, findings.

pub mod compare;
pub mod label;
pub mod order;
pub mod series;
pub mod summary;
