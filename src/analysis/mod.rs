//! Pure functions over bundles: summaries, verdicts, steps in a history, findings.

pub mod summary;
